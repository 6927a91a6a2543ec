//! What Terraform is given: files beside the module, and the values that stay in memory.

use cofferdam_sdk::{Error, IndexMap, Result, Value, files, inputs, path, pointer};
use cofferdam_shapes::{by_kind, is_empty, is_v1, single};

use crate::module::Module;
use crate::variables::{self, OwnValues};

type Shape = fn() -> Result<Value>;

/// The file for each kind of document, and the variable in it.
const KINDS: [(&str, &str, Shape); 11] = [
    ("providers", "platform_providers", by_kind::providers),
    ("topologies", "topologies", by_kind::topologies),
    ("resx", "resources", || by_kind::resources("")),
    ("firewalls", "firewalls", by_kind::firewalls),
    ("namespaces", "namespaces", by_kind::namespaces),
    ("modules", "modules", by_kind::modules),
    ("dns", "dns_zones", by_kind::dns_zones),
    ("dns_secret_records", "dns_secret_records", by_kind::dns_secret_records),
    ("dns_output_records", "dns_output_records", by_kind::dns_output_records),
    ("networks", "networks", by_kind::networks),
    ("tenant", "strata_tenant", by_kind::tenant),
];

/// The inputs whose members are variables of their own, and the file for each.
const FLAT: [(&str, &str); 4] = [
    ("/properties", "properties"),
    ("/custom", "custom"),
    ("/variables", "variables"),
    ("/features", "flags"),
];

/// The variables that the documents can feed without being asked to.
pub fn document_variables() -> Result<Vec<String>> {
    let workspace = by_kind::workspace()?;
    let names = workspace.members().map(|(name, _)| name).chain(KINDS.map(|(_, name, _)| name));
    Ok(names.map(str::to_owned).collect())
}

/// Whether a variable of this name may be given in a file. An input that cannot be read counts,
/// since [`variables::feed`] decides whether that is an error.
fn is_filed(name: &str) -> bool {
    let is_in =
        |source| !matches!(inputs::get(&pointer::child(source, name)), Err(Error::NotFound(_)));
    ["strata", "strata_secrets"].contains(&name) || is_in("/properties") || is_in("/custom")
}

/// How much is generated.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// What the files need. `setup` is skipped while the inputs that were read before it are the
    /// same, so the fewer the better.
    Files,
    /// All that the module declares.
    Declared,
    /// The files are all that strata would write. Terraform would warn of each undeclared value,
    /// so this is only for people and pipelines that read them.
    Whole,
}

#[derive(Default)]
pub struct Generated {
    /// Variables by the stem of their file.
    files: IndexMap<String, IndexMap<String, Value>>,
    pub in_memory: IndexMap<String, Value>,
    fixed: Vec<&'static str>,
    /// The variables that are still to be fed.
    put_off: Vec<String>,
}

impl Generated {
    pub fn new(module: &Module, own: &OwnValues, extent: Extent) -> Result<Self> {
        let (mut generated, whole) = (Self::default(), extent == Extent::Whole);
        let has_documents = inputs::parse("/settings/document_variables")?;
        let puts_off = extent == Extent::Files;
        let documented = if puts_off && has_documents { document_variables()? } else { Vec::new() };
        for name in module.variables.keys() {
            if puts_off && !documented.contains(name) && !is_filed(name) {
                generated.put_off.push(name.clone());
                continue;
            }
            match generated.feed(name, module, own) {
                Err(Error::NotYetKnown) if whole => {}
                fed => fed?,
            }
        }
        let (whole_v1, whole_v2) = (whole && is_v1()?, whole && !is_v1()?);
        if module.takes_single_object() || whole_v2 {
            generated.add_single_object(module, whole)?;
        }
        if has_documents {
            generated.add_documents(module, own, extent)?;
        }
        if whole {
            generated.add_flat(|name| whole_v1 || module.variables.contains_key(name))?;
        }
        Ok(generated)
    }

    /// Feeds the variables that were put off.
    pub fn complete(&mut self, module: &Module, own: &OwnValues) -> Result {
        self.put_off.clone().iter().try_for_each(|name| self.feed(name, module, own))?;
        self.put_off.clear();
        Ok(())
    }

    fn feed(&mut self, name: &str, module: &Module, own: &OwnValues) -> Result {
        let Some(fed) = variables::feed(name, &module.variables[name], own)? else { return Ok(()) };
        match fed.source {
            "/properties" | "/custom" => self.add(&fed.source[1..], name, fed.value),
            _ => _ = self.in_memory.insert(name.to_owned(), fed.value),
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.in_memory.get(name).or_else(|| self.files.values().find_map(|file| file.get(name)))
    }

    fn add(&mut self, stem: &str, name: &str, value: Value) {
        let home = if value.has_secret() {
            &mut self.in_memory
        } else {
            self.files.entry(stem.to_owned()).or_default()
        };
        home.insert(name.to_owned(), value);
    }

    /// These variables have common names, so they yield to any value that the operator gave.
    fn add_documents(&mut self, module: &Module, own: &OwnValues, extent: Extent) -> Result {
        let whole = extent == Extent::Whole;
        let has_undeclared = whole && is_v1()?;
        let is_wanted = |generated: &Self, name: &str| {
            (has_undeclared || module.variables.contains_key(name))
                && !generated.has(name)
                && !own.has(name)
        };
        // In a module that was not written for these files, `environment` keeps its own default
        // rather than take one of ours.
        let knows_documents = module.variables.contains_key("workspace_name");
        let is_labelled =
            inputs::keys("/platform/deployment/labels")?.contains(&"environment".to_owned());
        for (name, value) in by_kind::workspace()?.members() {
            let is_made_up =
                name == "metadata" || is_empty(value) || (name == "environment" && !is_labelled);
            let keeps_default =
                module.variables.get(name).is_some_and(|it| it.has_default) && !knows_documents;
            if is_wanted(self, name) && !(is_made_up && keeps_default) {
                self.add("workspace", name, value.clone());
            }
        }
        for (stem, name, shape) in KINDS {
            if !is_wanted(self, name) {
                continue;
            }
            let has_own_secrets = whole || module.variables.contains_key("dns_secret_records");
            let value = match name {
                "dns_zones" if has_own_secrets => by_kind::dns_zones_without_secrets(),
                _ => shape(),
            };
            let value = match value {
                Err(Error::NotYetKnown) if whole => continue,
                Err(Error::Unavailable(_)) if !module.variables.contains_key(name) => continue,
                Err(Error::Unavailable(problem)) => return Err(Error::Invalid(problem)),
                Ok(value) if whole => value.replace_secrets(|_, _| Value::Null),
                value => value?,
            };
            let is_required = module.variables.get(name).is_some_and(|it| !it.has_default);
            if is_empty(&value) && !is_required {
                continue;
            }
            if stem == "resx" && !is_empty(&value) {
                // Each file has every type, because the last one read replaces the others.
                for (kind, _) in by_kind::by_type(&value) {
                    self.add(&format!("resx_{kind}"), name, value.clone());
                }
            } else {
                self.add(stem, name, value);
            }
        }
        Ok(())
    }

    /// Files the values that a run would hand over in memory, or not at all.
    fn add_flat(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result {
        for (source, stem) in FLAT {
            for name in inputs::keys(source)?.into_iter().filter(|name| is_wanted(name)) {
                match inputs::get(&pointer::child(source, &name)) {
                    Ok(_) if self.files.get(stem).is_some_and(|file| file.contains_key(&name)) => {}
                    Ok(value) => self.add(stem, &name, value),
                    Err(Error::NotYetKnown | Error::Unavailable(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    /// On disk each secret is a marker. A module that declares `strata_secrets` puts them back
    /// itself; any other gets the whole object from memory.
    fn add_single_object(&mut self, module: &Module, whole: bool) -> Result {
        let in_build: Option<String> = inputs::parse("/stage/target_path")?;
        let object = single::object(in_build.as_ref().filter(|_| whole).unwrap_or(&module.folder))?;
        let mut secrets = IndexMap::new();
        let marked = object.replace_secrets(|keys, secret| {
            let dotted =
                keys.iter().map(|key| key.replace('.', "\\.")).collect::<Vec<_>>().join(".");
            let marker = format!("__strata_secret__:{dotted}");
            secrets.insert(dotted, Value::Secret(secret.clone()));
            marker.into()
        });
        self.add("strata", "strata", marked);

        let declares = |name: &str| module.variables.contains_key(name);
        if !declares("strata") {
            self.fixed.push("strata_variables.tf");
        }
        if !declares("strata_secrets") {
            self.fixed.push("strata_secrets.tf");
        }
        if module.expects_strata_local
            || !module.takes_single_object() && !module.defines_strata_local
        {
            self.fixed.push("strata_locals.tf");
            self.fixed
                .extend((whole && !secrets.is_empty()).then_some("strata_locals_override.tf"));
        }
        if !secrets.is_empty() && (module.expects_strata_local || !declares("strata_secrets")) {
            self.in_memory.insert("strata".to_owned(), object);
        }
        self.in_memory.insert("strata_secrets".to_owned(), Value::Map(secrets));
        Ok(())
    }

    pub fn write(&self, folder: &str) -> Result {
        let emits: Option<Vec<String>> = inputs::parse("/stage/output/emits")?;
        let format: Option<String> = inputs::parse("/stage/output/format")?;
        let is_emitted = |stem: &str| {
            let names: &[&str] = match stem.split('_').next().unwrap_or_default() {
                "resx" => &["resources"],
                "flags" => &["features", "flags"],
                kind => &[kind],
            };
            match (format.as_deref(), &emits) {
                (Some("none"), _) => false,
                (_, Some(emits)) => emits.iter().any(|emitted| names.contains(&emitted.as_str())),
                (format, None) => matches!(format, None | Some("strata")),
            }
        };
        for (stem, variables) in self.files.iter().filter(|(stem, _)| is_emitted(stem)) {
            let json = Value::Map(variables.clone()).masked().to_json_pretty();
            files::write(&path::join(folder, &format!("{stem}.auto.tfvars.json")), json)?;
        }
        self.fixed.iter().try_for_each(|name| files::place(name, folder))
    }
}
