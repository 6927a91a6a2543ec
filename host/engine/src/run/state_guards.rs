//! Puts each stage's state before the guards, once its deployer has said where that is.

use std::collections::BTreeMap;
use std::io;

use cofferdam_exec::Use;
use cofferdam_model::{Diagnostic, Step};
use cofferdam_sandbox::{Footprint, Instance, Part, Purpose, StateHome, StepError};

use super::Run;
use crate::Goal;
use crate::ledger::Target;
use crate::stage::{Home, Stepped};
use crate::state::{Intent, Situation};

/// By tool, the name of each program that is installed.
pub fn programs_of(instance: &Instance) -> BTreeMap<String, String> {
    let tools = instance.installed_tools().into_iter();
    tools
        .filter_map(|tool| Some((tool.name, tool.path?.file_name()?.display().to_string())))
        .collect()
}

impl Run<'_> {
    pub(super) fn note_home(&self, index: usize, footprint: &Footprint) {
        _ = self.members[index].home.set(match footprint.state.as_ref().map(|state| &state.home) {
            // Stand-ins for secrets would make different addresses look the same.
            Some(StateHome::Remote(address))
                if self.fetched.secrets.is_none() && address.has_secret() =>
            {
                Home::Unknown
            }
            Some(home) => Home::At(Target::of(home, &self.host)),
            None => Home::Stateless,
        });
    }

    pub(super) fn guard_state(
        &self,
        index: usize,
        instance: &Instance,
        footprint: &Footprint,
    ) -> Stepped<()> {
        self.note_home(index, footprint);
        let (member, stage) = (&self.members[index], self.stage(index));
        let situation = self.situation(index, instance, footprint)?;
        let intent = match self.goal() {
            _ if self.may_destroy_by_exec(index) => Intent::Exec,
            Goal::Exec if member.role.is_asked => Intent::Mend,
            _ => Intent::Run,
        };
        situation.check(intent).map_err(StepError::Refused)?;
        if let Some(former) = situation.predecessor() {
            _ = member.predecessor.set(former.clone());
        }
        if let Some(why) =
            situation.target.as_ref().and_then(|target| self.moved_since(index, instance, target))
        {
            _ = member.expects_state.set(why);
        }

        let is_created = member.role.is_asked
            && self.goal().last_step() == Step::Apply
            && situation.lacks_local_state();
        if is_created && self.host.ambient.is_ci() && !member.settings.allow_local_state {
            let error = Diagnostic::error(format!(
                "`{}` would create local state under CI, where the disk is thrown away",
                stage.name
            ));
            let hint = "give it a remote backend; or, if this disk is kept, add `state: local` to `cofferdam.yaml`";
            return Err(StepError::Refused(error.at(&stage.place).hint(hint)));
        }
        Ok(())
    }

    pub(super) fn situation<'a>(
        &'a self,
        index: usize,
        instance: &Instance,
        footprint: &'a Footprint,
    ) -> io::Result<Situation<'a>> {
        let (member, state) = (&self.members[index], footprint.state.as_ref());
        let mut found_programs = state.map(|_| programs_of(instance)).unwrap_or_default();
        found_programs.retain(|tool, _| !member.settings.tools.contains_key(tool));
        Ok(Situation {
            layout: &self.host.layout,
            deployment: &self.deployment.name,
            stage: self.stage(index),
            owner: self.state_owner(index),
            target: state.map(|it| Target::of(&it.home, &self.host)),
            unmanaged: state.map_or("", |it| &it.unmanaged),
            stranded: instance.stranded_state()?,
            upload: member.deployer.manifest.stranded.as_ref().map_or(&[], |it| &it.recover),
            found_programs,
            record: &member.record,
            orphans: &self.orphans,
        })
    }

    /// At an earlier commit, git may lack a file that the stage was deployed from. A destroy without
    /// it could look in another account, find nothing there, and call that done.
    pub(super) fn require_former_sources(
        &self,
        index: usize,
        instance: &Instance,
    ) -> Result<(), Diagnostic> {
        let (member, present) = (&self.members[index], self.engine.present.as_ref());
        if !member.role.is_asked || present.is_none_or(|it| it.is_chosen) {
            return Ok(());
        }
        let then = &member.record.made_from;
        let now = then.now(instance, Purpose::Deploy, self.host.key);
        let mut lost = now.certain_changes_since(then).into_iter().filter_map(|part| match part {
            Part::File(Use::Read, path) if then.knows(part) && !path.starts_with(".git") => {
                Some(path)
            }
            _ => None,
        });
        match lost.find(|path| !self.host.layout.root.join(path).exists()) {
            Some(path) => Err(Diagnostic::error(format!(
                "`{}` was deployed with `{path}`, which git does not have",
                member.outline.name
            ))
            .hint("put that file back; or, to go on without it, name the commit with `--at`")),
            None => Ok(()),
        }
    }
}
