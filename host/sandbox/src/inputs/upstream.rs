//! Which upstream outputs a stage sees, and what it has found itself waiting for.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use cofferdam_model::{Place, Value, nearest};
use indexmap::IndexMap;

use crate::bindings::{Decision, Error, Problem};
use crate::{Output, Outputs, Trust};

pub struct Upstream {
    stages: Vec<Arc<Outputs>>,
    /// For a third party, the only sensitive outputs that it may have.
    sensitive_grant: Option<Vec<String>>,
    /// Which stages give each name unasked.
    givers: OnceCell<IndexMap<String, Vec<usize>>>,
    awaited: RefCell<BTreeSet<String>>,
    lacked_output: Cell<bool>,
}

impl Upstream {
    pub fn new(stages: Vec<Arc<Outputs>>, sensitive_grant: Option<Vec<String>>) -> Self {
        let (givers, awaited, lacked_output) = Default::default();
        Self { stages, sensitive_grant, givers, awaited, lacked_output }
    }

    pub fn all(&self) -> &[Arc<Outputs>] {
        &self.stages
    }

    pub fn wait_for(&self, what: &str) -> Error {
        self.awaited.borrow_mut().insert(what.to_owned());
        Error::NotYetKnown
    }

    pub fn awaited(&self) -> Vec<String> {
        self.awaited.borrow().iter().cloned().collect()
    }

    /// Forgets what earlier steps waited for and lacked.
    pub fn begin_step(&self) {
        self.awaited.take();
        self.lacked_output.take();
    }

    /// Whether a token has named an output that its stage does not have.
    pub fn lacked_output(&self) -> bool {
        self.lacked_output.get()
    }

    /// A third party's outputs arrive only through a token, so that it cannot steer a later stage
    /// by its choice of names.
    fn unasked(&self) -> impl Iterator<Item = (usize, &Outputs)> {
        self.stages.iter().map(Arc::as_ref).enumerate().filter(|(_, it)| it.trust == Trust::BuiltIn)
    }

    fn givers(&self) -> &IndexMap<String, Vec<usize>> {
        self.givers.get_or_init(|| {
            let mut givers = IndexMap::<_, Vec<_>>::new();
            for (index, outputs) in self.unasked() {
                for name in outputs.values.keys() {
                    givers.entry(name.clone()).or_default().push(index);
                }
            }
            givers
        })
    }

    /// Fails while one of the stages might yet give any name.
    fn require_names(&self, stage: Option<&str>) -> Decision<()> {
        let open = self
            .unasked()
            .filter(|(_, it)| it.may_give_more && stage.is_none_or(|s| s == it.stage));
        open.last().map_or(Ok(()), |(_, outputs)| Err(self.wait_for(&outputs.stage)))
    }

    pub fn stages(&self) -> Vec<String> {
        self.unasked().map(|(_, outputs)| outputs.stage.clone()).collect()
    }

    /// The names that one stage, or any, gives.
    pub fn names(&self, stage: Option<&str>) -> Decision<Vec<String>> {
        self.require_names(stage)?;
        let gives = |name: &str, index: &usize| {
            let outputs = &self.stages[*index];
            stage.is_none_or(|stage| stage == outputs.stage) && !self.is_withheld(outputs, name)
        };
        let given =
            self.givers().iter().filter(|(name, givers)| givers.iter().any(|it| gives(name, it)));
        Ok(given.map(|(name, _)| name.clone()).collect())
    }

    pub fn by_name(&self, stage: Option<&str>, name: &str) -> Decision<Option<Value>> {
        self.require_names(stage)?;
        let givers =
            self.givers().get(name).into_iter().flatten().map(|index| &self.stages[*index]);
        let mut found: Option<(&str, Value)> = None;
        for outputs in givers.filter(|outputs| stage.is_none_or(|stage| stage == outputs.stage)) {
            let Some(value) = self.value(outputs, name)? else { continue };
            let json = |value| cofferdam_model::Secret::expose_all(value).to_json();
            match &found {
                Some((first, other)) if json(other) != json(&value) => {
                    let second = &outputs.stage;
                    let message = format!(
                        "the stages `{first}` and `{second}` give `{name}` different values"
                    );
                    let hint = format!(
                        "rename one, or use `${{output:{second}.{name}}}` under another name"
                    );
                    return Err(Error::Unavailable(Problem::new(message).hint(hint)));
                }
                // If either calls it sensitive, it is.
                Some((_, other)) if other.has_secret() => {}
                _ => found = Some((&outputs.stage, value)),
            }
        }
        Ok(found.map(|(_, value)| value))
    }

    /// For `${output:STAGE.KEY}`.
    pub fn explicit(&self, stage: &str, key: &str, place: &Place) -> Decision<Value> {
        let Some(outputs) = self.stages.iter().find(|outputs| outputs.stage == stage) else {
            let message = format!(
                "`${{output:{stage}.{key}}}` is used by a stage that does not come after `{stage}`"
            );
            let hint = format!("add `{stage}` to that stage's `depends_on`");
            return Err(Error::Unavailable(Problem::new(message).at(place).hint(hint)));
        };
        self.value(outputs, key)?.ok_or_else(|| {
            self.lacked_output.set(true);
            let hint = match nearest(key, outputs.values.keys().map(String::as_str)) {
                Some(known) => format!("did you mean `{known}`?"),
                None => format!("deploy `{stage}`, or have it give that output"),
            };
            Error::Invalid(
                Problem::new(format!("the stage `{stage}` has no output `{key}`"))
                    .at(place)
                    .hint(hint),
            )
        })
    }

    fn value(&self, outputs: &Outputs, name: &str) -> Decision<Option<Value>> {
        let full_name = format!("{}.{name}", outputs.stage);
        let value = match outputs.values.get(name) {
            Some(Output::Known(value)) => value,
            None if !outputs.may_give_more => return Ok(None),
            _ => return Err(self.wait_for(&full_name)),
        };
        if self.is_withheld(outputs, name) {
            let problem =
                Problem::new(format!("the output `{full_name}` is sensitive, and is not granted"));
            let hint = format!(
                "add `secrets: [{full_name}]` to this stage's `access` in `cofferdam.yaml`"
            );
            return Err(Error::Denied(problem.hint(hint)));
        }
        Ok(Some(value.clone()))
    }

    fn is_withheld(&self, outputs: &Outputs, name: &str) -> bool {
        self.sensitive_grant.as_ref().is_some_and(|granted| {
            outputs.values.get(name).is_some_and(Output::is_sensitive)
                && !granted.contains(&format!("{}.{name}", outputs.stage))
        })
    }
}
