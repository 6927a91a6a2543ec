//! Which of the project's files the deployer and its tools have used.

use std::collections::BTreeSet;
use std::path::Path;

use cofferdam_exec::{Objection, Observation, Use};

use super::Broker;
use crate::bindings::{Error, Problem};
use crate::folder::HOME;

#[derive(Default)]
pub struct Observed {
    pub used: BTreeSet<(String, Use)>,
    /// In the project itself.
    pub written: BTreeSet<String>,
    pub has_run: bool,
    /// A tool has run whose reads are not all known.
    pub is_partial: bool,
}

impl Broker {
    /// Gives the error that the step must end in, if the supervisor objected.
    pub(super) fn take_in(&mut self, observation: Option<Observation>) -> Option<Error> {
        let observation =
            observation.unwrap_or(Observation { is_partial: true, ..Observation::default() });
        for (path, how) in observation.used {
            self.note_use(&path, how);
        }
        let observed = &mut self.held.observed;
        observed.written.extend(observation.written);
        observed.is_partial |= observation.is_partial;
        observation.objection.map(|objection| self.explain_objection(objection))
    }

    pub fn note_use(&mut self, path: &str, how: Use) {
        let mut names = path.split('/');
        // Of git's own files, these say which commit it is. The rest change as git pleases.
        let is_gits = path.starts_with(".git/")
            && !["HEAD", "refs", "packed-refs"].iter().any(|it| path[5..].starts_with(it));
        if is_gits
            || Path::new(path).starts_with(HOME)
            || names.any(|name| self.sources.is_left_out(name))
        {
            return;
        }
        // An asset is a copy of a file that has another path.
        let copied = self.held.mirror.get(path).filter(|source| !source.is_folder);
        let original =
            copied.and_then(|it| it.real.strip_prefix(&self.host.layout.root).ok()?.to_str());
        let original = original.filter(|it| !it.starts_with(".cofferdam/")).map(str::to_owned);
        self.held
            .observed
            .used
            .extend(original.into_iter().chain([path.to_owned()]).map(|path| (path, how)));
    }

    fn explain_objection(&self, objection: Objection) -> Error {
        let (layout, key) = (&self.host.layout, self.inputs.stage().access_key());
        match objection {
            Objection::Withheld(real) => {
                let in_project = real.strip_prefix(&layout.root).ok();
                let path = match in_project {
                    Some(path) if path.starts_with(".git") => Path::new(".git"),
                    path => path.unwrap_or(&real),
                };
                let hint = match layout.protected().iter().any(|it| real.starts_with(it)) {
                    true => format!("no tool is ever granted `{}`; declare its values as secrets", path.display()),
                    false => format!(
                        "to grant it, add to `cofferdam.yaml`: `access: {{{key}: {{read: [{}]}}}}`",
                        path.display()
                    ),
                };
                let message = format!("the tool asked for `{}`, which was withheld", path.display());
                Error::Failed(Problem::new(message).hint(hint))
            }
            Objection::Outside(path) => Error::Failed(
                Problem::new(format!("the tool looked for `{}`, which is outside the project", path.display())).hint(
                    "put a `cofferdam.yaml` in a folder that holds both, and make the documents' paths relative to it",
                ),
            ),
            Objection::Outdated { path, stage } => Error::Failed(
                Problem::new(format!(
                    "the tool asked for `{}`, which `{stage}` wrote in its own folder and not in the project",
                    path.display()
                ))
                .hint(format!(
                    "have `{stage}` write it in a folder that its `access` lets it `write`, or pass the value as an output"
                )),
            ),
            Objection::Unreviewed(path) => Error::Denied(
                Problem::new(format!("the plan is stale: the source `{}` changed", path.display()))
                    .hint("plan again, and have that plan reviewed"),
            ),
        }
    }
}
