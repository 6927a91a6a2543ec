//! What one namespace should be running, and the document that tells Docker so.

use cofferdam_sdk::{Command, Error, Escape, IndexMap, Result, Value, escaped, inputs};

use crate::docker;
use crate::document::{Document, Namespace, Values};
use crate::live::{Address, Owner};
use crate::mode::Mode;
use crate::tree::{self, set, text};

#[derive(Clone)]
pub struct Stack {
    pub name: String,
    pub document: Value,
    pub services: Vec<Service>,
    pub builds_from_root: bool,
    /// The inputs that Compose reads from its own environment.
    exports: Vec<String>,
}

#[derive(Clone)]
pub struct Service {
    pub address: Address,
    /// Its definition, with the networks, volumes, configs and secrets that it uses.
    pub wanted: Value,
    /// It is expected to end.
    pub is_one_shot: bool,
    /// Its image can change while its definition stays the same.
    pub image_moves: bool,
    /// It uses a value that Compose does not count when it compares containers.
    pub has_unseen_input: bool,
}

impl Stack {
    pub fn new(namespace: &Namespace, mode: Mode, owner: &Owner) -> Result<Self> {
        let name = namespace.name.clone();
        let Document { tree: mut document, digests, builds_from_root } =
            namespace.document(mode)?;
        if let Some(Value::Map(services)) = document.get_mut("services") {
            // No profile is ever active.
            services.retain(|_, it| it.get("profiles").is_none_or(|it| it.items().is_empty()));
        }
        if let Some(version) = document.get_mut("version") {
            spell(version);
        }
        for (key, service) in tree::members(document.get_mut("services")) {
            as_docker_reads_yaml(service);
            let labels: &[_] =
                if mode == Mode::Stack { &["deploy", "labels"] } else { &["labels"] };
            for (label, value) in owner.labels(&Address::new(&name, key)) {
                set(service, &[labels, &[label]].concat(), value.into());
            }
            if mode == Mode::Stack {
                restart_as_swarm_does(service);
            }
        }
        if mode == Mode::Stack {
            name_by_contents(&name, &mut document, &digests);
        }

        let mut contents: IndexMap<_, Value> =
            digests.into_iter().map(|(entry, digest)| (entry, digest.into())).collect();
        let exports = read_from_environment(&document, &mut contents)?;
        let services = document.get("services").into_iter().flat_map(Value::members);
        let services = services
            .map(|(key, it)| Service::new(Address::new(&name, key), it, &document, &contents));
        Ok(Self { services: services.collect(), name, document, builds_from_root, exports })
    }

    /// A `docker compose` command on this stack's document.
    pub fn compose(&self, command: &str) -> Command {
        let command = docker::command(command).fill("stack", &self.name).exports(&self.exports);
        command.data("document", for_docker(&self.document))
    }
}

/// The document, with nothing left in it for Docker to fill.
pub fn for_docker(document: &Value) -> Value {
    fn let_docker_cast(value: &mut Value) {
        match value {
            // `docker stack` makes a number or boolean of text only if it has filled that text in.
            Value::Text(text) if is_castable(text) => {
                *text = format!("${{COFFERDAM_UNSET:-{text}}}")
            }
            _ => tree::children(Some(value)).into_iter().for_each(let_docker_cast),
        }
    }
    let mut document = escaped(document, &Escape::Dollar);
    tree::members(Some(&mut document))
        .filter(|(key, _)| *key != "version")
        .for_each(|(_, section)| let_docker_cast(section));
    document
}

fn is_castable(text: &str) -> bool {
    text.parse::<f64>().is_ok()
        || ["true", "false", "yes", "no", "on", "off"]
            .iter()
            .any(|it| text.eq_ignore_ascii_case(it))
}

fn spell(value: &mut Value) {
    if matches!(value, Value::Number(_) | Value::Bool(_)) {
        *value = text(value, "").into();
    }
}

/// Keeps `1.10` from becoming `1.1` where text is meant, and reads a mode such as `0440` as octal.
fn as_docker_reads_yaml(service: &mut Value) {
    for texts in
        ["/command", "/entrypoint", "/labels", "/deploy/labels", "/build/args", "/healthcheck/test"]
    {
        tree::children(service.at_mut(texts)).into_iter().for_each(spell);
    }
    for (list, at) in [("configs", "/mode"), ("secrets", "/mode"), ("volumes", "/tmpfs/mode")] {
        for mode in tree::children(service.get_mut(list)).into_iter().filter_map(|it| it.at_mut(at))
        {
            let digits =
                mode.as_str().and_then(|it| it.strip_prefix("0o").or(it.strip_prefix('0')));
            if let Some(bits) = digits.and_then(|it| u64::from_str_radix(it, 8).ok()) {
                *mode = bits.into();
            }
        }
    }
}

/// Swarm ignores `restart`, and restarts every service unless `deploy` says otherwise.
fn restart_as_swarm_does(service: &mut Value) {
    let restart = tree::take(service, "restart").map(|it| text(&it, "")).unwrap_or_default();
    let (restart, attempts) = restart.split_once(':').unwrap_or((&restart, ""));
    let mut by_default = |keys: &[&str], value: Value| {
        if keys.iter().try_fold(&*service, |it, key| it.get(key)).is_none() {
            set(service, keys, value);
        }
    };
    if ["no", "on-failure"].contains(&restart) {
        let condition = if restart == "no" { "none" } else { restart };
        by_default(&["deploy", "restart_policy", "condition"], condition.into());
    }
    if let Ok(attempts) = attempts.parse::<u64>() {
        by_default(&["deploy", "restart_policy", "max_attempts"], attempts.into());
    }
}

/// Swarm cannot change a config or secret, so new contents need a new name.
fn name_by_contents(stack: &str, document: &mut Value, digests: &IndexMap<(&str, String), String>) {
    for ((section, key), digest) in digests {
        let entry = document.get_mut(section).and_then(|it| it.get_mut(key));
        if let Some(entry) = entry.filter(|it| it.get("name").is_none()) {
            // A name has at most 64 characters.
            let start: String = format!("{stack}_{key}").chars().take(40).collect();
            let unique = blake3::hash(format!("{stack} {key} {digest}").as_bytes());
            set(entry, &["name"], format!("{start}_{}", &unique.to_hex()[..12]).into());
        }
    }
}

/// For each config or secret with `environment: KEY`: notes its contents, and gives its input.
fn read_from_environment(
    document: &Value,
    contents: &mut IndexMap<(&str, String), Value>,
) -> Result<Vec<String>> {
    let mut exports = Vec::new();
    for section in ["configs", "secrets"] {
        for (key, entry) in document.get(section).into_iter().flat_map(Value::members) {
            let Some(Value::Text(name)) = entry.get("environment") else { continue };
            let pointer = Values::read()?.pointer(name).cloned().ok_or_else(|| {
                Error::invalid(format!("`{name}` is not set, and `{section}.{key}` needs it"))
                    .hint("declare it as a variable or secret")
            })?;
            contents.insert((section, key.to_owned()), inputs::get(&pointer)?);
            exports.push(pointer);
        }
    }
    Ok(exports)
}

impl Service {
    fn new(
        address: Address,
        definition: &Value,
        document: &Value,
        contents: &IndexMap<(&str, String), Value>,
    ) -> Self {
        let mut wanted = vec![definition.clone()];
        let mut has_unseen_input = false;
        for section in ["networks", "volumes", "configs", "secrets"] {
            for name in names_used(definition, section) {
                let entry = document.get(section).and_then(|it| it.get(&name));
                has_unseen_input |=
                    entry.is_some_and(|it| it.get("environment").or(it.get("content")).is_some());
                wanted.extend(entry.into_iter().chain(contents.get(&(section, name))).cloned());
            }
        }
        let awaited_by = |(_, other): (&str, &Value)| {
            let need = other.get("depends_on").and_then(|it| it.get(&address.service));
            need.is_some_and(|it| text(it, "/condition") == "service_completed_successfully")
        };
        let restarts =
            text(definition, "/restart") + &text(definition, "/deploy/restart_policy/condition");
        let is_one_shot = restarts.starts_with("no")
            || restarts.starts_with("on-failure")
            || document.get("services").into_iter().flat_map(Value::members).any(awaited_by);

        let image = text(definition, "/image");
        let image = image.rsplit('/').next().unwrap_or_default();
        let image_moves = definition.get("build").is_some()
            || text(definition, "/pull_policy") == "always"
            || image.split_once(':').is_none_or(|(_, tag)| tag == "latest");
        Self { address, wanted: Value::List(wanted), is_one_shot, image_moves, has_unseen_input }
    }
}

/// The entries of a top-level section that a service names.
fn names_used(service: &Value, section: &str) -> Vec<String> {
    let name = |item: &Value| {
        let source = text(item.get("source").unwrap_or(item), "");
        source.split(':').next().unwrap_or_default().to_owned()
    };
    match service.get(section) {
        Some(Value::Map(members)) => members.keys().cloned().collect(),
        Some(list) => list.items().iter().map(name).collect(),
        None => Vec::from_iter((section == "networks").then(|| "default".to_owned())),
    }
}
