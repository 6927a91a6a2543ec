//! A deployer starts only the command lines in its manifest, in the steps that they name.

use super::{alone, installed};

#[test]
fn only_a_declared_command_runs() {
    let project = installed();
    project.tries("run_command", "bash").refuses("process.run", "has no command `bash`");
    project.tries("find_tool", "curl").refuses("process.find", "not in the manifest's `tools`");
    project.tries("run_command", "plain").exits(0).says("[a] plain ran");
}

#[test]
fn a_command_runs_only_in_its_own_steps() {
    let project = installed();
    project.tries("run_command", "only-in-plan").refuses("process.run", "may not run in `apply`");
    project.tries("run_while_building", "plain").refuses("process.run", "may not run in `build`");
}

#[test]
fn a_name_hole_takes_no_flag_path_or_second_word() {
    let project = installed();
    for filling in ["--help", "../up", "two words", "$(id)", ""] {
        project.tries("fill_hole", &format!("name {filling}")).refuses("process.run", "not a name");
    }
    project.tries("fill_hole", "name web-1").exits(0).says("[a] web-1");
}

#[test]
fn an_input_hole_takes_only_the_operators_text_and_no_flag() {
    let project = installed();
    let with_flag = alone("fill_hole", "input /variables/IT")
        .environment("variables: [{key: IT, store: constant, value: --help}]");
    project.deploying(with_flag).refuses("process.run", "read as a flag");
    let own_text = project.tries("fill_hole", "input own-text").stops("there is no input");
    assert_eq!(own_text.starts(), "");
    project.tries("fill_hole", "input /stage/deployment").exits(0).says("[a] app");
}

#[test]
fn a_file_hole_stays_in_the_stages_folder() {
    let project = installed();
    for filling in ["../other", "/absolute", "a/../../b"] {
        project
            .tries("fill_hole", &format!("file {filling}"))
            .refuses("process.run", "not a plain");
    }
    project.tries("fill_hole", "file -rf").exits(0).says("/.cofferdam/build/app/a/-rf");
}

#[test]
fn a_text_hole_is_one_argument_and_meets_no_shell() {
    let project = installed();
    let ran = project.tries("fill_hole", "text a; echo $HOME").exits(0).says("[a] a; echo $HOME");
    assert_eq!(ran.events("process_starting")[0]["argv"].as_array().unwrap().len(), 2);
}

#[test]
fn an_argument_hole_takes_only_what_the_operator_typed() {
    let project = installed();
    let ran = project.tries("fill_hole", "argument /settings/guesses/0");
    ran.refuses("process.run", "not one of the operator's arguments");
}

#[test]
fn no_argument_can_be_added() {
    let project = installed();
    project.tries("fill_twice", "x").refuses("process.run", "cannot be filled 2 times");
    project.tries("fill_other_hole", "extra").refuses("process.run", "has no hole `extra`");
}

#[test]
fn no_steering_variable_is_exported() {
    let project = installed();
    let exporting = |command: &str, name: &str| {
        let variable = format!("variables: [{{key: {name}, store: constant, value: 80}}]");
        project.deploying(
            alone("export", &format!("{command} /variables/{name}")).environment(&variable),
        )
    };
    for name in ["LD_PRELOAD", "PATH", "BASH_ENV", "DOCKER_HOST"] {
        exporting("exports", name).refuses("process.run", "steers a program");
    }
    exporting("exports", "OWN").refuses("process.run", "set by the deployer itself");
    exporting("plain", "PORT").refuses("process.run", "takes no exports");
    exporting("exports", "PORT").exits(0).says("[a] port 80");
}

#[test]
fn a_setting_of_its_own_is_not_exported() {
    installed()
        .tries("export", "exports /settings/guesses")
        .refuses("process.run", "is not a variable");
}

#[test]
fn a_script_that_it_wrote_is_not_run() {
    let project = installed();
    project
        .tries("run_own_script", "own.sh")
        .refuses("process.run", "not one of the stage's mirrored");
    assert!(project.exists(".cofferdam/build/app/a/own.sh"));
    project.confining("echo yours ran").exits(0).says("[a] yours ran");
}

#[test]
fn nothing_more_starts_once_a_tool_has_run_out_of_time() {
    let project = installed();
    project.write("source/slow.sh", "sleep 1000");
    let ran = project.tries_briefly("ignore_time_limit", "source/slow.sh").stops("ran out of time");
    assert!(!ran.starts().contains("plain"));
}
