//! Moves existing state into a stage's care. Never overwrites any.

use std::io;
use std::path::Path;

use cofferdam_model::Diagnostic;

use super::{Orphan, Situation};
use crate::ledger::{Ledger, Progress, Record};
use crate::{Failure, Outcome};

/// Says what was done. `from` picks among several orphans, as `STAGE` or `DEPLOYMENT/STAGE`.
pub fn adopt(
    situation: &Situation,
    ledger: &dyn Ledger,
    from: Option<&str>,
) -> Result<String, Failure> {
    let Situation { layout, deployment, stage, .. } = situation;
    let refuse = |error: Diagnostic| Failure::new(Outcome::Refused, error.at(&stage.place));
    let mut record = Record {
        document: String::new(),
        deployer: stage.deployer.clone(),
        source: stage.source.clone(),
        progress: Some(Progress::Deployed),
        target: Some(situation.target.clone()),
        outputs_from: None,
        made_from: Default::default(),
        ..situation.record.clone()
    };

    let done = if let Some(file) = situation.unmanaged_file().filter(|_| from.is_none()) {
        let Some(home) = situation.local_file().filter(|_| situation.lacks_local_state()) else {
            return situation.check().map(|()| String::new()).map_err(refuse);
        };
        move_file(&file, &home, &layout.tool_state(deployment, situation.owner))?;
        format!("moved `{}` to `{}`", situation.unmanaged, home.display())
    } else if let Some(orphan) = choose(situation, from).map_err(refuse)? {
        if orphan.record.target != record.target {
            let message = format!(
                "`{}` kept its state under another name, such as another workspace's",
                orphan.stage
            );
            return Err(refuse(
                Diagnostic::error(message).hint("give this stage the same settings first"),
            ));
        }
        // A rename fails, rather than replace a folder that holds anything.
        fs_err::create_dir_all(layout.stage_state(deployment, &stage.name))?;
        fs_err::rename(
            layout.tool_state(&orphan.deployment, &orphan.stage),
            layout.tool_state(deployment, situation.owner),
        )?;
        record.memo = orphan.record.memo.clone();
        let written = layout.kept(&orphan.deployment, &orphan.stage);
        if written.exists() {
            fs_err::rename(written, layout.kept(deployment, &stage.name))?;
        }
        ledger.save(&orphan.deployment, &orphan.stage, &Record::default())?;
        format!("took over the state of `{orphan}`")
    } else if situation.has_moved() {
        "accepted the new place of its state; nothing was moved".to_owned()
    } else {
        let error = Diagnostic::error(format!("there is no state for `{}` to adopt", stage.name));
        return Err(refuse(error.hint(format!(
            "it would be in `{}`, or left by a renamed stage",
            situation.unmanaged
        ))));
    };
    ledger.save(deployment, &stage.name, &record)?;
    Ok(done)
}

fn choose<'a>(
    situation: &'a Situation,
    from: Option<&str>,
) -> Result<Option<&'a Orphan>, Diagnostic> {
    let candidates: Vec<_> = match from {
        Some(from) => situation.orphans.iter().filter(|it| it.is_called(from)).collect(),
        None => situation.former_selves(),
    };
    match (&candidates[..], from) {
        ([], None) => Ok(None),
        ([], Some(from)) => {
            Err(Diagnostic::error(format!("no stage `{from}` has left state behind")))
        }
        ([_], _) if !situation.lacks_local_state() => {
            Err(Diagnostic::error("this stage has state of its own"))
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
fn move_file(from: &Path, to: &Path, state_folder: &Path) -> io::Result<()> {
    // A tool can write the state folder, and may have left a link in it.
    if let Some(link) =
        to.ancestors().take_while(|it| *it != state_folder).find(|it| it.is_symlink())
    {
        return Err(io::Error::other(format!("`{}` is a link; remove it", link.display())));
    }
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    cofferdam_sandbox::replace_file(to, &fs_err::read(from)?)?;
    fs_err::remove_file(from)
}
