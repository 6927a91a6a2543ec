//! The operator's own compose file, with its `${KEY}`s filled.

use cofferdam_sdk::{Error, IndexMap, Result, Value};

use super::interpolate::{Bare, Interpolator, split_entry};
use super::yaml::{self, Kind, Node};
use super::{Values, plain_entry};
use crate::mode::Mode;

/// How Swarm's own templates start. Only the file itself can ask for one.
const SWARM_TEMPLATES: [&str; 3] = ["{{.Service.", "{{.Task.", "{{.Node."];

pub fn read(file: &str, values: &Values, mode: Mode) -> Result<Value> {
    let root = yaml::read(file)?;
    let document = File { file, values, mode }.value(&root, &[])?;
    match document.get("services") {
        Some(Value::Map(_)) => Ok(document),
        _ => Err(Error::invalid("a compose file needs a map of `services`").at_line(file, 1)),
    }
}

struct File<'a> {
    file: &'a str,
    values: &'a Values,
    mode: Mode,
}

impl File<'_> {
    fn value(&self, node: &Node, keys: &[&str]) -> Result<Value> {
        match (keys, &node.kind) {
            (["include"] | ["services", _, "extends", "file"], _) => {
                Err(Error::invalid("a compose file cannot take in another")
                    .at_line(self.file, node.line)
                    .hint("copy its services here; anchors and `<<` can share their keys"))
            }
            (["services", _, "environment"], Kind::List(_) | Kind::Map(_)) => {
                self.environment(node)
            }
            (["services", _, "labels"] | ["services", _, "deploy", "labels"], Kind::List(_)) => {
                let labels = self.entries(node)?.into_iter().map(|(key, (text, line))| {
                    Ok((key, self.fill(&text.unwrap_or_default(), line)?))
                });
                labels.collect::<Result<_>>().map(Value::Map)
            }
            (_, Kind::Scalar(scalar)) => match scalar.as_str() {
                Some(text) => self.fill(text, node.line),
                None => Ok(scalar.widen()),
            },
            (_, Kind::List(items)) => {
                items.iter().map(|item| self.value(item, &[keys, &["*"]].concat())).collect()
            }
            (_, Kind::Map(members)) => {
                // These are there for their anchors, and may name values that nothing uses.
                let used =
                    members.iter().filter(|(key, _)| !keys.is_empty() || !key.starts_with("x-"));
                let member = |(key, member): (&String, &std::rc::Rc<Node>)| {
                    Ok((key.clone(), self.value(member, &[keys, &[key]].concat())?))
                };
                used.map(member).collect::<Result<_>>().map(Value::Map)
            }
        }
    }

    fn environment(&self, node: &Node) -> Result<Value> {
        let mut environment = IndexMap::new();
        for (key, (text, line)) in self.entries(node)? {
            let value = match text {
                Some(text)
                    if SWARM_TEMPLATES.iter().any(|it| text.replace(' ', "").contains(it)) =>
                {
                    let look_up = |name: &str| {
                        Ok(self.values.get(name)?.map(|value| plain_entry(&value, self.mode)))
                    };
                    Some(self.fill_from(&look_up, &text, line)?)
                }
                Some(text) => Some(plain_entry(&self.fill(&text, line)?, self.mode)),
                None => self.values.get(&key)?.map(|value| plain_entry(&value, self.mode)),
            };
            environment.extend(value.map(|value| (key, value)));
        }
        Ok(Value::Map(environment))
    }

    /// A map, or a list of `KEY=value`: each key with its text, not yet filled, and its line.
    fn entries(&self, node: &Node) -> Result<IndexMap<String, (Option<String>, u32)>> {
        let refuse = |message, line| Error::invalid(message).at_line(self.file, line);
        let text = |node: &Node| match &node.kind {
            Kind::Scalar(scalar) => Ok((!scalar.is_null()).then(|| scalar.to_text())),
            _ => Err(refuse("this must be text", node.line).hint("quote it")),
        };
        let item = |item: &Node| {
            let entry = text(item)?.unwrap_or_default();
            let (key, value) = split_entry(&entry).map_or((&*entry, None), |(k, v)| (k, Some(v)));
            let Value::Text(key) = self.fill(key, item.line)? else {
                return Err(refuse("a key cannot hold a secret", item.line));
            };
            // The whole entry may have come from one value.
            Ok(match key.split_once('=').filter(|_| value.is_none()) {
                Some((key, value)) => (key.to_owned(), (Some(value.replace('$', "$$")), item.line)),
                None => (key, (value.map(str::to_owned), item.line)),
            })
        };
        match &node.kind {
            Kind::Map(members) => {
                members.iter().map(|(key, it)| Ok((key.clone(), (text(it)?, it.line)))).collect()
            }
            Kind::List(items) => items.iter().map(|it| item(it)).collect(),
            Kind::Scalar(_) => Ok(IndexMap::new()),
        }
    }

    fn fill(&self, text: &str, line: u32) -> Result<Value> {
        self.fill_from(&|name| self.values.get(name), text, line)
    }

    fn fill_from(
        &self,
        look_up: &dyn Fn(&str) -> Result<Option<Value>>,
        text: &str,
        line: u32,
    ) -> Result<Value> {
        let filled = Interpolator { look_up, bare: Bare::Always }.fill(text);
        filled.map_err(|error| error.at_line(self.file, line))
    }
}
