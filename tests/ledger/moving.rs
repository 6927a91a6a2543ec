//! `ledger move`.

use super::{name_ledger, two_scripts};

#[test]
fn records_and_runs_go_to_a_team_and_on_to_another_place_and_back() {
    let mut project = two_scripts("true", "true");
    let named = project.read("cofferdam.yaml");
    let run = project.write("cofferdam.yaml", "").ok("deploy --yes").json()["run"].clone();
    project.write("cofferdam.yaml", named).run("plan").exits(5).says("`cofferdam ledger move`");
    assert_eq!(project.ok("ledger move").json()["records"], 2);
    assert_eq!(project.ok("ledger move").json()["records"], 0);
    let behind = project.checkout();
    assert_eq!(behind.ok("status").stage("a")["run"], run);

    let elsewhere = project.outside.join("elsewhere");
    name_ledger(&mut project, &elsewhere.to_string_lossy());
    project.run("status").exits(5).says("are in another ledger");
    project.ok("ledger move");
    behind.run("deploy --yes").exits(5).says("the ledger has been moved to");
    project.checkout().ok(&format!("audit verify {}", run.as_str().unwrap()));

    project.write("cofferdam.yaml", "").run("deploy --yes").exits(5).says("put `ledger:` back");
    project.ok("ledger move");
    assert_eq!(project.ok("status").stage("b")["run"], run);
}

#[test]
fn a_second_checkouts_own_records_overwrite_nothing() {
    let project = two_scripts("true", "true");
    let (other, named) = (project.checkout(), project.read("cofferdam.yaml"));
    other.write("cofferdam.yaml", "").ok("deploy --yes");
    let run = project.ok("deploy --yes --stage a").json()["run"].clone();
    assert_eq!(other.write("cofferdam.yaml", named).ok("ledger move").json()["left"][0], "app/a");
    let status = project.ok("status");
    assert_eq!(
        (&status.stage("a")["run"], &status.stage("b")["state"]),
        (&run, &"deployed".into())
    );
}
