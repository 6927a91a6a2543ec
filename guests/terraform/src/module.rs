//! What a root module declares, and the local modules that it calls.

use std::collections::BTreeSet;

use cofferdam_sdk::files::{self, Kind};
use cofferdam_sdk::{Error, IndexMap, Plain, Result, choose_program, path};

use crate::early::EarlyUse;
use crate::syntax::{File, blocks, labelled, mentions, strings};

#[derive(Default)]
pub struct Module {
    pub folder: String,
    pub variables: IndexMap<String, Variable>,
    /// Its type (`cloud` for a `cloud` block) and settings.
    pub backend: Option<(String, Plain)>,
    /// It reads `local.strata`, and leaves defining it to us.
    pub expects_strata_local: bool,
    pub defines_strata_local: bool,
    pub outputs: BTreeSet<String>,
    /// Each as it is written.
    pub locals: IndexMap<String, Plain>,
    pub early: EarlyUse,
    /// The folder itself, and its local modules. A link in place of one would change `path.module`.
    pub mirror: BTreeSet<String>,
    /// Whatever decides which providers `init` fetches.
    pub requirements: BTreeSet<String>,
}

#[derive(Default)]
pub struct Variable {
    pub has_default: bool,
    pub is_collection: bool,
    /// Which of the module's files declares it, and on which line.
    pub declaration: (String, u32),
}

impl Module {
    pub fn read(folder: &str) -> Result<Self> {
        let files = configuration(folder)?;
        if files.is_empty() {
            return Err(Error::invalid(format!("`{folder}` holds no `.tf` or `.tf.json` file"))
                .at_input("/stage/source")
                .hint("set `source_path` to the module's folder, relative to the project's root"));
        }
        let mut module = Self { folder: folder.to_owned(), ..Self::default() };
        files.iter().for_each(|file| module.declare(file));

        let mut texts = Vec::new();
        files.iter().for_each(|file| strings(&file.body, &mut texts));
        let mut locals = files.iter().flat_map(|file| blocks(&file.body, "locals"));
        let reads = |local| texts.iter().any(|text| mentions(text, local));
        module.defines_strata_local = locals.any(|locals| locals.get("strata").is_some());
        module.expects_strata_local =
            (reads("local.strata") || reads("local.strata_assets")) && !module.defines_strata_local;

        module.follow(folder, &files, &mut BTreeSet::new())?;
        Ok(module)
    }

    pub fn takes_single_object(&self) -> bool {
        self.variables.contains_key("strata") || self.expects_strata_local
    }

    fn declare(&mut self, file: &File) {
        self.outputs
            .extend(labelled(&file.body, "output").iter().map(|(name, _)| (*name).to_owned()));
        for (name, body) in labelled(&file.body, "variable") {
            // An override file may declare it again, in part.
            let variable = self.variables.entry(name.to_owned()).or_default();
            variable.declaration = (file.path.clone(), file.line_of(&format!("\"{name}\"")));
            variable.has_default |= body.get("default").is_some();
            if let Some(kind) = body.get("type").and_then(Plain::as_str) {
                variable.is_collection = ["list", "map", "set", "object", "tuple"]
                    .iter()
                    .any(|word| kind.contains(word));
            }
        }
        let locals = blocks(&file.body, "locals").iter().flat_map(Plain::members);
        self.locals.extend(locals.map(|(name, value)| (name.to_owned(), value.clone())));
        for settings in blocks(&file.body, "terraform") {
            let clouds = blocks(settings, "cloud").iter().map(|body| ("cloud", body));
            if let Some((kind, body)) =
                labelled(settings, "backend").into_iter().chain(clouds).last()
            {
                self.backend = Some((kind.to_owned(), body.clone()));
            }
        }
    }

    /// Notes what the module in `folder` needs, and does the same for the local modules it calls.
    fn follow(&mut self, folder: &str, files: &[File], seen: &mut BTreeSet<String>) -> Result {
        seen.insert(folder.to_owned());
        self.mirror.insert(folder.to_owned());
        for file in files {
            self.require(&file.body);
            self.early.note(&file.body, folder == self.folder);
            for (_, call) in labelled(&file.body, "module") {
                let source = call.get("source").and_then(Plain::as_str).unwrap_or_default();
                if !(source.starts_with("./") || source.starts_with("../")) {
                    self.early.is_unknown = true;
                    self.requirements.insert(format!("{source} {:?}", call.get("version")));
                    continue;
                }
                let called =
                    local_module(folder, source).map_err(|error| file.blame(error, source))?;
                if !seen.contains(&called) {
                    self.follow(&called, &configuration(&called)?, seen)?;
                }
            }
        }
        Ok(())
    }

    fn require(&mut self, body: &Plain) {
        for settings in blocks(body, "terraform") {
            self.requirements
                .extend(blocks(settings, "required_providers").iter().map(Plain::to_json));
        }
        for kind in ["resource", "data", "ephemeral", "provider"] {
            let providers =
                labelled(body, kind).into_iter().filter_map(|(name, _)| name.split('_').next());
            self.requirements
                .extend(providers.filter(|name| *name != "terraform").map(str::to_owned));
        }
    }
}

fn local_module(folder: &str, source: &str) -> Result<String> {
    let called = path::resolve(folder, source).ok_or_else(|| {
        Error::invalid(format!("`{source}` leads out of the project")).hint(
            "put a `cofferdam.yaml` in a folder that holds both, and make the documents' paths relative to it",
        )
    })?;
    if !files::is_folder(&called)? {
        return Err(Error::invalid(format!("the module `{source}` does not exist"))
            .hint(format!("create `{called}`, or correct the path")));
    }
    Ok(called)
}

/// A folder's configuration files, overrides last as Terraform reads them.
pub fn configuration(folder: &str) -> Result<Vec<File>> {
    if !files::is_folder(folder)? {
        return Err(Error::invalid(format!("the source folder `{folder}` does not exist"))
            .at_input("/stage/source")
            .hint("`source_path` is relative to the project's root"));
    }
    let is_configuration = |name: &str| {
        let name = name.trim_end_matches(".json");
        !name.starts_with('.') && (name.ends_with(".tf") || name.ends_with(".tofu"))
    };
    let mut entries = files::entries(folder)?;
    entries.retain(|(name, kind)| *kind == Kind::File && is_configuration(name));
    let mut names = read_by_tool(entries.into_iter().map(|(name, _)| name).collect());
    names.sort_by_key(|name| name.contains("override."));
    names.iter().map(|name| File::read(&path::join(folder, name))).collect()
}

/// Terraform passes over `NAME.tofu`. OpenTofu reads it, in place of any `NAME.tf`.
fn read_by_tool(mut names: Vec<String>) -> Vec<String> {
    let twin = |name: &String| {
        let (stem, ending) =
            name.rsplit_once(".tofu").filter(|(_, it)| ["", ".json"].contains(it))?;
        Some(format!("{stem}.tf{ending}"))
    };
    let shadowed = Vec::from_iter(names.iter().filter_map(twin));
    if !shadowed.is_empty() {
        // A module that has a twin for each is written for both.
        let required = shadowed.iter().any(|it| !names.contains(it)).then_some("tofu");
        // If it is not installed, a later step says so.
        match choose_program("terraform", required).is_ok_and(|it| it.starts_with("terraform")) {
            true => names.retain(|name| twin(name).is_none()),
            false => names.retain(|name| !shadowed.contains(name)),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use cofferdam_sdk::testing::Host;

    use super::Module;

    fn module(file: &str, text: &str) -> Module {
        Host::new().file(file, text);
        Module::read(".").unwrap()
    }

    #[test]
    fn a_json_file_may_be_a_list_of_bodies() {
        let text = r#"[{"variable": {"a": {}}}, {"variable": [{"b": {}}], "output": {"c": {}}}]"#;
        let module = module("main.tf.json", text);
        assert!(module.outputs.contains("c") && module.variables.keys().eq(["a", "b"]));
    }
}
