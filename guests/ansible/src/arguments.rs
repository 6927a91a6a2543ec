//! The operator's arguments for `ansible-playbook`. The values of `-e` are taken out of them, and
//! go through memory as secrets.

use cofferdam_sdk::{Command, Error, Part, Plain, Result, Secret, Value, inputs, pointer};

const ARGUMENTS: &str = "/run/arguments";
/// The short options that take no value, and so can stand before another in one word.
const SWITCHES: &str = "bCDhJkKv";
/// The hole for each of them that works without a terminal.
const SWITCH_HOLES: [(char, &str); 4] =
    [('b', "become"), ('C', "check"), ('D', "diff"), ('v', "verbose")];
/// Masking a shorter value, such as `0`, would garble addresses and the recap.
const SHORTEST_MASKED: usize = 4;

#[derive(Default)]
pub struct Arguments {
    /// The places of those that are passed on as they are.
    kept: Vec<usize>,
    /// Those that shared a word with an `-e`, as in `-vve`.
    switches: String,
    /// For each `-e`, the text of a file of variables.
    variables: Vec<Secret>,
    pub only_checks: bool,
}

impl Arguments {
    pub fn has_variables(&self) -> bool {
        !self.variables.is_empty()
    }

    pub fn read() -> Result<Self> {
        let words: Vec<String> = inputs::parse(ARGUMENTS)?;
        let (mut arguments, mut words) = (Self::default(), words.iter().enumerate());
        while let Some((place, word)) = words.next() {
            arguments.only_checks |= abbreviates(word, "--check", "--ch")
                || short_options(word).is_some_and(|(switches, _)| switches.contains('C'));
            let Some((switches, attached)) = extra_vars(word) else {
                arguments.kept.push(place);
                continue;
            };
            let value = attached.map(|value| (place, value));
            let (last, value) = value
                .or_else(|| words.next().map(|(place, word)| (place, word.as_str())))
                .ok_or_else(|| Error::invalid(format!("`{word}` lacks its value")))?;
            if value.starts_with('@') {
                arguments.kept.extend(place..=last);
            } else {
                arguments.variables.push(conceal(value)?);
                arguments.switches += switches;
            }
        }
        arguments.check().map(|()| arguments)
    }

    fn check(&self) -> Result {
        let has_hole = |switch: &char| SWITCH_HOLES.iter().any(|(known, _)| known == switch);
        if let Some(switch) = self.switches.chars().find(|switch| !has_hole(switch)) {
            return Err(Error::invalid(format!("`-{switch}` cannot share a word with `-e`"))
                .hint("write them apart"));
        }
        let command: String = inputs::parse("/run/command")?;
        if command.starts_with("plan") && !self.variables.is_empty() {
            return Err(Error::invalid(
                "`plan` takes no `-e NAME=VALUE`, since a saved plan keeps its arguments",
            )
            .hint("use `-e @FILE`, or the `extra_vars` setting"));
        }
        Ok(())
    }

    pub fn add_to(&self, command: Command) -> Command {
        let kept = self.kept.iter().map(|place| pointer::child(ARGUMENTS, &place.to_string()));
        let mut command = command.fill_each("argument", kept);
        for (switch, hole) in SWITCH_HOLES {
            command = self.switches.matches(switch).fold(command, |it, _| it.flag(hole, true));
        }
        let files = self.variables.iter().map(|text| Value::Secret(text.clone()));
        files.fold(command, |command, file| command.data("given", file))
    }
}

/// Ansible takes any start of a long option that no other option has.
fn abbreviates(word: &str, option: &str, shortest: &str) -> bool {
    option.starts_with(word) && word.starts_with(shortest)
}

/// The switches that a word such as `-vvt` starts with, and the rest of it.
fn short_options(word: &str) -> Option<(&str, &str)> {
    let letters = word.strip_prefix('-')?;
    Some(letters.split_at(letters.find(|it| !SWITCHES.contains(it)).unwrap_or(letters.len())))
}

/// If the word is an `-e`: the switches before it, and its value unless that is the next word.
fn extra_vars(word: &str) -> Option<(&str, Option<&str>)> {
    let (option, value) = word.split_once('=').map_or((word, None), |it| (it.0, Some(it.1)));
    if abbreviates(option, "--extra-vars", "--e") {
        return Some(("", value));
    }
    let (switches, rest) = short_options(word)?;
    let value = Some(rest.strip_prefix('e')?).filter(|value| !value.is_empty());
    Some((switches, value.map(|value| value.strip_prefix('=').unwrap_or(value))))
}

/// Has each value masked, and gives the whole as a file of variables.
fn conceal(given: &str) -> Result<Secret> {
    let unreadable = || {
        Error::invalid("the value of an `-e` cannot be read").hint(
            "give `NAME=VALUE` words, with quotes around a value that has spaces; a JSON or YAML map; or `@FILE`",
        )
    };
    let (variables, file) = if given.starts_with('{') {
        let parsed = serde_saphyr::from_str::<serde_json::Value>(given).ok();
        let parsed = parsed.and_then(|it| Plain::from_json(&it.to_string()).ok());
        (parsed.ok_or_else(unreadable)?, given.to_owned())
    } else {
        let variables = assignments(given).ok_or_else(unreadable)?;
        let file = variables.to_json_pretty();
        (variables, file)
    };
    mask(&variables).map_err(|_| {
        Error::invalid("the value of an `-e` has an escape that keeps it from being masked")
            .hint("write its characters as they are, or use `@FILE`")
    })?;
    Ok(Secret::join(&[Part::Text(&file)]))
}

fn mask(value: &Plain) -> Result {
    match value {
        Plain::Text(text) | Plain::Number(text) if text.len() >= SHORTEST_MASKED => {
            inputs::mask_argument(text)
        }
        _ => value.items().iter().chain(value.members().map(|(_, it)| it)).try_for_each(mask),
    }
}

/// `a=1 b='two words' c={{ a }}`. Ansible would drop a word that has no `=`.
fn assignments(given: &str) -> Option<Plain> {
    let (mut found, mut rest) = (Vec::new(), given.trim());
    while !rest.is_empty() {
        let (name, after) = rest.split_once('=')?;
        if name.is_empty() || name.contains(char::is_whitespace) {
            return None;
        }
        let (value, after) = match after.chars().next() {
            Some(quote @ ('"' | '\'')) => after[1..].split_once(quote)?,
            _ => {
                let is_outside_template =
                    |end| after[..end].matches("{{").count() <= after[..end].matches("}}").count();
                let mut spaces = after.match_indices(char::is_whitespace).map(|it| it.0);
                after.split_at(spaces.find(|end| is_outside_template(*end)).unwrap_or(after.len()))
            }
        };
        if after.starts_with(|next: char| !next.is_whitespace()) {
            return None;
        }
        found.push((name, value.into()));
        rest = after.trim_start();
    }
    Some(Plain::map(found))
}

#[cfg(test)]
mod tests {
    use super::{assignments, extra_vars};

    #[test]
    fn every_spelling_of_the_option_is_found() {
        for word in ["-ea=1", "-e=a=1", "--extra-vars=a=1", "--e=a=1", "--extra-var=a=1"] {
            assert_eq!(extra_vars(word), Some(("", Some("a=1"))), "{word}");
        }
        assert_eq!(extra_vars("-vvbe"), Some(("vvb", None)));
        for word in ["-uelena", "-vtedge", "--", "-", "e", "--limit=e", "--extra-varsity"] {
            assert_eq!(extra_vars(word), None, "{word}");
        }
    }

    #[test]
    fn words_are_split_outside_quotes_and_templates() {
        let read = |given| assignments(given).map(|it| it.to_json());
        assert_eq!(
            read(" a=x=1  b='two words' c=/{{ a }}/ d= e=it's").unwrap(),
            r#"{"a":"x=1","b":"two words","c":"/{{ a }}/","d":"","e":"it's"}"#
        );
        for given in ["v=hello world", "v='open", "v='a'b=1", "=1"] {
            assert_eq!(read(given), None, "{given}");
        }
    }
}
