//! The terraform deployer, with real Terraform and real OpenTofu.

mod ahead;
mod chaos;
mod day_two;
mod destroying;
mod former_keys;
mod lost_state;
mod manual;
mod removed;
mod review;
mod shared_state;
mod stages;
mod state;
mod variables;

use crate::support::{HttpBackend, Project};

const TOOLS: [&str; 2] = ["terraform", "tofu"];

/// Has the project use this tool, with providers from a local mirror.
pub fn using(tool: &str, mut project: Project) -> Project {
    let providers =
        std::env::var("COFFERDAM_TEST_PROVIDERS").expect("run the tests with `scripts/test`");
    let mirror = format!(
        "provider_installation {{\n  filesystem_mirror {{\n    path = {providers:?}\n  }}\n}}\n"
    );
    project
        .write("../home/cli.tfrc", mirror)
        .write("cofferdam.yaml", format!("tools: {{terraform: {tool}}}\n"));
    project.env("TF_CLI_CONFIG_FILE", &project.outside.join("home/cli.tfrc").to_string_lossy());
    project.env("CHECKPOINT_DISABLE", "1");
    project
}

fn with_each_tool(test: impl Fn(&str, Project)) {
    TOOLS.into_iter().for_each(|tool| test(tool, using(tool, Project::new())));
}

/// For what is ours alone, and the same with either tool.
fn project() -> Project {
    using("tofu", Project::new())
}

/// A module with one resource, and its id as an output named after the folder. With a `backend`, its state is at `/FOLDER` there.
pub fn module(project: &Project, folder: &str, backend: Option<&HttpBackend>) {
    let resource = format!("resource \"terraform_data\" \"{folder}\" {{}}");
    project.write(
        &format!("{folder}/main.tf"),
        format!("{resource}\noutput \"{folder}\" {{ value = terraform_data.{folder}.id }}\n"),
    );
    if let Some(HttpBackend { url, .. }) = backend {
        let block =
            format!("terraform {{\n  backend \"http\" {{ address = \"{url}/{folder}\" }}\n}}\n");
        project.write(&format!("{folder}/backend.tf"), block);
    }
}
