//! Text with placeholders. An entry fills its own while loading, and variables fill theirs when
//! the command is about to run. What fills a placeholder is never searched for more.

use super::StoreEnv;
use crate::{Diagnostic, Node};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    Text(String),
    Variable(String),
}

pub struct Placeholders<'a> {
    /// Each of the entry's placeholders, with its braces, and what fills it.
    pub entry: &'a [(&'a str, Option<&'a str>)],
    /// The names under the definition's `env`.
    pub variables: Vec<&'a str>,
}

impl Placeholders<'_> {
    /// `None` if the entry has nothing to fill one of the placeholders with.
    pub fn template(&self, text: &str) -> Option<Template> {
        let mut pieces = Vec::new();
        for part in text.split_inclusive('}') {
            let (before, placeholder) = part.split_at(part.rfind('{').unwrap_or(0));
            let name = placeholder.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            pieces.push(Piece::Text(before.to_owned()));
            pieces.push(match name.filter(|name| self.variables.contains(name)) {
                Some(name) => Piece::Variable(name.to_owned()),
                None => Piece::Text(self.filled_by_entry(placeholder)?.to_owned()),
            });
        }
        pieces.retain(|piece| *piece != Piece::Text(String::new()));
        Some(Template(pieces))
    }

    /// A map's members, without those that the entry cannot fill.
    pub fn members(&self, map: &Node) -> Vec<(String, Template)> {
        let members = map.members();
        let filled = members
            .filter_map(|(key, member)| Some((key.to_owned(), self.template(member.as_str()?)?)));
        filled.collect()
    }

    fn filled_by_entry<'t>(&'t self, text: &'t str) -> Option<&'t str> {
        match self.entry.iter().find(|(placeholder, _)| *placeholder == text) {
            Some((_, fill)) => *fill,
            None => Some(text),
        }
    }

    /// Whether the entry turns an argument that was not an option into one.
    pub fn makes_option_of(&self, word: &str) -> bool {
        !word.starts_with('-') && self.template(word).is_some_and(|it| it.starts_as_option())
    }
}

impl Template {
    pub fn starts_as_option(&self) -> bool {
        matches!(self.0.first(), Some(Piece::Text(text)) if text.starts_with('-'))
    }

    /// The result may hold secrets. A variable loses its last `/` before another, so that an
    /// address can be written with or without one.
    pub fn expose(&self, env: &StoreEnv) -> Result<String, Diagnostic> {
        let mut filled = String::new();
        for (index, piece) in self.0.iter().enumerate() {
            filled += match (piece, self.0.get(index + 1)) {
                (Piece::Text(text), _) => text,
                (Piece::Variable(name), Some(Piece::Text(next))) if next.starts_with('/') => {
                    env.require(name)?.expose().trim_end_matches('/')
                }
                (Piece::Variable(name), _) => env.require(name)?.expose(),
            };
        }
        Ok(filled)
    }
}
