//! Moves existing state into a stage's care. Never overwrites any.

use std::io;
use std::path::Path;

use cofferdam_model::Diagnostic;

use cofferdam_sandbox::{Layout, StateSummary, Stranded, sync_folder_of};

use super::guard::has_content;
use super::{Intent, Situation};
use crate::ledger::{Entry, Ledger, Mark, Progress, Record, Target};
use crate::{Failure, Outcome};

/// What the operator says of a stage.
#[derive(Clone, Copy)]
pub enum Adoption<'a> {
    /// Whichever state there is for it.
    Found,
    /// That of this orphan, as `STAGE` or `DEPLOYMENT/STAGE`.
    From(&'a str),
    /// None: it is no orphan under a new name.
    New,
}

/// Says what was done. `ask_tool` gives the state in the stage's own place, if the tool can run.
pub fn adopt(
    situation: &Situation,
    ledger: &dyn Ledger,
    adoption: Adoption,
    ask_tool: &mut dyn FnMut() -> Option<StateSummary>,
) -> Result<String, Failure> {
    let Situation { layout, deployment, stage, record, .. } = situation;
    let refuse = |error: Diagnostic| Failure::new(Outcome::Refused, error.at(&stage.place));
    let save = |record: &Record| ledger.save(deployment, &stage.name, record);
    let from = match adoption {
        Adoption::New if record.is_live() => {
            return Err(refuse(Diagnostic::error("this stage is deployed already")));
        }
        Adoption::New => {
            save(&Record { is_new: true, moved_to: None, ..Record::clone(record) })?;
            return Ok("noted that it is a new stage".to_owned());
        }
        Adoption::From(name) => Some(name),
        Adoption::Found => None,
    };

    if let Some(file) = situation.unmanaged_file().filter(|_| from.is_none()) {
        let Some(home) = situation.local_file().filter(|_| situation.lacks_local_state()) else {
            return situation.check(Intent::Exec).map(|()| String::new()).map_err(refuse);
        };
        move_file(&file, &home, &layout.tool_state(deployment, situation.owner), &layout.states())?;
        save(&Record {
            progress: Some(Progress::Deployed),
            has_local_state: true,
            ..in_place(situation, record)
        })?;
        Ok(format!("moved `{}` to `{}`", situation.unmanaged, home.display()))
    } else if let Some(orphan) = choose(situation, from).map_err(refuse)? {
        require_same_kind(situation, orphan).map_err(refuse)?;
        take_over(situation, ledger, orphan)?;
        Ok(format!(
            "took over {} `{orphan}`",
            if situation.target.is_some() { "the state of" } else { "from" }
        ))
    } else if record.is_live() && situation.target.is_some() && record.target.is_some() {
        let mut accepted = in_place(situation, record);
        if let Some(summary) = ask_tool() {
            if let Some(loss) = accepted.loss(&summary, false) {
                return Err(refuse(loss.explained(deployment, &stage.name)));
            }
            accepted.mark = Some(Mark { summary, file: None });
        }
        situation.stranded.iter().try_for_each(|it| Stranded::set_aside(&it.file))?;
        save(&accepted)?;
        Ok("accepted its state as it is now; nothing was moved".to_owned())
    } else {
        let error = Diagnostic::error(format!("there is no state for `{}` to adopt", stage.name));
        Err(refuse(match situation.target {
            Some(_) => error.hint(format!(
                "it would be in `{}`, or left by a renamed stage",
                situation.unmanaged
            )),
            None => error.hint("its deployer keeps none, and no stage like it has been removed"),
        }))
    }
}

/// The record, for state that is where the stage wants it now. That must not turn out to be empty.
fn in_place(situation: &Situation, record: &Record) -> Record {
    Record {
        document: String::new(),
        deployer: situation.stage.deployer.clone(),
        source: situation.stage.source.clone(),
        target: situation.target.clone(),
        mark: record.mark.as_ref().map(Mark::loosened),
        has_local_state: situation.local_file().is_some()
            && (record.had_local_state() || record.mark.is_some()),
        outputs_from: None,
        made_from: Default::default(),
        stranded_by: None,
        programs: Default::default(),
        ..record.clone()
    }
}

fn require_same_kind(situation: &Situation, orphan: &Entry) -> Result<(), Diagnostic> {
    let Some(Target::Local { file }) = &orphan.record.target else { return Ok(()) };
    let theirs = situation.layout.tool_state(&orphan.deployment, &orphan.stage).join(file);
    match &situation.target {
        Some(Target::Local { file: ours }) if ours != file => {
            let message = format!(
                "`{}` kept its state under another name, such as another workspace's",
                orphan.stage
            );
            Err(Diagnostic::error(message).hint("give this stage the same settings first"))
        }
        Some(Target::Local { .. }) if !has_content(&theirs) => {
            Err(Diagnostic::error(format!("`{}` is missing or empty", theirs.display()))
                .hint("restore it first"))
        }
        _ => Ok(()),
    }
}

/// Its new record is saved before the old one is cleared, so a crash between them forgets nothing.
fn take_over(situation: &Situation, ledger: &dyn Ledger, orphan: &Entry) -> io::Result<()> {
    let Situation { layout, deployment, stage, .. } = situation;
    ledger.records(&orphan.deployment)?;
    for (folder, name) in [
        (Layout::tool_state as fn(&Layout, &str, &str) -> _, situation.owner),
        (Layout::kept, &stage.name),
    ] {
        let (theirs, ours) =
            (folder(layout, &orphan.deployment, &orphan.stage), folder(layout, deployment, name));
        if theirs.exists() {
            // A rename fails, rather than replace a folder that holds anything.
            fs_err::create_dir_all(layout.stage_state(deployment, name))?;
            fs_err::rename(theirs, &ours)?;
            sync_folder_of(&ours)?;
        }
    }
    let first_names =
        orphan.record.owner.clone().unwrap_or((orphan.deployment.clone(), orphan.stage.clone()));
    let is_same_state = orphan
        .record
        .target
        .as_ref()
        .zip(situation.target.as_ref())
        .is_some_and(|(was, is)| was.is_same_place(is));
    let mut record = in_place(situation, &orphan.record);
    record.mark = if is_same_state { orphan.record.mark.clone() } else { record.mark };
    record.stranded_by.clone_from(&orphan.record.stranded_by);
    record.owner =
        Some(first_names).filter(|(first, name)| (&**first, name) != (*deployment, &stage.name));
    ledger.save(deployment, &stage.name, &record)?;
    let moved_to = Some(format!("{deployment}/{}", stage.name));
    ledger.save(&orphan.deployment, &orphan.stage, &Record { moved_to, ..Record::default() })
}

fn choose<'a>(
    situation: &'a Situation,
    from: Option<&str>,
) -> Result<Option<&'a Entry>, Diagnostic> {
    let is_named = |it: &&Entry| from == Some(&it.stage) || from == Some(&it.to_string());
    let candidates: Vec<_> = match from {
        Some(_) => situation.orphans.iter().filter(is_named).collect(),
        None => {
            situation.predecessor().map_or_else(|| situation.former_selves(), |only| vec![only])
        }
    };
    match (&candidates[..], from) {
        ([], None) => Ok(None),
        ([], Some(from)) => {
            Err(Diagnostic::error(format!("no stage `{from}` has left state behind")))
        }
        ([_], _) if !situation.is_unknown() => {
            Err(Diagnostic::error("this stage has state of its own"))
        }
        ([only], _) if only.record.target.is_some() != situation.target.is_some() => {
            Err(Diagnostic::error(format!("`{only}` was deployed with `{}`", only.record.deployer)))
        }
        ([only], _) => Ok(Some(only)),
        (several, _) => {
            let names: Vec<_> = several.iter().map(ToString::to_string).collect();
            Err(Diagnostic::error("several stages have left state behind")
                .hint(format!("add `--from` with one of {}", names.join(", "))))
        }
    }
}

/// The original goes only once the copy is safely on disk.
fn move_file(from: &Path, to: &Path, state_folder: &Path, states: &Path) -> io::Result<()> {
    // A tool can write the state folder, and may have left a link in it.
    if let Some(link) =
        to.ancestors().take_while(|it| *it != state_folder).find(|it| it.is_symlink())
    {
        return Err(io::Error::other(format!("`{}` is a link; remove it", link.display())));
    }
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    cofferdam_sandbox::replace_file(to, &fs_err::read(from)?)?;
    // The folders above it may be as new as it is.
    to.ancestors().skip(1).take_while(|it| it.starts_with(states)).try_for_each(sync_folder_of)?;
    fs_err::remove_file(from)
}
