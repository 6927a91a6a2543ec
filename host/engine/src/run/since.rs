//! What has changed in the project since a git reference.

use std::collections::HashMap;
use std::path::Path;

use cofferdam_model::{Deployment, Diagnostic, Project, Stage};
use cofferdam_sandbox::{MadeFrom, Purpose, Written, describe_changes};

use super::Run;
use crate::git::is_commit;
use crate::scheduler::History;
use crate::{Failure, Outcome};

/// The endings of all files that loading a project reads.
const DOCUMENTS: [&str; 3] = [".yaml", ".yml", ".json"];

impl Run<'_> {
    pub(super) fn history(&self, reference: &str) -> Result<History, Failure> {
        self.read_history(reference).map_err(|error| {
            let error =
                Diagnostic::error(format!("cannot read the project at `{reference}`: {error:#}"));
            Failure::new(Outcome::Usage, error.hint("a shallow clone must fetch that commit first"))
        })
    }

    fn read_history(&self, reference: &str) -> anyhow::Result<History> {
        let git = self.engine.git();
        let (edited, added_or_removed) = git.changes_since(reference)?;
        let mut rewritten = HashMap::new();
        if edited
            .iter()
            .chain(&added_or_removed)
            .any(|path| DOCUMENTS.iter().any(|it| path.ends_with(it)))
        {
            // A run that was killed may have left it.
            let folder = self.host.layout.own().join("baseline").join(&self.deployment.name);
            _ = std::fs::remove_dir_all(&folder);
            let root = git.export(reference, &DOCUMENTS, &folder)?;
            rewritten = self.rewritten_since(&root);
            fs_err::remove_dir_all(folder)?;
        }
        for (stage, member) in self.deployment.stages.iter().zip(&self.members) {
            let may_have_moved = stage.remotes.iter().any(|remote| !is_commit(&remote.reference));
            let reads_outside = member
                .settings
                .access
                .read
                .iter()
                .any(|path| ["/", "~", "$", ".."].iter().any(|start| path.starts_with(start)));
            if member.record.made_from.is_empty()
                && (may_have_moved || reads_outside || !self.foreign.is_empty())
            {
                let why =
                    "git does not show what other repositories, folders or deployments give it";
                rewritten.insert(stage.name.clone(), why.to_owned());
            }
        }
        Ok(History { reference: reference.to_owned(), edited, added_or_removed, rewritten })
    }

    /// It is values that are compared and not files: a comment changes nothing, and a deleted fragment does.
    fn rewritten_since(&self, root: &Path) -> HashMap<String, String> {
        // Without a marker, the search for its root would climb into this project.
        if root.is_dir() && cofferdam_model::find_root(root) != root {
            _ = std::fs::write(root.join("cofferdam.yaml"), "");
        }
        let earlier = self.engine.project.open_alike(root).ok().and_then(|project| {
            let deployment = project.load(project.select(&self.deployment.name).first()?).ok()?;
            Some((project, deployment))
        });
        let written = |project: &Project, deployment: &Deployment, stage: &Stage| {
            let settings = &project.settings.for_stage(&deployment.name, stage);
            MadeFrom::of(
                [],
                &Written { deployment, stage, settings },
                Purpose::Deploy,
                self.host.key,
            )
        };
        let changes = self.deployment.stages.iter().filter_map(|stage| {
            let then = earlier.as_ref().and_then(|(project, deployment)| {
                Some(written(
                    project,
                    deployment,
                    deployment.stages.iter().find(|it| it.name == stage.name)?,
                ))
            });
            let now = written(&self.engine.project, &self.deployment, stage);
            let why = then.map_or(Some("it is new".to_owned()), |then| {
                describe_changes(&now.changes_since(&then))
            });
            Some((stage.name.clone(), why?))
        });
        changes.collect()
    }
}
