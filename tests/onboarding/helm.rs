//! A release that was installed with plain Helm.

use super::kubernetes::log_in_by_plugin;
use super::{by_hand, lab};
use crate::support::Project;

#[test]
fn an_installed_release_is_unchanged() {
    for major in [3, 4] {
        let (project, helm) = (Project::new(), lab(&format!("HELM{major}")));
        let place = format!("--namespace by-hand-{}-{major}", std::process::id());
        let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\n\
                        data: {values: {{ toJson .Values | quote }} }\n";
        project
            .write("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
            .write("charts/web/values.yaml", "size: 1\ncolour: red\nshape: round\n")
            .write("charts/web/templates/map.yaml", template)
            .write("charts/web/values-big.yaml", "size: 2\ncolour: green\n")
            .write("prod.yaml", "colour: blue\n");
        log_in_by_plugin(&project);
        let values = "-f charts/web/values-big.yaml -f prod.yaml";
        by_hand(
            &project,
            &helm,
            &format!("install shop charts/web {place} --create-namespace {values}"),
        );

        let values = "--set values_files=values-big.yaml --set values_files=prod.yaml";
        project.ok(&format!("init --from charts/web --name shop {place} {values}"));
        project.write(
            "cofferdam.yaml",
            project.read("cofferdam.yaml") + &format!("tools: {{helm: {helm:?}}}\n"),
        );
        project.ok("plan --detailed-exitcode").gives("shop=unchanged");
        project.write("prod.yaml", "colour: black\n").ok("plan").gives("shop=planned");
    }
}
