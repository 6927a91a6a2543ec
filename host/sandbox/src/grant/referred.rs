//! Follows a tool's own configuration to the other files and programs that it needs.

use std::path::{Path, PathBuf};

use cofferdam_exec::{find_program, installation};
use cofferdam_model::Ambient;

use super::Grant;
use super::presets::{Preset, expand, follow, settings_in};
use crate::Host;

impl Grant {
    /// The files and helper programs that a preset's configuration files lead to.
    pub(super) fn add_referred(&mut self, host: &Host, preset: &Preset) {
        let (root, home) = (&host.layout.root, host.ambient.path("HOME"));
        let files = self.configuration_files(preset, root);
        let followed = files.iter().flat_map(|file| follow(file, &preset.follow, &self.ambient));
        let followed = followed.flat_map(|path| {
            let beside =
                preset.beside.iter().map(|ending| format!("{}{ending}", path.display()).into());
            Vec::from_iter(beside.chain([path.clone()]))
        });
        let mut paths: Vec<_> = followed.filter(|path| path.exists()).collect();
        self.logins.extend(paths.clone());
        for (folder, command) in self.helpers(preset, root) {
            let named = helper_paths(&command, &self.ambient, &folder);
            let program = command.split_whitespace().next().unwrap_or_default();
            for file in named.into_iter().chain(find_program(program, self.search_path(), &folder))
            {
                let find = || installation(&file, home.as_deref(), root);
                paths.extend(host.installations.get(file.clone(), find).iter().cloned());
            }
        }
        self.read.extend(paths);
    }

    /// A preset's files, and those that they include. One that tools can write is left out, since
    /// a tool could name in it whatever it wished to be granted next.
    pub(super) fn configuration_files(&self, preset: &Preset, root: &Path) -> Vec<PathBuf> {
        // Under limits, the same goes for one that a commit can write.
        let real = |path: &PathBuf| path.canonicalize().ok();
        let is_operators = |file: &PathBuf| {
            real(file).is_some_and(|file| {
                file.is_file()
                    && !(self.is_limited && file.starts_with(root))
                    && !self.write.iter().filter_map(real).any(|it| file.starts_with(it))
            })
        };
        let own = preset.read.iter().flat_map(|entry| expand(entry, &self.ambient, root));
        let own: Vec<_> = own.filter(is_operators).collect();
        let included = own.iter().flat_map(|file| follow(file, &preset.follow, &self.ambient));
        included.filter(is_operators).chain(own.clone()).collect()
    }

    /// The command lines that a preset's tools will start, each with the folder that it is relative to.
    pub(super) fn helpers(&self, preset: &Preset, root: &Path) -> Vec<(PathBuf, String)> {
        let in_environment =
            preset.run.iter().filter_map(|name| self.ambient.get(name.strip_prefix('$')?));
        let known = in_environment.chain(preset.helpers.iter().map(String::as_str));
        let mut commands: Vec<_> = known.map(|it| (root.to_owned(), it.to_owned())).collect();
        for file in self.configuration_files(preset, root) {
            let folder = file.parent().unwrap_or(root);
            let written = settings_in(&file, &preset.run).into_iter();
            commands.extend(
                written.map(|(_, it)| (folder.to_owned(), it.trim_start_matches('!').to_owned())),
            );
        }
        commands
    }
}

/// The files that a command line names by a path: its program, and such arguments as a script or key.
fn helper_paths(command: &str, ambient: &Ambient, folder: &Path) -> Vec<PathBuf> {
    let quoted = command.split(['"', '\'']);
    let words = quoted.flat_map(|part| part.split([' ', '=']).chain([part]));
    let paths = words.filter(|word| word.contains('/')).flat_map(|it| expand(it, ambient, folder));
    paths.filter(|path| path.is_file()).collect()
}
