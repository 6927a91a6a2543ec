//! What each command prints.

use insta::assert_snapshot;

use crate::support::Project;

fn hello() -> Project {
    let mut project = Project::copy_of("examples/hello");
    project.env("DB_PASSWORD", "correct-horse");
    project
}

#[test]
fn the_example_plans_deploys_and_destroys() {
    let project = hello();
    assert_snapshot!(project.run("plan"), @"
    exit 0
    --- stdout
    database  planned    cannot tell what would change
    site      deferred   waits for database
    --- stderr
    [database] = planned
    [site] = deferred
    [the run's id and hash]
    ");
    assert_snapshot!(project.run("deploy --yes"), @r#"
    exit 0
    --- stdout
    database  applied
      database_address = "127.0.0.1:5432"
    site      applied
      site_address = "127.0.0.1:8080"
    --- stderr
    [database] > apply
    [database] the database listens on port 5432
    [database] > output
    [database] = applied
    [site] > apply
    [site] connecting to 127.0.0.1:5432 with the password ***
    [site] > output
    [site] = applied
    [the run's id and hash]
    "#);
    assert_snapshot!(project.run("output"), @r#"
    exit 0
    --- stdout
    database.database_address = "127.0.0.1:5432"
    site.site_address = "127.0.0.1:8080"
    --- stderr
    [database] > output
    [site] > output
    [the run's id and hash]
    "#);
    assert_eq!(project.run("output site.site_address").stdout, "127.0.0.1:8080\n");
    assert_snapshot!(project.run("destroy --force"), @"
    exit 0
    --- stdout
    site      destroyed
    database  destroyed
    --- stderr
    [database] > output
    [site] > destroy
    [site] stopped the site
    [site] = destroyed
    [database] > destroy
    [database] stopped the database
    [database] = destroyed
    [the run's id and hash]
    ");
    assert_eq!(project.run("output").exits(0).stdout, "");
    project.ok("destroy --force").gives("site=skipped database=destroyed");
}

#[test]
fn reading_commands_need_no_secret_and_write_nothing() {
    let project = Project::copy_of("examples/hello");
    assert_snapshot!(project.run("list"), @"
    exit 0
    --- stdout
    hello  hello.yaml
    --- stderr
    ");
    assert_snapshot!(project.run("validate"), @"
    exit 0
    --- stdout
    hello is valid: 2 stages, 0 values overridden between environments
    --- stderr
    ");
    assert_snapshot!(project.run("graph"), @"
    exit 0
    --- stdout
    database (script)
    site (script) after database
    --- stderr
    ");
    assert_snapshot!(project.run("graph hello --format mermaid"), @r#"
    exit 0
    --- stdout
    flowchart TD
      s0["database (script)"]
      s1["site (script)"]
      s0 --> s1
    --- stderr
    "#);
    assert_snapshot!(project.run("--json graph"), @r#"
    exit 0
    --- stdout
    {"ok":true,"stages":[{"name":"database","deployer":"script","depends_on":[]},{"name":"site","deployer":"script","depends_on":["database"]}]}
    --- stderr
    "#);
    assert!(!project.exists(".cofferdam"));
}

#[test]
fn explain_shows_the_winner_and_the_losers() {
    let project = Project::copy_of("tests/cases/fragments");
    project.edit(
        "customers/birch/environment.yaml",
        "    routes:\n",
        "    routes:\n      maple: {domain: 1.10}\n",
    );
    assert_snapshot!(project.run("explain gateway routes.maple.domain"), @r#"
    exit 0
    --- stdout
    properties.routes.maple.domain = 1.10
      set at customers/birch/environment.yaml:7
      overrode "maple.example" from customers/maple/environment.yaml:8
    --- stderr
    "#);
    assert!(project.ok("explain routes.maple.domain").stdout.contains(r#""value":1.10"#));
    assert_snapshot!(project.run("validate"), @"
    exit 0
    --- stdout
    gateway is valid: 1 stage, 1 value overridden between environments
    --- stderr
    ");
}

#[test]
fn build_starts_no_tool_and_reads_no_secret() {
    let project = Project::copy_of("examples/hello");
    assert_eq!(project.ok("build").gives("database=built site=built").starts(), "");
    assert!(
        project
            .read(".cofferdam/build/hello/database/strata.auto.json")
            .contains(r#""DB_PORT": 5432"#)
    );
}

#[test]
fn without_a_terminal_nothing_is_applied_or_destroyed_unasked() {
    let project = hello();
    project.run("deploy").exits(5).says("`--yes`");
    project.run("step database apply").exits(5).says("`--yes`");
    project.run("destroy").exits(5).says("`--force`");
    project.run("step database destroy --yes").exits(5).says("`--force`");
    assert!(!project.exists(".cofferdam"));
}

#[test]
fn on_a_terminal_each_plan_is_confirmed() {
    let project = hello();
    project.type_into("deploy", "y\nn\n").exits(5).says("Apply `site`? [y/N]");
    assert!(project.exists(".cofferdam/build/hello/database/address"));
    assert!(!project.exists(".cofferdam/build/hello/site/address"));
    project.type_into("destroy", "yes\n").exits(5);
    assert!(project.exists(".cofferdam/build/hello/database/address"));
    project.type_into("destroy", "hello\n").exits(0);
    assert!(!project.exists(".cofferdam/build/hello/database/address"));
}

#[test]
fn wrong_usage_exits_2() {
    let project = hello();
    project.run("deploy --yes --stage stie").exits(2).says("did you mean `site`?");
    project.run("step site aply").exits(2).says("did you mean `apply`?");
    project.run("output --reveal").exits(2);
    project.run("frobnicate").exits(2);
}

#[test]
fn a_run_leaves_its_logs_and_its_record() {
    let project = hello();
    let ran = project.ok("deploy --yes");
    assert!(
        ran.log("log.txt").contains("[site] connecting to 127.0.0.1:5432 with the password ***\n")
    );
    assert_eq!(
        ran.log("stages/database.txt").lines().filter(|line| line.contains("listens")).count(),
        1
    );
    assert_eq!(ran.log("commands.txt").lines().count(), 4);
    assert!(
        ran.log("recap.txt").starts_with("database  applied\nsite      applied\n\noutcome: done")
    );
    assert_eq!(ran.log("errors.txt"), "");
    assert!(
        ran.events("process_ended")
            .iter()
            .all(|it| it["enforced"]["landlock_abi"].as_u64() > Some(0))
    );
    assert_eq!(project.read(".cofferdam/.gitignore"), "*\n");
}
