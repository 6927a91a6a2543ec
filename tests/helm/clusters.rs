//! Which cluster a stage talks to.

use std::fs::read_to_string;

use serde_json::json;

use super::lab::{LOCAL, server};
use super::{lab, with_each_helm};

#[test]
fn the_kubeconfig_is_an_earlier_stages_sensitive_output() {
    with_each_helm(|mut lab| {
        let other = read_to_string(server("OTHER_KUBECONFIG")).unwrap();
        let token = other.split('"').nth(1).unwrap();
        lab.after_outputs(&json!({"config": {"value": other, "sensitive": true}}));
        lab.settings = "kubeconfig: '${output:first.config}'".into();
        lab.modules(&[("web", LOCAL)]);
        lab.ok("plan").gives("first=planned apps=deferred");
        lab.ok("-v deploy --yes").gives("first=applied apps=applied").never_says(token);
        let on_disk = lab
            .program("grep")
            .args(["-rl", "--exclude=outputs.json", token, ".cofferdam"])
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&on_disk.stdout), "");

        let listed = lab.run(&format!("exec app apps -- list --short -n {}", lab.name)).exits(0);
        assert_eq!(listed.stdout.trim(), "web");
        assert_eq!(lab.releases(), "");
        lab.env("KUBECONFIG", &server("OTHER_KUBECONFIG"));
        assert_eq!(lab.releases(), "web:1");
        lab.ok("destroy --force");
        assert_eq!(lab.releases(), "");
    });
}

#[test]
fn a_chosen_cluster_is_never_replaced_by_the_current_one() {
    with_each_helm(|mut lab| {
        lab.environment = "secrets: [{key: CONFIG, store: environment, value: CONFIG}],
            variables: [{key: NONE, store: constant, value: ''}]"
            .into();
        lab.env("CONFIG", "\n");
        for (settings, code, message) in [
            ("kubeconfig: '${var:NONE}'", 3, "`kubeconfig` is empty"),
            ("kubeconfig: null", 3, "`kubeconfig`"),
            ("kubeconfig: missing.yaml", 3, "not a file in the project"),
            ("kubeconfig: '${secret:CONFIG}'", 1, "the kubeconfig names no cluster"),
            ("kube_context: '${var:NONE}'", 3, "`kube_context` is empty"),
            ("kube_context: typo", 1, "typo"),
        ] {
            lab.settings = settings.into();
            lab.modules(&[("web", LOCAL)]);
            lab.run("deploy --yes").exits(code).says(message);
        }
        assert_eq!(lab.releases(), "");
    });
}

#[test]
fn the_deployments_context_is_used_unless_the_provisioner_has_one() {
    let mut lab = super::lab();
    for (settings, code, releases) in [("", 1, ""), ("kube_context: lab", 0, "web:1")] {
        lab.settings = settings.into();
        lab.modules(&[("web", LOCAL)]);
        lab.edit("docs.yaml", "environments: [app],", "environments: [app], kube_context: typo,");
        lab.run("deploy --yes").exits(code);
        assert_eq!(lab.releases(), releases);
    }
}

#[test]
fn a_deployed_stage_does_not_move_to_another_cluster_unnoticed() {
    with_each_helm(|mut lab| {
        lab.modules(&[("web", LOCAL)]);
        lab.ok("deploy --yes");
        lab.write("kube/other config", read_to_string(server("OTHER_KUBECONFIG")).unwrap());
        lab.settings = "kubeconfig: kube/other config, kube_context: lab".into();
        lab.modules(&[("web", LOCAL)]);
        for command in ["deploy --yes", "destroy --force"] {
            lab.run(command)
                .exits(1)
                .says("this is not the cluster where")
                .says("`cofferdam state forget app apps`");
        }
        lab.ok("state forget app apps");
        lab.ok("deploy --yes").gives("apps=applied");
    });
}

#[test]
fn an_account_that_is_limited_to_its_namespace_can_deploy() {
    let mut lab = lab();
    let name = lab.name.clone();
    lab.kubectl(&format!("create namespace {name}"));
    lab.kubectl(&format!("create rolebinding ci --clusterrole cluster-admin --user {name}"));
    let config = read_to_string(server("KUBECONFIG")).unwrap();
    lab.write("../limited", config.replace("{token:", &format!("{{as: {name}, token:")));
    lab.write(
        "cofferdam.yaml",
        lab.read("cofferdam.yaml")
            + &format!("access: {{helm: {{read: ['{}/limited']}}}}", lab.outside.display()),
    );
    lab.settings = format!("kubeconfig: '{}/limited'", lab.outside.display());
    lab.modules(&[("a", LOCAL), ("b", LOCAL)]);
    lab.ok("deploy --yes").gives("apps=applied");
    lab.modules(&[("a", LOCAL)]);
    lab.ok("deploy --yes").gives("apps=applied");
    assert_eq!(lab.releases(), "a:1");
}
