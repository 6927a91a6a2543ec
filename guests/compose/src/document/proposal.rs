//! The module for a compose file that was deployed by hand.

use cofferdam_sdk::{Proposal, ProposedModule, Result, files, inputs, path};

use super::yaml::{self, Kind};

/// In the order that Compose looks for them, and then the usual names for a stack.
const NAMES: [&str; 6] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yml",
    "docker-compose.yaml",
    "docker-stack.yml",
    "stack.yml",
];

pub fn propose(folder: &str) -> Result<Option<Proposal>> {
    let present: Vec<_> = files::entries(folder)?.into_iter().map(|(name, _)| name).collect();
    let Some(file) = NAMES.into_iter().find(|name| present.iter().any(|it| it == name)) else {
        return Ok(None);
    };
    // The project keeps its volumes only under the name that Compose gave it.
    let written = match &yaml::read(&path::join(folder, file))?.kind {
        Kind::Map(members)
            if let Some(Kind::Scalar(name)) = members.get("name").map(|it| &it.kind) =>
        {
            Some(name.to_text())
        }
        _ => None,
    };
    let whole_path =
        path::resolve(&inputs::parse::<String>("/run/root")?, folder).unwrap_or_default();
    let mut name =
        written.unwrap_or(whole_path.rsplit('/').next().unwrap_or_default().to_lowercase());
    name.retain(|c| c.is_ascii_alphanumeric() || "_-".contains(c));

    let mut notes = vec![
        "the namespace names the stack or project; a plan that creates everything means it had another name".to_owned(),
        "declare each `${KEY}` as a variable or secret: a `.env` beside the file does not fill them".to_owned(),
    ];
    let overrides = present.iter().filter(|it| it.contains("compose.override."));
    notes.extend(overrides.map(|it| format!("`{it}` will not be read: merge it into `{file}`")));
    let mode = if file.contains("stack") { "stack" } else { "compose" };
    Ok(Some(Proposal {
        settings: [("mode".to_owned(), mode.into())].into_iter().collect(),
        module: Some(ProposedModule { namespace: Some(name), file: Some(file.to_owned()) }),
        notes,
    }))
}
