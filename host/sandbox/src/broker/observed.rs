//! Which of the project's files the deployer and its tools have used.

use std::collections::BTreeSet;
use std::path::Path;

use cofferdam_exec::{Objection, Observation, Use};

use super::Broker;
use crate::bindings::{Error, Problem};
use crate::folder::HOME;
use crate::{Part, Whole};

#[derive(Default)]
pub struct Observed {
    pub used: BTreeSet<(String, Use)>,
    /// What it used outside the project, by its real path.
    outside: BTreeSet<(String, Use)>,
    programs: BTreeSet<String>,
    /// In the project itself, or by its real path outside.
    pub written: BTreeSet<String>,
    /// In the stage's folder, by steps whose work is kept.
    pub removed: BTreeSet<String>,
    pub reached_relatively: BTreeSet<String>,
    pub has_run: bool,
    /// A tool has run whose reads are not all known.
    pub is_partial: bool,
}

impl Observed {
    pub fn all(&self) -> impl Iterator<Item = &(String, Use)> {
        self.used.iter().chain(&self.outside)
    }
}

impl Broker {
    /// Gives the error that the step must end in, if the supervisor objected.
    pub(super) fn take_in(&mut self, observation: Option<Observation>) -> Option<Error> {
        let observation =
            observation.unwrap_or(Observation { is_partial: true, ..Observation::default() });
        for (path, how) in observation.used {
            match Path::new(&path).is_absolute() {
                true => _ = self.held.observed.outside.insert((path, how)),
                false => self.note_use(&path, how),
            }
        }
        let observed = &mut self.held.observed;
        observed.written.extend(observation.written);
        if !self.deployer.manifest.cacheable.contains(&self.step.step) {
            observed.removed.extend(observation.removed);
        }
        observed.reached_relatively.extend(observation.reached_relatively);
        observed.programs.extend(observation.programs);
        observed.is_partial |= observation.is_partial;
        observation.objection.map(|objection| self.explain_objection(objection))
    }

    /// The parts that the tools' use of files makes of a stage.
    pub fn observed_parts(&self) -> impl Iterator<Item = Part> {
        let Observed { used, outside, programs, written, is_partial, .. } = &self.held.observed;
        // What the tools write outside the project is what they deploy, and not a source.
        let deployed: BTreeSet<_> =
            written.iter().flat_map(|it| Path::new(it).ancestors()).collect();
        let outside = outside.iter().filter(move |(path, _)| !deployed.contains(Path::new(path)));
        let outside = outside.filter_map(|(path, how)| {
            Some(Part::Outside(*how, self.grant.outside.name(Path::new(path))?))
        });
        let files = used.iter().map(|(path, how)| Part::File(*how, path.clone()));
        let programs = programs.iter().cloned().map(Part::Program);
        files
            .chain(outside)
            .chain(programs)
            .chain(is_partial.then_some(Part::Whole(Whole::Project)))
    }

    /// As if the tools had just used what they did in an earlier run.
    pub fn note_part(&mut self, part: Part) {
        let observed = &mut self.held.observed;
        match part {
            Part::File(how, path) => _ = observed.used.insert((path, how)),
            Part::Outside(how, name) => {
                let paths = self.grant.outside.find(&name);
                observed.outside.extend(paths.map(|path| (path.to_string_lossy().into(), how)));
            }
            Part::Program(name) => _ = observed.programs.insert(name),
            Part::Input(pointer) => self.held.inputs_read.extend([pointer]),
            other => observed.is_partial |= other == Part::Whole(Whole::Project),
        }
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
        let layout = &self.host.layout;
        match objection {
            Objection::Withheld(real) => {
                let in_project = real.strip_prefix(&layout.root).ok();
                let path = match in_project {
                    _ if layout.git_folders().iter().any(|it| real.starts_with(it)) => Path::new(".git"),
                    path => path.unwrap_or(&real),
                };
                let hint = match layout.protected().iter().any(|it| real.starts_with(it)) {
                    true => format!("no tool is ever granted `{}`; declare its values as secrets", path.display()),
                    false => format!("to grant it, {}", self.grant.how_to_add(&format!("read: [{}]", path.display()))),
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
            Objection::State(path) => Error::Failed(
                Problem::new(format!("the tool looked for `{}`, but Cofferdam keeps that stage's state to itself", path.display()))
                    .hint("depend on that stage, and take what you need as its output"),
            ),
            Objection::Unreviewed(path) => Error::Denied(
                Problem::new(format!("the plan is stale: the source `{}` changed", path.display()))
                    .hint("plan again, and have that plan reviewed"),
            ),
        }
    }
}
