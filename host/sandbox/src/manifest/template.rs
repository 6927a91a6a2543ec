//! One argument or environment value: literal text, with holes such as `{vars:data}`.

use serde::Deserialize;
use serde::de::IntoDeserializer;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// Filled by the deployer.
    Hole(String, HoleKind),
    /// Filled by the host.
    Host(HostPath),
    /// The program for another of the manifest's tools, which the command may then run too.
    Tool(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoleKind {
    /// A short identifier.
    Name,
    /// Text from the operator's documents, or an upstream output.
    Input,
    /// One of the arguments that the operator wrote after `--`.
    Argument,
    /// One of the operator's files.
    Source,
    /// A path in the stage's folder.
    File,
    /// A value, which may hold secrets.
    Data,
    /// Nothing; it switches its group on.
    Flag,
    /// Anything.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostPath {
    Root,
    Stage,
    State,
    /// The command's own `TMPDIR`.
    Temp,
    /// Only there in `setup`, for a stage that has a cache key.
    Cache,
    /// Only there for a command that captures a file.
    Captured,
}

impl Template {
    /// As the manifest has it, but with each tool spelt by `tool`.
    pub fn written(&self, tool: impl Fn(&str) -> String) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Hole(name, kind) => format!("{{{name}:{kind:?}}}").to_lowercase(),
            Piece::Host(path) => format!("{{host:{path:?}}}").to_lowercase(),
            Piece::Tool(name) => format!("{{tool:{}}}", tool(name)),
        };
        self.0.iter().map(piece).collect()
    }

    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Tool(tool) => Some(tool),
            _ => None,
        })
    }

    pub fn holes(&self) -> impl Iterator<Item = (&str, HoleKind)> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Hole(name, kind) => Some((name.as_str(), *kind)),
            _ => None,
        })
    }
}

/// Braces around anything but `word:word` are text, so a tool's own templates need no escape.
impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase() || c == b'_')
        };
        let mut pieces = Vec::new();
        let mut done = 0;
        for (open, _) in written.match_indices('{') {
            let after = &written[open + 1..];
            let Some(end) = after.find(['{', '}']).filter(|end| after[*end..].starts_with('}'))
            else {
                continue;
            };
            let Some((name, kind)) = after[..end].split_once(':') else { continue };
            if !is_word(name) || !is_word(kind) {
                // A reviewer would take it for a hole, or for another one than it is.
                let is_like_word = |it: &str| {
                    !it.is_empty()
                        && it.trim().chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
                };
                let is_known = ["tool", "host"].contains(&&*name.trim().to_lowercase())
                    || word::<HoleKind>(&kind.trim().to_lowercase()).is_some();
                if is_like_word(name)
                    && is_like_word(kind)
                    && is_known
                    && !written[..open].ends_with('$')
                {
                    return Err(format!(
                        "`{{{name}:{kind}}}` is no hole: its words have only `a` to `z` and `_`"
                    ));
                }
                continue;
            }
            pieces.push(Piece::Text(written[done..open].to_owned()));
            pieces.push(match name {
                "tool" => Piece::Tool(kind.to_owned()),
                "host" => Piece::Host(
                    word(kind).ok_or(format!("`{kind}` is not a path that the host gives"))?,
                ),
                _ => Piece::Hole(
                    name.to_owned(),
                    word(kind).ok_or(format!("`{kind}` is not a kind of hole"))?,
                ),
            });
            done = open + end + 2;
        }
        pieces.push(Piece::Text(written[done..].to_owned()));
        pieces.retain(|piece| *piece != Piece::Text(String::new()));
        Ok(Self(pieces))
    }
}

fn word<'a, T: Deserialize<'a>>(word: &'a str) -> Option<T> {
    T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(word)).ok()
}

/// Safe as a file's name, and as a whole argument.
pub fn is_name(text: &str) -> bool {
    text.len() <= 128
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"_.-".contains(&c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(written: &str) -> Vec<Piece> {
        Template::try_from(written.to_owned()).unwrap().0
    }

    #[test]
    fn finds_holes_among_text() {
        let hole = Piece::Hole("file".into(), HoleKind::Name);
        let expected = [
            Piece::Text("-o=".into()),
            Piece::Host(HostPath::State),
            Piece::Text("/".into()),
            hole,
        ];
        assert_eq!(parse("-o={host:state}/{file:name}"), expected);
    }

    #[test]
    fn other_braces_are_text() {
        for text in ["{{.Swarm.Active}}", "{\"a\":1}", "{a:name", "{}", "é{é:é}"] {
            assert_eq!(parse(text), [Piece::Text(text.into())]);
        }
    }
}
