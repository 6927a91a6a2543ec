//! The SQLite example, built with componentize-py. It is one test, since each build differs and
//! takes long to compile.

use super::{changes, succeed, unmet};
use crate::support::{Project, repository};

#[test]
fn a_deployer_in_python_keeps_the_contract_and_migrates() {
    let mut project = Project::copy_of("examples/deployers/sqlite");
    // Its compiled code is large, and of no use to a later run.
    let cache = project.outside.join("cache");
    project.env("XDG_CACHE_HOME", &cache.to_string_lossy());
    let mut componentize = project.program("componentize-py");
    componentize.arg("--wit-path").arg(repository().join("wit"));
    succeed(componentize.args("--world deployer componentize migrate -o bare.wasm".split(' ')));
    project.ok("deployer pack bare.wasm --manifest manifest.yaml --out sqlite.wasm");
    assert_eq!(unmet(&project.ok("deployer test sqlite.wasm --yes")), [""; 0]);

    // The deployer prints each file's name, and one of those now has a secret in it.
    project.env("WORD", "first_product");
    let secrets = "spec: {secrets: [{key: WORD, store: environment, value: WORD}]}";
    project.edit("sample/sample.yaml", "spec: {}", secrets);
    project.write("sample/cofferdam.yaml", "access: {database: {secrets: [WORD]}}");
    let sample = |args: &str| project.run(&format!("--json -C sample {args}"));
    sample("deployer add sqlite ../sqlite.wasm --yes").exits(0);
    let first = sample("deploy --yes").gives("database=applied").never_says("first_product");
    let first = first.says("[database] applying migrations/2_***.sql");
    let database = first.stage("database")["outputs"]["path"].as_str().unwrap().to_owned();
    let products =
        || succeed(project.program("sqlite3").arg(&database).arg("SELECT name FROM products"));
    assert_eq!(products(), "kettle\n");

    let insert = "\u{feff}INSERT INTO products VALUES ('pot');\r\n";
    project.write("sample/migrations/10_pot.sql", format!("{insert}NOT SQL"));
    sample("deploy --yes").exits(1).says("syntax error");
    assert_eq!(products(), "kettle\n");
    project.write("sample/migrations/10_pot.sql", insert);
    assert_eq!(changes(&sample("deploy --yes"), "database"), ["create migrations/10_pot.sql"]);
    assert_eq!(products(), "kettle\npot\n");

    project.write("sample/migrations/notes.sql", "-- later");
    sample("validate").exits(3).says("needs a number").says("migrations/notes.sql:1");
}
