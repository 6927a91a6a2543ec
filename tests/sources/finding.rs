//! A tool finds the project as it does by hand, or is stopped.

use super::{script, shell};

#[test]
fn programs_that_do_not_follow_links_see_the_real_files_with_their_modes() {
    let listing = "find . ../data -name '*.txt' -printf '%p %y %m\\n' | sort | xargs";
    let project = script(listing);
    project
        .write(".gitignore", "dist")
        .write("scripts/dist/built.txt", "")
        .write("data/deep/key.txt", "");
    shell(
        &project,
        ".",
        "chmod 600 data/deep/key.txt; ln -s deep/key.txt data/link.txt; truncate -s 20M scripts/large.txt",
    );
    let by_hand = shell(&project, "scripts", listing);
    project.ok("deploy --yes").says(by_hand.trim());
}

#[test]
fn what_is_ignored_or_large_is_not_copied() {
    let project = script("test -s image.iso -a -x .venv/python");
    project.write(".gitignore", ".venv").write("scripts/.venv/lib/module.py", "");
    shell(&project, "scripts", "ln -s /bin/sh .venv/python; truncate -s 500M image.iso");
    project.ok("deploy --yes");
    assert_eq!(
        shell(&project, ".cofferdam", "find . -type f '(' -name '*.iso' -o -name '*.py' ')'"),
        ""
    );
}

#[test]
fn a_withheld_file_stops_the_tool_unless_it_is_only_passed_over() {
    let project = script("ls -la .. >/dev/null; test -e ../.env");
    project.write(".env", "A=1").ok("deploy --yes");
    project.write("scripts/a.sh", "source ../.env || true\necho carried on");
    project.run("deploy --yes").exits(1).says("asked for `.env`").never_says("carried on");
}

mod terraform {
    use crate::sources::{commit, module};

    const COUNT: &str = "output \"count\" { value = length(fileset(FOLDER, \"*.json\")) }";

    #[test]
    fn fileset_finds_a_computed_folder_or_says_why_not() {
        let project =
            module(&COUNT.replace("FOLDER", "\"${dirname(abspath(path.module))}/policies\""));
        project.write("policies/a.json", "").write("../shared/b.json", "");
        assert_eq!(project.ok("deploy --yes").stage("a")["outputs"]["count"], 1);

        project.write("a/main.tf", COUNT.replace("FOLDER", "\"../../shared\""));
        project.run("deploy --yes").exits(1).says("outside the project");
        let outside = project.outside.join("shared");
        project.write("a/main.tf", COUNT.replace("FOLDER", &format!("{outside:?}")));
        project.run("deploy --yes").exits(1).says(&format!("read: [{}]", outside.display()));
    }

    #[test]
    fn git_needs_the_grant_that_the_error_gives() {
        let asks = "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"git log --format=%s || true\" }\n}";
        let project = module(asks);
        commit(&project);
        project.run("deploy --yes").exits(1).says("`access: {a: {read: [.git]}}`");
        project
            .write("cofferdam.yaml", "access: {a: {read: [.git]}}")
            .ok("deploy --yes")
            .says("): edit");
    }

    #[test]
    fn init_runs_again_once_its_folder_is_gone_and_a_deferred_stage_is_checked() {
        let project = module(
            "resource \"terraform_data\" \"a\" {}\noutput \"id\" { value = terraform_data.a.id }",
        );
        project.ok("deploy --yes");
        std::fs::remove_dir_all(project.root.join(".cofferdam/build/app/a/a/.terraform")).unwrap();
        project.ok("deploy --yes").gives("a=unchanged");

        crate::support::Documents::default().terraform("a", "").terraform("b", "a").write(&project);
        project.edit("a/main.tf", "\"a\" {}", "\"a\" { triggers_replace = 1 }");
        project.write(
            "b/main.tf",
            "variable \"id\" {}\noutput \"z\" { value = terraform_data.absent.id }",
        );
        project.run("plan").exits(1).says("undeclared resource");
    }
}

#[test]
fn what_is_in_the_home_or_elsewhere_is_there_by_grant_and_never_just_missing() {
    let project = script("true");
    project.write("../home/keys/a.pub", "").write("../shared/users", "listed");
    let users = project.outside.join("shared/users").display().to_string();
    for (script, asked) in
        [("ls ~/keys || true", "home/keys"), (&format!("cat {users} || true"), "shared/users")]
    {
        project.write("scripts/a.sh", script);
        project.run("deploy --yes").exits(1).says(&format!("{asked}`, which was withheld"));
    }
    project.write("scripts/a.sh", format!("echo $(ls ~/keys) $(cat {users})"));
    project.write("cofferdam.yaml", format!("access: {{a: {{read: [~/keys, {users}]}}}}"));
    project.ok("deploy --yes").says("a.pub listed");
}

#[test]
fn tar_finds_no_folder_changing_under_it() {
    let project = script("tar -C .. -cf - www | tar -t");
    project.write("www/a", "").write("www/deep/b", "").ok("deploy --yes").says("www/deep/b");
}
