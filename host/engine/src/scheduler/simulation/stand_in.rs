//! A stand-in for the deployers and their tools, which act on a [`World`]. The ledger is the real
//! one of a team, in memory.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use cofferdam_exec::Use;
use cofferdam_model::{Diagnostic, Hook, Secret, Step, Value};
use cofferdam_sandbox::{
    Effect, Executed, Fact, Facts, Key, Knowledge, Level, MadeFrom, Memo, Output, Outputs, Part,
    Plan, Purpose, StateSummary, StepError, Stranded, Verdict,
};
use indexmap::IndexMap;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::world::{Dice, State, World, mix, outputs_of};
use crate::StageReport;
use crate::audit::AuditEvent;
use crate::ledger::{Deployed, Files, Ledger, Memory, Record, Target, TeamLedger};
use crate::select::Outline;
use crate::stage::{Identity, Opening, Services, Session, StageJob, Stepped};

const KEY: Key = Key::new([7; 32]);
pub const DEPLOYMENT: &str = "d";
const NAMES: [&str; 2] = ["id", "key"];

pub struct StandIn {
    pub outlines: Vec<Outline>,
    world: Mutex<World>,
    /// The first is the one in use.
    checkouts: Mutex<Vec<Checkout>>,
    /// Without one, each checkout has a ledger of its own.
    pub is_team: bool,
    trouble: Mutex<Trouble>,
}

struct Checkout {
    ledger: Arc<TeamLedger>,
    finished: Arc<Mutex<HashSet<String>>>,
    installed: HashMap<usize, u64>,
    cached: HashMap<usize, MadeFrom>,
}

impl Checkout {
    /// With `other`, it shares that one's ledger.
    fn new(other: Option<&Self>) -> Self {
        let storage =
            other.map_or_else(|| Arc::new(Memory::default()) as _, |it| it.ledger.storage.clone());
        let mut ledger = TeamLedger::open(storage, None).unwrap();
        ledger.header.is_none().then(|| ledger.create(String::new()).unwrap());
        let finished = other.map(|it| it.finished.clone()).unwrap_or_default();
        Self { ledger: ledger.into(), finished, installed: HashMap::new(), cached: HashMap::new() }
    }
}

#[derive(Default)]
struct Trouble {
    dice: Option<Dice>,
    has_struck: bool,
    is_interrupted: bool,
    /// It has been killed or cut off, so nothing more reaches the ledger.
    is_dead: bool,
}

impl StandIn {
    pub fn new(world: World, outlines: Vec<Outline>, is_team: bool) -> Self {
        Self {
            outlines,
            world: world.into(),
            checkouts: vec![Checkout::new(None)].into(),
            is_team,
            trouble: Mutex::default(),
        }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock()
    }

    fn checkout(&self) -> MappedMutexGuard<'_, Checkout> {
        MutexGuard::map(self.checkouts.lock(), |all| &mut all[0])
    }

    pub fn check_out_afresh(&self) {
        let mut all = self.checkouts.lock();
        let fresh = Checkout::new(all.first().filter(|_| self.is_team));
        all.retain(|_| self.is_team);
        all.insert(0, fresh);
        for machine in self.world().machines.iter_mut().filter(|_| !self.is_team) {
            machine.is_migration_lost = machine.migrated != machine.resource;
        }
    }

    /// To one that others have overtaken since.
    pub fn return_to_checkout(&self, dice: &mut Dice) {
        let mut all = self.checkouts.lock();
        let chosen = dice.below(all.len());
        all.swap(0, chosen);
    }

    /// By stage.
    pub fn records(&self) -> Vec<Record> {
        let mut records = self.checkout().ledger.records(DEPLOYMENT).unwrap();
        self.outlines.iter().map(|it| records.remove(&it.name).unwrap_or_default()).collect()
    }

    pub fn begin_deploy(&self, resumes: bool) -> HashSet<String> {
        let finished = self.checkout().finished.clone();
        finished.lock().retain(|_| resumes);
        finished.lock().clone()
    }

    fn require_alive(&self) -> io::Result<()> {
        if self.trouble.lock().is_dead { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    pub fn expect_trouble(&self, dice: Option<Dice>) {
        *self.trouble.lock() = Trouble { dice, ..Trouble::default() };
    }

    pub fn has_had_trouble(&self) -> bool {
        self.trouble.lock().has_struck
    }

    fn risk(&self) -> Stepped<()> {
        let trouble = &mut *self.trouble.lock();
        let roll = trouble.dice.as_mut().map(|dice| dice.below(12));
        trouble.is_dead |= roll == Some(3);
        let error = match roll {
            Some(0 | 3) => StepError::Cancelled,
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

impl Services for StandIn {
    type Session<'a> = Tool<'a>;

    fn save(&self, stage: &str, record: &Record) -> io::Result<()> {
        self.require_alive()?;
        self.checkout().ledger.save(DEPLOYMENT, stage, record)
    }

    fn note_finished(&self, stage: &str) -> io::Result<()> {
        self.require_alive().map(|()| _ = self.checkout().finished.lock().insert(stage.to_owned()))
    }

    fn keeps_secrets(&self) -> bool {
        false
    }

    fn files(&self, _: &str, _: &Record) -> io::Result<Option<Files>> {
        Ok(None)
    }

    fn other_user(&self, _: &str, _: &StateSummary) -> io::Result<Option<String>> {
        Ok(None)
    }

    fn pause(&self, _: &str, _: Duration) {}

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

    fn open(&self, job: &StageJob, opening: Opening) -> Stepped<Tool<'_>> {
        let (index, upstream) = (job.outline.name.parse().unwrap(), job.upstream.clone());
        Ok(Tool {
            all: self,
            index,
            upstream,
            used: Vec::new(),
            planned: None,
            knowledge: opening.knowledge,
            has_pulled: false,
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
    knowledge: Knowledge,
    has_pulled: bool,
    memo: Memo,
}

impl Tool<'_> {
    fn outline(&self) -> &Outline {
        &self.all.outlines[self.index]
    }

    /// What the tool finds, which is nothing once its state has been lost.
    fn resource(&self) -> Option<u64> {
        let machine = &self.all.world().machines[self.index];
        machine.resource.filter(|_| !self.is_remote() || machine.state.is_some())
    }

    fn is_remote(&self) -> bool {
        self.outline().deployer == "remote"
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
        let now = self.resource();
        let (installed, world) = (self.all.checkout().installed[&self.index], self.all.world());
        self.used.extend(world.sources(self.index).map(|path| Part::File(Use::Read, path)));
        let wanted = world.wanted(self.index, installed, &inputs);
        // As the terraform deployer does.
        self.has_pulled = match self.knowledge {
            Knowledge::Nothing => now.is_some(),
            known => {
                known == Knowledge::Adopted || (known == Knowledge::Earlier && now != Some(wanted))
            }
        };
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
            let machine = &mut self.all.world().machines[self.index];
            machine.resource = self.planned.map(|wanted| wanted ^ it);
            machine.made += u64::from(machine.state.is_none());
            let serial = machine.state.map_or(1, |state| state.serial + 1);
            machine.state = Some(State { lineage: machine.made, serial });
        };
        resource(1);
        self.all.risk()?;
        resource(0);
        self.all.risk()?;
        self.has_pulled = true;
        Ok(Effect::Changed)
    }

    fn output(&mut self) -> Stepped<IndexMap<String, Value>> {
        self.all.risk()?;
        self.has_pulled |= self.knowledge == Knowledge::Earlier;
        match self.resource().map(outputs_of) {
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

    fn found_state(&mut self) -> Option<StateSummary> {
        let state = self.all.world().machines[self.index].state;
        (std::mem::take(&mut self.has_pulled) && self.is_remote()).then(|| StateSummary {
            lineage: state.map(|it| it.lineage.to_string()),
            serial: state.map(|it| it.serial),
            objects: state.iter().count(),
            digest: String::new(),
        })
    }

    fn stranded_state(&self) -> io::Result<Option<Stranded>> {
        Ok(None)
    }

    fn keep_written(&mut self) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }
}
