//! Notices when a stage is about to plan without the state that it should have.

#[cfg(test)]
mod tests;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use cofferdam_model::{Deployment, Diagnostic, Project, Stage};
use cofferdam_sandbox::{Kept, Layout};

use crate::ledger::{Ledger, Record, Target};

/// Local state, or written files, whose stage is no longer in the documents.
pub struct Orphan {
    pub deployment: String,
    pub stage: String,
    pub record: Record,
}

impl Orphan {
    /// As `STAGE` or `DEPLOYMENT/STAGE`.
    pub fn is_called(&self, name: &str) -> bool {
        name == self.stage || name == self.to_string()
    }
}

impl fmt::Display for Orphan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.deployment, self.stage)
    }
}

/// Those that a stage of this deployment could have left, before it or the deployment was renamed.
pub fn orphans(
    layout: &Layout,
    ledger: &dyn Ledger,
    project: &Project,
    deployment: &Deployment,
) -> io::Result<Vec<Orphan>> {
    let current = project.deployments();
    let mut orphans = Vec::new();
    for owner in ledger.deployments()? {
        let is_ours = owner == deployment.name;
        if !is_ours && current.iter().any(|listing| listing.name == owner) {
            continue;
        }
        for stage in ledger.stages(&owner)? {
            if is_ours && deployment.stages.iter().any(|it| it.name == stage) {
                continue;
            }
            let record = ledger.record(&owner, &stage)?;
            let has_left_something = match &record.target {
                Some(Target::Local { file }) => {
                    has_content(&layout.tool_state(&owner, &stage).join(file))
                }
                Some(Target::Remote { .. }) => false,
                None => Kept::open(&layout.kept(&owner, &stage))?.has_files(),
            };
            if record.is_live() && has_left_something {
                orphans.push(Orphan { deployment: owner.clone(), stage, record });
            }
        }
    }
    Ok(orphans)
}

fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.len() > 0)
}

/// One stage's state: where its deployer wants it, and what is really there.
pub struct Situation<'a> {
    pub layout: &'a Layout,
    pub deployment: &'a str,
    pub stage: &'a Stage,
    /// The stage whose state it works on, which is usually itself.
    pub owner: &'a str,
    pub target: Target,
    /// Where the tool keeps its state when it is run by hand.
    pub unmanaged: &'a str,
    pub record: &'a Record,
    pub orphans: &'a [Orphan],
}

impl Situation<'_> {
    /// Where local state belongs.
    pub fn local_file(&self) -> Option<PathBuf> {
        match &self.target {
            Target::Local { file } => {
                Some(self.layout.tool_state(self.deployment, self.owner).join(file))
            }
            Target::Remote { .. } => None,
        }
    }

    pub fn lacks_local_state(&self) -> bool {
        self.local_file().is_some_and(|file| !has_content(&file))
    }

    /// State that the tool left in the sources, when it was run by hand.
    pub fn unmanaged_file(&self) -> Option<PathBuf> {
        Some(self.layout.root.join(self.unmanaged)).filter(|file| has_content(file))
    }

    /// The orphans that may be this stage's under an earlier name: those with its source, if any.
    pub fn former_selves(&self) -> Vec<&Orphan> {
        let alike = self
            .orphans
            .iter()
            .filter(|it| self.lacks_local_state() && it.record.deployer == self.stage.deployer);
        let (same_source, others): (Vec<_>, Vec<_>) =
            alike.partition(|it| it.record.source == self.stage.source);
        match same_source.is_empty() {
            true => others.into_iter().filter(|it| it.deployment == self.deployment).collect(),
            false => same_source,
        }
    }

    pub fn has_moved(&self) -> bool {
        self.record.is_live()
            && self.record.target.as_ref().is_some_and(|was| !was.is_same_place(&self.target))
    }

    pub fn check(&self) -> Result<(), Diagnostic> {
        let name = &self.stage.name;
        let adopt = format!("`cofferdam state adopt {} {name}`", self.deployment);
        let refuse = |message: String, hint: String| {
            Err(Diagnostic::error(message).at(&self.stage.place).hint(hint))
        };
        if self.unmanaged_file().is_some() {
            let hint = match self.local_file() {
                None => "this stage's state is remote: migrate that file with the tool itself, or move it away".to_owned(),
                Some(_) if self.lacks_local_state() => format!("take it over with {adopt}"),
                Some(ours) => format!("the stage also has `{}`: move one away; to keep the first, run {adopt}", ours.display()),
            };
            return refuse(
                format!("`{}` holds state that Cofferdam does not manage", self.unmanaged),
                hint,
            );
        }
        if let Target::Local { file } = &self.target
            && let own = self.layout.tool_state(self.deployment, name).join(file)
            && self.owner != name
            && self.record.is_live()
            && has_content(&own)
        {
            let message = format!(
                "`{name}` has a state of its own, but stages of one provisioner now share that of `{}`",
                self.owner
            );
            return refuse(
                message,
                format!(
                    "to keep both, give `{name}` a provisioner of its own with the same source"
                ),
            );
        }
        if self.has_moved() {
            let kept = self.layout.tool_state(self.deployment, self.owner);
            let was = if self.record.is_remote() {
                "at another address".to_owned()
            } else {
                format!("in `{}`", kept.display())
            };
            let hint = format!(
                "change it back; or migrate the state with the tool itself, and run {adopt}"
            );
            return refuse(format!("`{name}` was deployed with its state {was}"), hint);
        }
        if let Some(orphan) = self.former_selves().first() {
            let folder = self.layout.stage_state(&orphan.deployment, &orphan.stage);
            let message = format!("`{name}` has no state, and `{orphan}` has left some behind");
            let hint = format!(
                "if it was renamed, run {adopt}; if not, put it back and destroy it, or move `{}` away",
                folder.display()
            );
            return refuse(message, hint);
        }
        Ok(())
    }
}
