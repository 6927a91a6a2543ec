//! The tree of inputs that one stage sees, resolved piece by piece as it is asked for.

mod upstream;

use std::collections::BTreeSet;
use std::sync::Arc;

use cofferdam_model::{
    Declared, Deployment, Node, NodeKind, Part, Place, Secret, Stage, Store, Token, Value,
};
use cofferdam_value::pointer;
use indexmap::IndexMap;

pub use upstream::Upstream;

use crate::bindings::{Decision, Error, Problem};

/// The values that were fetched from stores outside the documents.
#[derive(Default)]
pub struct Fetched {
    /// One that is missing here is not yet known.
    pub variables: IndexMap<String, Value>,
    pub features: IndexMap<String, Value>,
    /// `None` if the command reads no secret. Each is then an empty stand-in.
    pub secrets: Option<IndexMap<String, Secret>>,
}

pub struct Inputs {
    pub deployment: Arc<Deployment>,
    pub stage: Stage,
    /// With the manifest's defaults.
    pub settings: Node,
    pub fetched: Arc<Fetched>,
    pub granted_secrets: BTreeSet<String>,
    /// Found by name, and not listed.
    pub undeclared_secrets: IndexMap<String, Secret>,
    /// Says how to grant the secret whose name takes the place of `NAME`.
    pub how_to_grant: String,
    pub upstream: Upstream,
    pub environment: Value,
    pub run: Value,
    /// Set once the stage's sources are there to be listed.
    pub assets: Value,
}

/// What a pointer leads to, before anything below it is resolved.
enum Found<'a> {
    Written(&'a Node),
    Resolved(Value),
    /// A map whose members are each looked up by their own pointer.
    Names(Vec<String>),
}

impl Inputs {
    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn get(&self, pointer: &str) -> Decision<Value> {
        match self.find(pointer)? {
            Found::Written(node) => self.resolve(node),
            Found::Resolved(value) => Ok(value),
            Found::Names(names) => {
                let member =
                    |name: String| Ok((name.clone(), self.get(&pointer::child(pointer, &name))?));
                names.into_iter().map(member).collect::<Decision<_>>().map(Value::Map)
            }
        }
    }

    pub fn keys(&self, pointer: &str) -> Decision<Vec<String>> {
        let indices = |count: usize| (0..count).map(|index| index.to_string()).collect();
        let keys_of = |value: Value| match value {
            Value::Map(map) => map.into_keys().collect(),
            other => indices(other.items().len()),
        };
        Ok(match self.find(pointer)? {
            Found::Written(Node { kind: NodeKind::Map(map), .. }) => map.keys().cloned().collect(),
            Found::Written(Node { kind: NodeKind::List(items), .. }) => indices(items.len()),
            // A token that cannot be filled yet is a scalar, as far as can be told.
            Found::Written(node) => self.resolve(node).map(keys_of).unwrap_or_default(),
            Found::Resolved(value) => keys_of(value),
            Found::Names(names) => names,
        })
    }

    pub fn same(&self, first: &str, second: &str) -> Decision<bool> {
        let (first, second) = (self.get(first)?, self.get(second)?);
        // Stand-ins cannot be told apart; the run that reads the secrets will.
        if self.fetched.secrets.is_none() && (first.has_secret() || second.has_secret()) {
            return Ok(true);
        }
        Ok(Secret::expose_all(&first).to_text() == Secret::expose_all(&second).to_text())
    }

    /// Where an input was written, or else the nearest thing above it.
    pub fn place(&self, pointer: &str) -> &Place {
        let keys = pointer::segments(pointer).unwrap_or_default();
        let Some((root, keys)) = keys.split_first() else { return &self.stage().place };
        if let Some(declared) = self.declarations(root).and_then(|all| all.get(keys.first()?)) {
            return &declared.place;
        }
        let Some(mut node) = self.tree(root) else { return &self.stage().place };
        for key in keys {
            let Some(child) = node.get(key) else { break };
            node = child;
        }
        &node.place
    }

    fn tree(&self, root: &str) -> Option<&Node> {
        Some(match root {
            "stage" => &self.stage().description,
            "settings" => &self.settings,
            "platform" => &self.stage().platform,
            "properties" => &self.deployment.properties,
            "custom" => &self.deployment.custom,
            _ => return None,
        })
    }

    fn declarations(&self, root: &str) -> Option<&IndexMap<String, Declared>> {
        Some(match root {
            "variables" => &self.deployment.variables,
            "features" => &self.deployment.features,
            "secrets" => &self.deployment.secrets,
            _ => return None,
        })
    }

    fn find(&self, pointer: &str) -> Decision<Found<'_>> {
        let missing = || {
            Error::NotFound(
                Problem::new(format!("there is no input `{pointer}`")).at_input(pointer),
            )
        };
        let keys = pointer::segments(pointer).ok_or_else(missing)?;
        let keys: Vec<_> = keys.iter().map(String::as_str).collect();
        let (found, rest) = match keys[..] {
            ["variables"] => {
                (Some(Found::Names(self.deployment.variables.keys().cloned().collect())), &[][..])
            }
            ["features"] => {
                (Some(Found::Names(self.deployment.features.keys().cloned().collect())), &[][..])
            }
            ["secrets"] => {
                (Some(Found::Names(self.granted_secrets.iter().cloned().collect())), &[][..])
            }
            ["outputs"] => (Some(Found::Names(self.upstream.names(None)?)), &[][..]),
            ["upstream"] => (Some(Found::Names(self.upstream.stages())), &[][..]),
            ["upstream", stage] => (Some(Found::Names(self.upstream.names(Some(stage))?)), &[][..]),
            [kind @ ("variables" | "features"), name, ref rest @ ..] => {
                (self.declared(kind, name)?, rest)
            }
            ["secrets", name, ref rest @ ..] => (self.secret(name)?.map(Found::Resolved), rest),
            ["outputs", name, ref rest @ ..] => {
                (self.upstream.by_name(None, name)?.map(Found::Resolved), rest)
            }
            ["upstream", stage, name, ref rest @ ..] => {
                (self.upstream.by_name(Some(stage), name)?.map(Found::Resolved), rest)
            }
            ["environment", ref rest @ ..] => {
                (Some(Found::Resolved(self.environment.clone())), rest)
            }
            ["run", ref rest @ ..] => (Some(Found::Resolved(self.run.clone())), rest),
            ["assets", ref rest @ ..] => (Some(Found::Resolved(self.assets.clone())), rest),
            [view @ ("tokens" | "written" | "parts"), root, ref rest @ ..] => {
                let node = self.tree(root).and_then(|tree| below(tree, rest));
                let viewed = node.map(|node| match view {
                    "tokens" => self.tokens_in(node),
                    "written" => Ok(node.as_written().widen()),
                    _ => Ok(self.parts_of(node)),
                });
                (viewed.transpose()?.map(Found::Resolved), &[][..])
            }
            [root, ref rest @ ..] => (self.tree(root).map(Found::Written), rest),
            [] => (None, &[][..]),
        };
        let mut found = found.ok_or_else(missing)?;
        for key in rest {
            found = self.child(found, key)?.ok_or_else(missing)?;
        }
        Ok(found)
    }

    fn child<'a>(&self, parent: Found<'a>, key: &str) -> Decision<Option<Found<'a>>> {
        Ok(match parent {
            Found::Written(node) if node.whole_token().is_some() => {
                self.resolve(node)?.get(key).cloned().map(Found::Resolved)
            }
            Found::Written(node) => node.get(key).map(Found::Written),
            Found::Resolved(value) => value.get(key).cloned().map(Found::Resolved),
            Found::Names(_) => None,
        })
    }

    fn declared(&self, kind: &str, name: &str) -> Decision<Option<Found<'_>>> {
        let fetched =
            if kind == "variables" { &self.fetched.variables } else { &self.fetched.features };
        let Some(declared) = self.declarations(kind).and_then(|all| all.get(name)) else {
            return Ok(None);
        };
        Ok(Some(match &declared.store {
            Store::Constant(node) => Found::Written(node),
            _ => Found::Resolved(
                fetched.get(name).ok_or_else(|| self.upstream.wait_for(name))?.clone(),
            ),
        }))
    }

    fn secret(&self, name: &str) -> Decision<Option<Value>> {
        if !self.deployment.secrets.contains_key(name) {
            return Ok(self.undeclared_secrets.get(name).cloned().map(Value::Secret));
        }
        if !self.granted_secrets.contains(name) {
            let message =
                format!("the stage `{}` is not granted the secret `{name}`", self.stage().name);
            let problem = Problem::new(message).at(&self.stage().place);
            return Err(Error::Denied(problem.hint(self.how_to_grant.replace("NAME", name))));
        }
        let secret = match &self.fetched.secrets {
            Some(secrets) => secrets.get(name).ok_or_else(|| self.upstream.wait_for(name))?.clone(),
            None => Secret::new(""),
        };
        Ok(Some(Value::Secret(secret)))
    }

    pub fn resolve(&self, node: &Node) -> Decision<Value> {
        node.resolve(&mut |token, holder| self.token(token, holder))
    }

    fn tokens_in(&self, node: &Node) -> Decision<Value> {
        let mut values = Vec::new();
        node.resolve(&mut |token, holder| {
            self.token(token, holder).inspect(|value| values.push(value.clone()))
        })?;
        Ok(Value::List(values))
    }

    fn parts_of(&self, node: &Node) -> Value {
        let NodeKind::Template(parts) = &node.kind else {
            return Value::List(vec![node.as_written().widen()]);
        };
        let described = parts.iter().map(|part| match part {
            Part::Text(text) => text.as_str().into(),
            Part::Token(token) => {
                let names = [("token", token.to_string().into()), ("key", token.key().into())];
                let value = self.token(token, node).ok().map(|value| ("value", value));
                Value::map(names.into_iter().chain(value))
            }
        });
        described.collect()
    }

    fn token(&self, token: &Token, holder: &Node) -> Decision<Value> {
        let value = match token {
            Token::Variable(name) => self.get(&pointer::child("/variables", name)),
            Token::Feature(name) => self.get(&pointer::child("/features", name)),
            Token::Secret(name) => self.get(&pointer::child("/secrets", name)),
            Token::Output { stage, key } => self.upstream.explicit(stage, key, &holder.place),
        }?;
        if value.is_null() && holder.joins_token() {
            let problem =
                Problem::new(format!("`{token}` is null, so it cannot be part of a text"));
            return Err(Error::Invalid(
                problem.at(&holder.place).hint("give it a value, such as `\"\"`"),
            ));
        }
        Ok(value)
    }
}

fn below<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().try_fold(node, |node, key| node.get(key))
}
