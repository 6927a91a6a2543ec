//! What the operator has told Ansible directly, in the source's `ansible.cfg` or the environment.

use cofferdam_sdk::{IndexMap, Result, files, inputs, path};

/// Options that list folders to search, as does each that ends in `_plugins`.
const SEARCH_PATHS: [&str; 4] = ["roles_path", "collections_path", "library", "module_utils"];

/// The options that matter here have one meaning, whichever section they are in.
#[derive(Default)]
pub struct Config(IndexMap<String, String>);

impl Config {
    pub fn read(source: &str) -> Result<Self> {
        let file = path::join(source, "ansible.cfg");
        let text = if files::is_file(&file)? { files::read_text(&file)? } else { String::new() };
        let options = text.lines().filter_map(|line| {
            let (option, value) = line.split(" ;").next()?.split_once(['=', ':'])?;
            let is_comment = option.trim_start().starts_with(['#', ';']);
            (!is_comment).then(|| (option.trim().to_lowercase(), value.trim().to_owned()))
        });
        Ok(Self(options.collect()))
    }

    pub fn sets(&self, option: &str) -> Result<bool> {
        let variable = format!("ANSIBLE_{}", option.to_uppercase());
        Ok(self.0.contains_key(option) || inputs::keys("/environment")?.contains(&variable))
    }

    /// The inventories that it names in the project.
    pub fn inventories(&self, source: &str) -> Result<Vec<String>> {
        in_project(source, self.0.get("inventory").iter().flat_map(|list| list.split(',')))
    }

    /// The folders of roles, collections and plug-ins that it names in the project.
    pub fn search_paths(&self, source: &str) -> Result<Vec<String>> {
        let lists = self.0.iter().filter(|(option, _)| {
            SEARCH_PATHS.contains(&option.as_str()) || option.ends_with("_plugins")
        });
        in_project(source, lists.flat_map(|(_, list)| list.split(':')))
    }
}

fn in_project<'a>(source: &str, written: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    files::existing(written.filter_map(|it| path::resolve(source, it.trim())))
}
