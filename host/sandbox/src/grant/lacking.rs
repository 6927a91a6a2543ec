//! Before any tool runs: what a stage's sources show that it needs, and its grant does not give.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::Grant;
use super::presets::{PRESETS, name_matches, preset_names, steers};
use crate::Layout;

/// The last words of the names under which a service's client looks for its login.
const LOGIN_WORDS: [&str; 9] =
    ["TOKEN", "KEY", "SECRET", "PASSWORD", "USER", "USERNAME", "ADDR", "URL", "ENDPOINT"];
const PROSE: [&str; 7] = ["description", "name", "title", "summary", "message", "msg", "comment"];
/// Each shell sets these for itself.
const SHELLS_OWN: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

pub struct Evidence {
    /// The stage's sources less their comments, its settings, and the paths of its tools.
    pub lines: Vec<String>,
    /// The absolute paths among its settings.
    pub paths: Vec<PathBuf>,
    /// The names that the documents give values to.
    pub declared: BTreeSet<String>,
}

/// In the shape of an entry under `access`.
#[derive(Default, PartialEq, Serialize)]
pub struct Lacking {
    pub presets: BTreeSet<&'static str>,
    pub env: BTreeSet<String>,
    pub read: BTreeSet<PathBuf>,
    pub network: BTreeSet<String>,
}

impl Grant {
    pub fn lacking(&self, layout: &Layout, evidence: &Evidence) -> Lacking {
        let presets = self.lacking_presets(layout, evidence);
        let is_passed = |name: &str| {
            let mut patterns = presets.iter().flat_map(|preset| &PRESETS[*preset].env);
            self.env.contains_key(name) || patterns.any(|pattern| name_matches(pattern, name))
        };
        let names = self.ambient.iter().map(|(name, _)| name).filter(|name| {
            !(is_passed(name)
                || steers(name)
                || SHELLS_OWN.contains(name)
                || evidence.declared.contains(*name))
        });
        let env = names.filter(|name| evidence.lines.iter().any(|line| reads(line, name)));
        let is_withheld = |path: &&PathBuf| {
            let reached = self.read.iter().chain(&self.write).cloned();
            path.is_file() && !reached.chain(layout.protected()).any(|it| path.starts_with(it))
        };
        let read = evidence.paths.iter().filter(is_withheld).cloned().collect();
        Lacking { env: env.map(str::to_owned).collect(), read, presets, network: BTreeSet::new() }
    }

    /// One preset can lead to another, as a kubeconfig does whose exec plugin is a cloud's program.
    pub(super) fn lacking_presets(
        &self,
        layout: &Layout,
        evidence: &Evidence,
    ) -> BTreeSet<&'static str> {
        let shown_in =
            |text: String| preset_names().filter(move |name| PRESETS[*name].shows_in(&text));
        let mut wanted: BTreeSet<_> = shown_in(
            evidence
                .lines
                .iter()
                .filter(|it| !is_prose(it))
                .cloned()
                .collect::<Vec<_>>()
                .join("\n"),
        )
        .collect();
        let mut leads = String::new();
        for name in preset_names().filter(|it| wanted.contains(it) || self.presets.contains(*it)) {
            let preset = &PRESETS[name];
            let set = self.ambient.iter().map(|(name, _)| name.to_owned());
            let set = set.filter(|name| preset.env.iter().any(|it| name_matches(it, name)));
            let commands = self.helpers(preset, &layout.root).into_iter().map(|(_, it)| it);
            leads.extend(set.chain(commands).map(|lead| lead + " \n"));
        }
        wanted.extend(shown_in(leads));
        wanted.retain(|name| !self.presets.contains(*name));
        wanted
    }
}

/// A description shows nothing of what a tool will do.
fn is_prose(line: &str) -> bool {
    let name = line.trim_start_matches(['-', ' ', '"']).split([':', '=', '"', ' ']).next();
    name.is_some_and(|name| PROSE.contains(&name)) && line.contains([':', '='])
}

/// Whether a line reads this variable, or uses the service whose login it holds.
fn reads(line: &str, name: &str) -> bool {
    let is_read = line.match_indices(name).any(|(at, _)| {
        let (before, after) = (&line[..at], &line[at + name.len()..]);
        let is_expanded = ["$", "${", "$env:"].iter().any(|start| before.ends_with(start));
        let is_looked_up = before.ends_with(['"', '\'']) && before.to_lowercase().contains("env");
        (is_expanded || is_looked_up)
            && !after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
    });
    let is_login = name.rsplit_once('_').is_some_and(|(_, last)| LOGIN_WORDS.contains(&last));
    let uses_service = || {
        let service = name.split('_').next().unwrap_or_default().to_lowercase();
        line.split('"').skip(1).step_by(2).any(|quoted| quoted.split('_').next() == Some(&service))
    };
    is_read || (is_login && uses_service())
}

#[cfg(test)]
mod tests {
    use super::reads;

    #[test]
    fn tells_a_variable_that_is_read_from_one_that_is_only_spelt() {
        for line in [
            "echo ${HCLOUD_TOKEN:-}",
            "os.environ['HCLOUD_TOKEN']",
            r#"resource "hcloud_server" "a" {"#,
        ] {
            assert!(reads(line, "HCLOUD_TOKEN"), "{line}");
        }
        for line in ["echo set HCLOUD_TOKEN", "echo $HCLOUD_TOKEN_FILE", r#"name = "hclouds""#] {
            assert!(!reads(line, "HCLOUD_TOKEN"), "{line}");
        }
    }
}
