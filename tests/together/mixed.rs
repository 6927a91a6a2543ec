//! Terraform, Compose, Helm and a script, each fed by the one before.

use super::{cluster_secret, container_environment, with_servers};
use crate::support::{CANARY, Project};

/// The module's sensitive output: `sha256("join")`.
const JOIN_KEY: &str = "58393216032be6257784ac0c6a73efb2a084e27b4cfff1e6acee7b7e6ab93b10";

pub fn the_mixed_case() {
    let mut project = with_servers(Project::copy_of("tests/cases/mixed"));
    project.env("DB_PASS", CANARY);
    let ran = project
        .ok("-v deploy shop-dev --yes")
        .gives("infra=applied web=applied api=applied notify=applied");
    ran.says("[notify] size=3").hides_canary().never_says(JOIN_KEY);

    let environment = container_environment(&project, "front_site-app");
    assert!(
        environment.contains(&format!("DSN=db://u:{CANARY}@127.0.0.1"))
            && environment.contains(&format!("JOIN={JOIN_KEY}"))
    );
    let secret =
        ["password", "join", "region"].map(|key| cluster_secret(&project, "front", "api", key));
    assert_eq!(secret, [CANARY, JOIN_KEY, "north"]);

    project
        .ok("deploy shop-dev --yes")
        .gives("infra=unchanged web=unchanged api=unchanged notify=applied");
    project
        .ok("destroy shop-dev --force")
        .gives("notify=skipped api=destroyed web=destroyed infra=destroyed");
    let terraforms_own = ["/terraform.tfstate", "/terraform.tfstate.backup"];
    project.has_canary_only_in(&terraforms_own);
    project.has_only_in(JOIN_KEY, &terraforms_own);
}
