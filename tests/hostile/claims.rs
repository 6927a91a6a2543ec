//! What a deployer says steers neither the terminal nor a later stage.

use super::{alone, installed};
use crate::support::Ran;

const ESCAPES: &str = "\x1b[2J\x1b]0;title\x07\u{9b}1m\u{202e}\rseen";

#[track_caller]
fn is_plain(ran: &Ran) {
    for text in [
        &ran.stdout,
        &ran.stderr,
        &ran.log("log.txt"),
        &ran.log("errors.txt"),
        &ran.log("audit.jsonl"),
    ] {
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r']), "{text:?}");
    }
}

#[test]
fn terminal_escapes_are_removed_wherever_it_speaks() {
    let project = installed();
    is_plain(&project.tries("log_text", ESCAPES).exits(0).says("[a] seen"));
    is_plain(&project.tries("print_text", ESCAPES).exits(0).says("[a] seen"));
    is_plain(&project.tries("fail_with_text", ESCAPES).stops("seen"));
    is_plain(&project.tries("run_command", ESCAPES).refuses("process.run", "`seen`"));
    is_plain(&project.confining(&format!("echo '{ESCAPES}'")).exits(0).says("[a] seen"));
}

#[test]
fn each_line_bears_its_stages_name() {
    installed().tries("log_text", "\n[other] = applied").exits(0).says("\n[a] [other] = applied");
}

#[test]
fn a_planned_change_is_one_plain_line() {
    let project = installed();
    let ran = project.tries("plan_address", &format!("{ESCAPES}\n  delete   forged")).exits(0);
    assert_eq!(ran.events("planned")[0]["plan"]["changes"][0]["address"], "seen   delete   forged");
    is_plain(&ran);
}

#[test]
fn an_error_quotes_only_a_file_that_it_could_read() {
    let project = installed();
    project.write("source/own.yaml", "token: a-source");
    project.tries("point_at_file", "private.yaml").stops("look here").never_says("not-a-source");
    project.tries("point_at_file", "source/own.yaml").stops("look here").says("token: a-source");
}

#[test]
fn a_false_account_of_a_failure_is_not_believed() {
    let project = installed();
    project.tries("blame_tool", "").stops("blames a tool that it did not run");
    project.tries("claim_to_wait", "").stops("nothing is pending");
    project.tries("claim_interrupt", "").stops("it was stopped before it had finished");
}

#[test]
fn an_output_enters_a_later_stage_only_through_a_token() {
    let project = installed();
    project.write("scripts/later.sh", "echo ${BASH_ENV-unset} ${TARGET-unset}");
    let naming = |name| alone("name_output", name).script("later", "a");
    for name in ["BASH_ENV", "TARGET"] {
        let ran = project.deploying(naming(name)).exits(0).says("[later] unset unset");
        assert_eq!(ran.stage("a")["outputs"][name], "steered");
    }
    let token = "variables: [{key: TARGET, store: constant, value: '${output:a.it}'}]";
    project.deploying(naming("it").environment(token)).exits(0).says("[later] unset steered");
}

#[test]
fn a_later_deployer_can_tell_a_strangers_output_from_the_operators_text() {
    let asking = "tool: stranger, source: {source_path: source}, \
        configuration: {behaviour: get_input, target: /tokens/properties/text}";
    let documents = alone("name_output", "it")
        .stage("later", "a", asking)
        .deployment("properties: {text: 'own ${output:a.it}'}");
    installed().deploying(documents).exits(0).says(r#"got ["steered"] and 0 handles"#);
}

#[test]
fn an_outputs_name_holds_no_control_character() {
    is_plain(&installed().tries("name_output", ESCAPES).stops("cannot be an output's name"));
}

#[test]
fn a_sensitive_output_does_not_blank_out_the_records_own_words() {
    let project = installed();
    project.write("scripts/later.sh", "");
    let documents = alone("call_text_sensitive", "process_starting").script("later", "a");
    assert_eq!(project.deploying(documents).exits(0).starts(), "later:later.sh");
}
