//! Finding the value in what a store's command printed.

use cofferdam_value::Plain;

use super::StoreEnv;
use super::template::{Placeholders, Template};
use crate::{Diagnostic, Node, Secret};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// A single line loses its line end, and nothing printed is no value.
    Line,
    /// What was printed is the value, even if that is nothing or ends a line.
    Exact,
    Json(Pick),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pick {
    /// Points at the list to choose an item from, if the reply holds many values.
    list: Option<String>,
    /// The members that the chosen item has.
    conditions: Vec<(String, Template)>,
    /// Points at the value, from the chosen item or else from the top.
    pointer: String,
    /// Points at what is true if the store has put a stand-in there.
    hidden: Option<String>,
}

impl Reply {
    /// `runnable` is a definition or a login.
    pub(super) fn read(runnable: &Node, placeholders: &Placeholders) -> Self {
        let Some(json) = runnable.get("json") else {
            return if runnable.flag_at("exact") == Some(true) { Self::Exact } else { Self::Line };
        };
        let conditions = json.get("where").map(|map| placeholders.members(map));
        let list = json.str_at("list").or(conditions.as_ref().map(|_| ""));
        Self::Json(Pick {
            list: list.map(str::to_owned),
            conditions: conditions.unwrap_or_default(),
            pointer: json.str_at("pick").unwrap_or_default().to_owned(),
            hidden: json.str_at("hidden").map(str::to_owned),
        })
    }

    /// `None` if the store has no such value. No error repeats any of what was printed.
    pub fn value(&self, printed: &Secret, env: &StoreEnv) -> Result<Option<Secret>, Diagnostic> {
        match self {
            Self::Line => {
                let line = printed.clone().without_line_end();
                Ok((!line.expose().is_empty()).then_some(line))
            }
            Self::Exact => Ok(Some(printed.clone())),
            Self::Json(pick) => pick.value(printed, env),
        }
    }
}

impl Pick {
    fn value(&self, printed: &Secret, env: &StoreEnv) -> Result<Option<Secret>, Diagnostic> {
        let Ok(reply) = Plain::from_json(printed.expose()) else {
            return Err(unexpected("is not JSON"));
        };
        let Some(item) = self.item(&reply, env)? else { return Ok(None) };
        if self.hidden.as_ref().is_some_and(|flag| item.at(flag) == Some(&Plain::Bool(true))) {
            return Err(
                Diagnostic::error("the store hides the value").hint("let this login read it")
            );
        }
        match item.at(&self.pointer) {
            None | Some(Plain::Null) => Err(unexpected(&format!("has no `{}`", self.pointer))),
            Some(value) => Ok(Some(Secret::new(value.to_text()))),
        }
    }

    fn item<'r>(&self, reply: &'r Plain, env: &StoreEnv) -> Result<Option<&'r Plain>, Diagnostic> {
        let Some(list) = &self.list else { return Ok(Some(reply)) };
        let Some(Plain::List(items)) = reply.at(list) else {
            return Err(unexpected(&format!("has no list at `{list}`")));
        };
        let mut items: Vec<_> = items.iter().collect();
        for (key, wanted) in &self.conditions {
            let wanted = wanted.expose(env)?;
            items.retain(|item| item.get(key).is_some_and(|member| member.to_text() == wanted));
        }
        if items.len() > 1 {
            return Err(unexpected("has several items that fit"));
        }
        Ok(items.pop())
    }
}

fn unexpected(what: &str) -> Diagnostic {
    Diagnostic::error(format!("the reply {what}"))
        .hint("check the store's address, and `json` in its definition")
}
