//! The documents of a deployment with one stage.

use cofferdam_sandbox::ProposedModule;
use serde_json::{Map, Value as Json};

use crate::Failure;
use crate::examine::scalar;

pub struct Draft<'a> {
    pub name: &'a str,
    pub source: &'a str,
    pub deployer: &'a str,
    pub settings: Map<String, Json>,
    pub module: Option<ProposedModule>,
}

impl Draft<'_> {
    pub fn file(&self) -> String {
        format!("deployments/{}.yaml", self.name)
    }

    pub fn text(&self) -> String {
        let (name, deployer) = (text(self.name), text(self.deployer));
        let source = format!("source: {{source_path: {}}}\n", text(self.source));
        let mut workspace =
            format!("  provisioners:\n    - name: {name}\n      tool: {deployer}\n");
        // A module's provisioner has it too, so that paths in the settings can start there.
        workspace += &format!("      {source}");
        if !self.settings.is_empty() {
            workspace += "      configuration:\n";
            let lines = self
                .settings
                .iter()
                .map(|(key, it)| format!("        {}: {}\n", scalar(key), yaml(it)));
            workspace.extend(lines);
        }
        workspace += &format!("  execution:\n    - {{name: {name}, provisioner: {name}}}\n");

        let mut documents = Vec::new();
        if let Some(module) = &self.module {
            let namespace = text(module.namespace.as_deref().unwrap_or(self.name));
            workspace += &format!("  namespaces: [{namespace}]\n");
            let mut spec = format!("  type: {deployer}\n  {source}");
            if let Some(file) = &module.file {
                let path = format!("{}/{file}", self.source);
                spec += &format!("  compose_file: {}\n", text(path.trim_start_matches("./")));
            }
            let modules = format!("  modules:\n    - {{name: {name}, module: {name}}}\n");
            documents =
                vec![document("namespace", &namespace, &modules), document("module", &name, &spec)];
        }
        documents.insert(0, document("workspace", &name, &workspace));
        documents.push(document("environment", &name, "  variables: []\n  secrets: []\n"));
        let deployment = format!("  workspace: {name}\n  environments: [{name}]\n");
        documents.push(document("deployment", &name, &deployment));
        documents.join("---\n")
    }

    /// An error cannot point into a file that was never written.
    pub fn unplace(&self, mut failure: Failure) -> Failure {
        for diagnostic in &mut failure.diagnostics {
            diagnostic.place.take_if(|place| *place.file == self.file());
        }
        failure
    }
}

fn document(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: strata.huybrechts.xyz/v2\nkind: {kind}\nmeta: {{name: {name}}}\nspec:\n{spec}"
    )
}

/// Text that the loader gives back as it is, with no token in it.
fn text(text: &str) -> String {
    scalar(&text.replace("${", "$${"))
}

fn yaml(value: &Json) -> String {
    match value {
        Json::String(it) => text(it),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(yaml).collect::<Vec<_>>().join(", "))
        }
        Json::Object(members) => {
            let members = members.iter().map(|(key, it)| format!("{}: {}", scalar(key), yaml(it)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
