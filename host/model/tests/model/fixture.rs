//! Writing a small project, and reading what comes of it.

use std::path::Path;

use cofferdam_model::{Deployment, Diagnostics, Node, Project};
use tempfile::TempDir;

pub struct Fixture(TempDir);

/// Four lines, the last of which starts the spec.
pub fn document(version: u8, kind: &str, name: &str, spec: &str) -> String {
    let spec = spec.replace('\n', "\n  ");
    format!(
        "apiVersion: strata.huybrechts.xyz/v{version}\nkind: {kind}\nmeta: {{name: {name}}}\nspec:\n  {spec}\n"
    )
}

pub fn annotated(document: &str, annotation: &str) -> String {
    document.replacen("}\nspec:", &format!(", annotations: {{{annotation}}}}}\nspec:"), 1)
}

pub const ONE_STEP: &str =
    "provisioners: [{name: tf, tool: terraform}]\nexecution: [{name: infra, provisioner: tf}]";

impl Fixture {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder")).file("cofferdam.yaml", "")
    }

    /// A v2 deployment `site` with one step, and the environments `e0`, `e1` and so on.
    pub fn with_environments(specs: &[impl AsRef<str>]) -> Self {
        let names: Vec<_> = (0..specs.len()).map(|index| format!("e{index}")).collect();
        let spec = format!("workspace: main\nenvironments: [{}]", names.join(", "));
        let fixture = Self::new().v2("workspace", "main", ONE_STEP).v2("deployment", "site", &spec);
        names
            .iter()
            .zip(specs)
            .fold(fixture, |it, (name, spec)| it.v2("environment", name, spec.as_ref()))
    }

    /// A v2 deployment `site` of this workspace.
    pub fn with_workspace(spec: &str) -> Self {
        Self::new().v2("workspace", "main", spec).v2("deployment", "site", "workspace: main")
    }

    /// A v1 deployment `site` with this workspace, and this in its own spec.
    pub fn with_v1(workspace: &str, deployment: &str) -> Self {
        let spec = format!("workspace: {{name: main, file: main.yaml}}\n{deployment}");
        Self::new().v1("workspace", "main", workspace).v1("deployment", "site", &spec)
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.root().join(path);
        fs_err::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs_err::write(path, content).expect("a new file");
        self
    }

    pub fn v1(self, kind: &str, name: &str, spec: &str) -> Self {
        self.file(&format!("{name}.yaml"), document(1, kind, name, spec))
    }

    pub fn v2(self, kind: &str, name: &str, spec: &str) -> Self {
        self.file(&format!("{name}.yaml"), document(2, kind, name, spec))
    }

    pub fn project(&self) -> Project {
        Project::open(self.root()).unwrap_or_else(|errors| panic!("{errors}"))
    }

    pub fn try_load(&self) -> Result<Deployment, Diagnostics> {
        let project = Project::open(self.root())?;
        project.load(project.select("site").first().expect("a deployment named `site`"))
    }

    pub fn load(&self) -> Deployment {
        self.try_load().unwrap_or_else(|errors| panic!("{errors}"))
    }

    /// Without the source lines.
    pub fn errors(&self) -> String {
        self.try_load().expect_err("an error").to_string()
    }

    pub fn rendered_errors(&self) -> String {
        self.try_load().expect_err("an error").render(self.root())
    }

    pub fn warnings(&self) -> String {
        Diagnostics(self.load().warnings).to_string()
    }
}

/// The JSON at a pointer, with tokens as they are written.
pub fn json(node: &Node, pointer: &str) -> String {
    node.as_written().at(pointer).unwrap_or_else(|| panic!("nothing at {pointer}")).to_json()
}

pub fn tokens(node: &Node) -> Vec<String> {
    node.tokens().iter().map(|(token, _)| token.to_string()).collect()
}
