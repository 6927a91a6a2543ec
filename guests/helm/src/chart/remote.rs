//! A chart in a repository or an OCI registry.

use cofferdam_sdk::{Command, Error, Optional, Result, Value, files, inputs, memo};

use super::{Repositories, is_exact, is_loopback_registry, is_registry};
use crate::batch;
use crate::names::{digest, text};

/// Its members are read as they are needed, since any of them may wait for an output.
pub struct Remote {
    /// The pointer to the module's `source`.
    source: String,
}

impl Remote {
    pub fn read(source: String) -> Result<Self> {
        let remote = Self { source };
        match remote.url() {
            Ok(Value::Secret(_)) | Err(Error::NotYetKnown) => Ok(remote),
            Ok(Value::Text(url)) if url.contains("://") => Ok(remote),
            Ok(_) => Err(Error::invalid("a `chart_name` needs the URL of its repository")
                .at_input(remote.pointer("chart_repository"))
                .hint("set `chart_repository` to `https://...` or `oci://...`")),
            Err(error) => Err(error),
        }
    }

    fn pointer(&self, key: &str) -> String {
        format!("{}/{key}", self.source)
    }

    fn url(&self) -> Result<Value> {
        Ok(inputs::get(&self.pointer("chart_repository")).optional()?.unwrap_or_default())
    }

    fn name(&self) -> Result<String> {
        Ok(text(&self.pointer("chart_name"))?.unwrap_or_default())
    }

    fn version(&self) -> Result<String> {
        Ok(text(&self.pointer("chart_version"))?.unwrap_or_default())
    }

    /// No folder has this name, so none can shadow the repository's charts.
    fn alias(&self) -> Result<String> {
        Ok(digest(self.url()?.as_str().unwrap_or(&self.source)))
    }

    /// Where it is downloaded to.
    pub fn folder(&self) -> Result<String> {
        let identity = [self.alias()?, self.name()?, self.version()?].join(" ");
        Ok(format!(".charts/{}", digest(&identity)))
    }

    /// Helm does not make the folder that it downloads to.
    pub fn make_folder(&self) -> Result {
        files::write(&format!("{}/.keep", self.folder()?), "")
    }

    pub fn archive(&self) -> Result<String> {
        let (folder, name) = (self.folder()?, self.name()?);
        let version = memo::get(&folder)
            .ok_or_else(|| Error::failed(format!("the chart `{name}` has not been fetched")))?;
        Ok(format!("{folder}/{}-{version}.tgz", name.rsplit('/').next().unwrap_or_default()))
    }

    pub fn is_settled(&self) -> Result<bool> {
        Ok(is_exact(&self.version()?) && memo::get(&self.folder()?).is_some())
    }

    pub(super) fn name_repository(&self, repositories: &mut Repositories) -> Result {
        let url = self.url()?;
        if !url.as_str().is_some_and(is_registry) {
            repositories.0.insert(self.alias()?, url);
        }
        Ok(())
    }

    fn fill(&self, command: Command) -> Result<Command> {
        let (url, name) = (self.pointer("chart_repository"), self.pointer("chart_name"));
        let version = (!self.version()?.is_empty()).then(|| self.pointer("chart_version"));
        let command = command.fill_each("version", version);
        Ok(match self.url()?.as_str().filter(|it| is_registry(it)) {
            Some(registry) => match registry.ends_with('/') {
                true => command.fill("registry_with_slash", url).fill("chart_after_slash", name),
                false => command.fill("registry", url).fill("registry_chart", name),
            }
            .flag("loopback", is_loopback_registry(registry)),
            None => command.fill("alias", self.alias()?).fill("repository_chart", name),
        })
    }
}

/// Downloads each chart. Its archive is named after the version that was found, so that is asked
/// for too, and kept in the memo.
pub(super) fn pull(charts: &[&Remote], repositories: &Repositories) -> Result {
    let mut commands = Vec::new();
    for chart in charts {
        commands.push(chart.fill(repositories.command("describe"))?);
        commands.push(chart.fill(repositories.command("pull"))?.fill("folder", chart.folder()?));
    }
    let answers = batch::all_succeed(&commands)?;
    for (chart, described) in charts.iter().zip(answers.iter().step_by(2)) {
        let version = described.at("/0/version").and_then(Value::to_plain);
        memo::set(&chart.folder()?, &version.map_or(chart.version()?, |it| it.to_text()))?;
    }
    Ok(())
}
