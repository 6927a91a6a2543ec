//! Everything that the documents can ask for and that we do not do.
//!
//! Ignoring one of these would drop a guard or change a deploy, so each is refused by name in the
//! documents that a deployment uses. To support one, act on it in `lower` and remove it here.

use crate::document::Kind::{
    self, Asset, Configuration, Deployment, Environment, Integration, Tenant, Workspace,
};
use crate::document::Version;
use crate::stage::PHASES;
use crate::{Diagnostic, Diagnostics, Hook, Node, NodeKind, Severity};

struct Rule {
    kind: Kind,
    /// Keys below `spec`, in which `*` stands for each item or member.
    path: &'static str,
    /// Whether this value asks for nothing, or for what we do anyway.
    is_harmless: fn(&Node) -> bool,
    only_in: Option<Version>,
    severity: Severity,
    hint: &'static str,
}

const fn refuse(kind: Kind, path: &'static str, hint: &'static str) -> Rule {
    Rule { kind, path, is_harmless: is_empty, only_in: None, severity: Severity::Error, hint }
}

/// For a key that changes nothing that is deployed.
const fn warn(kind: Kind, path: &'static str, hint: &'static str) -> Rule {
    Rule { severity: Severity::Warning, ..refuse(kind, path, hint) }
}

impl Rule {
    const fn unless(self, is_harmless: fn(&Node) -> bool) -> Self {
        Self { is_harmless, ..self }
    }

    const fn v1(self) -> Self {
        Self { only_in: Some(Version::V1), ..self }
    }
}

const REMOVE: &str = "remove it to deploy without it";
const IN_PIPELINE: &str = "remove it, and make this check in your pipeline";
const AS_STAGE: &str = "run these scripts as a stage of their own";
const PIN: &str = "write the versions in the modules";
const IN_SOURCE: &str = "put these files in the provisioner's source";
const USE_ENABLED: &str = "set `enabled` in each environment's `overrides.resources`";
const USE_TOOLS: &str = "choose the program under `tools` in `cofferdam.yaml`";
const IN_ENVIRONMENT: &str = "v1 merges only those of the workspace and the environments";

const RULES: &[Rule] = &[
    refuse(Deployment, "gates", IN_PIPELINE),
    refuse(Deployment, "promotion", IN_PIPELINE),
    refuse(Deployment, "versions", PIN),
    refuse(Deployment, "locking", "use `strategy: delegate` to rely on the tool's own lock")
        .v1()
        .unless(|locking| {
            locking.flag_at("enabled") != Some(true)
                || locking.str_at("strategy") == Some("delegate")
        }),
    refuse(Deployment, "stages.*.on_failure", "use `stop` or `continue`")
        .unless(|action| action.as_str() != Some("rollback")),
    refuse(Deployment, "stages.*.scripts", AS_STAGE),
    refuse(Deployment, "stages.*.namespace", REMOVE),
    refuse(Deployment, "stages.*.backend", REMOVE),
    refuse(Deployment, "lifecycle.*.scripts.*.target", REMOVE),
    refuse(
        Deployment,
        "lifecycle.*.scripts.*.priority",
        "list the scripts in the order they should run",
    )
    .unless(|priority| priority.spelling() == Some("100")),
    warn(Deployment, "properties", IN_ENVIRONMENT).v1(),
    warn(Deployment, "custom", IN_ENVIRONMENT).v1(),
    warn(Tenant, "properties", IN_ENVIRONMENT).v1(),
    refuse(Workspace, "resources.*.condition", USE_ENABLED),
    refuse(Workspace, "output_store", REMOVE),
    refuse(Workspace, "output_store_integration", REMOVE),
    refuse(Workspace, "output_store_max_age", REMOVE),
    refuse(Workspace, "cve_policy", IN_PIPELINE),
    refuse(Workspace, "checkov_policy", IN_PIPELINE),
    refuse(Workspace, "provisioners.*.gitops", REMOVE),
    refuse(
        Workspace,
        "provisioners.*.inputs_from",
        "outputs arrive under their own names, or as `${output:STAGE.KEY}`",
    ),
    refuse(Workspace, "provisioners.*.output.files", IN_SOURCE),
    refuse(Workspace, "provisioners.*.output.template", IN_SOURCE),
    refuse(Workspace, "provisioners.*.output.script", AS_STAGE),
    warn(Workspace, "provisioners.*.version", USE_TOOLS),
    warn(Workspace, "provisioners.*.integration", USE_TOOLS),
    refuse(Asset, "location.type", "keep the files in a git repository")
        .unless(|kind| kind.as_str() == Some("git")),
    refuse(Integration, "command", USE_TOOLS),
    refuse(Environment, "promotion", IN_PIPELINE),
    refuse(Environment, "overrides.remotes", REMOVE),
    refuse(Environment, "overrides.includes", IN_SOURCE),
    refuse(Environment, "overrides.output_files", IN_SOURCE),
    refuse(Environment, "overrides.resources.*.includes", IN_SOURCE),
    refuse(Environment, "overrides.resources.*.condition", USE_ENABLED),
    warn(Configuration, "policies", "write them in Rego, under `policy` in `cofferdam.yaml`"),
];

pub fn check_spec(kind: Kind, version: Version, spec: &Node, problems: &mut Diagnostics) {
    for rule in RULES
        .iter()
        .filter(|rule| rule.kind == kind && rule.only_in.is_none_or(|only| only == version))
    {
        let key = rule.path.rsplit("*.").next().unwrap_or(rule.path);
        for node in select(spec, rule.path).into_iter().filter(|node| !(rule.is_harmless)(node)) {
            let diagnostic = match rule.severity {
                Severity::Error => refusal(&format!("`{key}`"), node),
                Severity::Warning => {
                    Diagnostic::warning(format!("`{key}` has no effect")).at(&node.place)
                }
            };
            problems.add(diagnostic.hint(rule.hint));
        }
    }
    let known = Hook::OF_RUN.into_iter().chain(Hook::OF_STAGE).map(Hook::name).chain(PHASES);
    for (phase, node) in spec.members_at("lifecycle") {
        let is_run = kind == Deployment && known.clone().any(|known| known == phase);
        if !is_run && !node.items_at("scripts").is_empty() {
            let error = refusal(&format!("the hook `{phase}`"), node);
            problems.add(match kind {
                Deployment => error.suggest(phase, known.clone()),
                _ => error.hint("move these scripts to the deployment's `lifecycle`"),
            });
        }
    }
}

/// For a store that strata has, and that nobody has defined here.
pub fn store(store: &Node) -> Diagnostic {
    let name = store.as_str().unwrap_or_default();
    Diagnostic::error(format!("the store `{name}` is not defined")).at(&store.place).hint(format!(
        "add `stores: {{{name}: {{command: [PROGRAM, \"{{value}}\"]}}}}` to `cofferdam.yaml`"
    ))
}

/// For files in a remote that is neither a folder nor a git repository.
pub fn source(name: &Node) -> Diagnostic {
    refusal(&format!("fetching `{}`", name.as_str().unwrap_or_default()), name)
        .hint("check the files out inside the project, and refer to that folder")
}

fn refusal(what: &str, node: &Node) -> Diagnostic {
    Diagnostic::error(format!("{what} is not supported")).at(&node.place)
}

fn is_empty(node: &Node) -> bool {
    matches!(node.kind, NodeKind::List(_) | NodeKind::Map(_)) && node.children().next().is_none()
}

fn select<'a>(spec: &'a Node, path: &str) -> Vec<&'a Node> {
    path.split('.').fold(vec![spec], |nodes, key| match key {
        "*" => nodes.into_iter().flat_map(Node::children).collect(),
        _ => nodes.into_iter().filter_map(|node| node.get(key)).collect(),
    })
}
