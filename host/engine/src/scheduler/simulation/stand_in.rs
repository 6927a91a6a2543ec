//! A stand-in for the deployers, their tools and the ledger, which acts on a [`World`].

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use cofferdam_exec::Use;
use cofferdam_model::{Diagnostic, Hook, Secret, Step, Value};
use cofferdam_sandbox::{
    Effect, Executed, Fact, Facts, Key, Level, MadeFrom, Memo, Output, Outputs, Part, Plan,
    Purpose, StepError, Verdict,
};
use indexmap::IndexMap;
use parking_lot::{Mutex, MutexGuard};

use super::world::{Dice, World, mix, outputs_of};
use crate::StageReport;
use crate::audit::AuditEvent;
use crate::ledger::{Deployed, Ledger, Record, Target};
use crate::select::Outline;
use crate::stage::{Identity, Opening, Services, Session, StageJob, Stepped};

const KEY: Key = Key([7; 32]);
const NAMES: [&str; 2] = ["id", "key"];

pub struct StandIn {
    pub outlines: Vec<Outline>,
    world: Mutex<World>,
    checkout: Mutex<Checkout>,
    trouble: Mutex<Trouble>,
}

#[derive(Default)]
struct Checkout {
    records: HashMap<String, Record>,
    finished: HashSet<String>,
    installed: HashMap<usize, u64>,
    cached: HashMap<usize, MadeFrom>,
}

#[derive(Default)]
struct Trouble {
    dice: Option<Dice>,
    has_struck: bool,
    is_interrupted: bool,
}

impl StandIn {
    pub fn new(world: World, outlines: Vec<Outline>) -> Self {
        Self {
            outlines,
            world: world.into(),
            checkout: Mutex::default(),
            trouble: Mutex::default(),
        }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    fn checkout(&self) -> MutexGuard<'_, Checkout> {
        self.checkout.lock()
    }

    pub fn check_out_afresh(&self) {
        *self.checkout() = Checkout::default();
        self.world()
            .machines
            .iter_mut()
            .for_each(|it| it.is_migration_lost = it.migrated != it.resource);
    }

    pub fn expect_trouble(&self, dice: Option<Dice>) {
        *self.trouble.lock() = Trouble { dice, ..Trouble::default() };
    }

    pub fn has_had_trouble(&self) -> bool {
        self.trouble.lock().has_struck
    }

    fn risk(&self) -> Stepped<()> {
        let trouble = &mut *self.trouble.lock();
        let error = match trouble.dice.as_mut().map(|dice| dice.below(12)) {
            Some(0) => StepError::Cancelled,
            Some(1 | 2) => StepError::Failed(Diagnostic::error("it failed")),
            _ => return Ok(()),
        };
        trouble.has_struck = true;
        trouble.is_interrupted |= matches!(error, StepError::Cancelled);
        Err(error)
    }
}

/// As a module's variable with a default would: one that nobody gives is 0.
fn read(outputs: &[Arc<Outputs>], stage: &str, name: &str) -> Stepped<u64> {
    let outputs = outputs.iter().find(|it| it.stage == stage).unwrap();
    match outputs.values.get(name) {
        Some(Output::Known(value)) => Ok(Secret::expose_all(value).to_text().parse().unwrap_or(0)),
        None if !outputs.may_give_more => Ok(0),
        _ => Err(StepError::Waiting(vec![format!("{stage}.{name}")])),
    }
}

impl Ledger for StandIn {
    fn deployments(&self) -> io::Result<Vec<String>> {
        Ok(vec![String::new()])
    }

    fn stages(&self, _: &str) -> io::Result<Vec<String>> {
        Ok(self.checkout().records.keys().cloned().collect())
    }

    fn record(&self, _: &str, stage: &str) -> io::Result<Record> {
        Ok(self.checkout().records.get(stage).cloned().unwrap_or_default())
    }

    fn save(&self, _: &str, stage: &str, record: &Record) -> io::Result<()> {
        let stored = serde_json::from_slice(&serde_json::to_vec(record)?)?;
        self.checkout().records.insert(stage.to_owned(), stored);
        Ok(())
    }

    fn begin_deploy(&self, _: &str, resumes: bool) -> io::Result<HashSet<String>> {
        self.checkout().finished.retain(|_| resumes);
        Ok(self.checkout().finished.clone())
    }

    fn note_finished(&self, _: &str, stage: &str) -> io::Result<()> {
        self.checkout().finished.insert(stage.to_owned());
        Ok(())
    }
}

impl Services for StandIn {
    type Session<'a> = Tool<'a>;

    fn ledger(&self) -> &dyn Ledger {
        self
    }

    fn key(&self) -> Key {
        KEY
    }

    fn stamp(&self) -> Option<Deployed> {
        None
    }

    fn state_hash(&self, stage: &str, target: Option<&Target>) -> Option<String> {
        target
            .and(self.world().machines[stage.parse::<usize>().unwrap()].resource)
            .map(|it| it.to_string())
    }

    fn open(&self, job: &StageJob, _: Opening) -> Stepped<Tool<'_>> {
        let (index, upstream) = (job.outline.name.parse().unwrap(), job.upstream.clone());
        Ok(Tool {
            all: self,
            index,
            upstream,
            used: Vec::new(),
            planned: None,
            memo: Memo::default(),
        })
    }

    fn run_hook(
        &self,
        stage: Option<&str>,
        hook: Hook,
        outputs: Vec<Arc<Outputs>>,
    ) -> Stepped<Vec<Part>> {
        self.risk()?;
        let (stage, world) = (stage.unwrap(), &mut *self.world());
        let (machine, script) =
            (&mut world.machines[stage.parse::<usize>().unwrap()], world.files["hook"]);
        match hook {
            Hook::ApplyAfter => {
                (machine.migrated, machine.is_migration_lost) = (machine.resource, false)
            }
            Hook::StageBefore => machine.announced[0] = Some(script),
            _ => machine.announced[1] = Some(mix([script, read(&outputs, stage, "key")?])),
        }
        Ok(vec![Part::File(Use::Read, "hook".to_owned())])
    }

    fn check_health(&self, _: &str, _: Vec<Arc<Outputs>>) -> Stepped<()> {
        self.risk()
    }

    fn confirm(&self, _: &StageReport, _: &Verdict) -> bool {
        true
    }

    fn is_interrupted(&self, _: &str) -> bool {
        self.trouble.lock().is_interrupted
    }

    fn note(&self, _: &str, _: &AuditEvent) -> io::Result<()> {
        Ok(())
    }

    fn say(&self, _: &str, _: Level, _: &str) {}

    fn hush(&self, _: &str, _: bool) {}

    fn finished(&self, _: &StageReport, _: bool) {}
}

pub struct Tool<'a> {
    all: &'a StandIn,
    index: usize,
    upstream: Vec<Arc<Outputs>>,
    used: Vec<Part>,
    planned: Option<u64>,
    memo: Memo,
}

impl Tool<'_> {
    fn outline(&self) -> &Outline {
        &self.all.outlines[self.index]
    }

    fn lock_file(&self) -> String {
        format!("lock{}", self.index)
    }
}

impl Facts for Tool<'_> {
    fn standing(&self, _: Purpose) -> Vec<Part> {
        Vec::new()
    }

    fn used(&self) -> Vec<Part> {
        self.used.clone()
    }

    fn fact(&self, part: &Part, _: Purpose) -> Fact {
        let known = match part {
            Part::Input(name) => name
                .split_once('.')
                .and_then(|(stage, name)| read(&self.upstream, stage, name).ok()),
            file => Some(self.all.world().files[file.path().unwrap()]),
        };
        known.map_or(Fact::Unknown, |it| Fact::Known(it.to_string()))
    }
}

impl Session for Tool<'_> {
    fn identity(&self) -> Identity {
        let target =
            (self.outline().deployer == "local").then(|| Target::Local { file: String::new() });
        Identity { target, ..Identity::default() }
    }

    fn memo(&self) -> &Memo {
        &self.memo
    }

    fn traces(&self) -> Vec<cofferdam_exec::Trace> {
        Vec::new()
    }

    fn prepare(&mut self, step: Step) -> Stepped<()> {
        if step == Step::Setup {
            let version = self.all.world().files[&self.lock_file()];
            self.all.checkout().installed.insert(self.index, version);
            self.used.push(Part::File(Use::Read, self.lock_file()));
            self.all.risk()?;
        }
        Ok(())
    }

    fn use_cached(&mut self, _: Step) -> bool {
        let cached = self.all.checkout().cached.get(&self.index).cloned();
        let cached = cached
            .filter(|then| then.now(self, Purpose::Setup, KEY).changes_since(then).is_empty());
        self.used.extend(cached.iter().flat_map(MadeFrom::parts).cloned());
        cached.is_some()
    }

    fn set_cached(&mut self, steps: &[Step]) -> io::Result<()> {
        let made_from = MadeFrom::of(self.used(), self, Purpose::Setup, KEY);
        match self.outline().caches_setup && !steps.is_empty() {
            true => self.all.checkout().cached.insert(self.index, made_from),
            false => self.all.checkout().cached.remove(&self.index),
        };
        Ok(())
    }

    fn plan(&mut self, _: Step) -> Stepped<Plan> {
        self.all.risk()?;
        let mut inputs = Vec::new();
        for (parent, name) in
            self.outline().after.clone().iter().flat_map(|it| NAMES.map(|name| (it, name)))
        {
            self.used.push(Part::Input(format!("{parent}.{name}")));
            inputs.push(read(&self.upstream, &parent.to_string(), name)?);
        }
        let (installed, world) = (self.all.checkout().installed[&self.index], self.all.world());
        self.used.extend(world.sources(self.index).map(|path| Part::File(Use::Read, path)));
        let (now, wanted) =
            (world.machines[self.index].resource, world.wanted(self.index, installed, &inputs));
        self.planned = Some(wanted);
        let changes =
            |it: &usize| now.map(|now| outputs_of(now)[*it]) != Some(outputs_of(wanted)[*it]);
        let changing = (0..NAMES.len()).filter(changes).map(|it| NAMES[it].to_owned()).collect();
        let (verdict, changing_outputs) = match &*self.outline().deployer {
            "script" => (Verdict::CannotTell, None),
            _ if now == Some(wanted) => (Verdict::Unchanged, Some(changing)),
            _ => (Verdict::Changes { changes: Vec::new(), planned: Value::Null }, Some(changing)),
        };
        Ok(Plan { verdict, changing_outputs, native: None })
    }

    fn judge(&mut self, _: &Plan) -> Stepped<()> {
        Ok(())
    }

    fn show_plan(&mut self) -> Stepped<Value> {
        unreachable!("no sequence shows a plan")
    }

    /// One that fails may have done nothing, some of its work or all of it.
    fn change(&mut self, _: Step) -> Stepped<Effect> {
        self.all.risk()?;
        let resource = |it: u64| {
            self.all.world().machines[self.index].resource = self.planned.map(|wanted| wanted ^ it)
        };
        resource(1);
        self.all.risk()?;
        resource(0);
        self.all.risk().map(|()| Effect::Changed)
    }

    fn output(&mut self) -> Stepped<IndexMap<String, Value>> {
        self.all.risk()?;
        match self.all.world().machines[self.index].resource.map(outputs_of) {
            Some([id, key]) => {
                let values = [id.into(), Value::Secret(Secret::new(key.to_string()))];
                Ok(NAMES.map(str::to_owned).into_iter().zip(values).collect())
            }
            None if self.planned.is_some() => Ok(IndexMap::new()),
            None => {
                Err(StepError::Invalid(Diagnostic::error("its outputs have not been deployed")))
            }
        }
    }

    fn exec(&mut self) -> Stepped<Executed> {
        unreachable!("no sequence runs `exec`")
    }

    fn keep_written(&mut self) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }
}
