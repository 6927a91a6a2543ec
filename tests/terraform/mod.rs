//! The terraform deployer, with real Terraform and real OpenTofu.

mod ahead;
mod chaos;
mod day_two;
mod former_keys;
mod manual;
mod review;
mod shared_state;
mod stages;
mod state;
mod variables;

use crate::support::Project;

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
