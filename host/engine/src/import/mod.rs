//! Brings in a folder that was deployed by hand: finds its deployer, and drafts its documents.

mod draft;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Project};
use cofferdam_sandbox::{Manifest, Proposal};
use serde_json::{Map, Value as Json};

use crate::examine::diagnostic;
use crate::{Engine, Examined, Failure, Outcome};
use draft::Draft;

pub struct Import<'a> {
    pub folder: PathBuf,
    /// Without it, the folder's.
    pub name: Option<&'a str>,
    pub namespace: Option<&'a str>,
    /// Without it, the built-in one that recognises the folder.
    pub deployer: Option<&'a str>,
    /// The operator's settings. A list's key may come more than once.
    pub settings: &'a [(String, String)],
}

/// Documents that load, and that their deployer accepts. Nothing has been written yet.
pub struct Imported {
    /// Of the deployment and its one stage.
    pub name: String,
    pub file: String,
    pub documents: String,
    pub notes: Vec<String>,
    pub stage: Examined,
}

fn usage(message: String, hint: impl Into<String>) -> Failure {
    Failure::new(Outcome::Usage, Diagnostic::error(message).hint(hint))
}

impl Engine {
    pub fn import(&self, import: &Import) -> Result<Imported, Failure> {
        let folder = fs_err::canonicalize(&import.folder)?;
        let source = self.source_path(&folder)?;
        let name = import.name.map_or_else(|| name_of(&folder), str::to_owned);
        if !self.project.select(&name).is_empty() {
            let message = format!("there is a deployment `{name}` already");
            return Err(usage(message, "give this one another with `--name`"));
        }

        let blank = Draft {
            name: &name,
            source: &source,
            deployer: "",
            settings: Map::new(),
            module: None,
        };
        let (mut draft, proposal) = self.recognise(&blank, import)?;
        for (key, value) in proposal.settings {
            draft.settings.entry(key).or_insert(value);
        }
        draft.module = proposal.module;
        match (&mut draft.module, import.namespace) {
            (Some(module), Some(chosen)) => module.namespace = Some(chosen.to_owned()),
            (None, Some(_)) => {
                let message =
                    format!("the `{}` deployer puts `{source}` in no namespace", draft.deployer);
                return Err(usage(message, "leave `--namespace` out"));
            }
            (_, None) => {}
        }

        let checked = self.with_draft(&draft).and_then(|(engine, deployment)| {
            engine.deployers.of_each(&deployment.stages)?;
            let mut stage = engine.examine(&deployment)?.remove(0);
            stage.error.take().map_or(Ok(stage), |error| Err(Failure::invalid(error)))
        });
        let stage = checked.map_err(|failure| draft.unplace(failure))?;
        Ok(Imported {
            file: draft.file(),
            documents: draft.text(),
            notes: proposal.notes,
            stage,
            name,
        })
    }

    fn source_path(&self, folder: &Path) -> Result<String, Failure> {
        let shown = folder.display();
        match folder.strip_prefix(&self.project.root).ok().and_then(Path::to_str) {
            _ if !folder.is_dir() => {
                Err(usage(format!("`{shown}` is not a folder"), "name the folder that holds it"))
            }
            Some("") => Ok(".".to_owned()),
            Some(path) => Ok(path.to_owned()),
            None => Err(usage(
                format!("`{shown}` is outside the project, `{}`", self.project.root.display()),
                "run this in a folder that holds it, and all that it refers to",
            )),
        }
    }

    /// The one deployer that takes the folder for its own kind.
    fn recognise<'a>(
        &self,
        blank: &Draft<'a>,
        import: &Import<'a>,
    ) -> Result<(Draft<'a>, Proposal), Failure> {
        let proposes = |bytes| {
            Manifest::from_component(bytes)
                .is_ok_and(|it| it.supports(cofferdam_model::Step::Propose))
        };
        let built_in =
            self.deployers.built_in.iter().filter(|(_, bytes)| proposes(bytes)).map(|it| it.0);
        let asked: Vec<_> = import.deployer.map_or_else(|| built_in.collect(), |it| vec![it]);
        let mut found = Vec::new();
        for deployer in &asked {
            let mut draft = Draft { deployer, settings: Map::new(), module: None, ..*blank };
            let proposal = self.ask(&mut draft, import.settings).map_err(|it| draft.unplace(it))?;
            found.extend(proposal.map(|proposal| (draft, proposal)));
        }
        let source = blank.source;
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => Err(usage(
                format!("no deployer recognises `{source}`"),
                format!("name a folder for `{}`", asked.join("` or `")),
            )),
            _ => {
                let names: Vec<_> = found.iter().map(|(draft, _)| draft.deployer).collect();
                let hint = format!("choose with `--deployer`: `{}`", names.join("` or `"));
                Err(usage(format!("several deployers recognise `{source}`"), hint))
            }
        }
    }

    /// Gives the draft the operator's settings, in the types that its deployer has for them.
    fn ask(
        &self,
        draft: &mut Draft,
        settings: &[(String, String)],
    ) -> Result<Option<Proposal>, Failure> {
        let deployer = self.deployers.of(&self.with_draft(draft)?.1.stages[0])?;
        if !deployer.manifest.supports(cofferdam_model::Step::Propose) {
            return Ok(None);
        }
        let schema = deployer.manifest.settings.as_ref().unwrap_or(&Json::Null);
        for (key, text) in settings {
            let slot = draft.settings.entry(key).or_insert(Json::Null);
            match (schema["properties"][key]["type"].as_str(), &mut *slot) {
                (_, Json::Array(items)) => items.push(text.as_str().into()),
                (Some("array"), _) => *slot = vec![text.as_str()].into(),
                (None | Some("string"), _) => *slot = text.as_str().into(),
                _ => *slot = text.parse().unwrap_or_else(|_| text.as_str().into()),
            }
        }
        let (_, deployment) = self.with_draft(draft)?;
        let proposal = self.dry_instance(&deployment, &deployment.stages[0])?.propose();
        proposal.map_err(|error| Failure::invalid(diagnostic(error)))
    }

    /// The project as it would be with the draft in it.
    fn with_draft(&self, draft: &Draft) -> Result<(Self, Arc<Deployment>), Failure> {
        let project = Project::open_with(&self.project.root, &[(draft.file(), draft.text())])?;
        let engine = self.with_project(project);
        let deployment = engine.load(Some(draft.name))?;
        Ok((engine, deployment))
    }
}

/// The folder's name, as a document may have it.
fn name_of(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('-');
    if name.is_empty() { "main" } else { name }.to_owned()
}
