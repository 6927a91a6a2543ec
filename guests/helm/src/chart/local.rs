//! A chart in the project, and the charts that it depends on.

use std::path::Path;

use cofferdam_sdk::{Error, Result, files, path};
use cofferdam_shapes::module_files::{self, Copy};
use cofferdam_shapes::services::Module;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Repositories, is_exact, is_loopback_registry};
use crate::names::digest;

pub struct Local {
    folder: String,
    /// Those with dependencies to fetch, each after the ones that it depends on.
    incomplete: Vec<Incomplete>,
    /// Its own folder, and those of the dependencies that it takes from the project.
    folders: Vec<String>,
    /// The module's `files`, which become part of it.
    added: Vec<Copy>,
    /// Set if the mirror will not do. Helm then works on a copy, below this folder.
    copy: Option<String>,
}

struct Incomplete {
    folder: String,
    dependencies: Vec<Dependency>,
    is_locked: bool,
}

#[derive(Deserialize)]
struct Requirements {
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    repository: String,
}

impl Local {
    pub fn read(folder: String, module: &Module, generated: &[String]) -> Result<Self> {
        if !files::is_file(&path::join(&folder, "Chart.yaml"))? {
            return Err(Error::invalid(format!("`{folder}` has no `Chart.yaml`"))
                .at_input(format!("{}/source/source_path", module.pointer))
                .hint("name a chart's folder, or use `chart_repository` and `chart_name`"));
        }
        let mut chart = Self {
            folder: folder.clone(),
            incomplete: Vec::new(),
            folders: Vec::new(),
            added: module_files::listed(module)?,
            copy: None,
        };
        let mut requirements = String::new();
        chart.follow(folder, &mut requirements)?;

        // Helm takes every file in a chart's folder for part of it. That would include what we
        // generate there, and a dependency that was fetched before `Chart.yaml` dropped it.
        let holds_ours = chart.folder == "."
            || generated.iter().any(|it| Path::new(it).starts_with(&chart.folder));
        requirements.extend(chart.added.first().map(|_| module.folder()));
        if holds_ours || !chart.incomplete.is_empty() || !chart.added.is_empty() {
            chart.copy = Some(format!(".charts/{}", digest(&requirements)));
        }
        Ok(chart)
    }

    /// Adds a chart and those that it takes from the project. `seen` gathers what they require.
    fn follow(&mut self, folder: String, seen: &mut String) -> Result {
        if self.folders.contains(&folder) {
            return Ok(());
        }
        self.folders.push(folder.clone());
        *seen += &folder;
        let at = |name: &str| path::join(&folder, name);
        let (file, lock) = match files::is_file(&at("requirements.yaml"))? {
            true => (at("requirements.yaml"), at("requirements.lock")),
            false => (at("Chart.yaml"), at("Chart.lock")),
        };
        let dependencies = dependencies(&file)?;
        let has_charts = !dependencies.is_empty() && files::is_folder(&at("charts"))?;
        let vendored = if has_charts { files::entries(&at("charts"))? } else { Vec::new() };
        if dependencies.iter().all(|it| vendored.iter().any(|(entry, _)| it.is_in(entry))) {
            return Ok(());
        }

        for dependency in &dependencies {
            let Dependency { name, version, repository } = dependency;
            *seen += &format!("\n{name} {version} {repository}\n");
            if let Some(relative) = repository.strip_prefix("file://") {
                let inner = path::resolve(&folder, relative).ok_or_else(|| {
                    Error::invalid(format!("`{repository}` is outside the project"))
                        .at_line(&file, 1)
                        .hint("move that chart below the project's root")
                })?;
                self.follow(inner, seen)?;
            }
        }
        let is_locked = files::is_file(&lock)?;
        self.incomplete.push(Incomplete { folder, dependencies, is_locked });
        Ok(())
    }

    /// The folders that the host is to mirror.
    pub fn mirror(&self) -> &[String] {
        if self.copy.is_some() { &[] } else { &self.folders }
    }

    /// Makes the copy, if it needs one.
    pub fn write_copy(&self) -> Result {
        if self.copy.is_none() {
            return Ok(());
        }
        for folder in &self.folders {
            for file in module_files::below(folder, &self.staged(folder))? {
                files::write(&file.target, files::read(&file.source)?)?;
            }
        }
        for file in &self.added {
            files::write(&path::join(&self.path(), &file.target), files::read(&file.source)?)?;
        }
        Ok(())
    }

    pub fn path(&self) -> String {
        self.staged(&self.folder)
    }

    fn staged(&self, source: &str) -> String {
        path::resolve(self.copy.as_deref().unwrap_or("."), source).unwrap_or_default()
    }

    /// Whether a lock file or an exact version fixes each dependency that is downloaded.
    pub fn is_pinned(&self) -> bool {
        let mut unlocked =
            self.incomplete.iter().filter(|it| !it.is_locked).flat_map(|it| &it.dependencies);
        unlocked.all(|it| is_exact(&it.version) || it.repository.starts_with("file://"))
    }

    pub(super) fn name_repositories(&self, repositories: &mut Repositories) {
        let urls = self.incomplete.iter().flat_map(|it| &it.dependencies).map(|it| &it.repository);
        let urls = urls.filter(|url| url.starts_with("http"));
        repositories.0.extend(urls.map(|url| (digest(url), url.as_str().into())));
    }

    pub(super) fn fetch_dependencies(&self, repositories: &Repositories) -> Result {
        for Incomplete { folder, dependencies, is_locked } in &self.incomplete {
            let is_loopback = dependencies.iter().any(|it| is_loopback_registry(&it.repository));
            repositories
                .command(if *is_locked { "locked-dependencies" } else { "dependencies" })
                .fill("chart", self.staged(folder))
                .flag("loopback", is_loopback)
                .run()?;
        }
        Ok(())
    }
}

impl Dependency {
    /// Whether this entry of a `charts` folder is the dependency: `NAME` or `NAME-VERSION.tgz`.
    fn is_in(&self, entry: &str) -> bool {
        let version = entry.strip_prefix(&format!("{}-", self.name));
        match version.and_then(|it| it.strip_suffix(".tgz")) {
            Some(version) if is_exact(&self.version) => {
                version.trim_start_matches('v') == self.version.trim_start_matches('v')
            }
            Some(version) => is_exact(version),
            None => entry == self.name,
        }
    }
}

fn dependencies(file: &str) -> Result<Vec<Dependency>> {
    let requirements: Option<Requirements> = read_yaml(file)?;
    Ok(requirements.and_then(|it| it.dependencies).unwrap_or_default())
}

pub fn read_yaml<T: DeserializeOwned>(file: &str) -> Result<T> {
    serde_saphyr::from_str(&files::read_text(file)?).map_err(|error| {
        let line = error.location().and_then(|it| it.line().try_into().ok()).unwrap_or(1);
        Error::invalid(error.without_snippet().to_string()).at_line(file, line)
    })
}
