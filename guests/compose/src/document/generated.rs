//! The part of a compose document that a module's `services` describe.

use std::collections::BTreeSet;

use cofferdam_sdk::{Error, Optional, Result, Secret, Value, inputs, log, pointer};
use cofferdam_shapes::is_empty;
use cofferdam_shapes::services::{self, Module};

use super::Values;
use super::interpolate::Interpolator;
use crate::tree::{self, concat, set};

/// What a module's own `configuration` can add to the document.
const SECTIONS: [&str; 4] = ["networks", "volumes", "configs", "secrets"];

pub struct Generator<'a> {
    /// All those of the namespace.
    modules: &'a [Module],
    values: &'a Values,
    is_v1: bool,
    hides_pending: bool,
}

impl<'a> Generator<'a> {
    pub fn new(modules: &'a [Module], values: &'a Values) -> Result<Self> {
        let is_v1 = inputs::parse::<String>("/platform/api_version")?.ends_with("v1");
        Ok(Self { modules, values, is_v1, hides_pending: false })
    }

    /// Has a value that waits for an upstream stage count as a secret.
    pub fn hiding_what_is_pending(self) -> Self {
        Self { hides_pending: true, ..self }
    }

    pub fn module(&self, module: &Module) -> Result<Value> {
        let mut document = Value::map([("services", Value::Map(Default::default()))]);
        let configuration = format!("{}/configuration", module.pointer);
        for key in inputs::keys(&configuration)? {
            if SECTIONS.contains(&key.as_str()) {
                set(&mut document, &[&key], self.get(&pointer::child(&configuration, &key))?);
            } else if self.hides_pending {
                let name = &module.name;
                log::warning(format!("`{key}` in the `configuration` of `{name}` has no effect"));
            }
        }
        for at in inputs::children(&format!("{}/services", module.pointer))? {
            let written = self.get(&at)?;
            let service = self.service(module, &at, &written, &mut document)?;
            let key = services::key(&module.name, &tree::text(&written, "/name"));
            set(&mut document, &["services", &key], service);
        }
        Ok(document)
    }

    fn service(
        &self,
        module: &Module,
        at: &str,
        written: &Value,
        document: &mut Value,
    ) -> Result<Value> {
        let mut service = Value::Map(Default::default());
        let mut put = |key: &str, value: Value| {
            if !is_empty(&value) {
                set(&mut service, &[key], value);
            }
        };
        for key in ["image", "command", "restart", "ports", "environment"] {
            put(key, written.get(key).cloned().unwrap_or_default());
        }
        let listed = |key| written.get(key).map_or(&[][..], Value::items).iter();
        let needed = listed("depends_on").enumerate().map(|(index, name)| {
            self.dependency(module, &tree::text(name, ""))
                .map_err(|error| error.at_input(format!("{at}/depends_on/{index}")))
        });
        let needed = BTreeSet::from_iter(needed.collect::<Result<Vec<_>>>()?.concat());
        put("depends_on", needed.into_iter().collect());
        put("volumes", listed("mounts").map(|it| mount(module, it, document)).collect());
        if let Some(check) = written.get("healthcheck").filter(|it| !it.is_null()) {
            let check = healthcheck(check).map_err(|it| it.at_input(format!("{at}/healthcheck")));
            put("healthcheck", check?);
        }
        for (key, value) in written.get("configuration").into_iter().flat_map(Value::members) {
            set(&mut service, &[key], value.clone());
        }
        for keys in [&["environment"][..], &["labels"], &["deploy", "labels"]] {
            if let Some(list @ Value::List(_)) = service.at_mut(&pointer::from_segments(keys)) {
                *list = entries(list).map_err(|it| it.at_input(format!("{at}/configuration")))?;
            }
        }
        Ok(service)
    }

    /// The keys for `service`, `@module/service` or `@module`, which stands for all that it has.
    fn dependency(&self, own: &Module, written: &str) -> Result<Vec<String>> {
        let (module, service) = match written.strip_prefix('@') {
            Some(other) => other.split_once('/').map_or((other, None), |(m, s)| (m, Some(s))),
            None => (own.name.as_str(), Some(written)),
        };
        let mut keys = Vec::new();
        for module in self.modules.iter().filter(|it| it.name == module) {
            for at in inputs::children(&format!("{}/services", module.pointer))? {
                let name: String = inputs::parse(&format!("{at}/name"))?;
                if service.is_none_or(|service| service == name) {
                    keys.push(services::key(&module.name, &name));
                }
            }
        }
        if keys.is_empty() {
            return Err(Error::invalid(format!("there is no service `{written}` to depend on"))
                .hint("name a service of this module, or `@MODULE/SERVICE` in this namespace"));
        }
        Ok(keys)
    }

    fn get(&self, at: &str) -> Result<Value> {
        match inputs::get(at) {
            Err(Error::NotYetKnown) if self.hides_pending => {
                let keys = inputs::keys(at)?;
                let members = keys.iter().map(|key| self.get(&pointer::child(at, key)));
                let members = members.collect::<Result<Vec<_>>>()?;
                Ok(match keys.first().map(String::as_str) {
                    None => Value::Secret(Secret::join(&[])),
                    Some("0") => Value::List(members),
                    Some(_) => Value::map(keys.into_iter().zip(members)),
                })
            }
            Ok(mut value) if self.is_v1 => self.fill(&mut value, at).map(|()| value),
            other => other,
        }
    }

    /// v1 has no tokens for most keys, and writes Compose's `${KEY}` there.
    fn fill(&self, value: &mut Value, at: &str) -> Result {
        match value {
            Value::Text(text) if text.contains('$') && !has_dollar_from_token(at)? => {
                let look_up = |name: &str| self.values.get(name);
                let filled = Interpolator { look_up: &look_up, bare_names: false }.fill(text);
                *value = filled.map_err(|error| error.at_input(at))?;
            }
            Value::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.fill(item, &format!("{at}/{index}"))?;
                }
            }
            Value::Map(members) => {
                for (key, member) in members.iter_mut().filter(|(key, _)| *key != "description") {
                    self.fill(member, &pointer::child(at, key))?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether a token brought a `$` into this input, which must then stay as it is.
fn has_dollar_from_token(at: &str) -> Result<bool> {
    // What is not written anywhere is part of a token's value.
    let values = inputs::get(&format!("/tokens{at}")).optional()?;
    Ok(values.is_none_or(|it| it.items().iter().any(|value| tree::text(value, "").contains('$'))))
}

/// `SOURCE:TARGET`. A mount with no `source_path` is a volume, which the document then declares.
fn mount(module: &Module, mount: &Value, document: &mut Value) -> Value {
    let given = |key| mount.get(key).filter(|it| !it.is_null());
    let source = match (given("volume_ref"), given("source_path")) {
        (None, Some(Value::Text(path))) if !path.starts_with(['.', '/', '~']) => {
            let is_volume = document.get("volumes").is_some_and(|it| it.get(path).is_some());
            if is_volume { path.clone() } else { format!("./{path}") }.into()
        }
        (None, Some(path)) => path.clone(),
        (reference, _) => {
            let name = reference.or(given("name")).map_or("data".into(), |it| tree::text(it, ""));
            let volume = format!("{}_{}_{name}", module.namespace, module.name);
            if document.get("volumes").and_then(|it| it.get(&volume)).is_none() {
                set(document, &["volumes", &volume], Value::Map(Default::default()));
            }
            volume.into()
        }
    };
    concat(&[source, ":".into(), given("target_path").cloned().unwrap_or("/data".into())])
}

fn healthcheck(written: &Value) -> Result<Value> {
    let given = |key| written.get(key).filter(|it| !it.is_null());
    let shell = |program: &str, words: Vec<Value>| {
        let line = [vec![program.into()], words, vec![" || exit 1".into()]].concat();
        vec!["CMD-SHELL".into(), concat(&line)]
    };
    let command = given("command").map_or(&[][..], Value::items);
    let test = match (&*tree::text(written, "/type"), given("target").or(given("endpoint"))) {
        _ if !command.is_empty() => [&["CMD".into()], command].concat(),
        ("http", Some(target)) => shell("curl -sf ", vec![shell_word(target)]),
        ("tcp", Some(Value::Text(target))) => {
            let (host, port) = target.rsplit_once(':').unwrap_or(("localhost", target));
            shell("nc -z ", vec![shell_word(&host.into()), " ".into(), shell_word(&port.into())])
        }
        ("tcp", Some(port)) => shell("nc -z localhost ", vec![shell_word(port)]),
        _ => {
            return Err(Error::invalid("this health check has nothing to run")
                .hint("give it a `command`, or `type: http` or `type: tcp` with a `target`"));
        }
    };
    let mut check = Value::map([("test", Value::List(test))]);
    for key in ["interval", "timeout", "retries"] {
        match given(key) {
            Some(Value::Number(seconds)) if key != "retries" => {
                set(&mut check, &[key], format!("{seconds}s").into());
            }
            Some(value) => set(&mut check, &[key], value.clone()),
            None => {}
        }
    }
    Ok(check)
}

fn shell_word(value: &Value) -> Value {
    let text = tree::text(value, "");
    match value {
        Value::Secret(_) => concat(&["'".into(), value.clone(), "'".into()]),
        _ if text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:/".contains(c)) => text.into(),
        _ => format!("'{}'", text.replace('\'', r"'\''")).into(),
    }
}

/// A list of `KEY=value`, as a map.
fn entries(list: &Value) -> Result<Value> {
    let entry = |item: &Value| {
        let (key, value) = item.as_str()?.split_once('=')?;
        Some((key.to_owned(), value.into()))
    };
    list.items().iter().map(entry).collect::<Option<_>>().map(Value::Map).ok_or_else(|| {
        Error::invalid("an item of `environment` or `labels` holds a secret, or has no `=`")
            .hint("write the list as a map")
    })
}
