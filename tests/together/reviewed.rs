//! From a plan on one runner to a verified record on another, with Terraform and Helm.

use super::{cluster_secret, with_servers};
use crate::support::{CANARY, HttpBackend, Project, repository};

const DOCUMENTS: &str = "apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: reviewed, labels: {environment: production}}
spec: {workspace: reviewed, environments: [reviewed]}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: reviewed}
spec: {secrets: [{key: DB_PASS, store: environment, value: DB_PASS}]}
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: reviewed}
spec:
  namespaces: [reviewed]
  provisioners:
    - {name: tf, tool: terraform, source: {source_path: tf}, backend: {type: http, configuration: {address: ADDRESS}}}
    - {name: helm, tool: helm}
  execution: [{name: infra, provisioner: tf}, {name: apps, provisioner: helm, depends_on: [infra]}]
---
apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: reviewed}
spec: {modules: [{name: api, module: api}]}
---
apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: api}
spec:
  type: helm
  source: {source_path: chart}
  configuration: {password: '${secret:DB_PASS}', api: {env: {JOIN: '${output:infra.address}'}}}
";

pub fn plan_review_deploy_verify() {
    let backend = HttpBackend::start();
    let mut author = with_servers(Project::copy_of("tests/cases/mixed"));
    author.write("docs.yaml", DOCUMENTS.replace("ADDRESS", &format!("'{}'", backend.url)));
    author.write(
        "tf/main.tf",
        "terraform {\n  backend \"http\" {}\n}\noutput \"address\" { value = \"one\" }",
    );
    author.env("DB_PASS", CANARY).env("CI", "true");
    let policy = format!("--policy {}", repository().join("examples/policy").display());

    // The release cannot be planned, and so not reviewed, until the address exists.
    for (planned, exit, deployed) in [
        ("infra=planned apps=deferred", 6, "infra=applied apps=deferred"),
        ("infra=unchanged apps=planned", 0, "infra=unchanged apps=applied"),
    ] {
        author.ok(&format!("plan --out reviewed.json {policy}")).gives(planned).hides_canary();
        let runner = author.checkout();
        let ran = runner
            .run(&format!("--json deploy --plan reviewed.json {policy}"))
            .exits(exit)
            .gives(deployed);
        runner.ok(&format!("audit verify --expect {}", ran.json()["audit_hash"].as_str().unwrap()));
        runner.has_canary_only_in(&[]);
    }
    assert_eq!(cluster_secret(&author, "reviewed", "api", "password"), CANARY);

    author.edit("docs.yaml", "[{name: api, module: api}]", "[]");
    author.run(&format!("deploy --yes {policy}")).exits(5).says("production may not delete");
    assert_eq!(cluster_secret(&author, "reviewed", "api", "join"), "one");
}
