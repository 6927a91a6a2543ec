//! The module for a chart that was installed by hand.

use cofferdam_sdk::{Proposal, ProposedModule, Result, files, inputs, path};

pub fn of(folder: &str) -> Result<Option<Proposal>> {
    if !files::is_file(&path::join(folder, "Chart.yaml"))? {
        return Ok(None);
    }
    let name: String = inputs::parse("/stage/name")?;
    let mut notes = vec![
        format!(
            "the release is `{name}`; a plan that creates everything means it has another name or namespace"
        ),
        "values that you gave Helm with `--set` go under the module's `configuration`".to_owned(),
    ];
    let names = files::entries(folder)?.into_iter().map(|(name, _)| name);
    let others: Vec<_> = names
        .filter(|it| it.contains("values") && it.ends_with("ml") && it != "values.yaml")
        .collect();
    if !others.is_empty() && inputs::keys("/settings/values_files")?.is_empty() {
        let others = others.join("`, `");
        notes.push(format!(
            "`{others}` will not be read: list under `values_files` any that you passed by hand"
        ));
    }
    if !inputs::keys("/settings")?.iter().any(|key| key.starts_with("kube")) {
        notes.push("it goes to your current cluster, until you set `kube_context`".to_owned());
    }
    let module = ProposedModule { namespace: Some("default".to_owned()), file: None };
    Ok(Some(Proposal { module: Some(module), notes, ..Proposal::default() }))
}
