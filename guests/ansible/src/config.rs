//! What the operator has told Ansible directly, in `ansible.cfg` or the environment.

use cofferdam_sdk::{Error, IndexMap, Result, files, inputs, path};

const FOLDER: &str = "/settings/config_folder";
/// Options that list folders to search, as does each that ends in `_plugins`.
const SEARCH_PATHS: [&str; 4] = ["roles_path", "collections_path", "library", "module_utils"];

#[derive(Default)]
pub struct Config {
    /// Those that matter here have one meaning, whichever section they are in.
    options: IndexMap<String, String>,
    /// Where its relative paths start.
    folder: String,
    /// The file, if it is not in the source, where Ansible finds it unasked.
    pub elsewhere: Option<String>,
}

impl Config {
    pub fn read(source: &str) -> Result<Self> {
        let folder = match inputs::parse::<Option<String>>(FOLDER)? {
            Some(written) => path::resolve(".", &written).ok_or_else(|| {
                Error::invalid(format!("`{written}` is outside the project")).at_input(FOLDER)
            })?,
            None => source.to_owned(),
        };
        let file = path::join(&folder, "ansible.cfg");
        let exists = files::is_file(&file)?;
        let text = if exists { files::read_text(&file)? } else { String::new() };
        let options = text.lines().filter_map(|line| {
            let (option, value) = line.split(" ;").next()?.split_once(['=', ':'])?;
            let is_comment = option.trim_start().starts_with(['#', ';']);
            (!is_comment).then(|| (option.trim().to_lowercase(), value.trim().to_owned()))
        });
        let elsewhere = (exists && folder != source).then_some(file);
        Ok(Self { options: options.collect(), folder, elsewhere })
    }

    pub fn sets(&self, option: &str) -> Result<bool> {
        let variable = format!("ANSIBLE_{}", option.to_uppercase());
        Ok(self.options.contains_key(option) || inputs::keys("/environment")?.contains(&variable))
    }

    /// Whether Ansible has a vault's password. A diff would then show what it decrypts.
    pub fn opens_vault(&self) -> Result<bool> {
        let arguments: Vec<String> = inputs::parse("/run/arguments")?;
        Ok(self.sets("vault_password_file")?
            || self.sets("vault_identity_list")?
            || arguments.iter().any(|argument| argument.starts_with("--vault")))
    }

    /// The inventories that it names in the project.
    pub fn inventories(&self) -> Result<Vec<String>> {
        in_project(
            &self.folder,
            self.options.get("inventory").iter().flat_map(|list| list.split(',')),
        )
    }

    /// The folders of roles, collections and plug-ins that it names in the project.
    pub fn search_paths(&self) -> Result<Vec<String>> {
        let lists = self.options.iter().filter(|(option, _)| {
            SEARCH_PATHS.contains(&option.as_str()) || option.ends_with("_plugins")
        });
        in_project(&self.folder, lists.flat_map(|(_, list)| list.split(':')))
    }
}

fn in_project<'a>(folder: &str, written: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    files::existing(written.filter_map(|it| path::resolve(folder, it.trim())))
}
