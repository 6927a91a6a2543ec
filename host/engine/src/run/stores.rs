//! Fetching a run's values. A store's command runs only once policy has allowed it, and on the record.

use std::collections::BTreeSet;

use cofferdam_model::Store;
use cofferdam_sandbox::Instance;

use super::Run;
use crate::examine::diagnostic;
use crate::{Failure, Goal, Outcome, values};

impl Run<'_> {
    /// Without such a store, the record is opened and the stages are judged later.
    pub(super) fn clear_commands(&mut self) -> Result<(), Failure> {
        let has_commands =
            self.deployment.declared().any(|(.., it)| matches!(it.store, Store::Command(_)));
        if self.log.is_some() || !has_commands {
            return Ok(());
        }
        self.open_log(Vec::new())?;
        for index in (0..self.members.len())
            .filter(|it| self.members[*it].role.is_asked && !self.policies.is_empty())
        {
            Instance::new(self.binding_before_run(index))
                .and_then(|instance| self.judge_stage(&self.subject(index, &instance)))
                .map_err(|error| {
                    Failure::new(Outcome::Refused, diagnostic(error).at(&self.stage(index).place))
                })?;
        }
        Ok(())
    }

    pub(super) fn fetch(&mut self) -> Result<(), Failure> {
        self.clear_commands()?;
        let log = self.log.as_deref();
        if self.goal() == Goal::Build {
            let (fetched, left_out) = values::fetch_for_build(&self.host, &self.deployment, log)?;
            left_out.iter().for_each(|warning| self.engine.observer.warning(warning));
            self.fetched = fetched.into();
            return Ok(());
        }
        let mut granted = BTreeSet::new();
        for index in self.active() {
            let (member, stage) = (&self.members[index], self.with_named_secrets(index));
            granted.extend(member.deployer.granted_secrets(
                &self.deployment,
                &stage,
                &member.settings,
            ));
        }
        for hook in self.hooks() {
            let settings = self.engine.project.settings.for_stage(&self.deployment.name, hook);
            granted.extend(self.engine.deployers.of(hook)?.granted_secrets(
                &self.deployment,
                hook,
                &settings,
            ));
        }
        self.fetched = values::fetch(&self.host, &self.deployment, Some(granted), log)?.into();
        Ok(())
    }
}
