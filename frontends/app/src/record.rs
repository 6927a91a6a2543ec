//! Rewrites an application's `state:` in `app.yaml`, and no other byte.
//!
//! YAML has too many layouts to reason about each. So an edit is proposed from the layout, and is
//! taken only if the file then reads the same as before, but for that one value.

use std::ops::Range;

use cofferdam_model::{DeployResult, Diagnostic, Diagnostics, Node, Place, text_file};
use cofferdam_value::Plain;

use crate::{Application, FILE, files};

/// The outputs that `state:` keeps, and what it calls them.
const RECORDED: [(&str, &str); 3] =
    [("build_commit", "commit"), ("build_wheel", "wheel"), ("target_address", "address")];
/// Of `installed`. Format 1 has no such key.
const FORMAT: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Built,
    Installed,
}

impl Application {
    /// A failed build leaves the earlier one in place, and so its record too.
    pub(crate) fn record(&self, event: Event, result: &DeployResult) -> Result<(), Diagnostics> {
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let mut facts: Vec<(_, Plain)> = vec![("at", now.into())];
        for (output, fact) in RECORDED {
            facts.extend(result.outputs.get(output).map(|value| (fact, value.to_text().into())));
        }
        facts.extend(result.run.clone().map(|run| ("run", run.into())));
        let key = match event {
            Event::Built if result.has_failed => return Ok(()),
            Event::Built => "built",
            Event::Installed => {
                facts.extend([
                    ("failed", u64::from(result.has_failed).into()),
                    ("format", FORMAT.into()),
                ]);
                "installed"
            }
        };

        let failed = |error| Diagnostic::error(format!("cannot write `{FILE}`: {error}"));
        // The file itself is replaced, so two edits at once take turns by its folder.
        let folder = fs_err::File::open(&self.root).map_err(failed)?;
        folder.file().lock().map_err(failed)?;
        let text = text_file::read_exactly(&self.root, FILE)?;
        let edited = with_state(&text, &self.name, key, Plain::map(facts))?;
        Ok(files::replace(&self.root.join(FILE), &edited).map_err(failed)?)
    }
}

fn with_state(text: &str, name: &str, key: &str, facts: Plain) -> Result<String, Diagnostics> {
    let before = files::parse(FILE, text)?;
    let entry_of = |whole: &Node| whole.get("applications")?.get(name).cloned();
    let entry = entry_of(&before).unwrap_or_else(|| Node::empty_map(&before.place));
    // Those that an alias brings in are written somewhere else.
    let own: Vec<_> = entry.members().filter(|(_, it)| it.place > entry.place).collect();
    let old = own.iter().find(|(key, _)| *key == "state").map(|it| it.1);
    let kept = old.into_iter().flat_map(Node::members).map(|(key, it)| (key, it.as_written()));
    let state = Plain::map(kept.chain([(key, facts)]));

    let anchor = old.or(own.iter().map(|it| it.1).max_by_key(|it| &it.place));
    let edits = anchor.map(|it| proposals(text, &it.place, old.is_some(), &state));
    let mut edited = edits
        .into_iter()
        .flatten()
        .map(|(range, new)| [&text[..range.start], &new, &text[range.end..]].concat());
    let is_right = |edited: &String| {
        files::parse(FILE, edited).is_ok_and(|after| {
            let written = entry_of(&after).and_then(|it| it.get("state").map(Node::as_written));
            written.as_ref() == Some(&state) && stateless(&after) == stateless(&before)
        })
    };
    edited.find(is_right).ok_or_else(|| {
        let error = Diagnostic::error(format!("there is no place for the `state` of `{name}`"));
        error.at(&entry.place).hint("give the application a line of its own, `state: {}`").into()
    })
}

fn stateless(whole: &Node) -> Plain {
    let mut plain = whole.as_written();
    if let Some(Plain::Map(applications)) = plain.get_mut("applications") {
        for application in applications.values_mut() {
            if let Plain::Map(members) = application {
                members.shift_remove("state");
            }
        }
    }
    plain
}

/// Best first. `place` is that of the old `state` key, or else of the application's last key.
fn proposals(
    text: &str,
    place: &Place,
    replaces: bool,
    state: &Plain,
) -> Vec<(Range<usize>, String)> {
    let lines = lines(text);
    let (index, indent) = (place.line as usize - 1, place.column as usize - 1);
    let Some(line) = lines.get(index) else { return Vec::new() };
    let start =
        line.start + text[line.clone()].chars().take(indent).map(char::len_utf8).sum::<usize>();
    let end = end_of_block(text, &lines[index..], indent);

    let line_end = ["\r\n", "\r"].into_iter().find(|it| text[lines[0].end..].starts_with(it));
    let next = format!("{}{}", line_end.unwrap_or("\n"), " ".repeat(indent));
    let members = state.members().map(|(key, facts)| format!("{next}  {key}: {}", flow(facts)));
    let block = format!("state:{}", members.collect::<String>());
    let inline = format!("state: {}", flow(state));
    if !replaces {
        return vec![
            (end..end, format!("{next}{block}")),
            (start..start, format!("{block}{next}")),
            (start..start, format!("{inline}, ")),
        ];
    }
    // Within braces, the old value ends at one of the next few marks.
    let marks = text[start..].match_indices(['}', ',']).take(100).map(|(at, _)| start + at);
    let ends = marks.flat_map(|at| [at, at + 1]);
    [(start..end, block)].into_iter().chain(ends.map(|end| (start..end, inline.clone()))).collect()
}

/// Each line, less its end and any byte order mark.
fn lines(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), text.len() - text_file::without_mark(text).len());
    for (at, mark) in text.match_indices(['\r', '\n']) {
        if !(mark == "\n" && text[..at].ends_with('\r')) {
            lines.push(start..at);
        }
        start = at + 1;
    }
    lines.push(start..text.len());
    lines
}

/// The end of the last line that belongs to the key on the first. Comments after it do not.
fn end_of_block(text: &str, lines: &[Range<usize>], indent: usize) -> usize {
    let mut end = lines[0].end;
    for line in &lines[1..] {
        let content = text[line.clone()].trim_start();
        let depth = line.len() - content.len();
        if content.is_empty() || content.starts_with('#') {
            continue;
        }
        if depth < indent || depth == indent && !content.starts_with(['-', '}', ']']) {
            break;
        }
        end = line.end;
    }
    end
}

fn flow(value: &Plain) -> String {
    let Plain::Map(members) = value else { return value.to_json() };
    let members = members.iter().map(|(key, it)| match key.chars().all(char::is_alphabetic) {
        true => format!("{key}: {}", flow(it)),
        false => format!("{}: {}", Plain::from(key.as_str()).to_json(), flow(it)),
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `<` and `>` enclose what recording a build and then an install must add to each.
    const LAYOUTS: [&str; 7] = [
        "# top\napplications:\n  a:  # why\n    secrets:\n    - x  # mine<\n    state:\n      built: B\n      installed: I>\n\n  # next\n  b: {k: 1}\n",
        "\u{feff}applications:\n        a:\n                k: é<\n                state:\n                  built: B\n                  installed: I>",
        "applications:\n  a:\n    <state:\n      built: B\n      installed: I\n    >description: |+\n      text\n      # no comment\n\n",
        "applications: {é: {}, a: {k: 1, <state: {built: B, installed: I}, >j: [2]}}  # }\n",
        "applications:\n  a: {\n    <state: {built: B, installed: I}, >k: 1,\n  }\n",
        "applications:\n  b: &b\n    state: {built: other}\n  a:\n    «: *b\n    k: 1<\n    state:\n      built: B\n      installed: I>\n",
        "applications:\n  a: &a\n    k: 1<\n    state:\n      built: B\n      installed: I>\n  b: *a\n",
    ];

    fn record(text: &str, key: &str, at: &str) -> String {
        with_state(text, "a", key, Plain::map([("at", at.into())])).unwrap()
    }

    #[test]
    fn only_the_state_changes_in_any_layout_and_line_end() {
        for (layout, line_end) in
            LAYOUTS.iter().flat_map(|it| ["\n", "\r\n", "\r"].map(|end| (it, end)))
        {
            let parts: Vec<_> = layout.split(['<', '>']).collect();
            let spelt = |text: String| text.replace('\n', line_end).replace('«', "<<");
            let added = parts[1].replace('B', r#"{at: "1"}"#).replace('I', r#"{at: "2"}"#);
            let text = record(&spelt([parts[0], parts[2]].concat()), "built", "0");
            let text = record(&record(&text, "installed", "2"), "built", "1");
            assert_eq!(text, spelt([parts[0], &added, parts[2]].concat()));
        }
    }

    #[test]
    fn comments_around_an_old_state_stay() {
        let around = |state| {
            format!("applications:\n  a:\n    # above\n    {state}\n    # below\n    k: 1\n")
        };
        for old in ["state:", "state: {}", "\"state\":\n          built:\n            at: x"] {
            assert_eq!(
                record(&around(old), "built", "1"),
                around("state:\n      built: {at: \"1\"}")
            );
        }
    }

    #[test]
    fn an_application_that_is_only_an_alias_is_left_alone() {
        let refused =
            with_state("applications:\n  b: &b {k: 1}\n  a: *b\n", "a", "built", Plain::Null);
        assert!(refused.unwrap_err().to_string().contains("no place for the `state` of `a`"));
    }
}
