//! Several deployers in one deployment. A test's path names each suite that it needs.

mod awkward;
mod mixed;
mod reviewed;

mod terraform {
    mod helm {
        #[test]
        fn plan_review_deploy_verify() {
            crate::together::reviewed::plan_review_deploy_verify();
        }

        mod compose {
            #[test]
            fn the_mixed_case() {
                crate::together::mixed::the_mixed_case();
            }

            mod ansible {
                #[test]
                fn awkward_values_arrive_through_every_deployer() {
                    crate::together::awkward::arrive_through_every_deployer();
                }
            }
        }
    }
}

use crate::support::Project;

/// Points the project at the tests' cluster and Swarm.
pub fn with_servers(mut project: Project) -> Project {
    let names = [
        ("KUBECONFIG", "KUBECONFIG"),
        ("DOCKER_HOST", "DOCKER_SWARM"),
        ("DOCKER_CONFIG", "DOCKER_CONFIG"),
    ];
    for (name, server) in names {
        if let Ok(value) = std::env::var(format!("COFFERDAM_TEST_{server}")) {
            project.env(name, &value);
        }
    }
    project
}

/// What a program prints. `args` is split at spaces.
#[track_caller]
fn printed(project: &Project, program: &str, args: &str) -> String {
    let output = project.program(program).args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The environment of the running container whose name starts so.
fn container_environment(project: &Project, name: &str) -> Vec<String> {
    let id = printed(project, "docker", &format!("ps --quiet --filter name=^{name}"));
    printed(project, "docker", &format!("exec {} cat /proc/1/environ", id.trim()))
        .split('\0')
        .map(str::to_owned)
        .collect()
}

fn cluster_secret(project: &Project, namespace: &str, name: &str, key: &str) -> String {
    printed(
        project,
        "kubectl",
        &format!(
            "get secret {name} -n {namespace} -o go-template={{{{.data.{key}|base64decode}}}}"
        ),
    )
}
