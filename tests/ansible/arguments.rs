//! The operator's own arguments for `ansible-playbook`.

use super::{local, plain};

const TASKS: &str = "debug: {msg: 'got {{ word | length }}: {{ word }}'}, tags: chosen
    fail: {msg: not chosen}";

#[test]
fn exec_runs_the_playbook_with_the_operators_arguments() {
    let project = local(plain(), TASKS);
    project.write("site/words.yml", "word: from-a-file");
    let ran =
        project.run("exec site -- --tags chosen -e word=Xk29canary77Zq").exits(0).hides_canary();
    assert!(ran.stdout.contains("got 14: "), "{ran}");
    project.has_canary_only_in(&[]);
    let ran = project.run("exec site -- -t chosen -ve @words.yml").exits(0);
    assert!(ran.stdout.contains("got 11: from-a-file"), "{ran}");
}

#[test]
fn a_value_that_would_be_cut_short_or_saved_is_refused() {
    let project = local(plain(), TASKS);
    let ran = project.run("deploy --yes -- -e Xk29canary77Zq").exits(3);
    ran.says("the value of an `-e` cannot be read").hides_canary();
    let ran = project.run("plan --out saved -- -e word=Xk29canary77Zq").exits(3);
    ran.says("a saved plan keeps its arguments").hides_canary();
    project.has_canary_only_in(&[]);
}
