//! Writes the v2 documents of a deployment called `app`, from only the parts that a test cares about.

use super::Project;

#[derive(Default)]
pub struct Documents {
    provisioners: String,
    execution: String,
    environment: String,
    deployment: String,
}

impl Documents {
    /// A stage with a provisioner of the same name. `provisioner` is that one's other keys.
    pub fn stage(mut self, name: &str, after: &str, provisioner: &str) -> Self {
        self.provisioners += &format!("    - {{name: {name}, {provisioner}}}\n");
        self.execution +=
            &format!("    - {{name: {name}, provisioner: {name}, depends_on: [{after}]}}\n");
        self
    }

    /// Its module is in the folder of its name.
    pub fn terraform(self, name: &str, after: &str) -> Self {
        self.terraform_with(name, after, "")
    }

    pub fn terraform_with(self, name: &str, after: &str, keys: &str) -> Self {
        self.stage(
            name,
            after,
            &format!("tool: terraform, source: {{source_path: {name}}}, {keys}"),
        )
    }

    /// It runs `scripts/NAME.sh`.
    pub fn script(self, name: &str, after: &str) -> Self {
        self.stage(
            name,
            after,
            &format!("tool: script, source: {{source_path: scripts}}, script: {{file: {name}.sh}}"),
        )
    }

    /// A line of the environment's `spec`.
    pub fn environment(mut self, line: &str) -> Self {
        self.environment += &format!("  {line}\n");
        self
    }

    /// A line of the deployment's `spec`.
    pub fn deployment(mut self, line: &str) -> Self {
        self.deployment += &format!("  {line}\n");
        self
    }

    pub fn write(self, project: &Project) {
        let Self { provisioners, execution, environment, deployment } = self;
        let head = |kind: &str| {
            format!(
                "apiVersion: strata.huybrechts.xyz/v2\nkind: {kind}\nmeta: {{name: app}}\nspec:\n"
            )
        };
        project.write(
            "workspace.yaml",
            head("workspace")
                + &format!("  provisioners:\n{provisioners}  execution:\n{execution}"),
        );
        project.write(
            "environment.yaml",
            head("environment") + if environment.is_empty() { "  {}\n" } else { &environment },
        );
        project.write(
            "deployment.yaml",
            head("deployment") + "  workspace: app\n  environments: [app]\n" + &deployment,
        );
    }
}

/// A v1 document. `spec` is a map without its braces.
pub fn v1(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: strata.huybrechts.xyz/v1\nkind: {kind}\nmeta: {{name: {name}}}\nspec: {{{spec}}}\n"
    )
}
