//! Makes a document's relative paths absolute.
//!
//! They lead into the project itself and not to a copy, so what a container writes to a bind mount
//! is where the operator expects it, and no build touches it.

use std::path::Path;

use cofferdam_sdk::{Error, Result, Value, files, inputs, path};
use cofferdam_shapes::module_files::{self, Copy};
use cofferdam_shapes::services::Module;

use super::Document;
use crate::tree;

pub struct Paths<'a> {
    module: &'a Module,
    /// Where relative paths start, in the project.
    folder: String,
    root: String,
    stage_folder: String,
    copies: Vec<Copy>,
    /// The namespace's modules, each of which has a folder in a build.
    siblings: &'a [Module],
}

impl<'a> Paths<'a> {
    pub fn new(module: &'a Module, siblings: &'a [Module], folder: String) -> Result<Self> {
        let (root, stage_folder) =
            (inputs::parse("/run/root")?, inputs::parse("/run/stage_folder")?);
        Ok(Self {
            module,
            folder,
            root,
            stage_folder,
            copies: module_files::listed(module)?,
            siblings,
        })
    }

    pub fn refusal(&self, message: impl Into<String>) -> Error {
        Error::invalid(message).at_input(&self.module.pointer)
    }

    /// The path in the project, if it is in it.
    pub fn in_project(&self, written: &str) -> Result<Option<String>> {
        let absolute = self.absolute(written)?;
        let below = Path::new(&absolute).strip_prefix(&self.root).ok();
        Ok(below.and_then(|below| path::resolve(".", below.to_str()?)))
    }

    fn absolute(&self, written: &str) -> Result<String> {
        if written.starts_with('~') {
            let message = format!("`{written}` depends on who deploys");
            return Err(self.refusal(message).hint("write an absolute or a relative path"));
        }
        let target = path::resolve(".", written).filter(|it| it != ".");
        let (base, relative) = match target {
            Some(target) if let Some(copy) = self.copies.iter().find(|it| it.target == target) => {
                (self.root.clone(), copy.source.as_str())
            }
            // Only the build's folder has several `files` side by side.
            Some(target)
                if self.copies.iter().any(|it| Path::new(&it.target).starts_with(&target)) =>
            {
                (format!("{}/{}", self.stage_folder, self.module.folder()), written)
            }
            Some(target) if let Some(path) = self.in_module_folder(&target)? => return Ok(path),
            _ => (format!("{}/{}", self.root, self.folder), written),
        };
        Ok(path::resolve(&base, relative).map_or(written.to_owned(), |it| format!("/{it}")))
    }

    /// strata runs Docker in the namespace's folder of a build, so a path may start with a module's.
    fn in_module_folder(&self, target: &str) -> Result<Option<String>> {
        let (first, rest) = target.split_once('/').unwrap_or((target, ""));
        let Some(module) = self.siblings.iter().find(|module| module.name == first) else {
            return Ok(None);
        };
        if module_files::listed(module)?
            .iter()
            .any(|copy| Path::new(&copy.target).starts_with(rest))
        {
            return Ok(Some(format!("{}/{}/{target}", self.stage_folder, module.namespace)));
        }
        if files::kind(&path::join(&self.folder, target))?.is_some() {
            return Ok(None);
        }
        let source: Option<String> = inputs::parse(&format!("{}/source/path", module.pointer))?;
        let in_source = files::existing(source.and_then(|source| path::resolve(&source, rest)))?;
        Ok(in_source.first().map(|path| format!("{}/{path}", self.root)))
    }

    /// Docker finds the project's own file, where an earlier stage may have written a newer one.
    fn for_docker(&self, written: &str) -> Result<String> {
        let left: Vec<String> = inputs::parse("/run/left_upstream")?;
        let is_within =
            |path: String| left.iter().find(|it| path == "." || Path::new(it).starts_with(&path));
        let path = self.in_project(written)?;
        match path.and_then(is_within) {
            Some(file) => Err(self
                .refusal(format!(
                    "an earlier stage wrote `{file}` in its own folder, where Docker does not look"
                ))
                .hint("give that stage a `write` grant on the file's folder")),
            None => self.absolute(written),
        }
    }

    fn resolve(&self, value: Option<&mut Value>) -> Result {
        match value {
            Some(Value::Text(text)) => *text = self.for_docker(text)?,
            Some(Value::Secret(_)) => return Err(self.refusal("a path cannot hold a secret")),
            _ => {}
        }
        Ok(())
    }

    pub fn resolve_all(&self, part: &mut Value, document: &mut Document) -> Result {
        for service in tree::children(part.get_mut("services")) {
            for volume in tree::children(service.get_mut("volumes")) {
                self.volume(volume)?;
            }
            if let Some(build) = service.get_mut("build") {
                document.builds_from_root |= self.build(build)?;
            }
            self.resolve(service.get_mut("label_file"))?;
            for file in tree::children(service.get_mut("label_file")) {
                self.resolve(Some(file))?;
            }
        }
        for volume in tree::children(part.get_mut("volumes")) {
            if tree::text(volume, "/driver_opts/o").contains("bind") {
                self.resolve(volume.at_mut("/driver_opts/device"))?;
            }
        }
        for section in ["configs", "secrets"] {
            for (name, entry) in tree::members(part.get_mut(section)) {
                if let Some(Value::Text(written)) = entry.get("file")
                    && let Some(file) = self.in_project(written)?
                {
                    let digest = self.digest(&file, written)?;
                    document.digests.insert((section, name.clone()), digest);
                }
                self.resolve(entry.get_mut("file"))?;
            }
        }
        Ok(())
    }

    fn digest(&self, file: &str, written: &str) -> Result<String> {
        match files::kind(file)? {
            Some(files::Kind::File) => Ok(blake3::hash(&files::read(file)?).to_hex()[..12].into()),
            Some(files::Kind::Folder) => Ok(String::new()),
            None => Err(self.missing(written)),
        }
    }

    pub fn missing(&self, written: &str) -> Error {
        self.refusal(format!("`{written}` does not exist"))
            .hint(format!("write it relative to `{}`", self.folder))
    }

    fn volume(&self, volume: &mut Value) -> Result {
        match volume {
            Value::Text(text) if text.starts_with(['.', '~']) => {
                if let Some((source, rest)) = text.split_once(':') {
                    *text = format!("{}:{rest}", self.for_docker(source)?);
                }
                Ok(())
            }
            Value::Secret(_) => self.resolve(Some(volume)),
            _ if tree::text(volume, "/type") == "bind" => self.resolve(volume.get_mut("source")),
            _ => Ok(()),
        }
    }

    /// Whether its context is the project's root. That is then taken from the mirror, which lacks
    /// the project's secrets and Cofferdam's own files.
    fn build(&self, build: &mut Value) -> Result<bool> {
        if matches!(build, Value::Text(_) | Value::Secret(_)) {
            *build = Value::map([("context", build.clone())]);
        }
        if build.get("context").is_none() {
            tree::set(build, &["context"], ".".into());
        }
        let is_local = |context: &Value| !tree::text(context, "").contains(':');
        for context in tree::children(build.get_mut("additional_contexts")) {
            self.resolve(
                Some(context).filter(|it| is_local(it) && !tree::text(it, "").contains('=')),
            )?;
        }
        let Some(context) = build.get_mut("context").filter(|it| is_local(it)) else {
            return Ok(false);
        };
        if self.in_project(&tree::text(context, ""))?.as_deref() == Some(".") {
            *context = self.stage_folder.as_str().into();
            return Ok(true);
        }
        self.resolve(Some(context)).map(|()| false)
    }
}
