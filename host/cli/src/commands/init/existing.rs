//! `init --from`: writes the documents and grants for an existing folder, and adopts its state.

use std::path::{Path, PathBuf};

use cofferdam_engine::{Failure, Import, Imported, Outcome, grants_to_add};
use cofferdam_exec::printable;
use cofferdam_model::Project;
use serde_json::json;

use super::{SETTINGS, files};
use crate::commands::Session;

#[derive(clap::Args)]
#[group(id = "existing")]
pub struct Arguments {
    /// Bring in what this folder holds, which was deployed by hand
    #[arg(long, value_name = "DIR")]
    pub from: Option<PathBuf>,
    /// The name of its deployment, stage and module [default: the folder's]
    #[arg(long, requires = "from")]
    name: Option<String>,
    /// The namespace of its module
    #[arg(long, value_name = "NAME", requires = "from")]
    namespace: Option<String>,
    /// Its deployer, if several recognise it or that one is not built in
    #[arg(long, value_name = "NAME", requires = "from")]
    deployer: Option<String>,
    /// One of the deployer's settings; repeat it for a list
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting, requires = "from")]
    settings: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn bring_in(
    folder: &Path,
    arguments: &Arguments,
    session: &Session,
) -> Result<Outcome, Failure> {
    let engine = session.engine()?;
    let root = &engine.project.root;
    let Imported { name, file, documents, notes, stage } = engine.import(&Import {
        folder: session.start.join(folder),
        name: arguments.name.as_deref(),
        namespace: arguments.namespace.as_deref(),
        deployer: arguments.deployer.as_deref(),
        settings: &arguments.settings,
    })?;

    let (settings_file, preamble) = SETTINGS;
    let grants = grants_to_add([&stage]);
    let settings = format!("{preamble}{grants}");
    let has_settings = root.join(settings_file).exists();
    let mut written = vec![(file.as_str(), documents.as_str())];
    written.extend((!has_settings).then_some((settings_file, settings.as_str())));
    let mut text = files::create(root, &written)?;
    text += &match (grants.is_empty(), has_settings) {
        (true, _) => String::new(),
        (false, false) => {
            format!("granted in {settings_file}, since the sources seem to need it:\n{grants}")
        }
        (false, true) => {
            format!("the sources seem to need this; add it to {settings_file}:\n{grants}")
        }
    };

    let mut adopted = None;
    if stage.has_unmanaged_state {
        let engine = engine.with_project(Project::open(root)?);
        let done =
            engine.adopt_state(engine.load(Some(&name))?, &name, cofferdam_engine::Adoption::Found);
        let done = done.inspect_err(|_| session.terminal.note(&printable(&text)))?;
        text += &format!("{done}; the tool, run by hand, no longer sees that state\n");
        adopted = Some(done);
    }
    text.extend(notes.iter().map(|note| format!("note: {note}\n")));
    text += &format!("next: cofferdam plan {name}\n");
    let object = json!({
        "deployment": name,
        "written": written.iter().map(|(path, _)| path).collect::<Vec<_>>(),
        "access": stage.lacking,
        "adopted": adopted,
        "notes": notes,
    });
    Ok(session.terminal.result(Outcome::Done, &object, &printable(&text)))
}
