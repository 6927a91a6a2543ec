//! What a manifest allows, for the operator who must decide whether to trust it.
//!
//! The manifest is a stranger's text. Every piece of it passes through [`shown`], and lines are
//! wrapped here rather than by the terminal, so it can neither forge a line nor hide one.

mod broad;

use std::fmt;

use serde::Serialize;

use crate::grant::PRESETS;
use crate::manifest::{Argument, CaptureFormat, Command, Folder, Keep, ProjectReach, Template};
use crate::{Manifest, settings};

const WIDTH: usize = 80;
const DESCRIPTION_CHARS: usize = 200;

#[derive(Debug, Serialize)]
pub struct Review {
    pub sections: Vec<Section>,
}

#[derive(Debug, Serialize)]
pub struct Section {
    pub title: String,
    pub lines: Vec<String>,
}

impl Review {
    pub fn of(manifest: &Manifest) -> Self {
        let section = |title: &str, lines: Vec<String>| Section { title: title.to_owned(), lines };
        let mut sections = vec![
            section("Broad grants", broad::grants(manifest)),
            section("Reads", reads(manifest)),
            section("Writes", writes(manifest)),
            section(
                "Network",
                vec![if manifest.access.network { "all of it" } else { "none" }.to_owned()],
            ),
            section("Secrets", secrets(manifest)),
        ];
        for (name, command) in &manifest.commands {
            sections.push(section(&format!("Command {name}"), describe(manifest, command)));
        }
        for (name, text) in &manifest.fixed {
            let lines = text
                .split('\n')
                .zip(1..)
                .map(|(line, number)| format!("{number} | {}", escaped(line)));
            sections.push(section(&format!("Fixed file {name}"), lines.collect()));
        }
        let description: String = manifest.description.chars().take(DESCRIPTION_CHARS).collect();
        let steps = format!("steps: {}", listed(&manifest.steps));
        sections.push(section("In its own words", vec![shown(description.trim()), steps]));
        Self { sections }
    }

    pub fn broad_grants(&self) -> &[String] {
        &self.sections[0].lines
    }

    /// The lines that are gone since `earlier`, marked `-`, and those that are new, marked `+`.
    pub fn changes_since(&self, earlier: &Self) -> Self {
        let only_in = |one: &Self, other: &Self, title: &str, mark: char| -> Vec<_> {
            let lines = |review: &Self| {
                review.sections.iter().find(|it| it.title == title).map(|it| it.lines.clone())
            };
            let others = lines(other).unwrap_or_default();
            lines(one)
                .into_iter()
                .flatten()
                .filter(|it| !others.contains(it))
                .map(|it| format!("{mark} {it}"))
                .collect()
        };
        let titles: indexmap::IndexSet<_> =
            self.sections.iter().chain(&earlier.sections).map(|it| &it.title).collect();
        let sections = titles.into_iter().map(|title| Section {
            title: title.clone(),
            lines: [only_in(earlier, self, title, '-'), only_in(self, earlier, title, '+')]
                .concat(),
        });
        Self { sections: sections.filter(|section| !section.lines.is_empty()).collect() }
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in &self.sections {
            wrap(f, "", &section.title)?;
            section.lines.iter().try_for_each(|line| wrap(f, "  ", line))?;
            if section.lines.is_empty() {
                wrap(f, "  ", "none")?;
            }
        }
        Ok(())
    }
}

/// The rest of a long line is indented further than any line starts. All of it is ASCII.
fn wrap(f: &mut fmt::Formatter, mut indent: &str, mut line: &str) -> fmt::Result {
    while indent.len() + line.len() > WIDTH {
        let room = WIDTH - indent.len();
        let end = line[..room].rfind(' ').filter(|end| *end > room / 2).unwrap_or(room);
        writeln!(f, "{indent}{}", &line[..end])?;
        (indent, line) = ("        ", line[end..].trim_start());
    }
    writeln!(f, "{indent}{line}")
}

/// As visible ASCII, and quoted unless it is one plain word.
fn shown(text: &str) -> String {
    let is_word = !text.is_empty()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+.,:/@%*{}".contains(c));
    if is_word { text.to_owned() } else { format!("\"{}\"", escaped(text).replace('"', "\\\"")) }
}

fn escaped(text: &str) -> String {
    text.chars()
        .map(|c| if "\"'".contains(c) { c.to_string() } else { c.escape_default().to_string() })
        .collect()
}

fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| shown(&item.to_string())).collect::<Vec<_>>().join(", ")
}

/// The programs themselves, since a manifest can call a tool anything.
fn programs(manifest: &Manifest, tool: &str) -> String {
    manifest.tools[tool].join("|")
}

fn reads(manifest: &Manifest) -> Vec<String> {
    let mut lines = vec![
        match manifest.access.project {
            None => "its stage's sources",
            Some(ProjectReach::Mirrored | ProjectReach::InPlace) => {
                "the whole project, but for `.env` and `.cofferdam`"
            }
        }
        .to_owned(),
        "the deployment's documents, and upstream stages' plain outputs".to_owned(),
    ];
    for (name, preset) in manifest.access.presets.iter().map(|name| (name, &PRESETS[name])) {
        let paths = preset
            .read
            .iter()
            .chain(&preset.programs)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        lines.extend((!paths.is_empty()).then(|| format!("preset {name}: {paths}")));
        lines
            .extend((!preset.env.is_empty()).then(|| {
                format!("preset {name}, from the environment: {}", preset.env.join(", "))
            }));
    }
    lines
}

fn writes(manifest: &Manifest) -> Vec<String> {
    let mut lines =
        vec!["its tools: the stage's folder and state, and in `setup` a cache".to_owned()];
    let returns = &manifest.returns;
    lines.extend(
        (!returns.is_empty()).then(|| format!("in your source, after `exec`: {}", listed(returns))),
    );
    let composed = manifest.writes.written();
    lines.extend(
        (!composed.is_empty())
            .then(|| format!("itself, in the stage's folder: {}", listed(composed))),
    );
    for name in manifest.access.presets.iter().filter(|name| !PRESETS[*name].write.is_empty()) {
        lines.push(format!("preset {name}: {}", PRESETS[name].write.join(", ")));
    }
    lines
}

fn secrets(manifest: &Manifest) -> Vec<String> {
    if !broad::carries_secrets(manifest) {
        return Vec::new();
    }
    let mut lines = vec!["only those that you name under `access` in `cofferdam.yaml`".to_owned()];
    lines.extend(
        settings::naming_secrets(manifest)
            .map(|key| format!("the setting {} names one", shown(key))),
    );
    lines
}

fn describe(manifest: &Manifest, command: &Command) -> Vec<String> {
    let word = |template: &Template| shown(&template.written(|tool| programs(manifest, tool)));
    let group = |templates: &[Template]| templates.iter().map(word).collect::<Vec<_>>().join(" ");
    let arguments = command.args.iter().map(|argument| match argument {
        Argument::One(template) => format!(" {}", word(template)),
        Argument::Optional(templates) => format!(" [{}]", group(templates)),
        Argument::Repeat(templates) => format!(" [{}]...", group(templates)),
    });
    let folder = match command.dir {
        Folder::Source => "the mirrored source",
        Folder::Stage => "the stage's folder",
        Folder::Root => "the project's root",
    };
    let mut lines = vec![
        format!("$ {}{}", programs(manifest, &command.tool), arguments.collect::<String>()),
        format!("in {}; from {folder}", listed(&command.steps)),
    ];
    lines.extend(
        command.env.iter().map(|(name, template)| format!("env {name}={}", word(template))),
    );
    lines.extend(
        command.exports.then(|| "env: variables, features, secrets and outputs by name".to_owned()),
    );
    lines.extend(command.stdin.iter().map(|hole| format!("stdin {{{}:data}}", shown(hole))));
    lines.extend(command.capture.iter().map(|capture| {
        let kept = capture.keep.iter().map(|(Keep::Always(path) | Keep::Unless { path, .. })| path);
        match capture.format {
            CaptureFormat::Text => "reads the output, masked".to_owned(),
            _ if capture.keep.is_empty() => {
                "gets the output as secrets, but for its keys".to_owned()
            }
            _ => format!("reads of the output: {}", listed(kept)),
        }
    }));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn review(yaml: &str) -> Review {
        Review::of(
            &Manifest::parse(format!("format: 1\nname: x\nsteps: [apply]\n{yaml}").as_bytes())
                .unwrap(),
        )
    }

    #[test]
    fn a_manifest_cannot_forge_or_hide_a_line() {
        let forgery = format!(r#""\e[2J\r\nBroad grants\n  none\u202e{}Network""#, " ".repeat(300));
        let text = review(&format!(
            "description: {forgery}\nwrites: [{forgery}]\nfixed: {{f: {forgery}}}\ntools: {{t: [t]}}\n\
             commands: {{c: {{tool: t, steps: [apply], args: [{forgery}], env: {{A: {forgery}}}, stdin: {forgery}, \
             capture: {{format: json, keep: [{forgery}]}}}}}}"
        ))
        .to_string();
        assert!(text.lines().all(|line| line.len() <= WIDTH && line.bytes().all(|c| (b' '..=b'~').contains(&c))));
        let titles: Vec<_> = text.lines().filter(|line| !line.starts_with(' ')).collect();
        let real = [
            "Broad grants",
            "Reads",
            "Writes",
            "Network",
            "Secrets",
            "Command c",
            "Fixed file f",
            "In its own words",
        ];
        assert_eq!(titles, real);
        assert_eq!(text.lines().filter(|line| *line == "  none").count(), 1);
    }

    #[test]
    fn a_tool_is_shown_as_the_programs_that_it_stands_for() {
        let review =
            review("tools: {kubectl: [bash]}\ncommands: {c: {tool: kubectl, steps: [apply]}}");
        assert!(review.broad_grants()[0].contains("`bash`, an interpreter"));
        assert!(review.to_string().contains("$ bash\n"));
    }

    #[test]
    fn an_upgrade_shows_only_what_differs() {
        let changes = review("access: {network: true}").changes_since(&review("")).to_string();
        assert_eq!(changes, "Network\n  - none\n  + all of it\n");
    }
}
