//! What is done before a stage's turn, and the tool starts that are saved.

use std::os::unix::fs::PermissionsExt;

use super::day_two::remote_chain;
use super::{project, with_each_tool};
use crate::support::{Documents, HttpBackend, Project};

/// `a` takes long enough for `b` to be set up meanwhile.
fn slow_parent(project: &Project) {
    Documents::default().terraform("a", "").terraform("b", "a").write(project);
    let wait = "provisioner \"local-exec\" { command = \"sleep 1\" }";
    project.write(
        "a/main.tf",
        format!(
            "resource \"terraform_data\" \"x\" {{\n  {wait}\n}}\noutput \"kind\" {{ value = \"real\" }}"
        ),
    );
}

#[test]
fn a_stage_is_set_up_during_its_parents_turn_and_not_again_for_a_new_value() {
    with_each_tool(|_, project| {
        slow_parent(&project);
        project.write("b/main.tf", "variable \"kind\" {}\noutput \"seen\" { value = var.kind }");
        let ran = project.ok("deploy --yes");
        let starts = ran.starts();
        assert_eq!(starts.matches("b:init").count(), 1, "{starts}");
        assert!(starts.find("b:init") < starts.find("a:state"), "{starts}");
        assert_eq!(ran.stage("b")["outputs"]["seen"], "real");

        project.edit("a/main.tf", "real", "other");
        let ran = project.ok("deploy --yes").gives("a=applied b=applied");
        assert!(!ran.starts().contains("b:init"), "{}", ran.starts());
        assert_eq!(ran.stage("b")["outputs"]["seen"], "other");
    });
}

#[test]
fn an_init_that_may_read_an_output_waits_for_it() {
    let project = project();
    slow_parent(&project);
    project.write("cofferdam.yaml", "tools: {terraform: tofu}\nstate: local");
    for kind in ["real", "default"] {
        project
            .write(&format!("b/{kind}/main.tf"), format!("output \"is\" {{ value = \"{kind}\" }}"));
    }
    project.write(
        "b/main.tf",
        "variable \"kind\" { default = \"default\" }\nmodule \"m\" { source = format(\"./%s\", var.kind) }\n\
         output \"seen\" { value = module.m.is }",
    );
    let ran = project.ok("deploy --yes");
    let starts = ran.starts();
    assert!(starts.find("b:init") > starts.find("a:state"), "{starts}");
    assert_eq!(ran.stage("b")["outputs"]["seen"], "real");
}

#[test]
fn an_init_that_would_create_its_backend_waits_for_its_turn() {
    let project = project();
    slow_parent(&project);
    let socket_folder = project.root.join("absent");
    let backend = format!("backend \"pg\" {{ conn_str = \"host={}\" }}", socket_folder.display());
    let ran = project
        .write("b/main.tf", format!("terraform {{\n  {backend}\n}}"))
        .run("deploy --yes --json");
    assert_eq!(ran.exits(1).starts(), "a:init a:plan a:show a:apply a:state b:init");
}

#[test]
fn an_early_init_that_fails_is_done_again_in_its_turn() {
    let project = project();
    slow_parent(&project);
    // Stands in for a backend that the parent has yet to create.
    let flaky = "#!/bin/sh\ncase $PWD:$1 in */b:init) mkdir tried && echo no bucket && exit 1;; esac\nexec tofu \"$@\"";
    project.write("../flaky", flaky).write("cofferdam.yaml", "tools: {terraform: ../flaky}");
    std::fs::set_permissions(project.outside.join("flaky"), PermissionsExt::from_mode(0o755))
        .unwrap();
    project.write("b/main.tf", "resource \"terraform_data\" \"x\" {}");
    let ran = project.ok("deploy --yes").gives("a=applied b=applied");
    assert_eq!(ran.starts().matches("b:init").count(), 2);
    assert!(!ran.stderr.contains("no bucket") && ran.log("log.txt").contains("no bucket"));
}

#[test]
fn a_module_with_no_outputs_is_not_asked_for_any() {
    let project = project();
    Documents::default().terraform("a", "").write(&project);
    project.write("a/main.tf", "output \"old\" { value = 1 }").ok("deploy --yes");
    let ran = project.write("a/main.tf", "resource \"terraform_data\" \"x\" {}").ok("deploy --yes");
    assert_eq!(ran.starts(), "a:init a:plan a:show a:apply a:state");
    project.run("output a.old").says("there is no output `old`");
}

#[test]
fn a_plan_made_ahead_never_counts_once_its_outputs_have_changed() {
    let backend = HttpBackend::start();
    let project = remote_chain(&backend);
    // Follows the state alone, so that `a` is unchanged whatever was deployed from elsewhere.
    let follower = "variable \"seed\" { default = \"one\" }\nresource \"terraform_data\" \"x\" {\n  input = var.seed\n  \
                    lifecycle { ignore_changes = [input] }\n}\noutput \"first\" { value = terraform_data.x.output }";
    project.write("a/main.tf", follower).ok("deploy --yes");
    assert_eq!(
        project.ok("deploy --yes").gives("a=unchanged b=unchanged").events("planned_ahead").len(),
        1
    );

    let mut there = project.checkout();
    there.env("TF_VAR_seed", "two").ok("deploy --yes --stage a -- -replace=terraform_data.x");
    let ran = project.ok("deploy --yes").gives("a=unchanged b=applied");
    assert_eq!((ran.starts().matches("b:plan").count(), ran.events("planned_ahead").len()), (2, 0));
    assert_eq!(ran.stage("b")["outputs"]["second"], "two");

    there.ok("destroy --force --stage a");
    project.ok("state forget app a");
    assert_eq!(
        project.ok("deploy --yes").gives("a=applied b=applied").stage("b")["outputs"]["second"],
        "one"
    );
}
