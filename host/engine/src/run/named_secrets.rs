//! A stage with no `secrets` list gets those that its sources name, which only its deployer can tell.

use cofferdam_model::{Beyond, Stage};
use cofferdam_sandbox::Trust;

use super::Run;
use crate::Failure;

impl Run<'_> {
    /// Has each such stage's deployer read its sources, with a stand-in for every secret. Gives
    /// whether any stage has come to name more.
    pub(super) fn find_named_secrets(&mut self) -> Result<bool, Failure> {
        let mut has_grown = false;
        for (member, stage) in self.members.iter_mut().zip(&self.deployment.stages) {
            if stage.secrets.beyond != Beyond::ThoseItsSourcesName
                || member.deployer.trust != Trust::BuiltIn
                || stage.secrets.named.len() == self.deployment.secrets.len()
            {
                continue;
            }
            let mut with_all = stage.clone();
            with_all.secrets.beyond = Beyond::All;
            let mut instance = self.engine.dry_instance(&self.deployment, &with_all)?;
            // What is wrong with the sources is reported when the stage is checked.
            _ = instance.validate_workspace();
            for name in instance.secrets_asked_for() {
                has_grown |= member.named_secrets.insert(name);
            }
        }
        Ok(has_grown)
    }

    pub(super) fn with_named_secrets(&self, index: usize) -> Stage {
        let mut stage = self.stage(index).clone();
        stage.secrets.named.extend(self.members[index].named_secrets.iter().cloned());
        stage
    }
}
