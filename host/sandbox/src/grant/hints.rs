//! After a tool fails: what was there for it to use, and was not granted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cofferdam_exec::Network;

use super::presets::{NETWORK, PRESETS, expand, name_matches, preset_names};
use super::{Evidence, Grant};
use crate::Layout;

impl Grant {
    pub fn how_to_add(&self, line: &str) -> String {
        let limits = if self.is_limited { ", and allow it in the limits" } else { "" };
        format!("add to `cofferdam.yaml`: `access: {{{}: {{{line}}}}}`{limits}", self.key)
    }

    /// Hints, each with the line to add. `output` is the end of what the tool printed.
    pub fn withheld(&self, layout: &Layout, output: &[String], evidence: &Evidence) -> Vec<String> {
        let add = |line: String| self.how_to_add(&line);
        let mut hints = Vec::new();

        for path in denied_paths(layout, output).into_iter().take(3) {
            let shown = path.strip_prefix(&layout.root).unwrap_or(&path).display().to_string();
            let shown = if shown.is_empty() { "." } else { &shown };
            if layout.protected().iter().any(|protected| path.starts_with(protected)) {
                hints.push(format!("no tool is ever granted `{shown}`"));
            } else if !self.write.iter().any(|granted| path.starts_with(granted)) {
                let is_readable = self.read.iter().any(|granted| path.starts_with(granted));
                let right = if is_readable || !path.is_file() { "write" } else { "read" };
                hints.push(format!(
                    "`{shown}` was withheld; to grant it, {}",
                    add(format!("{right}: [{shown}]"))
                ));
            }
        }

        let words: BTreeSet<_> = output
            .iter()
            .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
            .collect();
        let unset =
            self.ambient.iter().map(|(name, _)| name).filter(|name| !self.env.contains_key(*name));
        let unset: Vec<_> =
            unset.filter(|name| !["HOME", "TMPDIR", "PWD", "_"].contains(name)).collect();
        let named: Vec<_> = unset.iter().copied().filter(|name| words.contains(name)).collect();
        if !named.is_empty() {
            let named = named.join(", ");
            hints.push(format!(
                "`{named}` is set, and was withheld; to pass it, {}",
                add(format!("env: [{named}]"))
            ));
        }

        let is_there = |name: &&str| {
            let preset = &PRESETS[*name];
            // What is at a fixed place in the system says nothing of what the operator uses.
            let mut paths = preset
                .read
                .iter()
                .chain(&preset.write)
                .filter(|it| !it.starts_with('/'))
                .flat_map(|it| expand(it, &self.ambient, &layout.root));
            preset.env.iter().any(|pattern| unset.iter().any(|name| name_matches(pattern, name)))
                || paths.any(|it| it.exists())
        };
        let output = output.join("\n");
        let lacking = self.lacking_presets(layout, evidence);
        let is_wanted = |name: &&str| lacking.contains(name) || PRESETS[*name].shows_in(&output);
        let absent = preset_names().filter(|name| !self.presets.contains(*name));
        let present: Vec<_> = absent.filter(is_wanted).filter(is_there).collect();
        if hints.is_empty() && !present.is_empty() {
            let present = present.join(", ");
            let line = add(format!("presets: [{present}]"));
            hints.push(format!("settings and logins for {present} were withheld; if the tool needs any of them, {line}"));
        }
        if self.network == Network::NONE && PRESETS[NETWORK].shows_in(&output) {
            let how = match self.is_limited {
                true => "list its hosts under `network` in the limits".to_owned(),
                false => add("network: true".into()),
            };
            hints.push(format!("the network was withheld; if the tool needs it, {how}"));
        }
        hints
    }
}

/// The paths on lines that speak of a denial. For one that does not exist, its folder.
fn denied_paths(layout: &Layout, output: &[String]) -> BTreeSet<PathBuf> {
    let denials = output.iter().filter(|line| line.to_lowercase().contains("denied"));
    let last_paths = denials.filter_map(|line| {
        let words = line.split(|c: char| c.is_whitespace() || "'\"`‘’:,".contains(c));
        // A shell puts the script's own path first.
        words.rev().find(|word| {
            word.starts_with('/') || (word.contains('.') && layout.root.join(word).is_file())
        })
    });
    let existing = last_paths.filter_map(|word| {
        layout.root.join(word).ancestors().find(|it| it.exists()).map(Path::to_owned)
    });
    existing
        .filter(|path| path.parent().is_some() && !path.starts_with(layout.own().join("build")))
        .collect()
}
