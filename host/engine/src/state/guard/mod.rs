//! Notices when a stage is about to plan without the state that it should have. What only its tool
//! can tell is checked later, against the record's mark.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cofferdam_model::{Diagnostic, Stage};
use cofferdam_sandbox::{Layout, Stranded};

use crate::ledger::{Entry, Loss, Record, Target};

pub(super) fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.len() > 0)
}

/// One stage's state: where its deployer wants it, and what is really there.
pub struct Situation<'a> {
    pub layout: &'a Layout,
    pub deployment: &'a str,
    pub stage: &'a Stage,
    /// The stage whose state it works on, which is usually itself.
    pub owner: &'a str,
    /// None if its deployer keeps no state.
    pub target: Option<Target>,
    /// Where the tool keeps its state when it is run by hand.
    pub unmanaged: &'a str,
    pub stranded: Option<Stranded>,
    /// The arguments for `exec` that upload a file of state.
    pub upload: &'a [String],
    /// By tool: the programs that were only found on `PATH`, and not chosen by the operator.
    pub found_programs: BTreeMap<String, String>,
    pub record: &'a Record,
    pub orphans: &'a [Entry],
}

/// What the stage's tool is about to be used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Run,
    /// The operator's own command, which may repair the state.
    Exec,
    /// One that also destroys nothing, and so may fill the state's new place.
    Mend,
}

type Checked = Result<(), Diagnostic>;

fn refuse(message: String, hint: String) -> Checked {
    Err(Diagnostic::error(message).hint(hint))
}

/// For a tool that could not save its state. `found` is that state, if this checkout has it.
pub fn stranded_refusal(
    deployment: &str,
    stage: &str,
    found: Option<&Stranded>,
    run: Option<&str>,
) -> Diagnostic {
    let adopt = format!("`cofferdam state adopt {deployment} {stage}`");
    let Some(Stranded { file, recovery }) = found else {
        let run = run.unwrap_or_default();
        return Diagnostic::error(format!("the run {run} could not save the state of `{stage}`"))
            .hint(format!("recover it in the checkout of that run; or import what that run made, and run {adopt}"));
    };
    let words = Vec::from_iter(recovery.iter().map(|word| crate::run_log::quoted(word))).join(" ");
    Diagnostic::error(format!(
        "the only copy of the latest state of `{stage}` is `{}`",
        file.display()
    ))
    .hint(format!("put it in its place with `cofferdam exec {deployment} {stage} -- {words}`"))
}

impl Situation<'_> {
    /// Where local state belongs.
    pub fn local_file(&self) -> Option<PathBuf> {
        let Some(Target::Local { file }) = &self.target else { return None };
        Some(self.layout.tool_state(self.deployment, self.owner).join(file))
    }

    pub fn lacks_local_state(&self) -> bool {
        self.local_file().is_some_and(|file| !has_content(&file))
    }

    /// State that the tool left in the sources, when it was run by hand.
    pub fn unmanaged_file(&self) -> Option<PathBuf> {
        self.target.as_ref()?;
        Some(self.layout.root.join(self.unmanaged)).filter(|file| has_content(file))
    }

    /// Whether nothing shows that it has ever been deployed under this name.
    pub fn is_unknown(&self) -> bool {
        !self.record.is_live() && self.local_file().is_none_or(|file| !has_content(&file))
    }

    /// The orphan that is this stage for certain, since it has the same remote state.
    pub fn predecessor(&self) -> Option<&Entry> {
        let ours @ Some(Target::Remote { .. }) = &self.target else { return None };
        self.orphans.iter().find(|it| {
            (&*it.deployment, &it.record.deployer, &it.record.target)
                == (self.deployment, &self.stage.deployer, ours)
                && it.record.files.is_none()
                && !self.layout.kept(&it.deployment, &it.stage).exists()
        })
    }

    /// The orphans that may be this stage under an earlier name: those with its source, if any.
    pub fn former_selves(&self) -> Vec<&Entry> {
        if !self.is_unknown() || self.record.progress.is_some() || self.record.is_new {
            return Vec::new();
        }
        let alike = self.orphans.iter().filter(|it| it.record.deployer == self.stage.deployer);
        let (same_source, others): (Vec<_>, Vec<_>) = alike.partition(|it| {
            let is_near = it.deployment == self.deployment || it.stage == self.stage.name;
            it.record.source == self.stage.source && (self.stage.source.is_some() || is_near)
        });
        let namesake = same_source.iter().copied().find(|it| it.stage == self.stage.name);
        match namesake {
            Some(namesake) => vec![namesake],
            None if same_source.is_empty() && self.target.is_some() => {
                others.into_iter().filter(|it| it.deployment == self.deployment).collect()
            }
            None => same_source,
        }
    }

    pub fn has_moved(&self) -> bool {
        let places = self.record.target.as_ref().zip(self.target.as_ref());
        self.record.is_live() && places.is_some_and(|(was, is)| !was.is_same_place(is))
    }

    fn command(&self, verb: &str) -> String {
        format!("cofferdam state {verb} {} {}", self.deployment, self.stage.name)
    }

    pub fn check(&self, intent: Intent) -> Checked {
        let unless = |is_excused: bool, check: fn(&Self) -> Checked| {
            if is_excused { Ok(()) } else { check(self) }
        };
        let checked = (self.check_tool().and_then(|()| self.check_place()))
            .and_then(|()| unless(intent == Intent::Mend, Self::check_unmoved))
            .and_then(|()| self.check_name())
            .and_then(|()| unless(intent != Intent::Run, Self::check_whole));
        checked.map_err(|error| error.at(&self.stage.place))
    }

    fn check_tool(&self) -> Checked {
        let (name, was) = (&self.stage.name, &self.record.deployer);
        if !self.record.is_live() {
            return Ok(());
        }
        if *was != self.stage.deployer {
            return refuse(
                format!(
                    "`{name}` was deployed with `{was}`, and `{}` knows nothing of that",
                    self.stage.deployer
                ),
                format!(
                    "give the new stage another name, or destroy this one first; to leave what it made, run `{}`",
                    self.command("forget")
                ),
            );
        }
        let mut programs = self.record.programs.iter().filter(|_| self.target.is_some());
        match programs
            .find(|(tool, was)| self.found_programs.get(*tool).is_some_and(|is| is != *was))
        {
            Some((tool, was)) => refuse(
                format!(
                    "the state of `{name}` was written by `{was}`, and here `{}` would run",
                    self.found_programs[tool]
                ),
                format!("say which is meant in `cofferdam.yaml`, as in `tools: {{{tool}: {was}}}`"),
            ),
            None => Ok(()),
        }
    }

    fn check_place(&self) -> Checked {
        let (name, adopt) = (&self.stage.name, format!("`{}`", self.command("adopt")));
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
        if let Some(Target::Local { file }) = &self.target
            && self.owner != name
            && self.record.is_live()
            && has_content(&self.layout.tool_state(self.deployment, name).join(file))
        {
            return refuse(
                format!(
                    "`{name}` has a state of its own, but stages of one provisioner now share that of `{}`",
                    self.owner
                ),
                format!(
                    "to keep both, give `{name}` a provisioner of its own with the same source"
                ),
            );
        }
        Ok(())
    }

    fn check_unmoved(&self) -> Checked {
        if !self.has_moved() {
            return Ok(());
        }
        let (deployment, name) = (self.deployment, &self.stage.name);
        let by_hand = "migrate the state with the tool itself".to_owned();
        let (was, migrate) = match &self.record.target {
            Some(Target::Local { file }) => {
                let file = self.layout.tool_state(deployment, self.owner).join(file);
                let file = file.display().to_string();
                let words = self.upload.iter().chain([&file]).map(|it| crate::run_log::quoted(it));
                let words = Vec::from_iter(words).join(" ");
                let upload =
                    format!("copy it with `cofferdam exec {deployment} {name} -- {words}`");
                (format!("in `{file}`"), if self.upload.is_empty() { by_hand } else { upload })
            }
            _ => ("at another address".to_owned(), by_hand),
        };
        refuse(
            format!("`{name}` was deployed with its state {was}"),
            format!("change it back; or {migrate}, and run `{}`", self.command("adopt")),
        )
    }

    fn check_name(&self) -> Checked {
        let (name, adopt) = (&self.stage.name, self.command("adopt"));
        if let Some(heir) = self
            .record
            .moved_to
            .as_ref()
            .filter(|_| self.target.is_none() && self.former_selves().is_empty())
        {
            return refuse(
                format!(
                    "what `{heir}` has deployed is still labelled with its former name, `{name}`"
                ),
                format!(
                    "give this stage another name; or, once that one is destroyed, run `{adopt} --new`"
                ),
            );
        }
        let Some(orphan) =
            self.former_selves().first().copied().filter(|_| self.predecessor().is_none())
        else {
            return Ok(());
        };
        let migrate = if self.was_elsewhere(orphan) {
            "migrate its state with the tool itself, and "
        } else {
            ""
        };
        let message = match self.target {
            Some(_) if orphan.record.is_remote() && !self.was_elsewhere(orphan) => {
                format!("`{name}` would go on with the state that `{orphan}` has left behind")
            }
            Some(_) => format!("`{name}` has no state, and `{orphan}` has left some behind"),
            None => format!("`{name}` is new, and `{orphan}` is no longer a stage"),
        };
        refuse(
            message,
            format!("if it was renamed, {migrate}run `{adopt}`; if not, run that with `--new`"),
        )
    }

    /// Whether the orphan's remote state is somewhere else than this stage's is to be.
    pub fn was_elsewhere(&self, orphan: &Entry) -> bool {
        let places = orphan.record.target.as_ref().zip(self.target.as_ref());
        orphan.record.is_remote() && places.is_some_and(|(was, is)| !was.is_same_place(is))
    }

    fn check_whole(&self) -> Checked {
        let (name, record) = (&self.stage.name, self.record);
        if self.stranded.is_some() || record.stranded_by.is_some() {
            return Err(stranded_refusal(
                self.deployment,
                name,
                self.stranded.as_ref(),
                record.stranded_by.as_deref(),
            ));
        }
        let Some(file) = self.local_file().filter(|it| {
            record.is_live() && record.expects_local_state(self.layout) && !has_content(it)
        }) else {
            return Ok(());
        };
        let hint = format!(
            "restore `{}`, or run this in the checkout that has it; to start again from nothing, run `{}`",
            file.display(),
            self.command("forget")
        );
        Err(Loss::Missing.explained(self.deployment, name).hint(hint))
    }
}
