//! The grants that give a deployer more than its command lines seem to, in plain words.

use cofferdam_exec::Network;
use indexmap::IndexSet;

use super::programs;
use crate::Manifest;
use crate::grant::{PRESETS, is_interpreter, steers};
use crate::manifest::{Argument, Command, HoleKind, Piece, Template};

pub fn grants(manifest: &Manifest) -> Vec<String> {
    let commands = || manifest.commands.values();
    let mut grants = IndexSet::new();

    let started = commands().flat_map(Command::tools).flat_map(|tool| &manifest.tools[tool]);
    // No list of the programs that can be made to run code is ever complete.
    for program in started {
        grants.insert(match is_interpreter(program) {
            true => format!("It starts `{program}`, an interpreter, which can run any code."),
            false => format!("It starts `{program}`. Many programs can be made to run any code."),
        });
    }
    for (name, command) in &manifest.commands {
        for (hole, kind) in command.holes() {
            if kind == HoleKind::Text {
                grants.insert(format!(
                    "It can put any text, flags included, in the hole `{hole}` of `{name}`."
                ));
            } else if kind == HoleKind::Input && command.options(hole).dashes {
                grants.insert(format!(
                    "It can pass any text from your documents to `{name}` as a flag."
                ));
            }
        }
        if command.args.iter().flat_map(Argument::templates).any(completes_flag) {
            grants.insert(format!(
                "It can choose a flag of `{name}`, through a hole that follows a dash."
            ));
        }
        for variable in command.env.keys().filter(|variable| steers(variable)) {
            grants.insert(format!(
                "It sets `{variable}`, which can change what a program loads or reaches."
            ));
        }
    }
    grants.extend(
        manifest.access.presets.iter().map(|name| format!("Its tools {}.", PRESETS[name].grants)),
    );

    if carries_secrets(manifest) {
        if manifest.access.network != Network::NONE {
            grants.insert(
                "Its tools get secrets and the network, so they can send the secrets there."
                    .to_owned(),
            );
        }
        grants.insert(
            "Its tools get secrets and it sees how they end, so it can learn the secrets."
                .to_owned(),
        );
    }
    let composes = |command: &&Command| {
        !manifest.writes.written().is_empty() || command.holes().any(|(_, it)| it == HoleKind::Data)
    };
    for command in commands().filter(composes) {
        let program = programs(manifest, &command.tool);
        grants.insert(format!("It composes input for `{program}`; if that treats data as code, it can do all that `{program}` can."));
    }
    if manifest.access.project.is_some() {
        grants.insert("It reads the whole project, not only its own sources.".to_owned());
    }
    if manifest.access.env_files {
        grants.insert("It reads `.env*` files, which often hold secrets.".to_owned());
    }
    if manifest.access.network != Network::NONE {
        grants.insert("It has the network, so it can send away what it reads.".to_owned());
    }
    if !manifest.returns.is_empty() {
        grants.insert("It can change files in your source, after `exec`.".to_owned());
    }
    grants.into_iter().collect()
}

/// Whether a hole is part of a flag's name, as in `--{which:name}`, rather than of its value.
fn completes_flag(template: &Template) -> bool {
    let mut before = String::new();
    template.0.iter().any(|piece| match piece {
        Piece::Text(text) => {
            before += text;
            false
        }
        Piece::Hole(_, kind) => {
            [HoleKind::Name, HoleKind::Input].contains(kind)
                && before.starts_with('-')
                && !before.contains('=')
        }
        Piece::Host(_) | Piece::Tool(_) => false,
    })
}

/// Whether any command has a way to be given a secret.
pub fn carries_secrets(manifest: &Manifest) -> bool {
    let takes_one = |command: &Command| {
        command.exports
            || command.holes().any(|(_, kind)| kind == HoleKind::Data)
            || command
                .env
                .values()
                .flat_map(|it| it.holes())
                .any(|(_, kind)| kind == HoleKind::Input)
    };
    manifest.commands.values().any(takes_one)
}
