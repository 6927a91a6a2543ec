//! Where a release's chart comes from, and bringing it into the stage's folder.

mod local;
mod remote;

use cofferdam_sdk::{Command, Error, IndexMap, Result, Value, inputs};
use cofferdam_shapes::module_files;
use cofferdam_shapes::services::Module;

pub use local::{Local, read_yaml};
pub use remote::Remote;

pub enum Chart {
    Local(Local),
    Remote(Remote),
}

impl Chart {
    /// `generated` is the folders that `build` writes to.
    pub fn of(module: &Module, generated: &[String]) -> Result<Self> {
        let source = format!("{}/source", module.pointer);
        match inputs::parse::<Option<String>>(&format!("{source}/path"))? {
            Some(path) => Local::read(path, module, generated).map(Self::Local),
            None if module_files::listed(module)?
                .iter()
                .any(|file| file.target == "values.yaml") =>
            {
                Err(Error::invalid("`files` cannot give a remote chart its `values.yaml`")
                    .at_input(format!("{}/files", module.pointer))
                    .hint("list the file in the provisioner's `values_files`"))
            }
            None => Remote::read(source).map(Self::Remote),
        }
    }

    pub fn local(&self) -> Option<&Local> {
        match self {
            Self::Local(local) => Some(local),
            Self::Remote(_) => None,
        }
    }

    pub fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Local(_) => None,
            Self::Remote(remote) => Some(remote),
        }
    }

    /// Its path in the stage's folder, once it is fetched.
    pub fn path(&self) -> Result<String> {
        match self {
            Self::Local(local) => Ok(local.path()),
            Self::Remote(remote) => remote.archive(),
        }
    }

    /// Whether what an earlier run fetched is still what a fetch would give.
    pub fn is_settled(&self) -> Result<bool> {
        match self {
            Self::Local(local) => Ok(local.is_pinned()),
            Self::Remote(remote) => remote.is_settled(),
        }
    }
}

/// Downloads these charts, and the dependencies of the local ones. Each is fetched once.
pub fn fetch(charts: &[&Chart]) -> Result {
    let (mut locals, mut remotes) = (IndexMap::new(), IndexMap::new());
    for chart in charts {
        match chart {
            Chart::Local(local) => _ = locals.insert(local.path(), local),
            Chart::Remote(remote) => _ = remotes.insert(remote.folder()?, remote),
        }
    }
    let mut repositories = Repositories::default();
    locals.values().for_each(|local| local.name_repositories(&mut repositories));
    remotes.values().try_for_each(|remote| remote.name_repository(&mut repositories))?;
    repositories.refresh()?;
    locals.values().try_for_each(|local| local.fetch_dependencies(&repositories))?;
    remote::pull(&remotes.into_values().collect::<Vec<_>>(), &repositories)
}

/// URLs by alias. They stand in for the user's own list, which Helm never sees.
#[derive(Default)]
struct Repositories(IndexMap<String, Value>);

impl Repositories {
    fn command(&self, name: &str) -> Command {
        let entry = |(alias, url): (&String, &Value)| {
            Value::map([("name", alias.as_str().into()), ("url", url.clone())])
        };
        let list = self.0.iter().map(entry).collect();
        Command::new(name).data("repositories", Value::map([("repositories", list)]))
    }

    fn refresh(&self) -> Result {
        if self.0.is_empty() {
            return Ok(());
        }
        let outcome = self.command("refresh").outcome()?;
        // Helm 3 exits with 0 all the same, and would go on with an old index.
        match outcome.captured.as_str().and_then(|it| it.split_once("Unable to get an update")) {
            Some((_, rest)) => {
                let reason = rest.lines().nth(1).unwrap_or_default().trim();
                Err(Error::failed(format!("cannot read a chart repository: {reason}")))
            }
            None => outcome.success().map(drop),
        }
    }
}

/// Whether a version names one release of a chart. `1.2` is a range.
fn is_exact(version: &str) -> bool {
    let core = version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    core.split('.').map(|part| part.parse::<u64>().is_ok()).eq([true; 3])
}

fn is_registry(url: &str) -> bool {
    url.starts_with("oci://")
}

/// Helm 3 speaks plain HTTP to a registry on this machine, and Helm 4 has to be told to.
fn is_loopback_registry(url: &str) -> bool {
    let host = url.strip_prefix("oci://").and_then(|rest| rest.split([':', '/']).next());
    matches!(host, Some("localhost" | "127.0.0.1"))
}

#[cfg(test)]
mod tests {
    use super::is_exact;

    #[test]
    fn tells_a_version_from_a_range() {
        assert!(["1.2.3", "v1.14.0", "1.0.0-rc.1+b2"].into_iter().all(is_exact));
        assert!(
            !["", "1.2", "1.2.x", "^1.2.3", ">=1.0.0-0", "1.0.0 - 2.0.0"].into_iter().any(is_exact)
        );
    }
}
