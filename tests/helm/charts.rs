//! Where charts come from: repositories, registries, and the dependencies of local ones.

use super::lab::{LOCAL, Lab, SECRET, server};
use super::{lab, with_each_helm};

impl Lab {
    fn repository_folder(&self) -> String {
        format!("{}/{}", server("CHARTS"), self.name)
    }

    fn repository(&self) -> String {
        format!("{}/{}", server("CHARTS_URL"), self.name)
    }

    fn registry(&self) -> String {
        format!("oci://{}/{}", server("REGISTRY"), self.name)
    }

    /// Puts a chart in this test's repository and registry. Its Secret is `RELEASE-NAME`.
    fn publish(&self, name: &str, version: &str) {
        let folder = self.repository_folder();
        self.chart("../published", name, version);
        self.write(
            "../published/templates/secret.yaml",
            SECRET.replace(".Name }}", &format!(".Name }}}}-{name}")),
        );
        self.helm(&format!("package ../published -d {folder}"));
        self.helm(&format!("repo index {folder}"));
        self.helm(&format!("push {folder}/{name}-{version}.tgz {} --plain-http", self.registry()));
    }
}

fn from(repository: &str, version: &str) -> String {
    format!(
        "source: {{chart_repository: '{repository}', chart_name: demo, chart_version: {version}}}"
    )
}

#[test]
fn a_chart_that_is_pulled_ahead_of_its_turn_is_not_pulled_again() {
    let lab = Lab::new(4);
    lab.publish("demo", "1.0.0");
    lab.modules(&[("a", &from(&lab.repository(), "1.0.0"))]);
    let provisioner = "provisioners: [{name: tf, tool: terraform, source: {source_path: tf}},";
    lab.edit("docs.yaml", "provisioners: [", provisioner);
    lab.edit("docs.yaml", "execution: [", "execution: [{name: infra, provisioner: tf},");
    lab.edit("docs.yaml", "depends_on: []", "depends_on: [infra]");
    let slow = "provisioner \"local-exec\" { command = \"sleep 2\" }";
    lab.write("tf/main.tf", format!("resource \"terraform_data\" \"x\" {{\n  {slow}\n}}"));
    let ran = lab.ok("deploy --yes").gives("infra=applied apps=applied");
    assert_eq!(ran.starts().matches("pull").count(), 1);
    assert!(ran.events("step_cached").iter().any(|it| it["stage"] == "apps"), "{ran}");
}

#[test]
fn repository_and_registry_charts() {
    with_each_helm(|lab| {
        lab.publish("demo", "1.0.0");
        lab.publish("demo", "v1.1.0");
        // A local chart of the same name is in the stage's folder too.
        lab.chart("demo", "demo", "9.0.0");
        let (repository, registry) = (lab.repository(), lab.registry());
        lab.modules(&[
            ("a", &from(&repository, "1.0.0")),
            ("b", &from(&repository, "1.1.0")),
            ("c", &from(&registry, "1.0.0")),
            ("d", &from(&format!("{registry}/"), "1.0.0")),
            ("e", &from(&repository, "1.0.0")),
            ("f", "source: {source_path: demo}"),
        ]);
        // A teardown fetches nothing, which must not keep the deploy from doing so.
        lab.ok("plan --destroy").gives("apps=unchanged");
        let first = lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(first.starts().matches("pull").count(), 4);
        let found =
            ["a", "b", "c", "d"].map(|it| lab.values(&format!("{it}-demo"))["from"].clone());
        assert_eq!(found, ["demo-1.0.0", "demo-v1.1.0", "demo-1.0.0", "demo-1.0.0"]);
        assert!(!lab.exists("../home/.config/helm/repositories.yaml"));

        std::fs::remove_dir_all(lab.repository_folder()).unwrap();
        lab.ok("deploy --yes").gives("apps=unchanged");
        lab.fresh_checkout();
        lab.run("plan").exits(1).says("cannot read a chart repository").says("404");
        lab.ok("destroy --force").gives("apps=destroyed");
    });
}

#[test]
fn a_range_of_versions_follows_the_repository() {
    with_each_helm(|lab| {
        lab.publish("demo", "1.0.0");
        lab.modules(&[("a", &from(&lab.repository(), "^1")), ("b", &from(&lab.registry(), "1.x"))]);
        lab.ok("deploy --yes");
        lab.ok("deploy --yes").gives("apps=unchanged");
        lab.publish("demo", "1.2.0");
        lab.publish("demo", "2.0.0");
        lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(
            ["a-demo", "b-demo"].map(|it| lab.values(it)["from"].clone()),
            ["demo-1.2.0"; 2]
        );

        lab.modules(&[("a", &from(&lab.repository(), "3.0.0"))]);
        lab.run("plan").exits(1).says("3.0.0");
    });
}

#[test]
fn a_repositorys_password_stays_secret() {
    let mut lab = lab();
    lab.publish("demo", "1.0.0");
    lab.environment = "secrets: [{key: PASS, store: environment, value: PASS}]".into();
    lab.env("PASS", "Xk29canary77Zq");
    lab.modules(&[(
        "a",
        &from(&lab.repository().replace("://", "://me:${secret:PASS}@"), "1.0.0"),
    )]);
    lab.ok("-v deploy --yes").gives("apps=applied").hides_canary();
    lab.has_canary_only_in(&[]);
}

#[test]
fn dependencies_are_fetched_and_dropped() {
    with_each_helm(|lab| {
        lab.publish("db", "1.0.0");
        lab.publish("cache", "1.0.0");
        lab.chart("library/common", "common", "1.0.0");
        lab.edit("library/common/templates/secret.yaml", ".Name }}", ".Name }}-common");
        let bare = lab.read("chart/Chart.yaml");
        let dependencies = format!(
            "dependencies:
  - {{name: db, version: ^1, repository: '{}'}}
  - {{name: cache, version: 1.0.0, repository: '{}'}}
  - {{name: common, version: 1.0.0, repository: 'file://../library/common'}}\n",
            lab.repository(),
            lab.registry()
        );
        lab.write("chart/Chart.yaml", format!("{bare}{dependencies}"));
        lab.modules(&[("web", LOCAL)]);
        assert_eq!(lab.changes(&lab.ok("deploy --yes")).len(), 5);
        assert!(!lab.exists("chart/charts") && !lab.exists("chart/Chart.lock"));

        // A lock file holds the range where it was.
        lab.helm("dependency update chart --plain-http");
        std::fs::remove_dir_all(lab.root.join("chart/charts")).unwrap();
        lab.publish("db", "1.1.0");
        lab.ok("deploy --yes").gives("apps=unchanged");
        std::fs::remove_file(lab.root.join("chart/Chart.lock")).unwrap();
        lab.ok("deploy --yes").gives("apps=applied");
        assert_eq!(lab.values("web-db")["from"], "db-1.1.0");

        lab.write("chart/Chart.yaml", bare);
        assert!(lab.changes(&lab.ok("plan")).contains(&"delete web/Secret/web-db".to_owned()));
    });
}

#[test]
fn a_chart_never_holds_our_own_files() {
    let lab = lab();
    let nested = format!("{}/web", lab.name);
    for (release, folder) in [("root", "."), ("web", &nested)] {
        lab.chart(folder, release, "1.0.0");
        let listing = "{{ $all := list }}{{ range $path, $_ := .Files }}{{ $all = append $all $path }}{{ end }}\n";
        let template = listing.to_owned() + &SECRET.replace(".Values", "(list .Values.from $all)");
        lab.write(&format!("{folder}/templates/secret.yaml"), template);
    }
    lab.modules(&[
        ("root", "source: {source_path: .}"),
        ("web", &format!("source: {{source_path: {nested}}}")),
    ]);
    lab.ok("deploy --yes");
    assert_eq!(lab.values("web"), serde_json::json!(["web-1.0.0", []]));
    let files = lab.secret("root", "values");
    assert!(
        files.contains("docs.yaml") && !files.contains(".home") && !files.contains("meta.yaml"),
        "{files}"
    );
}

#[test]
fn a_faulty_chart_fails_its_check() {
    with_each_helm(|lab| {
        lab.write("chart/templates/bad.yaml", "{{ if }}");
        lab.modules(&[("web", LOCAL)]);
        let ran = lab.run("--json deploy --yes").exits(1).says("bad.yaml");
        assert_eq!(ran.starts(), "apps:lint");
    });
}
