//! The provisioner's `configuration`.

use cofferdam_sdk::{Error, Result, files, inputs, path};

#[derive(Default)]
pub struct Settings {
    pub var_files: Vec<String>,
    pub backend_files: Vec<String>,
    include: Vec<String>,
    pub workspace: Option<String>,
}

impl Settings {
    pub fn read(source: &str) -> Result<Self> {
        Ok(Self {
            var_files: paths("/settings/var_files", &[source, "."])?,
            backend_files: paths("/settings/backend_files", &[source, "."])?,
            include: paths("/settings/include", &[".", source])?,
            workspace: inputs::parse("/settings/workspace")?,
        })
    }

    pub fn mirror(&self) -> impl Iterator<Item = &String> {
        self.var_files.iter().chain(&self.backend_files).chain(&self.include)
    }
}

/// Each path in a list, from the first of `bases` that has it.
fn paths(list: &str, bases: &[&str]) -> Result<Vec<String>> {
    let find = |pointer: &String| {
        let written: String = inputs::parse(pointer)?;
        for path in bases.iter().filter_map(|base| path::resolve(base, &written)) {
            if files::kind(&path)?.is_some() {
                return Ok(path);
            }
        }
        Err(Error::invalid(format!("`{written}` does not exist"))
            .at_input(pointer)
            .hint("write it relative to the provisioner's source, or to the project's root"))
    };
    inputs::children(list)?.iter().map(find).collect()
}
