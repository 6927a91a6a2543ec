//! The part of a compose document that a module's `services` describe.

use cofferdam_sdk::{Error, Result, Value, inputs, log, pointer};
use cofferdam_shapes::is_empty;
use cofferdam_shapes::services::Module;

use super::Texts;
use crate::tree::{self, concat, set};

/// What a module's own `configuration` can add to the document.
const SECTIONS: [&str; 4] = ["networks", "volumes", "configs", "secrets"];

pub struct Generator<'a> {
    /// All those of the namespace.
    modules: &'a [Module],
    texts: Texts<'a>,
}

impl<'a> Generator<'a> {
    pub fn new(modules: &'a [Module], texts: Texts<'a>) -> Self {
        Self { modules, texts }
    }

    pub fn module(&self, module: &Module) -> Result<Value> {
        let mut document = Value::map([("services", Value::Map(Default::default()))]);
        let configuration = format!("{}/configuration", module.pointer);
        for key in inputs::keys(&configuration)? {
            if SECTIONS.contains(&key.as_str()) {
                set(&mut document, &[&key], self.texts.get(&pointer::child(&configuration, &key))?);
            } else if self.warns() {
                let name = &module.name;
                log::warning(format!("`{key}` in the `configuration` of `{name}` has no effect"));
            }
        }
        for at in inputs::children(&format!("{}/services", module.pointer))? {
            let written = self.texts.get(&at)?;
            let service = self.service(module, &at, &written, &mut document)?;
            let key = module.key(&tree::text(&written, "/name"));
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
        let mut keys = Vec::new();
        for key in needed.collect::<Result<Vec<_>>>()?.concat() {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        put("depends_on", keys.into_iter().collect());
        put("volumes", listed("mounts").map(|it| mount(module, it, document)).collect());
        if let Some(check) = written.get("healthcheck").filter(|it| !it.is_null()) {
            match healthcheck(check) {
                Some(check) => put("healthcheck", check),
                None if self.warns() => log::warning(format!(
                    "the health check of `{}` has no effect; give it a `command`, or `type: http` or `type: tcp` with a `target`",
                    module.key(&tree::text(written, "/name"))
                )),
                None => {}
            }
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

    /// The document is made twice, and what it lacks is told once.
    fn warns(&self) -> bool {
        matches!(self.texts, Texts::ForFile)
    }

    /// The keys for `service`, `@module/service` or `@module`. That stands for the service of the
    /// module's own name, or else for all that it has.
    fn dependency(&self, own: &Module, written: &str) -> Result<Vec<String>> {
        let (name, service) = match written.strip_prefix('@') {
            Some(other) => other.split_once('/').map_or((other, None), |(m, s)| (m, Some(s))),
            None => (own.prefix.as_str(), Some(written)),
        };
        let by_prefix = self.modules.iter().find(|module| module.prefix == name);
        let mut keys = Vec::new();
        if let Some(module) =
            by_prefix.or(self.modules.iter().find(|module| module.is_called(name)))
        {
            let mut services = module.services()?;
            if service.is_some() || services.contains(&module.prefix) {
                services.retain(|it| it == service.unwrap_or(&module.prefix));
            }
            keys.extend(services.iter().map(|service| module.key(service)));
        }
        if keys.is_empty() {
            return Err(Error::invalid(format!("there is no service `{written}` to depend on"))
                .hint("name a service of this module, or `@MODULE/SERVICE` in this namespace"));
        }
        Ok(keys)
    }
}

/// The volume that a mount is, unless it is a path. `prefix` stands for its module.
pub fn volume_name(namespace: &str, prefix: &str, mount: &Value) -> Option<String> {
    let given = |key| mount.get(key).filter(|it| !it.is_null());
    let name = match (given("volume_ref"), given("source_path")) {
        (None, Some(_)) => return None,
        (reference, _) => {
            reference.or(given("name")).map_or("data".into(), |it| tree::text(it, ""))
        }
    };
    Some(format!("{namespace}_{prefix}_{name}"))
}

/// `SOURCE:TARGET`. A mount with no `source_path` is a volume, which the document then declares.
fn mount(module: &Module, mount: &Value, document: &mut Value) -> Value {
    let given = |key| mount.get(key).filter(|it| !it.is_null());
    let source = match (volume_name(&module.namespace, &module.prefix, mount), given("source_path"))
    {
        (Some(volume), _) => {
            if document.get("volumes").and_then(|it| it.get(&volume)).is_none() {
                set(document, &["volumes", &volume], Value::Map(Default::default()));
            }
            volume.into()
        }
        (None, Some(Value::Text(path))) if !path.starts_with(['.', '/', '~', '$']) => {
            let is_volume = document.get("volumes").is_some_and(|it| it.get(path).is_some());
            if is_volume { path.clone() } else { format!("./{path}") }.into()
        }
        (None, path) => path.cloned().unwrap_or_default(),
    };
    concat(&[source, ":".into(), given("target_path").cloned().unwrap_or("/data".into())])
}

/// `None` if it names nothing to run.
fn healthcheck(written: &Value) -> Option<Value> {
    let given = |key| written.get(key).filter(|it| !it.is_null());
    let shell = |program: &str, words: Vec<Value>| {
        let line = [vec![program.into()], words, vec![" || exit 1".into()]].concat();
        vec!["CMD-SHELL".into(), concat(&line)]
    };
    let command = given("command").map_or(&[][..], Value::items);
    // strata passes over an `endpoint`, so projects have ones that are only a path.
    let endpoint = given("endpoint").filter(|endpoint| !tree::text(endpoint, "").starts_with('/'));
    let test = match (&*tree::text(written, "/type"), given("target").or(endpoint)) {
        _ if !command.is_empty() => [&["CMD".into()], command].concat(),
        ("http", Some(target)) => shell("curl -sf ", vec![shell_word(target)]),
        ("tcp", Some(Value::Text(target))) => {
            let (host, port) = target.rsplit_once(':').unwrap_or(("localhost", target));
            shell("nc -z ", vec![shell_word(&host.into()), " ".into(), shell_word(&port.into())])
        }
        ("tcp", Some(port)) => shell("nc -z localhost ", vec![shell_word(port)]),
        _ => return None,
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
    Some(check)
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
