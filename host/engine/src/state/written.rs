//! A stage whose deployer keeps no state may still have written files that it must find again,
//! such as generated passwords.

use cofferdam_model::{Diagnostic, Stage};
use cofferdam_sandbox::Layout;

use super::Orphan;
use crate::ledger::{Ledger, Record};
use crate::{Failure, Outcome};

pub struct Stateless<'a> {
    pub layout: &'a Layout,
    pub deployment: &'a str,
    pub stage: &'a Stage,
    pub record: &'a Record,
    pub orphans: &'a [Orphan],
}

impl Stateless<'_> {
    /// The orphan that may be this stage under an earlier name.
    fn former_self(&self, from: Option<&str>) -> Option<&Orphan> {
        let is_alike = |orphan: &&Orphan| {
            let Record { deployer, source, target, .. } = &orphan.record;
            target.is_none() && (deployer, source) == (&self.stage.deployer, &self.stage.source)
        };
        let mut alike = self.orphans.iter().filter(is_alike);
        alike
            .find(|it| self.record.progress.is_none() && from.is_none_or(|from| it.is_called(from)))
    }

    pub fn check(&self) -> Result<(), Diagnostic> {
        let Some(orphan) = self.former_self(None) else { return Ok(()) };
        let (name, kept) = (&self.stage.name, self.layout.kept(&orphan.deployment, &orphan.stage));
        let message = format!("`{name}` is new, and `{orphan}` has left the files that it wrote");
        Err(Diagnostic::error(message).at(&self.stage.place).hint(format!(
            "if it was renamed, run `cofferdam state adopt {} {name}`; if not, move `{}` away",
            self.deployment,
            kept.display()
        )))
    }

    pub fn adopt(&self, ledger: &dyn Ledger, from: Option<&str>) -> Result<String, Failure> {
        let Some(orphan) = self.former_self(from) else {
            let message =
                "this stage's deployer keeps no state, and no renamed stage has left files";
            return Err(Failure::new(Outcome::Usage, Diagnostic::error(message)));
        };
        let (deployment, name) = (self.deployment, &self.stage.name);
        fs_err::create_dir_all(self.layout.stage_state(deployment, name))?;
        for folder in [Layout::kept, Layout::tool_state] {
            let theirs = folder(self.layout, &orphan.deployment, &orphan.stage);
            if theirs.exists() {
                fs_err::rename(theirs, folder(self.layout, deployment, name))?;
            }
        }
        ledger.save(
            deployment,
            name,
            &Record { made_from: Default::default(), ..orphan.record.clone() },
        )?;
        ledger.save(&orphan.deployment, &orphan.stage, &Record::default())?;
        Ok(format!("took over the files of `{orphan}`"))
    }
}
