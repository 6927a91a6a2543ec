//! State that a tool could not save in its place, and left in its folder. It is the only copy.

use std::io;
use std::path::PathBuf;

use cap_std::fs::Dir;

use super::Instance;
use crate::broker::Broker;
use crate::sources::child;

pub struct Stranded {
    pub file: PathBuf,
    /// The arguments for `exec` that put it in its place.
    pub recovery: Vec<String>,
}

impl Instance {
    /// Such state is moved beside the stage's own, since the stage's folder may be deleted.
    pub fn stranded_state(&self) -> io::Result<Option<Stranded>> {
        let broker = self.store.data();
        let Some(declared) = &broker.deployer.manifest.stranded else { return Ok(None) };
        broker.rescue_state()?;
        let by_hand =
            broker.inputs.stage().source.as_ref().map(|it| broker.host.layout.root.join(it));
        let files = [broker.state_folder.clone()]
            .into_iter()
            .chain(by_hand)
            .map(|it| it.join(&declared.file));
        let mut found = files.filter(|file| file.symlink_metadata().is_ok_and(|it| it.len() > 0));
        Ok(found.next().map(|file| {
            let recovery = declared.recover.iter().cloned().chain([file.display().to_string()]);
            Stranded { recovery: recovery.collect(), file }
        }))
    }
}

impl Broker {
    /// After the operator's command has succeeded: whether that was the one that recovers the state.
    pub(super) fn note_recovery(&self) -> io::Result<bool> {
        let Some(declared) = &self.deployer.manifest.stranded else { return Ok(false) };
        let arguments = self.inputs.run.get("arguments").map_or(&[][..], |it| it.items());
        let arguments =
            Vec::from_iter(arguments.iter().filter_map(|it| it.as_str().map(str::to_owned)));
        let is_recovery = arguments.starts_with(&declared.recover)
            && arguments.last().is_some_and(|it| it.ends_with(&declared.file));
        if is_recovery {
            Stranded::set_aside(&self.state_folder.join(&declared.file))?;
        }
        Ok(is_recovery)
    }

    pub(super) fn rescue_state(&self) -> io::Result<()> {
        let Some(declared) = &self.deployer.manifest.stranded else { return Ok(()) };
        let open = |folder| Dir::open_ambient_dir(folder, cap_std::ambient_authority());
        let Ok(folder) = open(&self.stage_folder) else { return Ok(()) };
        let source = self.inputs.stage().source.as_deref().unwrap_or(".");
        let left = child(source, &declared.file);
        if !folder.symlink_metadata(&left).is_ok_and(|found| found.is_file()) {
            return Ok(());
        }
        fs_err::create_dir_all(&self.state_folder)?;
        Stranded::set_aside(&self.state_folder.join(&declared.file))?;
        folder.open(&left)?.sync_data()?;
        folder.rename(&left, &open(&self.state_folder)?, &declared.file)?;
        crate::sync_folder_of(&self.state_folder.join(&declared.file))
    }
}

impl Stranded {
    /// Renames such a file, if it is there, so that it no longer stops the stage.
    pub fn set_aside(file: &std::path::Path) -> io::Result<()> {
        let is_there = |path: &std::path::Path| path.symlink_metadata().is_ok();
        let name = file.file_name().unwrap_or_default().display();
        let names = (1..).map(|number| file.with_file_name(format!("set-aside-{number}-{name}")));
        let free = names.take_while(|_| is_there(file)).find(|it| !is_there(it));
        free.map_or(Ok(()), |free| fs_err::rename(file, free))
    }
}
