//! A stage's `retry`.

use crate::support::{Documents, Project};

/// Its script fails twice, with this message.
fn failing(message: &str, retry: &str) -> Project {
    let project = Project::new();
    Documents::default().script("a", "").write(&project);
    project.write(
        "scripts/a.sh",
        format!("echo >>tries; [ $(wc -l <tries) -gt 2 ] || ! echo {message}"),
    );
    project.write(
        "cofferdam.yaml",
        format!("deployments: {{app: {{stages: {{a: {{retry: {retry}}}}}}}}}"),
    );
    project
}

#[test]
fn each_try_passes_the_gates_again() {
    let project = failing("throttled", "{attempts: 3, delay: 0, on: ['^thrott']}");
    project.write("../see.rego", "package cofferdam.plan\nwarn contains \"seen\" if true");
    let ran = project.ok("deploy --yes --policy ../see.rego").gives("a=applied").says("try 3 of 3");
    assert_eq!((ran.events("retrying").len(), ran.events("policy").len()), (2, 3));
}

#[test]
fn it_ends_with_its_attempts_or_an_error_of_another_kind() {
    failing("throttled", "{attempts: 2, delay: 0}").run("deploy --yes").exits(1).says("try 2 of 2");
    failing("denied", "{attempts: 3, on: [throttled]}")
        .run("deploy --yes")
        .exits(1)
        .never_says("try 2");
    failing("", "{attempts: 3, on: ['(']}")
        .run("validate")
        .exits(3)
        .says("not a regular expression");
}
