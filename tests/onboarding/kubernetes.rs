//! A kubeconfig whose token comes from an exec plugin, with a real API server.

use super::{follow_doctor, helper, lab, running};
use crate::support::Project;

/// Gives the user a kubeconfig for the test's server that holds no token itself.
pub fn log_in_by_plugin(project: &Project) {
    let config = std::fs::read_to_string(lab("KUBECONFIG")).unwrap();
    let mut config: serde_json::Value = serde_saphyr::from_str(&config).unwrap();
    let (user, version) = (&mut config["users"][0]["user"], "client.authentication.k8s.io/v1");
    let credential =
        serde_json::json!({"apiVersion": version, "kind": "ExecCredential", "status": user});
    let plugin = helper(project, "helpers/login", &format!("echo '{credential}'"));
    *user = serde_json::json!({"exec": {"apiVersion": version, "command": plugin, "interactiveMode": "Never"}});
    project.write("../home/.kube/config", config.to_string());
}

#[test]
fn an_exec_plugin_off_the_path_logs_in() {
    let project = running("kubectl --kubeconfig ~/.kube/config get namespace default -o name");
    log_in_by_plugin(&project);
    project.run("deploy --yes").exits(1).says("presets: [kubernetes]");
    follow_doctor(&project);
    project.ok("deploy --yes").says("[a] namespace/default");
}
