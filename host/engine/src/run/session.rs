//! An instance of a deployer, as a stage's turn uses it.

use std::io;

use cofferdam_exec::Trace;
use cofferdam_model::{Step, Value};
use cofferdam_sandbox::{
    Effect, Executed, Fact, Facts, Footprint, Instance, Memo, Part, Plan, Purpose, StateSummary,
    Stranded,
};
use indexmap::IndexMap;

use super::Run;
use super::state_guards::programs_of;
use crate::ledger::Target;
use crate::stage::{Identity, Session, Stepped};

pub struct DeployerSession<'a> {
    pub run: &'a Run<'a>,
    pub index: usize,
    pub instance: Instance,
    pub footprint: Footprint,
}

impl Facts for DeployerSession<'_> {
    fn standing(&self, purpose: Purpose) -> Vec<Part> {
        self.instance.standing(purpose)
    }

    fn used(&self) -> Vec<Part> {
        self.instance.used()
    }

    fn fact(&self, part: &Part, purpose: Purpose) -> Fact {
        self.instance.fact(part, purpose)
    }
}

impl Session for DeployerSession<'_> {
    fn identity(&self) -> Identity {
        Identity {
            document: self.run.deployment.place.file.to_string(),
            source: self.run.stage(self.index).source.clone(),
            target: self
                .footprint
                .state
                .as_ref()
                .map(|state| Target::of(&state.home, &self.run.host)),
            programs: self
                .footprint
                .state
                .as_ref()
                .map(|_| programs_of(&self.instance))
                .unwrap_or_default(),
            reads: self.run.foreign.iter().map(|it| it.stage.clone()).collect(),
            shown: self.run.shown_target(&self.instance, &self.footprint),
        }
    }

    fn memo(&self) -> &Memo {
        self.instance.memo()
    }

    fn traces(&self) -> Vec<Trace> {
        self.instance.traces()
    }

    fn prepare(&mut self, step: Step) -> Stepped<()> {
        match step {
            Step::Build => self.instance.build(),
            Step::Setup => self.instance.setup(),
            _ => self.instance.check(),
        }
    }

    fn use_cached(&mut self, step: Step) -> bool {
        self.instance.use_cached(step)
    }

    fn set_cached(&mut self, steps: &[Step]) -> io::Result<()> {
        self.instance.set_cached(steps)
    }

    fn plan(&mut self, step: Step) -> Stepped<Plan> {
        if step == Step::Plan { self.instance.plan() } else { self.instance.plan_destroy() }
    }

    fn judge(&mut self, plan: &Plan) -> Stepped<()> {
        self.run.judge_plan(&self.run.subject(self.index, &self.instance), plan)?;
        self.run.write_down(self.index, &self.instance, Some(&self.footprint), Vec::new());
        self.run.check_plan_as_reviewed(self.index, &plan.verdict)
    }

    fn show_plan(&mut self) -> Stepped<Value> {
        self.instance.show_plan()
    }

    fn change(&mut self, step: Step) -> Stepped<Effect> {
        if step == Step::Apply { self.instance.apply() } else { self.instance.destroy() }
    }

    fn output(&mut self) -> Stepped<IndexMap<String, Value>> {
        self.instance.output()
    }

    fn exec(&mut self) -> Stepped<Executed> {
        self.instance.exec()
    }

    fn found_state(&mut self) -> Option<StateSummary> {
        self.instance.found_state()
    }

    fn stranded_state(&self) -> io::Result<Option<Stranded>> {
        self.instance.stranded_state()
    }

    fn keep_written(&mut self) -> io::Result<Vec<String>> {
        self.instance.keep_written()?;
        let wrote: Vec<_> = self.instance.wrote().cloned().collect();
        self.run.accept_written(&wrote);
        Ok(wrote)
    }
}
