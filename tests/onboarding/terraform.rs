//! Folders that were applied with plain Terraform or OpenTofu.

use super::{by_hand, follow_doctor, helper, lab};
use crate::support::Project;

fn project() -> Project {
    let mut project = Project::new();
    project.env("CHECKPOINT_DISABLE", "1");
    project
}

/// A repository beside the project with a module in it, which makes one resource.
fn module_repository(project: &Project) -> String {
    project.write("../library/main.tf", "resource \"terraform_data\" \"shared\" {}\n");
    for args in
        ["init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm first"]
    {
        by_hand(project, "git", &format!("-C ../library {args}"));
    }
    project.outside.join("library").display().to_string()
}

const MODULE: &str = r#"
variable "owner" {}
variable "size" {}
variable "tier" {}
variable "deployment_name" { default = "as it was" }
resource "terraform_data" "app" {
  input = [var.owner, var.size, var.tier, var.deployment_name, terraform.workspace]
}
resource "terraform_data" "policy" {
  for_each = fileset("../policies", "*.json")
  input    = file("../policies/${each.key}")
}
"#;

#[test]
fn a_variable_that_nothing_feeds_is_named_and_never_made_up() {
    let project = project();
    project.write("infra/main.tf", "variable \"environment\" {}\n").write("infra/dev.tfvars", "");
    let printed = project.run("init --from infra").exits(0).stdout;
    assert!(printed.contains("export `TF_VAR_environment`"), "{printed}");
    assert!(printed.contains("`dev.tfvars` will not be read"), "{printed}");
    project.run("plan").exits(3).says("nothing gives the Terraform variable `environment` a value");
}

#[test]
fn nothing_is_written_for_a_folder_that_cannot_be_brought_in() {
    let project = project();
    project.write("infra/main.tf", MODULE).write("policies/a.json", "{}");
    project.write("infra/main.tf", "module \"a\" { source = \"../policies\" }");
    project.run("-C infra init --from .").exits(3).says("`../policies` leads out of the project");
    project
        .write("infra/main.tf", MODULE)
        .run("init --from policies")
        .exits(2)
        .says("no deployer recognises `policies`");
    project.run("init --from infra --set var_file=x").exits(3).says("did you mean `var_files`?");
    assert_eq!(by_hand(&project, "ls", "-A . infra"), ".:\ninfra\npolicies\n\ninfra:\nmain.tf\n");
}

#[test]
fn odd_names_stay_text_and_existing_settings_stay_as_they_are() {
    let project = project();
    let values = "a${var:x}#,[b].tfvars";
    project.write("infra/main.tf", "variable \"size\" {}\nprovider \"aws\" {}\n");
    project.write(&format!("infra/{values}"), "size = 1").write("cofferdam.yaml", "# mine\n");
    let printed =
        project.run(&format!("init --from infra --set var_files={values}")).exits(0).stdout;
    assert!(
        printed.contains("add it to cofferdam.yaml:\naccess:\n  infra:\n    presets: [aws]"),
        "{printed}"
    );
    assert_eq!(project.read("cofferdam.yaml"), "# mine\n");
    project.ok("validate");
    project.run("init --from infra").exits(2).says("`--name`");
}

#[test]
fn a_cloud_block_keeps_its_workspace() {
    let project = project();
    let cloud = "terraform {\n cloud {\n organization = \"acme\"\n workspaces { tags = [\"web\"] }\n }\n}\n";
    project.write("infra/main.tf", cloud).write("infra/.terraform/environment", "web-prod");
    assert!(project.ok("init --from infra").json()["adopted"].is_null());
    assert!(project.read("deployments/infra.yaml").contains("workspace: web-prod"));
    project.ok("validate");
}

/// These use that suite's SSH server.
mod ansible {
    use super::*;

    #[test]
    fn an_applied_folder_with_a_git_module_over_ssh_is_unchanged() {
        for tool in ["terraform", "tofu"] {
            let mut project = project();
            let (server, port, home) = (lab("SSH"), lab("SSH_PORT"), project.outside.join("home"));
            let host_key = std::fs::read_to_string(format!("{server}/host.pub")).unwrap();
            let ssh = format!(
                "IdentityFile {server}/client\nIdentitiesOnly yes\nUserKnownHostsFile {}/.ssh/known_hosts\n",
                home.display()
            );
            let url = format!("git::ssh://127.0.0.1:{port}{}", module_repository(&project));
            project
                .write("../home/.ssh/config", ssh)
                .write("../home/.ssh/known_hosts", format!("[127.0.0.1]:{port} {host_key}"))
                .write(
                    "infra/main.tf",
                    format!("{MODULE}module \"shared\" {{ source = \"{url}\" }}\n"),
                )
                .write("infra/terraform.tfvars", "owner = \"ops\"\n")
                .write("infra/envs/prod.tfvars", "size = 3\n")
                .write("policies/read.json", "{}");
            // Left to itself, ssh would read the configuration of whoever runs the tests.
            project.env("GIT_SSH_COMMAND", &format!("ssh -F {}/.ssh/config", home.display()));
            project.env("TF_VAR_tier", "gold");
            for args in
                ["init", "workspace new prod", "apply -auto-approve -var-file=envs/prod.tfvars"]
            {
                by_hand(&project, tool, &format!("-chdir=infra {args}"));
            }

            assert!(project.ok("init --from infra").json()["adopted"].is_string());
            let settings = project.read("cofferdam.yaml");
            assert!(
                settings.ends_with("access:\n  infra:\n    presets: [git, ssh]\n"),
                "{settings}"
            );
            project.write("cofferdam.yaml", format!("{settings}tools: {{terraform: {tool}}}\n"));
            project.ok("plan --detailed-exitcode").gives("infra=unchanged");
        }
    }
}

mod s3 {
    use super::*;

    /// Every address is the test's own server, and nothing asks for instance metadata.
    fn with_backend(key: &str) -> Project {
        let (mut project, server) = (project(), lab("S3"));
        let module = format!(
            r#"terraform {{
              backend "s3" {{
                bucket                      = "state"
                key                         = "{key}"
                region                      = "us-east-1"
                profile                     = "prod"
                endpoints                   = {{ s3 = "{server}", sts = "{server}", iam = "{server}" }}
                use_path_style              = true
                skip_credentials_validation = true
                skip_requesting_account_id  = true
                skip_metadata_api_check     = true
                skip_s3_checksum            = true
              }}
            }}
            resource "terraform_data" "stored" {{}}
            "#
        );
        project.env("AWS_EC2_METADATA_DISABLED", "true").write("infra/main.tf", module);
        project
    }

    #[test]
    fn a_profile_reaches_the_state_that_was_applied_by_hand() {
        let project = with_backend("by-hand");
        let keys =
            "[prod]\naws_access_key_id = test-key-id\naws_secret_access_key = test-secret-key\n";
        project.write("../home/.aws/credentials", keys);
        by_hand(&project, "terraform", "-chdir=infra init");
        by_hand(&project, "terraform", "-chdir=infra apply -auto-approve");
        project.ok("init --from infra");
        project.ok("plan").gives("infra=unchanged");
    }

    #[test]
    fn a_profile_runs_its_credential_process() {
        let project = with_backend("process");
        let keys =
            r#"{"Version": 1, "AccessKeyId": "test-key-id", "SecretAccessKey": "test-secret-key"}"#;
        let process = helper(&project, "helpers/keys", &format!("echo '{keys}'"));
        project.write(
            "../home/.aws/config",
            format!("[profile prod]\ncredential_process = {} prod\n", process.display()),
        );
        project.ok("init --from infra");
        project.write("cofferdam.yaml", "access: {infra: {env: [AWS_EC2_METADATA_DISABLED]}}");
        project.run("deploy --yes").exits(1).says("presets: [aws]");
        follow_doctor(&project);
        project.ok("deploy --yes").gives("infra=applied");
        let stored = std::fs::read_to_string(lab("S3_BUCKETS") + "/state/process").unwrap();
        assert!(stored.contains("terraform_data"));
    }
}
