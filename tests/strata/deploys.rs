//! A project that strata accepts deploys for real, through Terraform, Ansible and Compose.

mod terraform {
    #[test]
    fn a_pipeline_can_run_a_v2_build() {
        super::run_by_hand();
    }

    mod ansible {
        mod compose {
            #[test]
            fn a_v1_project() {
                crate::strata::deploys::deploy(crate::strata::V1, "v1");
            }

            #[test]
            fn a_v2_project() {
                crate::strata::deploys::deploy(crate::strata::V2, "v2");
            }
        }
    }
}

use super::{Release, V2};
use crate::support::{CANARY, Project};
use crate::together::with_servers;

fn deploy(release: Release, version: &str) {
    let mut project =
        with_servers(Project::copy_of(&format!("tests/cases/strata-deployed/{version}")));
    project.env("SHOP_TOKEN", CANARY).env("CHECKPOINT_DISABLE", "1");
    // strata 2.0.0rc1 accepts an Ansible provisioner, but cannot build one.
    release
        .run(&project, if release == V2 { "validate" } else { "build run --file deployment.yaml" });

    let deployed =
        project.ok("deploy --yes").gives("machines=applied configure=unchanged run=applied");
    let docker = |args: &[&str]| {
        String::from_utf8(project.program("docker").args(args).output().unwrap().stdout).unwrap()
    };
    let stack = format!("site_{version}");
    let container = docker(&["ps", "--quiet", "--filter", &format!("name={stack}_database-main")]);
    let inside = |script| docker(&["exec", container.trim(), "sh", "-c", script]);
    let received = inside("echo \"$PASSWORD $HASH $SIZE\"; cat /greeting");
    let mounts = docker(&["inspect", "--format={{json .Mounts}}", container.trim()]);
    project.ok("plan").gives("machines=unchanged configure=planned run=unchanged");
    project.ok("destroy --force");

    let (key, greeting) = if release == V2 { ("web", "world") } else { ("big_server", "shop_v1") };
    let outputs = &deployed.stage("machines")["outputs"];
    assert_eq!(outputs["servers"], serde_json::json!([key]));
    assert_eq!(outputs["token_length"], CANARY.chars().count());
    assert_eq!(received, format!("{CANARY} $2y$10 3\nhello {greeting}\n"));
    assert!(mounts.contains(&format!("\"{stack}_{stack}_database_data\"")), "{mounts}");
    deployed.never_says(CANARY);
}

/// A pipeline runs Terraform itself on a v2 build, and hands it the secrets as strata would.
fn run_by_hand() {
    let project = Project::copy_of("tests/cases/strata-deployed/v2");
    project.ok("build --out out");
    let terraform = |args: &[&str]| {
        let mut command = project.program("terraform");
        command.env("TF_VAR_strata_secrets", r#"{"resources.web.configuration.login": "a\"b"}"#);
        let output = command
            .env("CHECKPOINT_DISABLE", "1")
            .arg("-chdir=out/terraform")
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    terraform(&["init"]);
    terraform(&["apply", "-auto-approve"]);
    assert_eq!(terraform(&["output", "-raw", "token_length"]), "3");
}
