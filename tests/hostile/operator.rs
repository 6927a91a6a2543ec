//! Reviewing, approving and upgrading a stranger's deployer.

use cofferdam_test_guests::MISBEHAVING;

use super::{MANIFEST, installed, offered, with_manifest};

#[test]
fn inspect_runs_no_code_and_puts_broad_grants_first() {
    let project = offered(MANIFEST);
    let manifest = format!("{MANIFEST}access: {{presets: [docker], network: true}}");
    // There is no code in it to run, or to compile.
    project.write("stranger.wasm", with_manifest(b"\0asm\x0d\0\x01\0", &manifest));
    let report = project.run("deployer inspect stranger.wasm").exits(0).stdout;
    let (first, rest) =
        report.split_once("\n\nBroad grants\n").unwrap().1.split_once("\nReads\n").unwrap();
    for grant in [
        "`bash`, an interpreter",
        "any text",
        "Docker socket",
        "secrets and the network",
        "can learn the secrets",
    ] {
        assert!(first.contains(grant), "{grant}: {report}");
    }
    assert!(rest.contains("Command name\n  $ echo {it:name}\n  in apply"), "{report}");
}

#[test]
fn nothing_is_pinned_or_run_without_approval() {
    let project = offered(MANIFEST);
    project
        .run("deployer add stranger.wasm")
        .exits(5)
        .says("Broad grants")
        .says("was not approved");
    assert!(!project.exists("cofferdam.lock"));
    project.write("cofferdam.yaml", "deployers: {stranger: {source: stranger.wasm}}");
    project.run("deploy --yes").exits(5).says("has not been approved");
    project.ok("deployer add stranger --yes");
    project.ok("deploy --yes").says("plain ran");
}

#[test]
fn changed_bytes_are_refused() {
    let project = installed();
    let empty_section = [0, 1, 0];
    project.write(
        "stranger.wasm",
        [&with_manifest(MISBEHAVING, MANIFEST)[..], &empty_section].concat(),
    );
    project.run("deploy --yes").exits(5).says("has changed since it was approved");
    project
        .run("deployer add stranger")
        .exits(5)
        .says("The grant is the one approved before; the code or its source is not");
}

#[test]
fn a_lock_file_that_shows_another_manifest_is_refused() {
    let project = installed();
    project.edit("cofferdam.lock", "bash: [bash]", "bash: [true]");
    project.run("deploy --yes").exits(5).says("another manifest than `cofferdam.lock` shows");
}

#[test]
fn a_changed_source_is_refused() {
    let project = installed();
    project.write("copy.wasm", with_manifest(MISBEHAVING, MANIFEST));
    project.write("cofferdam.yaml", "deployers: {stranger: {source: copy.wasm}}");
    project.run("deploy --yes").exits(5).says("another source than the one approved");
}

#[test]
fn an_upgrade_shows_how_the_grant_differs() {
    let project = installed();
    let before = project.read("cofferdam.lock");
    let manifest = MANIFEST.replace("[plain ran]", "[upgraded]") + "access: {network: true}";
    project.write("stranger.wasm", with_manifest(MISBEHAVING, &manifest));
    project
        .run("deployer add stranger")
        .exits(5)
        .says("Network\n  - none\n  + all of it\nCommand plain\n  - $ echo \"plain ran\"\n  + $ echo upgraded\n");
    assert_eq!(project.read("cofferdam.lock"), before);
    project.ok("deployer add stranger --yes");
    project.ok("deploy --yes").says("[a] upgraded");
}

#[test]
fn a_built_ins_name_cannot_be_taken() {
    let project = offered(&MANIFEST.replace("name: stranger", "name: script"));
    for arguments in ["stranger.wasm", "script stranger.wasm"] {
        project
            .run(&format!("deployer add {arguments} --yes"))
            .exits(3)
            .says("cannot be added as `script`");
    }
    // Nor does calling itself one bring a built-in's secrets.
    project.ok("deployer add stranger stranger.wasm --yes");
    project.tries("get_input", "/secrets/THEIRS").refuses("inputs.get", "not granted the secret");
}
