//! A project whose names in the shared cluster are its own, and ways to look at that cluster.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value as Json;

use crate::support::{Project, Ran};

/// The test chart's one object. It holds all the values, as JSON.
pub const SECRET: &str = "apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data: {values: {{ toJson .Values | b64enc }} }
";

pub const LOCAL: &str = "source: {source_path: chart}";

pub fn server(name: &str) -> String {
    std::env::var(format!("COFFERDAM_TEST_{name}")).expect("run the tests with `scripts/test`")
}

pub struct Lab {
    project: Project,
    helm: String,
    /// Of the workspace and the namespace.
    pub name: String,
    /// The members of the provisioner's `configuration`.
    pub settings: String,
    /// The members of the environment's `spec`.
    pub environment: String,
    /// Whether a script stage, `first`, comes before `apps`. See [`Lab::after_outputs`].
    has_first_stage: bool,
}

impl Deref for Lab {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl DerefMut for Lab {
    fn deref_mut(&mut self) -> &mut Project {
        &mut self.project
    }
}

impl Lab {
    pub fn new(major: u8) -> Self {
        let lab = Self::around(Project::new(), major);
        lab.chart("chart", "demo", "1.0.0");
        lab
    }

    pub fn around(mut project: Project, major: u8) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let helm = server(&format!("HELM{major}"));
        project.write("cofferdam.yaml", format!("tools: {{helm: {helm:?}, terraform: tofu}}\n"));
        project.env("KUBECONFIG", &server("KUBECONFIG"));
        let (settings, environment, has_first_stage) = Default::default();
        Self { project, helm, name, settings, environment, has_first_stage }
    }

    pub fn chart(&self, folder: &str, name: &str, version: &str) {
        self.write(
            &format!("{folder}/Chart.yaml"),
            format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
        )
        .write(&format!("{folder}/values.yaml"), format!("from: {name}-{version}\n"))
        .write(&format!("{folder}/templates/secret.yaml"), SECRET);
    }

    /// Adds a stage that gives these outputs.
    pub fn after_outputs(&mut self, outputs: &Json) {
        self.has_first_stage = true;
        self.write("first/outputs.json", outputs.to_string())
            .write("first/apply.sh", "")
            .write("first/output.sh", "cat \"$WORK_PATH/first/outputs.json\" >\"$OUTPUT_PATH\"");
    }

    /// Writes the deployment `app`. Each module is its name, and the rest of its `spec`.
    pub fn modules(&self, modules: &[(&str, &str)]) {
        let Self { name, settings, environment, .. } = self;
        let document = |kind: &str, name: &str, spec: &str| {
            format!(
                "---\napiVersion: strata.huybrechts.xyz/v2\nkind: {kind}\nmeta: {{name: {name}}}\nspec: {{{spec}}}\n"
            )
        };
        let [provisioner, stage, after, lifecycle] = match self.has_first_stage {
            true => [
                "{name: first, tool: script, source: {source_path: first}, script: {file: apply.sh}},",
                "{name: first, provisioner: first},",
                "first",
                "lifecycle: {deploy_output: {scripts: [first/output.sh]}}",
            ],
            false => [""; 4],
        };
        let workspace = format!(
            "namespaces: [{name}],
              provisioners: [{provisioner} {{name: helm, tool: helm, configuration: {{{settings}}}}}],
              execution: [{stage} {{name: apps, provisioner: helm, depends_on: [{after}]}}]"
        );
        let listed: String =
            modules.iter().map(|(it, _)| format!("{{name: {it}, module: {it}}}, ")).collect();
        let mut text = document(
            "deployment",
            "app",
            &format!("workspace: {name}, environments: [app], {lifecycle}"),
        ) + &document("workspace", name, &workspace)
            + &document("environment", "app", environment)
            + &document("namespace", name, &format!("modules: [{listed}]"));
        text.extend(
            modules.iter().map(|(it, spec)| document("module", it, &format!("type: helm, {spec}"))),
        );
        self.write("docs.yaml", text);
    }

    /// Forgets all that Cofferdam has kept.
    pub fn fresh_checkout(&self) {
        std::fs::remove_dir_all(self.root.join(".cofferdam")).unwrap();
    }

    #[track_caller]
    fn output(&self, program: &str, args: &str) -> String {
        let mut command = self.program(program);
        let output = command
            .args(args.split_whitespace())
            .args(["--namespace", &self.name])
            .output()
            .unwrap();
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn helm(&self, args: &str) -> String {
        self.output(&self.helm, args)
    }

    pub fn helm_path(&self) -> &str {
        &self.helm
    }

    #[track_caller]
    pub fn kubectl(&self, args: &str) -> String {
        self.output("kubectl", args)
    }

    /// Each deployed or failed release, as `NAME:REVISION`.
    #[track_caller]
    pub fn releases(&self) -> String {
        let listed: Vec<Json> =
            serde_json::from_str(&self.helm("list --deployed --failed -o json")).unwrap();
        let word = |it: &Json| {
            format!("{}:{}", it["name"].as_str().unwrap(), it["revision"].as_str().unwrap())
        };
        listed.iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn secret(&self, name: &str, key: &str) -> String {
        self.kubectl(&format!("get secret {name} -o go-template={{{{.data.{key}|base64decode}}}}"))
    }

    /// The values that reached the cluster through the test chart.
    #[track_caller]
    pub fn values(&self, release: &str) -> Json {
        serde_json::from_str(&self.secret(release, "values")).unwrap()
    }

    /// The plan of `apps`, as `ACTION ADDRESS`, less the namespace.
    #[track_caller]
    pub fn changes(&self, ran: &Ran) -> Vec<String> {
        let plan = &ran.stage("apps")["plan"];
        let line = |it: &Json| {
            let address = it["address"].as_str().unwrap().replace(&format!("{}/", self.name), "");
            format!("{} {address}", it["action"].as_str().unwrap())
        };
        plan["changes"].as_array().unwrap_or_else(|| panic!("{ran}")).iter().map(line).collect()
    }
}
