//! What a playbook is given: `strata_*.yml` files beside it, and the values that stay in memory.

use cofferdam_sdk::{
    Error, IndexMap, Optional, Result, Value, check_export, files, inputs, log, path, pointer,
};
use cofferdam_shapes::{by_kind, is_empty, is_v1, renamed};

use crate::{literal, ssh};

type Shape = fn() -> Result<Value>;

/// The file for each kind of document, and the variable in it.
const KINDS: [(&str, &str, Shape); 10] = [
    ("workspace", "strata_workspace", workspace),
    ("providers", "strata_providers", by_kind::providers),
    ("topologies", "strata_topologies", by_kind::topologies),
    ("resources", "strata_resources", resources),
    ("modules", "strata_modules", by_kind::modules),
    ("namespaces", "strata_namespaces", by_kind::namespaces),
    ("firewalls", "strata_firewalls", by_kind::firewalls),
    ("networks", "strata_networks", by_kind::networks),
    ("dns", "strata_dns_zones", by_kind::dns_zones_without_nulls),
    ("tenant", "strata_tenant", by_kind::tenant),
];

/// The same for DNS records whose value the documents do not have, if there are any.
const DNS_RECORDS: [(&str, &str, Shape); 2] = [
    ("dns_secrets", "strata_dns_secret_records", by_kind::dns_secret_records),
    ("dns_outputs", "strata_dns_output_records", by_kind::dns_output_records),
];

/// The inputs whose members are variables of their own, and the file for each.
pub const FLAT: [(&str, &str); 4] = [
    ("/custom", "custom"),
    ("/properties", "properties"),
    ("/features", "flags"),
    ("/variables", "variables"),
];

/// Whether those members are handed over. They outrank all of a playbook's own variables, and in
/// v1 a property that is meant for Terraform may well share a name with one.
pub const BY_NAME: &str = "/settings/values_by_name";
const EXTRA_VARS: &str = "/settings/extra_vars";

fn workspace() -> Result<Value> {
    let shape = by_kind::workspace()?;
    let members =
        shape.members().map(|(key, it)| (key.trim_start_matches("workspace_"), it.clone()));
    Ok(Value::map(members))
}

fn resources() -> Result<Value> {
    by_kind::resources("count role?")
}

/// Of two with one name, the one added later wins.
#[derive(Default)]
pub struct Variables {
    /// By the stem of their file, in the order in which Ansible reads them.
    files: IndexMap<String, IndexMap<String, Value>>,
    /// Ansible reads these last.
    in_memory: IndexMap<String, Value>,
    /// The values for its environment, by their inputs.
    exported: IndexMap<String, Value>,
    skips_unknown: bool,
}

impl Variables {
    /// With `skips_unknown`, what waits for an upstream stage is left out.
    pub fn gather(skips_unknown: bool) -> Result<Self> {
        let mut variables = Self { skips_unknown, ..Self::default() };
        let outputs = variables.known(inputs::keys("/outputs"))?.unwrap_or_default();
        variables.add_unasked("/outputs", "upstream output", outputs)?;
        variables.add_documents()?;
        if inputs::parse::<Option<bool>>(BY_NAME)?.unwrap_or(!is_v1()?) {
            variables.add_by_name()?;
        }
        variables.add_secrets()?;
        for name in inputs::keys(EXTRA_VARS)? {
            if let Some(value) = variables.known(inputs::get(&pointer::child(EXTRA_VARS, &name)))? {
                variables.add(None, &name, &value);
            }
        }
        if is_v1()? && !skips_unknown {
            variables.export()?;
        }
        Ok(variables)
    }

    /// What is in memory, over the variables that release 0.1 had in files.
    pub fn as_formerly(&self) -> Result<Value> {
        let mut former = Self::default();
        former.add_documents()?;
        for key in renamed::all()? {
            for (stem, file) in &mut former.files {
                let kind = if stem.starts_with("resx_") { "resources" } else { stem };
                if key.variable.contains(kind) {
                    file.values_mut().for_each(|variable| renamed::put_back(variable, &key));
                }
            }
        }
        if inputs::parse::<Option<bool>>(BY_NAME)?.unwrap_or(true) {
            former.add_by_name()?;
        }
        former.in_memory.extend(self.in_memory.clone());
        Ok(former.all())
    }

    fn add_by_name(&mut self) -> Result {
        for (source, stem) in FLAT {
            for name in inputs::keys(source)? {
                self.offer(Some(stem), &name, member(source, &name))?;
            }
        }
        Ok(())
    }

    /// Of two with one name, the later wins. One that no environment may have is left out.
    fn export(&mut self) -> Result {
        let key = pointer::child("/secrets", &ssh::key_name()?);
        for kind in ["/outputs", "/features", "/variables", "/secrets"] {
            for input in inputs::children(kind)?.into_iter().filter(|input| *input != key) {
                match check_export(&input) {
                    Ok(()) => _ = self.exported.insert(input.clone(), inputs::get(&input)?),
                    Err(Error::Denied(_) | Error::Unavailable(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    pub fn exports(&self) -> impl Iterator<Item = &String> {
        self.exported.keys()
    }

    fn known<T>(&self, fetched: Result<T>) -> Result<Option<T>> {
        if self.skips_unknown { fetched.if_known() } else { fetched.map(Some) }
    }

    fn add(&mut self, stem: Option<&str>, name: &str, value: &Value) {
        if let Some(number) = literal::respelt_number(value) {
            log::warning(format!(
                "Ansible will not keep the spelling of the number `{number}` in `{name}`; put it in quotes if it is text"
            ));
        }
        self.in_memory.shift_remove(name);
        // Those who read the files find all of a document that is no secret.
        if let Some(stem) = stem.filter(|_| self.skips_unknown && name.starts_with("strata_")) {
            let public = literal::untemplated(&value.replace_secrets(|_, _| Value::Null));
            self.files.entry(stem.to_owned()).or_default().insert(name.to_owned(), public);
            return;
        }
        let home = match stem.filter(|_| !value.has_secret()) {
            Some(stem) => self.files.entry(stem.to_owned()).or_default(),
            None => &mut self.in_memory,
        };
        home.insert(name.to_owned(), literal::untemplated(value));
    }

    /// A playbook gets every value, though it uses few. So one that this stage cannot have is an
    /// error only where a task reads it.
    fn offer(&mut self, stem: Option<&str>, name: &str, fetched: Result<Value>) -> Result {
        match self.known(fetched) {
            Ok(value) => value.iter().for_each(|value| self.add(stem, name, value)),
            Err(Error::Denied(problem) | Error::Unavailable(problem)) => {
                self.in_memory.insert(name.to_owned(), literal::failing(&problem));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// `ansible_*` variables choose hosts and programs, so a name alone must not set one.
    fn add_unasked(&mut self, source: &str, called: &str, names: Vec<String>) -> Result {
        let asked = inputs::keys(EXTRA_VARS)?;
        for name in names.iter().filter(|name| !asked.contains(name)) {
            if name.starts_with("ansible_") {
                log::warning(format!(
                    "the {called} `{name}` is left out; to configure Ansible with it, use it in `extra_vars`"
                ));
            } else {
                self.offer(None, name, inputs::get(&pointer::child(source, name)))?;
            }
        }
        Ok(())
    }

    fn add_documents(&mut self) -> Result {
        // First, so that a type called `workspace` yields. An error comes up again below.
        for (kind, of_kind) in by_kind::by_type(&resources().unwrap_or_default()) {
            self.add(
                Some(&format!("resx_{kind}")),
                &format!("strata_{}", kind.replace('-', "_")),
                &of_kind,
            );
        }
        for (stem, name, shape) in DNS_RECORDS {
            if let Some(records) = shape().ok().filter(|records| !is_empty(records)) {
                self.add(Some(stem), name, &records);
            }
        }
        KINDS.iter().try_for_each(|(stem, name, shape)| self.offer(Some(stem), name, shape()))
    }

    fn add_secrets(&mut self) -> Result {
        let mut withheld: Vec<String> = inputs::parse("/run/withheld_secrets")?;
        withheld.retain(|name| !self.has(name) && !name.starts_with("ansible_"));
        let key = ssh::key_name()?;
        let mut names = [inputs::keys("/secrets")?, withheld].concat();
        names.retain(|name| *name != key);
        self.add_unasked("/secrets", "secret", names)
    }

    fn has(&self, name: &str) -> bool {
        self.files.values().chain([&self.in_memory]).any(|home| home.contains_key(name))
    }

    pub fn paths(&self, source: &str) -> impl Iterator<Item = String> {
        self.files.keys().map(move |stem| path::join(source, &format!("strata_{stem}.yml")))
    }

    pub fn write(&self, source: &str) -> Result {
        self.paths(source).zip(self.files.values()).try_for_each(|(path, variables)| {
            files::write(&path, Value::Map(variables.clone()).masked().to_json_pretty())
        })
    }

    pub fn in_memory(&self) -> Value {
        Value::Map(self.in_memory.clone())
    }

    /// Each variable, with the value that wins.
    pub fn all(&self) -> Value {
        Value::map(
            self.files.values().chain([&self.in_memory, &self.exported]).flat_map(IndexMap::clone),
        )
    }

    /// The variables that hold a secret.
    pub fn secrets(&self) -> Value {
        Value::map(self.in_memory.clone().into_iter().filter(|(_, value)| value.has_secret()))
    }
}

/// As much of a member as this stage can have.
fn member(source: &str, name: &str) -> Result<Value> {
    let input = pointer::child(source, name);
    inputs::available(&input)?.map_or_else(|| inputs::get(&input), Ok)
}
