//! The compose deployer, with real Docker daemons: one a Swarm manager, one not.

mod documents;
mod failures;
mod files;
mod lifecycle;
mod names;
mod values;

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::{Project, Ran};

const IMAGE: &str = "127.0.0.1:5000/busybox:lab";
/// The keys of a service that idles, and that stops and updates at once.
const IDLE: &str = "image: '127.0.0.1:5000/busybox:lab', command: [sleep, '3600'], \
    stop_grace_period: 0s, deploy: {update_config: {monitor: 100ms}, restart_policy: {delay: 100ms}}";

/// Makes a test for each mode of each function that takes a [`Lab`].
macro_rules! in_both_modes {
    ($($test:ident),* $(,)?) => {
        mod stack {
            $(#[test] fn $test() { super::$test(crate::compose::Lab::new("stack")) })*
        }
        mod plain {
            $(#[test] fn $test() { super::$test(crate::compose::Lab::new("compose")) })*
        }
    };
}
use in_both_modes;

/// A project whose deployment and first namespace share a name that no other test has.
struct Lab {
    project: Project,
    mode: &'static str,
    name: String,
}

fn use_daemon(project: &mut Project, mode: &str) {
    let setting = |name| std::env::var(name).expect("run the tests with `scripts/test`");
    let host =
        if mode == "stack" { "COFFERDAM_TEST_DOCKER_SWARM" } else { "COFFERDAM_TEST_DOCKER_PLAIN" };
    project.env("DOCKER_HOST", &setting(host));
    project.env("DOCKER_CONFIG", &setting("COFFERDAM_TEST_DOCKER_CONFIG"));
}

fn document(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: strata.huybrechts.xyz/v2\nkind: {kind}\nmeta: {{name: {name}}}\nspec: {{{spec}}}\n"
    )
}

impl Lab {
    fn new(mode: &'static str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("t{}x{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let mut project = Project::new();
        use_daemon(&mut project, mode);
        let lab = Self { project, mode, name };
        let (name, project) = (&lab.name, &lab.project);
        let workspace = format!(
            "namespaces: [{name}], execution: [{{name: web, provisioner: web}}], \
             provisioners: [{{name: web, tool: compose, configuration: {{mode: {mode}}}}}]"
        );
        let deployment =
            "workspace: app, environments: [app], stages: [{step: web, timeouts: {apply: 120}}]";
        project.write("workspace.yaml", document("workspace", "app", &workspace));
        project.write("deployment.yaml", document("deployment", name, deployment));
        project.write(
            "namespace.yaml",
            document("namespace", name, "modules: [{name: app, module: app}]"),
        );
        lab.environment("");
        lab
    }

    fn environment(&self, spec: &str) -> &Self {
        self.project.write("environment.yaml", document("environment", "app", spec));
        self
    }

    /// The keys of the module `app`, beside its type.
    fn module(&self, keys: &str) -> &Self {
        let spec = format!("type: compose, {keys}");
        self.project.write("module.yaml", document("module", "app", &spec));
        self
    }

    /// Gives the module one generated service, `app`, with these keys too.
    fn generated(&self, keys: &str) -> &Self {
        self.module(&format!("services: [{{name: app, configuration: {{{IDLE}}}, {keys}}}]"))
    }

    /// Gives the module this compose file, in which `IDLE` and `IMAGE` are spelt out.
    fn written(&self, file: &str) -> &Self {
        self.project.write("web/compose.yml", file.replace("IDLE", IDLE).replace("IMAGE", IMAGE));
        self.module("compose_file: web/compose.yml")
    }

    #[track_caller]
    fn deploy(&self, status: &str) -> Ran {
        let ran = self.project.ok("deploy --yes");
        assert_eq!(ran.stage("web")["status"], status, "{ran}");
        ran
    }

    /// The changes, as `ACTION SERVICE`, without the first namespace's name.
    #[track_caller]
    fn plan(&self, flags: &str) -> String {
        let plan = self.project.ok(&format!("plan {flags}")).stage("web")["plan"].clone();
        let word = |it: &serde_json::Value| {
            format!("{} {}", it["action"].as_str().unwrap(), it["address"].as_str().unwrap())
        };
        let words: Vec<_> = plan["changes"].as_array().into_iter().flatten().map(word).collect();
        words.join(", ").replace(&format!("{}/", self.name), "")
    }

    #[track_caller]
    fn docker(&self, args: &[&str]) -> String {
        let output = self.project.program("docker").args(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The ID of a service's running container; empty if it has none.
    fn container(&self, service: &str) -> String {
        let filter = format!("name=^{}[_-]{service}[.-]1", self.name);
        self.docker(&["ps", "--quiet", "--filter", &filter]).trim().to_owned()
    }

    #[track_caller]
    fn inside(&self, service: &str, script: &str) -> String {
        self.docker(&["exec", &self.container(service), "sh", "-c", script])
    }

    /// An entry of the environment of a service's own process.
    #[track_caller]
    fn received(&self, service: &str, key: &str) -> Option<String> {
        let entries = self.inside(service, "cat /proc/1/environ");
        entries.split('\0').find_map(|it| Some(it.strip_prefix(key)?.strip_prefix('=')?.to_owned()))
    }
}

/// A daemon has addresses for only some thirty networks.
impl Drop for Lab {
    fn drop(&mut self) {
        self.project.run("destroy --force");
    }
}
