//! A deployed stage never starts again from nothing, nor from another's state.

use std::time::Duration;

use super::{module, project, using, with_each_tool};
use crate::support::{Documents, HttpBackend, Project};

const MORE: &str = r#"resource "terraform_data" "more" {}"#;

fn deployed(project: &Project, backend: Option<&HttpBackend>) {
    Documents::default().terraform("a", "").write(project);
    module(project, "a", backend);
    project.ok("deploy --yes");
}

#[test]
fn local_state_that_is_emptied_or_cleaned_away_stops_the_stage_until_it_is_forgotten() {
    let project = project();
    project.commit(".");
    deployed(&project, None);
    project.commit(".");
    let file = ".cofferdam/state/app/a/tool/terraform.tfstate";
    for emptied in ["", r#"{"version": 4, "serial": 1, "lineage": "new", "resources": []}"#] {
        project.write(file, emptied);
        for command in ["deploy --yes", "destroy --force"] {
            project.run(command).exits(5).says("its state is missing or empty");
        }
    }
    project.program("git").args(["clean", "-ffdxq"]).status().unwrap();
    project.run("deploy --yes").exits(5).says("`cofferdam state forget app a`");
    assert_eq!(project.ok("state forget a").json()["stage"], "a");
    assert!(project.run("audit show").stdout.contains("[a] forgets what `terraform` deployed"));
    project.ok("deploy --yes").gives("a=applied");
}

#[test]
fn remote_state_must_be_the_same_or_a_later_one() {
    with_each_tool(|tool, project| {
        let backend = HttpBackend::start();
        deployed(&project, Some(&backend));
        let older = backend.state("/a").unwrap();
        project.write("a/more.tf", MORE).ok("deploy --yes");
        let latest = backend.state("/a").unwrap();
        let another = latest.replacen("\"lineage\"", "\"was\"", 1).replacen(
            '{',
            "{\"lineage\": \"another\",",
            1,
        );
        project.write("a/most.tf", MORE.replace("more", "most"));
        for (state, refusal) in [
            (None, "is missing or empty"),
            (Some(&*older), "is older"),
            (Some(&another), "is another"),
        ] {
            backend.set("/a", state);
            project.run("exec a -- state list");
            for command in ["deploy --yes", "destroy --force"] {
                project.run(command).exits(5).says(refusal);
            }
            assert_eq!(backend.state("/a").as_deref(), state, "{tool}");
        }
        project.ok("state adopt a");
        project.ok("deploy --yes").gives("a=applied");

        project.checkout().ok("destroy --force");
        project.run("deploy --yes").exits(5).says("has been emptied since");
        project.ok("state forget a");
        project.ok("deploy --yes");
        project.ok("exec a -- destroy -auto-approve");
        assert_eq!(project.ok("status").stage("a")["state"], "destroyed");
    });
}

#[test]
fn an_address_is_guarded_wherever_it_comes_from() {
    let (mut project, backend) = (project(), HttpBackend::start());
    deployed(&project, Some(&backend));
    let through_local = format!(
        "locals {{ name = \"a\" }}\nterraform {{\n backend \"http\" {{ address = \"{}/${{local.name}}\" }}\n}}",
        backend.url
    );
    project.write("a/backend.tf", through_local).ok("state adopt a");
    project.ok("deploy --yes").gives("a=unchanged");
    project.edit("a/backend.tf", "= \"a\"", "= \"b\"");
    project.run("deploy --yes").exits(5).says("at another address");
    project.run("state adopt a").exits(5).says("is missing or empty");

    let unwritten = "terraform {\n backend \"http\" {}\n}";
    project.write("a/backend.tf", unwritten);
    project.env("TF_HTTP_ADDRESS", &format!("{}/a", backend.url)).ok("state adopt a");
    project.ok("deploy --yes").gives("a=unchanged");
    project.env("TF_HTTP_ADDRESS", &format!("{}/b", backend.url)).run("deploy --yes").exits(5);
    Documents::default().terraform("a", "").terraform("b", "a").write(&project);
    module(&project, "b", None);
    project
        .write("b/backend.tf", unwritten)
        .run("deploy --yes")
        .exits(3)
        .says("the same address as `app/a`");
}

#[test]
fn a_stage_that_finds_anothers_state_under_another_spelling_deletes_nothing() {
    let (project, backend) = (project(), HttpBackend::start());
    Documents::default().terraform("a", "").terraform("b", "a").write(&project);
    ["a", "b"].iter().for_each(|name| module(&project, name, Some(&backend)));
    project.edit("b/backend.tf", "/b\"", "/a?same\"");
    project
        .run("--json deploy --yes")
        .exits(5)
        .gives("a=applied b=refused")
        .says("`b` has found the state of `app/a`");
}

#[test]
fn a_fresh_checkout_sees_from_git_that_an_address_has_changed() {
    let (project, backend) = (project(), HttpBackend::start());
    deployed(&project, Some(&backend));
    project.commit(".");
    project.edit("a/backend.tf", "/a\"", "/moved\"");
    project
        .checkout()
        .run("deploy --yes --changed-since HEAD")
        .exits(5)
        .says("had its state at another address");
    backend.set("/moved", backend.state("/a").as_deref());
    project.checkout().ok("deploy --yes --changed-since HEAD").gives("a=unchanged");
}

#[test]
fn state_that_could_not_be_saved_stops_every_checkout_until_it_is_pushed() {
    with_each_tool(|_, project| {
        let backend = HttpBackend::start();
        let ledger =
            format!("ledger: {}/ledger\nretry: {{attempts: 2}}", project.outside.display());
        project.write("cofferdam.yaml", project.read("cofferdam.yaml") + &ledger);
        deployed(&project, Some(&backend));
        backend.refuse_writes(true);
        project
            .write("a/more.tf", MORE)
            .run("deploy --yes")
            .exits(1)
            .says("-- state push")
            .never_says("try 2");
        backend.refuse_writes(false);
        std::fs::remove_dir_all(project.root.join(".cofferdam/build")).unwrap();
        project.checkout().run("deploy --yes").exits(5).says("could not save the state of `a`");
        project.run("destroy --force").exits(5).says("the only copy");

        let file = project.root.join(".cofferdam/state/app/a/tool/errored.tfstate");
        let mut push = project.program(env!("CARGO_BIN_EXE_cofferdam"));
        assert!(
            push.args("exec a -- state push".split(' '))
                .arg(file)
                .output()
                .unwrap()
                .status
                .success()
        );
        project.checkout().ok("deploy --yes").gives("a=unchanged");
        project.ok("deploy --yes").gives("a=unchanged");
    });
}

#[test]
fn another_deployer_or_program_does_not_take_a_stage_over() {
    let project = project();
    deployed(&project, None);
    project
        .write("cofferdam.yaml", "")
        .run("plan")
        .exits(5)
        .says("was written by `tofu`, and here `terraform` would run");
    Documents::default().script("a", "").write(&project);
    project
        .write("scripts/a.sh", "true")
        .run("destroy --force")
        .exits(5)
        .says("was deployed with `terraform`");
}

#[test]
fn a_module_is_read_as_the_program_that_runs_it_reads_it() {
    let (project, backend) = (using("terraform", Project::new()), HttpBackend::start());
    Documents::default().terraform("a", "").write(&project);
    module(&project, "a", Some(&backend));
    project.write("cofferdam.yaml", "").write("a/more.tofu", MORE).write("a/backend.tofu", "");
    project.ok("deploy --yes");
    assert!(project.read(".cofferdam/state/app/a/tool/terraform.tfstate").contains("\"more\""));
    assert_eq!(backend.state("/a"), None);
}

#[test]
fn the_tool_waits_for_its_own_lock_as_long_as_we_would_for_ours() {
    with_each_tool(|_, project| {
        let backend = HttpBackend::start();
        deployed(&project, Some(&backend));
        let lock = format!(
            "\n lock_address = \"{0}/lock\"\n unlock_address = \"{0}/lock\"\n address",
            backend.url
        );
        project.edit("a/backend.tf", " address", &lock);
        project.edit("a/backend.tf", "\" }", "\"\n}");
        backend.set("/lock", Some(r#"{"ID": "theirs"}"#));
        project.run("plan").exits(1).says("Error acquiring the state lock");
        let running = project.start("plan --lock-timeout 2m");
        std::thread::sleep(Duration::from_secs(2));
        backend.set("/lock", None);
        running.finish().exits(0);
    });
}

#[test]
fn adopting_asks_the_tool_and_so_leaves_no_guard_off() {
    let (project, backend) = (project(), HttpBackend::start());
    deployed(&project, Some(&backend));
    let older = backend.state("/a");
    project.write("a/main.tf", MORE).ok("deploy --yes");
    project.ok("state adopt a");
    backend.set("/a", None);
    project.run("state adopt a").exits(5).says("is missing or empty");
    backend.set("/a", older.as_deref());
    project.run("deploy --yes").exits(5).says("is older");
}

#[test]
fn local_state_goes_to_a_backend_as_the_message_says() {
    let (project, backend) = (project(), HttpBackend::start());
    deployed(&project, None);
    module(&project, "a", Some(&backend));
    project.run("deploy --yes").exits(5).says("exec app a -- state push ");
    project.run("exec a -- apply -auto-approve").exits(5);
    project.ok("exec app a -- state push ../../../../state/app/a/tool/terraform.tfstate");
    project.ok("state adopt a");
    project.ok("deploy --yes").gives("a=unchanged");
}

#[test]
fn a_first_apply_that_was_killed_stops_a_checkout_without_its_local_state() {
    let mut project = project();
    Documents::default().terraform("a", "").write(&project);
    let slow = "provisioner \"local-exec\" { command = \"touch started; sleep 60\" }";
    project.write("a/main.tf", format!("resource \"terraform_data\" \"a\" {{\n{slow}\n}}"));
    let ledger = format!("\nledger: {}", project.outside.join("ledger").display());
    project.write("cofferdam.yaml", project.read("cofferdam.yaml") + &ledger);
    let other = project.env("COFFERDAM_LEASE_SECONDS", "3").checkout();
    let running = project.start("deploy --yes");
    project.wait_for(".cofferdam/build/app/a/a/started");
    running.signal(rustix::process::Signal::KILL);
    running.finish();
    other.run("deploy --yes --lock-timeout 1m").exits(5).says("in the checkout that has it");
}

#[test]
fn a_teammates_name_and_language_are_no_change() {
    let (mut project, backend) = (project(), HttpBackend::start());
    let ledger = format!("\nledger: {}", project.outside.join("ledger").display());
    project.write("cofferdam.yaml", project.read("cofferdam.yaml") + &ledger);
    deployed(project.env("USER", "one"), Some(&backend));
    let mut other = project.checkout();
    other.env("USER", "two").env("LC_TIME", "C").ok("deploy --yes --changed").gives("a=skipped");
}
