//! What a manifest allows, for the operator who must decide whether to trust it.
//!
//! The manifest is a stranger's text. Every piece of it passes through [`shown`], and lines are
//! wrapped here rather than by the terminal, so it can neither forge a line nor hide one.

mod broad;
mod fields;
#[cfg(test)]
mod tests;

use std::fmt;

use cofferdam_exec::Network;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::grant::PRESETS;
use crate::manifest::{Argument, CaptureFormat, Command, Folder, Keep, ProjectReach, Template};
use crate::{Manifest, settings};

const WHOLE: &str = "Every field of its manifest";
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

type ByTitle<'a> = IndexMap<&'a str, IndexSet<&'a str>>;

impl Review {
    pub fn of(manifest: &Manifest) -> Self {
        let section = |title: &str, lines: Vec<String>| Section { title: title.to_owned(), lines };
        let mut sections = vec![
            section("Broad grants", broad::grants(manifest)),
            section("Reads", reads(manifest)),
            section("Writes", writes(manifest)),
            section("Network", network(manifest)),
            section("Secrets", secrets(manifest)),
        ];
        for (name, command) in &manifest.commands {
            sections.push(section(&format!("Command {name}"), describe(manifest, command)));
        }
        // An `input` hole takes these as readily as the operator's own text.
        let defaults = settings::defaults(manifest)
            .map(|(key, it)| format!("{} = {}", shown(key), escaped(&it.to_string())));
        let defaults: Vec<_> = defaults.collect();
        sections.extend(
            (!defaults.is_empty()).then(|| section("Settings that it supplies itself", defaults)),
        );
        for (name, text) in &manifest.fixed {
            let lines = text
                .split('\n')
                .zip(1..)
                .map(|(line, number)| format!("{number} | {}", escaped(line)));
            sections.push(section(&format!("Fixed file {name}"), lines.collect()));
        }
        sections.push(section(WHOLE, fields::lines(manifest)));
        let description: String = manifest.description.chars().take(DESCRIPTION_CHARS).collect();
        let steps = format!("steps: {}", listed(&manifest.steps));
        sections.push(section("In its own words", vec![shown(description.trim()), steps]));
        Self { sections }
    }

    fn by_title(&self) -> ByTitle<'_> {
        let sections = self.sections.iter();
        sections.map(|it| (&*it.title, it.lines.iter().map(String::as_str).collect())).collect()
    }

    pub fn broad_grants(&self) -> &[String] {
        &self.sections[0].lines
    }

    /// The lines that are gone since `earlier`, marked `-`, and those that are new, marked `+`.
    pub fn changes_since(&self, earlier: &Self) -> Self {
        let (now, before) = (self.by_title(), earlier.by_title());
        let only_in = |one: &ByTitle, other: &ByTitle, title: &str, mark: char| -> Vec<_> {
            let is_new = |line: &&&str| other.get(title).is_none_or(|lines| !lines.contains(*line));
            one.get(title)
                .into_iter()
                .flatten()
                .filter(is_new)
                .map(|it| format!("{mark} {it}"))
                .collect()
        };
        let titles: IndexSet<_> = now.keys().chain(before.keys()).copied().collect();
        let sections = titles.into_iter().map(|title| Section {
            title: title.to_owned(),
            lines: [only_in(&before, &now, title, '-'), only_in(&now, &before, title, '+')]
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

fn network(manifest: &Manifest) -> Vec<String> {
    match &manifest.access.network {
        Network::Whole(true) => vec!["all of it".to_owned()],
        Network::Whole(false) => vec!["none".to_owned()],
        Network::Hosts(hosts) => {
            let vendors = manifest.access.presets.iter().flat_map(|name| &PRESETS[name].hosts);
            hosts.iter().chain(vendors).map(ToString::to_string).collect()
        }
    }
}

fn reads(manifest: &Manifest) -> Vec<String> {
    let mut lines = vec![
        match manifest.access.project {
            None => "its stage's sources",
            Some(ProjectReach::Mirrored | ProjectReach::InPlace) => {
                "the whole project, but for what is withheld"
            }
        }
        .to_owned(),
        "the deployment's documents, and upstream stages' plain outputs".to_owned(),
    ];
    lines.extend(manifest.access.env_files.then(|| "the `.env*` files among those".to_owned()));
    for (name, preset) in manifest.access.presets.iter().map(|name| (name, &PRESETS[name])) {
        let paths = preset
            .read
            .iter()
            .chain(&preset.programs)
            .chain(&preset.helpers)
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
        vec!["its tools: the stage's folder and state, and in `setup` its cache".to_owned()];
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
    lines.extend(command.timeout.map(|seconds| format!("may run for {seconds} s each time")));
    lines.extend(command.stdin.iter().map(|hole| format!("stdin {{{}:data}}", shown(hole))));
    lines.extend(command.capture.iter().map(|capture| {
        let kept = capture.keep.iter().map(|keep| match keep {
            Keep::Always(path) => path.clone(),
            Keep::Unless { path, unless } => format!("{path} unless {unless}"),
        });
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
