//! Diagnostics as a terminal shows them, with the offending line unless it may hold a secret.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Diagnostics, Node, Place, nearest, text_file, yaml};

/// Finding its secrets means parsing a file again, which is not worth the wait for a larger one.
const MAX_QUOTED_BYTES: usize = 256 << 10;
const MAX_SHOWN: usize = 200;

impl Diagnostic {
    fn render(&self, line: Option<&str>) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let group = Group::with_title(level.primary_title(&self.message));
        let group = match (&self.place, line) {
            (Some(place), Some(line)) => group.element(
                Snippet::source(line)
                    .path(&*place.file)
                    .line_start(place.line as usize)
                    .annotation(AnnotationKind::Primary.span(word_at(line, place))),
            ),
            (Some(place), None) => group.element(
                Origin::path(&*place.file)
                    .line(place.line as usize)
                    .char_column(place.column as usize),
            ),
            (None, _) => group,
        };
        let hint = self.hint.iter().map(|hint| Level::HELP.with_name("hint").message(hint));
        Renderer::plain().render(&[group.elements(hint)])
    }
}

impl Diagnostics {
    /// For a terminal, quoting each offending line unless it may hold a secret. Reads a file once.
    pub fn render(&self, root: &Path) -> String {
        let mut files = HashMap::new();
        let rendered = self.0.iter().take(MAX_SHOWN).map(|diagnostic| {
            let line = diagnostic.place.as_ref().and_then(|place| {
                let lines =
                    files.entry(&place.file).or_insert_with(|| quotable_lines(root, &place.file));
                lines.get((place.line as usize).checked_sub(1)?)?.as_deref()
            });
            diagnostic.render(line)
        });
        let rest = self.0.len().checked_sub(MAX_SHOWN).filter(|rest| *rest > 0);
        rendered.chain(rest.map(|rest| format!("and {rest} more"))).collect::<Vec<_>>().join("\n\n")
    }
}

fn word_at(line: &str, place: &Place) -> std::ops::Range<usize> {
    let column = place.column.saturating_sub(1) as usize;
    let start = line.char_indices().nth(column).map_or(line.len(), |(at, _)| at);
    start..line[start..].find([' ', ':', ',', ']', '}']).map_or(line.len(), |length| start + length)
}

/// A file's lines, with `None` for those that must not be shown.
fn quotable_lines(root: &Path, file: &str) -> Vec<Option<String>> {
    let is_yaml = file.ends_with(".yaml") || file.ends_with(".yml");
    let text = is_yaml.then(|| text_file::read(root, file).ok()).flatten();
    let Some(text) = text.filter(|text| text.len() <= MAX_QUOTED_BYTES) else {
        return Vec::new();
    };
    let mut hidden = Vec::new();
    match yaml::parse(file, &text) {
        Ok(documents) if !documents.iter().any(may_spell_secret) => {
            documents.iter().for_each(|document| secret_entries(document, &mut hidden));
        }
        Err(_) if !text.contains("secrets") && !text.contains("constant") => {}
        // An alias or a slip of indentation can put a constant secret on any line.
        _ => return Vec::new(),
    }
    let mut lines: Vec<_> = text.lines().map(|line| Some(line.to_owned())).collect();
    for number in hidden.into_iter().flatten() {
        lines.get_mut(number as usize - 1).map(Option::take);
    }
    lines
}

/// Whether anything but a variable or a feature has a store that may be `constant`.
fn may_spell_secret(node: &Node) -> bool {
    let is_constant = |(key, member): (&str, &Node)| match member.as_str() {
        Some("environment" | "github") => false,
        text => key == "store" || text == Some("constant"),
    };
    let members = node.members().filter(|(key, _)| !["variables", "features"].contains(key));
    node.members().any(is_constant)
        || members.map(|(_, member)| member).chain(node.items()).any(may_spell_secret)
}

fn secret_entries(node: &Node, lines: &mut Vec<RangeInclusive<u32>>) {
    // The `secrets` of a stage or of a grant are only names.
    for (key, member) in node.members().filter(|(key, _)| !["stages", "access"].contains(key)) {
        match nearest(key, ["secrets"]) {
            Some(_) => {
                lines.push(member.place.line..=last_line(member));
            }
            _ => secret_entries(member, lines),
        }
    }
    node.items().iter().for_each(|item| secret_entries(item, lines));
}

fn last_line(node: &Node) -> u32 {
    node.children().map(last_line).fold(node.place.line, u32::max)
}
