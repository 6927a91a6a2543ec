//! What a deployer implements, and what its steps give back.

use crate::{
    Change, Effect, Error, Executed, IndexMap, Plain, ProposedModule, Result, Value, inputs,
};

/// One instance serves one stage. Implement the steps that the manifest lists; the host calls no
/// other, apart from the first three.
pub trait Deployer {
    /// Checks the sources and settings, and starts no process. By default, has the provisioner's
    /// source mirrored.
    fn validate_workspace(&mut self) -> Result<Footprint> {
        let source: Option<String> = inputs::parse("/stage/source")?;
        Ok(Footprint { mirror: source.into_iter().collect(), ..Footprint::default() })
    }

    /// Checks that the tool is installed.
    fn validate_environment(&mut self) -> Result {
        Ok(())
    }

    /// Writes the tool's input files. `validate_workspace` has run on this instance.
    fn build(&mut self) -> Result {
        Ok(())
    }

    fn setup(&mut self) -> Result {
        missing("setup")
    }

    fn check(&mut self) -> Result {
        missing("check")
    }

    fn plan(&mut self) -> Result<Plan> {
        missing("plan")
    }

    fn show_plan(&mut self) -> Result<Value> {
        missing("show_plan")
    }

    fn apply(&mut self) -> Result<Effect> {
        missing("apply")
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        missing("output")
    }

    fn plan_destroy(&mut self) -> Result<Plan> {
        missing("plan_destroy")
    }

    fn destroy(&mut self) -> Result<Effect> {
        missing("destroy")
    }

    /// Runs the tool with the operator's own arguments, at `/run/arguments`.
    fn exec(&mut self) -> Result<Executed> {
        missing("exec")
    }

    /// For `init --from`: `None` if the folder at `/stage/source` is not this deployer's kind.
    fn propose(&mut self) -> Result<Option<Proposal>> {
        missing("propose")
    }
}

fn missing<T>(step: &str) -> Result<T> {
    Err(Error::failed(format!(
        "the manifest lists `{step}`, which the deployer does not implement"
    )))
}

/// What a stage is made from, and what it owns.
#[derive(Debug, Default)]
pub struct Footprint {
    /// Files and folders of the project, to be mirrored into the stage's folder.
    pub mirror: Vec<String>,
    pub state: Option<State>,
    /// Names what `setup` will put in the cache that this deployer's stages share.
    pub cache_key: Option<String>,
}

#[derive(Debug)]
pub struct State {
    pub home: StateHome,
    /// The file in the project where the tool, run by hand, keeps local state.
    pub unmanaged: String,
}

#[derive(Debug)]
pub enum StateHome {
    /// A path within the stage's state folder.
    Local(String),
    /// An address, which no other stage may have.
    Remote(Value),
}

#[derive(Debug)]
pub struct Plan {
    pub verdict: Verdict,
    /// The outputs that applying will add, change or remove; `None` if that cannot be told.
    pub changing_outputs: Option<Vec<String>>,
}

#[derive(Debug)]
pub enum Verdict {
    /// Only this skips `apply`.
    Unchanged,
    CannotTell,
    /// `planned` is the planned values, which the host digests.
    Changes {
        items: Vec<Change>,
        planned: Value,
    },
}

impl Plan {
    pub fn unchanged() -> Self {
        Self { verdict: Verdict::Unchanged, changing_outputs: Some(Vec::new()) }
    }

    pub fn cannot_tell() -> Self {
        Self { verdict: Verdict::CannotTell, changing_outputs: None }
    }

    /// No changes is `unchanged`.
    pub fn of(items: Vec<Change>, planned: Value) -> Self {
        if items.is_empty() {
            return Self::unchanged();
        }
        Self { verdict: Verdict::Changes { items, planned }, changing_outputs: None }
    }
}

#[derive(Debug)]
pub struct Output {
    pub name: String,
    /// A value with a secret in it is sensitive, whatever the flag says.
    pub value: Value,
    pub sensitive: bool,
}

impl Output {
    pub fn plain(name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { name: name.into(), value: value.into(), sensitive: false }
    }
}

/// How a folder that was deployed by hand is written in the documents.
#[derive(Debug, Default)]
pub struct Proposal {
    /// The provisioner's `configuration`. What the operator set wins.
    pub settings: IndexMap<String, Plain>,
    /// With it, the folder is a module's source. Without, it is the provisioner's.
    pub module: Option<ProposedModule>,
    /// What was assumed, and what is left for the operator to do.
    pub notes: Vec<String>,
}
