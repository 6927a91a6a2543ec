//! What a run does for a stage's turn.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cofferdam_model::Hook;
use cofferdam_sandbox::{
    Binding, Instance, Journal, Key, Level, Outputs, Part, StateSummary, StepError, Verdict,
    hash_of,
};

use super::Run;
use super::session::DeployerSession;
use crate::StageReport;
use crate::audit::AuditEvent;
use crate::ledger::{Deployed, Files, Record, Target};
use crate::run_log::StageLog;
use crate::stage::{Opening, Services, StageJob, Stepped, Task};

impl Run<'_> {
    fn log_of(&self, stage: &str) -> &StageLog {
        &self.members[self.index_of(stage)].log
    }

    pub(super) fn note_ending(&self, report: &StageReport) {
        let log = self.log_of(&report.name);
        _ = log
            .note(&AuditEvent::StageEnded { status: report.status, error: report.error.clone() });
        log.close();
    }
}

impl Services for Run<'_> {
    type Session<'a>
        = DeployerSession<'a>
    where
        Self: 'a;

    fn save(&self, stage: &str, record: &Record) -> io::Result<()> {
        self.save_record(self.index_of(stage), record)
    }

    fn note_finished(&self, stage: &str) -> io::Result<()> {
        self.lock.iter().try_for_each(|lock| lock.note_finished(stage))
    }

    fn keeps_secrets(&self) -> bool {
        self.ledger.team.as_ref().is_some_and(|team| team.keeps_secrets())
    }

    fn files(&self, stage: &str, record: &Record) -> io::Result<Option<Files>> {
        self.written_files(stage, record)
    }

    fn other_user(&self, stage: &str, state: &StateSummary) -> io::Result<Option<String>> {
        self.other_user_of(self.index_of(stage), state)
    }

    fn key(&self) -> Key {
        self.host.key
    }

    fn stamp(&self) -> Option<Deployed> {
        Some(Deployed {
            run: self.log.as_ref()?.id.clone(),
            user: self.engine.user(),
            commit: self.commit.clone(),
        })
    }

    fn state_hash(&self, stage: &str, target: Option<&Target>) -> Option<String> {
        let Some(Target::Local { file }) = target else { return None };
        let owner = self.state_owner(self.index_of(stage));
        let path = self.host.layout.tool_state(&self.deployment.name, owner).join(file);
        // A tool could have left a pipe, or a link to anything.
        path.symlink_metadata().ok().filter(|found| found.is_file() && found.len() > 0)?;
        Some(hash_of(&path).ok()?.to_string())
    }

    fn open(&self, job: &StageJob, opening: Opening) -> Stepped<DeployerSession<'_>> {
        let index = self.index_of(&job.outline.name);
        let binding = self.binding(index, job.upstream.clone());
        let mut instance = Instance::new(Binding {
            memo: opening.record.memo.clone(),
            knowledge: opening.knowledge,
            command: if opening.is_for_check { "check" } else { binding.command },
            is_ahead: opening.is_for_check
                || matches!(job.task, Task::PlanAhead | Task::SetUpAhead),
            turn_began: Some(opening.turn_began),
            unreviewed: self.unreviewed()?,
            ..binding
        })?;
        let footprint = instance.validate_workspace()?;
        if self.members[index].home.get().is_none() && self.goal().runs_tools() {
            self.guard_state(index, &instance, &footprint)?;
            self.check_late_address(index).map_err(StepError::Invalid)?;
        }
        self.check_as_reviewed(index, &instance, &footprint)?;
        Ok(DeployerSession { run: self, index, instance, footprint })
    }

    fn run_hook(
        &self,
        stage: Option<&str>,
        hook: Hook,
        outputs: Vec<Arc<Outputs>>,
    ) -> Stepped<Vec<Part>> {
        match stage.map(|stage| self.index_of(stage)) {
            Some(index) => self.carry_out(
                hook,
                &self.stage(index).hooks[&hook],
                outputs,
                &self.members[index].log,
            ),
            None => {
                let stage = &self.deployment.hooks[&hook];
                self.carry_out(
                    hook,
                    stage,
                    outputs,
                    &StageLog::new(self.engine, &stage.name, self.log.clone()),
                )
            }
        }
    }

    fn check_health(&self, stage: &str, outputs: Vec<Arc<Outputs>>) -> Stepped<()> {
        self.pass_health_checks(self.index_of(stage), outputs)
    }

    fn confirm(&self, report: &StageReport, verdict: &Verdict) -> bool {
        self.engine.observer.confirm(&report.name, verdict, &report.target)
    }

    fn is_interrupted(&self, stage: &str) -> bool {
        self.host_of(self.index_of(stage)).runner.is_interrupted() || self.lost_lease().is_some()
    }

    fn pause(&self, stage: &str, time: Duration) {
        let end = Instant::now() + time;
        while Instant::now() < end && !self.is_interrupted(stage) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn note(&self, stage: &str, event: &AuditEvent) -> io::Result<()> {
        self.log_of(stage).note(event)
    }

    fn say(&self, stage: &str, level: Level, text: &str) {
        self.log_of(stage).say(level, text);
    }

    fn hush(&self, stage: &str, is_hushed: bool) {
        self.log_of(stage).hush(is_hushed);
    }

    fn finished(&self, report: &StageReport, is_rehearsal: bool) {
        self.note_ending(report);
        if !is_rehearsal {
            self.engine.observer.finished(report);
        }
    }
}
