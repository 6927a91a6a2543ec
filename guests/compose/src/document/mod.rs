//! From a namespace's modules to one compose document, and the files that `build` leaves.

mod env_file;
mod generated;
mod interpolate;
mod paths;
mod proposal;
mod texts;
mod values;
mod written;
mod yaml;

use cofferdam_sdk::{
    Error, Escape, IndexMap, Result, Value, escaped, files, inputs, path, pointer,
};
use cofferdam_shapes::services::{self, Module};
use cofferdam_shapes::{is_only_built, is_v1, module_files};

use crate::mode::Mode;
use crate::tree;
use generated::Generator;
pub use generated::volume_name;
use paths::Paths;
pub use proposal::propose;
use texts::Texts;
pub use values::Values;

pub struct Namespace {
    pub name: String,
    pub modules: Vec<Module>,
    /// The operator's own file, in place of generated services.
    compose_file: Option<String>,
}

/// With every value filled in, every path absolute, and each `environment` a map of text.
#[derive(Default)]
pub struct Document {
    pub tree: Value,
    /// For each `configs` and `secrets` entry that is a file of the project: its contents' hash.
    pub digests: IndexMap<(&'static str, String), String>,
    /// Whether a build context is the whole project, which must then be mirrored.
    pub builds_from_root: bool,
}

impl Namespace {
    /// Those of the stage that have compose modules.
    pub fn all() -> Result<Vec<Self>> {
        let modules = services::modules("compose")?;
        modules.chunk_by(|a, b| a.namespace == b.namespace).map(Self::of).collect()
    }

    fn of(modules: &[Module]) -> Result<Self> {
        let name = modules[0].namespace.clone();
        let mut compose_file = None;
        for module in modules {
            let pointer = format!("{}/compose_file", module.pointer);
            let Some(file) = inputs::parse::<Option<String>>(&pointer)? else { continue };
            let refuse = |message, hint| Err(Error::invalid(message).at_input(&pointer).hint(hint));
            if modules.len() > 1 {
                let message = format!("`{file}` is not the only compose module of `{name}`");
                return refuse(message, "give a module with a `compose_file` its own namespace");
            } else if !files::is_file(&file)? {
                let message = format!("`{file}` does not exist");
                return refuse(message, "write it relative to the project's root");
            }
            compose_file = Some(file);
        }
        Ok(Self { name, modules: modules.to_vec(), compose_file })
    }

    pub fn document(&self, mode: Mode) -> Result<Document> {
        let values = Values::read()?;
        let mut document = Document::default();
        for module in &self.modules {
            let (mut part, folder) = match &self.compose_file {
                Some(file) => (written::read(file, &values, mode)?, path::parent(file).to_owned()),
                None => {
                    let part =
                        Generator::new(&self.modules, Texts::Filled(&values)).module(module)?;
                    (with_plain_environments(part, mode), source_folder(module)?)
                }
            };
            values.require_known()?;
            let paths = Paths::new(module, &self.modules, folder)?;
            for service in tree::children(part.get_mut("services")) {
                env_file::inline(service, &paths, &values, mode)?;
            }
            values.require_known()?;
            paths.resolve_all(&mut part, &mut document)?;
            merge(&mut document.tree, part, module)?;
        }
        Ok(document)
    }

    /// The document as strata writes it: paths as they were, and `${KEY}` for each secret.
    fn to_text(&self) -> Result<String> {
        if let Some(file) = &self.compose_file {
            return files::read_text(file);
        }
        let generator = Generator::new(&self.modules, Texts::ForFile);
        let mut whole = Value::Null;
        for module in &self.modules {
            merge(&mut whole, generator.module(module)?, module)?;
        }
        Ok(yaml::write(&with_plain_environments(whole, Mode::Compose).masked()))
    }
}

/// Fills each namespace's folder. If the whole project `is_mirrored`, its own files stay.
pub fn write_all(namespaces: &[Namespace], is_mirrored: bool) -> Result {
    let values = Values::read()?;
    for namespace in namespaces {
        let write = |name: &str, contents: Vec<u8>| {
            let path = format!("{}/{name}", namespace.name);
            if is_mirrored && files::is_file(&path)? {
                Ok(())
            } else {
                files::write(&path, contents)
            }
        };
        for module in &namespace.modules {
            let mut copies = module_files::listed(module)?;
            let source: Option<String> = inputs::parse(&format!("{}/source/path", module.pointer))?;
            // The project's own files are what a deploy mounts, but v2 has them in a build too.
            if let Some(source) = source.filter(|source| source != ".")
                && is_only_built()?
                && !is_v1()?
                && files::is_folder(&source)?
            {
                copies.splice(..0, module_files::below(&source, ".")?);
            }
            for copy in copies {
                write(&path::join(&module.name, &copy.target), files::read(&copy.source)?)?;
            }
        }
        write("docker-compose.yml", namespace.to_text()?.into())?;
        write(".env", values.to_env_file()?.into())?;
    }
    Ok(())
}

fn source_folder(module: &Module) -> Result<String> {
    let own: Option<String> = inputs::parse(&format!("{}/source/path", module.pointer))?;
    Ok(own.or(inputs::parse("/stage/source")?).unwrap_or_else(|| ".".to_owned()))
}

/// A value as text that reaches a container's environment as it is: Swarm would expand `{{`.
fn plain_entry(value: &Value, mode: Mode) -> Value {
    let text = tree::concat(std::slice::from_ref(value));
    if mode == Mode::Stack { escaped(&text, &Escape::GoTemplate) } else { text }
}

fn with_plain_environments(mut document: Value, mode: Mode) -> Value {
    for service in tree::children(document.get_mut("services")) {
        for entry in tree::children(service.get_mut("environment")) {
            *entry = plain_entry(entry, mode);
        }
    }
    document
}

fn merge(whole: &mut Value, part: Value, module: &Module) -> Result {
    if whole.is_null() {
        *whole = part;
        return Ok(());
    }
    for (section, entries) in part.members() {
        for (name, entry) in entries.members() {
            let earlier = whole.at(&pointer::from_segments(&[section, name]));
            if earlier.is_some_and(|it| section == "services" || !cofferdam_sdk::same(it, entry)) {
                let message = format!("two modules define `{name}` under `{section}`");
                return Err(Error::invalid(message).at_input(&module.pointer).hint("rename one"));
            }
            tree::set(whole, &[section, name], entry.clone());
        }
    }
    Ok(())
}
