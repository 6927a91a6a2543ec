//! `deployer new` and `deployer pack`, and the deployer that they give.

use super::{build_and_pack, cargo, unmet};
use crate::support::Project;

const PAGE: &str = "site-maker/sample/.cofferdam/build/sample/site/site/index.html";

#[test]
fn the_scaffold_builds_keeps_the_contract_and_deploys() {
    let project = Project::new();
    project.ok("deployer new site-maker");
    assert!(project.read("site-maker/src/lib.rs").lines().count() < 100);
    assert!(project.read("site-maker/README.md").contains("site_maker.wasm --out site-maker.wasm"));
    let folder = project.root.join("site-maker");
    assert!(cargo(&folder, "test --release").contains("1 passed"));
    build_and_pack(&project, &folder, "site-maker");

    let test = "-C site-maker deployer test ../../site-maker.wasm";
    project.run(test).exits(5).says("make --question").says("--yes").never_says("[site]");
    assert_eq!(unmet(&project.ok(&format!("{test} --yes"))), [""; 0]);
    assert!(!project.exists("site-maker/sample/.cofferdam"));
    assert!(!project.exists("site-maker/sample/cofferdam.lock"));

    let sample = |args: &str| project.ok(&format!("-C site-maker/sample {args}"));
    sample("deployer add site-maker ../../../site-maker.wasm --yes");
    sample("deploy --yes").gives("site=applied");
    sample("deploy --yes").gives("site=unchanged");
    project.edit("site-maker/sample/sample.yaml", "Hello", "'$(shell id) $HOME'");
    sample("deploy --yes").gives("site=applied");
    assert_eq!(project.read(PAGE), "<h1>$(shell id) $HOME</h1>\n");
    sample("destroy --force").gives("site=destroyed");
    assert!(!project.exists(PAGE));

    project.edit(
        "site-maker/sample/sample.yaml",
        "target: index.html",
        "target: [index.html]\n        destroy_targte: clean",
    );
    insta::assert_snapshot!(project.run("-C site-maker/sample validate"), @r#"
    exit 3
    --- stdout
    --- stderr
    error: `target` is not of type "string"
      --> sample.yaml:17:9
       |
    17 |         target: [index.html]
       |         ^^^^^^

    error: `destroy_targte` is not a setting of the `site-maker` deployer
      --> sample.yaml:18:9
       |
    18 |         destroy_targte: clean
       |         ^^^^^^^^^^^^^^
       |
       = hint: did you mean `destroy_target`?
    "#);

    project
        .run("deployer pack ../module.wasm --manifest site-maker/manifest.yaml --out twice.wasm")
        .exits(3)
        .says("already carries a manifest");
}

#[test]
fn new_overwrites_nothing_and_needs_a_usable_name() {
    let project = Project::new();
    project.write("taken/notes.txt", "mine");
    project.run("deployer new taken").exits(2).says("`taken` is not empty");
    project.run("deployer new ../up").exits(2).says("cannot be a deployer's name");
    project.run("deployer new script").exits(2).says("is a built-in deployer");
    project.ok("deployer new taken elsewhere/deep");
    assert!(project.read("elsewhere/deep/manifest.yaml").contains("name: taken"));
}

#[test]
fn pack_says_what_is_wrong_with_its_input() {
    let project = Project::new();
    project.write("empty.wasm", b"\0asm\x0d\0\x01\0").write("text.wasm", "hello");
    project.write("manifest.yaml", "format: 1\nname: x\nstpes: []\n");
    let pack = |args: &str| project.run(&format!("deployer pack {args} --out out.wasm"));
    pack("text.wasm").exits(3).says("it is not WebAssembly");
    pack("empty.wasm").exits(3).says("`cofferdam:manifest`");
    pack("empty.wasm --manifest manifest.yaml").exits(3).says("`manifest.yaml`").says("line 3");
    assert!(!project.exists("out.wasm"));

    project.write("manifest.yaml", "\u{feff}format: 1\r\nname: x\r\nsteps: []\r\n");
    assert!(pack("empty.wasm --manifest manifest.yaml").exits(0).stdout.starts_with("packed `x`"));
}
