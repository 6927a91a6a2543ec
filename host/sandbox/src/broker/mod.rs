//! Answers a deployer's requests. Each capability's module decides, records, and then acts.

mod arguments;
mod exports;
mod files;
mod inputs;
mod job;
mod log;
mod memo;
mod observed;
mod process;
mod secrets;
mod state;
mod view;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cofferdam_exec::{Layer, Masker};
use cofferdam_model::{StageSettings, Step};
use wasmtime::component::ResourceTable;
use wasmtime::{StoreLimits, bail, ensure};

pub use job::OWN_GRANT;
pub use process::LastCommand;
pub use secrets::Handle;

use crate::bindings::{Decision, Error, Location, errors};
use crate::grant::Grant;
use crate::inputs::Inputs;
use crate::outputs::Masking;
use crate::sources::{Source, Sources};
use crate::{Deployer, Event, Host, Journal, Knowledge, Memo, StateSummary, quotas};

/// The host's side of one instance.
pub struct Broker {
    pub host: Arc<Host>,
    pub deployer: Arc<Deployer>,
    pub journal: Arc<dyn Journal>,
    pub settings: StageSettings,
    pub grant: Grant,
    /// Masks what the deployer reads of its tools' output.
    pub own_masker: Arc<Masker>,
    pub inputs: Inputs,
    pub sources: Sources,
    /// What earlier stages wrote, the latest first.
    pub layers: Vec<Layer>,
    /// The project's files that are not as a reviewed plan found them.
    pub unreviewed: Arc<BTreeSet<String>>,
    /// No tool will run in the folder, which is only for people and pipelines to read.
    pub is_only_built: bool,
    pub stage_folder: PathBuf,
    pub state_folder: PathBuf,
    pub memo: Memo,
    pub knowledge: Knowledge,
    pub lock_timeout: Duration,
    pub step: Current,
    pub held: Held,
    pub store_limits: StoreLimits,
    pub wasi: crate::wasi::Wasi,
}

/// What builds up over an instance's life.
#[derive(Default)]
pub struct Held {
    pub handles: ResourceTable,
    built_bytes: usize,
    derived: Masking,
    /// The paths that it asked to have mirrored, and what is copied for them.
    pub mirrored: Vec<String>,
    pub mirror: BTreeMap<String, Source>,
    pub written: BTreeMap<String, Vec<u8>>,
    /// The paths that the build put in the stage's folder.
    pub placed: BTreeSet<String>,
    pub written_bytes: usize,
    /// The program that the deployer requires, by tool.
    pub required: BTreeMap<String, String>,
    /// What it has reported since the engine last asked.
    pub found_state: Option<StateSummary>,
    /// What its cacheable steps have put in the memo.
    pub noted: Memo,
    /// If the deployer asks for one.
    pub cache: Option<PathBuf>,
    /// The inputs that it has read, which the stage is thus made from.
    pub inputs_read: inputs::Pointers,
    pub observed: observed::Observed,
    /// The lines that our own refusals have pointed at, and that it may therefore point at too.
    pub cited: BTreeSet<(String, u32)>,
}

/// The step under way.
pub struct Current {
    pub step: Step,
    started: Instant,
    /// Time spent on tools and pauses, which is not the deployer's own.
    waited: Duration,
    limit: Duration,
    recorded_bytes: Cell<usize>,
    logged_bytes: usize,
    output_bytes: usize,
    pub last_command: Option<LastCommand>,
    /// Set when the host stopped a tool, whatever the deployer then says.
    pub stopped: Option<Error>,
}

impl Current {
    pub fn new(step: Step, limit: Duration) -> Self {
        Self {
            step,
            started: Instant::now(),
            waited: Duration::ZERO,
            limit,
            recorded_bytes: Cell::new(0),
            logged_bytes: 0,
            output_bytes: 0,
            last_command: None,
            stopped: None,
        }
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.limit
    }
}

/// What a host function gives wasmtime: the outer error is a trap.
type Answer<T> = wasmtime::Result<Decision<T>>;

impl errors::Host for Broker {}

impl Broker {
    /// Records a decision. Acting on it comes after, so what cannot be recorded is not done.
    pub fn record<T>(
        &mut self,
        capability: &str,
        subject: &str,
        decision: Decision<T>,
    ) -> Answer<T> {
        self.held.inputs_read.check_size()?;
        let (verdict, problem) = match &decision {
            Ok(_) => ("allowed", None),
            Err(Error::NotFound(_)) => ("not_found", None),
            Err(Error::NotYetKnown) => ("not_yet_known", None),
            Err(Error::Unavailable(it)) => ("unavailable", Some(it)),
            Err(Error::Denied(it) | Error::Invalid(it) | Error::Failed(it)) => {
                ("refused", Some(it))
            }
            Err(Error::TimedOut | Error::Cancelled | Error::ToolFailed(_)) => ("stopped", None),
        };
        if let Some(Location::File(line)) = problem.and_then(|problem| problem.at.as_ref()) {
            self.held.cited.insert(line.clone());
        }
        let reason = problem.map(|problem| self.host.clean_for_record(&problem.message));
        let subject = self.host.clean_for_record(subject);
        self.note(&Event::Request {
            step: self.step.step,
            capability: capability.to_owned(),
            subject,
            decision: verdict.to_owned(),
            reason,
        })?;
        Ok(decision)
    }

    fn note(&self, event: &Event) -> wasmtime::Result<()> {
        // The record adds the time and the stage.
        let recorded = &self.step.recorded_bytes;
        recorded.set(recorded.get() + serde_json::to_vec(event)?.len() + 100);
        ensure!(
            recorded.get() <= quotas::RECORD_BYTES_PER_STEP,
            "its requests filled {} MiB of the record",
            quotas::RECORD_BYTES_PER_STEP >> 20
        );
        self.journal
            .record(event)
            .map_err(|error| wasmtime::format_err!("its request could not be recorded: {error}"))
    }

    /// Called on every tick while the deployer's own code runs.
    pub fn check_time(&mut self) -> wasmtime::Result<()> {
        let busy = self.step.started.elapsed().saturating_sub(self.step.waited);
        // An honest deployer ends by itself within a moment of being told to.
        if busy > Duration::from_secs(2) && self.host.runner.is_interrupted() {
            self.step.stopped = Some(Error::Cancelled);
            bail!("the run was interrupted");
        }
        let allowed = quotas::BUSY_TIME.min(self.step.limit);
        ensure!(busy <= allowed, "it computed for more than {} s", allowed.as_secs());
        Ok(())
    }

    /// Runs something that blocks, without charging the time to the deployer.
    pub fn waiting<T>(&mut self, wait: impl FnOnce(&Self) -> T) -> T {
        let started = Instant::now();
        let result = wait(self);
        self.step.waited += started.elapsed();
        result
    }
}
