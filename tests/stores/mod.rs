//! Secret stores, and the commands that manage `.env`.

mod bitwarden;
mod dotenv;
mod fetching;
mod generating;
mod infisical;
mod profile;
mod sops;
mod vault;

use crate::support::{Documents, Project};

/// One script stage, `a`, that keeps what it gets as `S`. Each line is one of its environment's.
fn project_with(environment: &[&str]) -> Project {
    let project = Project::new();
    let documents = Documents::default().script("a", "");
    environment.iter().fold(documents, |it, line| it.environment(line)).write(&project);
    project.write("scripts/a.sh", r#"printf %s "$S" | tee "$BUILD_PATH/received""#);
    project
}

fn received(project: &Project) -> String {
    project.read(".cofferdam/build/app/a/received")
}

/// `spec` is the inside of a YAML map on one line.
fn write_integration(project: &Project, spec: &str) {
    let head = "apiVersion: strata.huybrechts.xyz/v2\nkind: integration\nmeta: {name: store}";
    project.write("integration.yaml", format!("{head}\nspec: {{{spec}}}\n"));
}
