//! Finishing the stages: each one's inputs, limits and secrets.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::environments::Merged;
use super::loader::Loader;
use super::outline::{Draft, LIFECYCLE_TYPE, Outline};
use super::platform::Platform;
use super::record::Record;
use super::references::{References, Secrets};
use super::workspace::name_of;
use crate::document::Kind;
use crate::{Diagnostic, Node, Place, Stage, Step, Token, merge, paths, unsupported};

pub fn lower(
    loader: &mut Loader,
    outline: &Outline,
    merged: &Merged,
    platform: &Platform,
) -> Vec<Stage> {
    let references = References::read(loader, outline, merged, platform);
    let used: HashSet<_> =
        outline.stages.iter().filter_map(|stage| stage.provisioner.as_ref().map(name_of)).collect();
    let mut provisioners = HashMap::new();
    for (name, entry) in outline.workspace.provisioners.iter() {
        let provisioner = loader
            .if_used(used.contains(name), |loader| Provisioner::read(loader, &references, entry));
        provisioners.insert(name, provisioner);
    }
    // An integration is opened only to refuse what it asks for.
    let integrations =
        outline.stages.iter().filter_map(|stage| stage.provisioner.as_ref()?.str_at("integration"));
    for found in integrations.filter_map(|name| loader.library.named(Kind::Integration, name)) {
        loader.open(found);
    }
    let none = Provisioner::read(loader, &references, &Node::empty_map(&outline.spec.place));
    let shared = Shared {
        outline,
        lifecycle: lifecycle(loader, outline),
        namespaces: all_namespaces(loader, outline),
    };

    let stages = outline.stages.iter().enumerate().map(|(position, draft)| {
        let name = draft.provisioner.as_ref().map(name_of);
        let provisioner = name.and_then(|name| provisioners.get(name)).unwrap_or(&none);
        references.check_upstream(loader, position, &provisioner.tokens);
        let mut secrets = provisioner.secrets.clone();
        secrets.extend(
            platform
                .claimed_by(draft)
                .flat_map(|(.., document)| references.check(loader, document)),
        );
        Stage {
            name: draft.name.clone(),
            place: draft.entry.place.clone(),
            deployer: draft.deployer_name().unwrap_or_default().to_owned(),
            deployer_place: draft.deployer.as_ref().unwrap_or(&draft.entry).place.clone(),
            provisioner: name.map(str::to_owned),
            source: provisioner.description.str_at("source").map(str::to_owned),
            after: draft.after.clone(),
            steps: steps(loader, draft),
            timeouts: draft.entry.members_at("timeouts").filter_map(timeout).collect(),
            secrets: references.grant(loader, draft, secrets),
            description: shared.description(loader, draft, provisioner),
            settings: provisioner.settings.clone(),
            platform: platform.for_stage(draft),
        }
    });
    stages.collect()
}

fn steps(loader: &mut Loader, draft: &Draft) -> Option<Vec<Step>> {
    let list = draft.entry.get("steps")?;
    if list.items().is_empty() {
        loader.error(
            &list.place,
            "with no `steps`, the stage would do nothing",
            "list some, or remove the key to run them all",
        );
    }
    Some(list.items().iter().filter_map(|step| Step::named(step.as_str()?)).collect())
}

fn timeout((step, seconds): (&str, &Node)) -> Option<(Step, Duration)> {
    Some((Step::named(step)?, Duration::from_secs(seconds.spelling()?.parse().ok()?)))
}

/// What the stages of one provisioner have in common.
struct Provisioner {
    /// Its part of the `/stage` input.
    description: Node,
    settings: Node,
    tokens: Vec<(Token, Place)>,
    secrets: Secrets,
}

impl Provisioner {
    fn read(loader: &mut Loader, references: &References, entry: &Node) -> Self {
        let mut settings = Node::empty_map(&entry.get("configuration").unwrap_or(entry).place);
        let layers = ["properties", "configuration"].into_iter().filter_map(|key| entry.get(key));
        layers.for_each(|layer| merge::deep(&mut settings, layer));

        let source = entry
            .get("source")
            .and_then(|source| Some(Node::text(loader.source_folder(source)?, &source.place)));
        let script =
            entry.get("script").and_then(|script| self::script(loader, script, source.as_ref()));
        let backend = entry
            .get("backend")
            .map(|backend| Record::of(backend).copy(&["type"]).copy_maps(&["configuration"]));
        let output =
            entry.get("output").map(|output| Record::of(output).copy(&["format", "emits"]));
        let description = Record::of(entry)
            .set("provisioner", entry.get("name").cloned())
            .set("source", source)
            .set_some("target_path", entry.at("source.target_path").cloned())
            .set_some("backend", backend.map(Record::build))
            .set_some("output", output.map(Record::build))
            .set_some("script", script)
            .build();
        if let Some(target) = description.get("target_path") {
            loader.path(target);
        }

        let trees = [&description, &settings];
        let tokens = trees
            .into_iter()
            .flat_map(Node::tokens)
            .map(|(token, place)| (token.clone(), place.clone()))
            .collect();
        let secrets = trees.into_iter().flat_map(|tree| references.check(loader, tree)).collect();
        Self { description, settings, tokens, secrets }
    }
}

fn script(loader: &mut Loader, script: &Node, source: Option<&Node>) -> Option<Node> {
    for (token, place) in
        script.tokens().into_iter().filter(|(token, _)| matches!(token, Token::Secret(_)))
    {
        let message = format!("`{token}` cannot be an argument, which other processes can see");
        loader.error(place, message, "read the secret from the script's environment");
    }
    let file = script.get("file")?;
    let path =
        paths::join(source.and_then(Node::as_str).unwrap_or("."), file.as_str()?, &file.place);
    let path = Node::text(loader.problems.take(path)?, &file.place);
    Some(Record::of(script).set("file", path).copy_lists(&["args"]).build())
}

/// The parts of the `/stage` input that are made once.
struct Shared<'a> {
    outline: &'a Outline,
    lifecycle: Node,
    namespaces: Node,
}

impl Shared<'_> {
    fn description(&self, loader: &mut Loader, draft: &Draft, provisioner: &Provisioner) -> Node {
        let (workspace, place) = (&self.outline.workspace, &draft.entry.place);
        for name in draft.entry.items_at("helm_namespaces") {
            workspace.namespaces.find(loader, name);
        }
        let namespaces = match draft.targets.is_empty() {
            true => self.namespaces.clone(),
            false => Node::list(
                draft.targets.among(&workspace.namespaces).map(|name| Node::text(name, place)),
                place,
            ),
        };
        let only_topology = match draft.entry.items_at("topologies") {
            [only] => Some(only),
            _ => None,
        };
        let mut description = Record::of(&draft.entry)
            .copy(&["name"])
            .text("deployment", &*self.outline.deployment.name)
            .set("topology", draft.entry.get("topology").or(only_topology).cloned())
            .set("namespaces", namespaces)
            .copy_some(&["helm_namespaces"])
            .set("lifecycle", self.lifecycle.clone())
            .build();
        merge::shallow(&mut description, &provisioner.description);
        description
    }
}

fn all_namespaces(loader: &Loader, outline: &Outline) -> Node {
    let mut names: Vec<_> = outline.workspace.namespaces.iter().collect();
    if !loader.is_v1() {
        names.sort_by_key(|(name, _)| *name);
    }
    Node::list(
        names.into_iter().map(|(name, entry)| Node::text(name, &entry.place)),
        &outline.spec.place,
    )
}

fn lifecycle(loader: &mut Loader, outline: &Outline) -> Node {
    let phases = outline
        .spec
        .members_at("lifecycle")
        .filter(|(phase, _)| unsupported::PHASES.contains(phase));
    let phases = phases.map(|(name, phase)| {
        let files =
            phase.items_at("scripts").iter().map(|script| script.get("file").unwrap_or(script));
        (
            name,
            Node::list(
                files.filter_map(|file| Some(Node::text(loader.path(file)?, &file.place))),
                &phase.place,
            ),
        )
    });
    let lifecycle =
        Node::map(phases, &outline.spec.get("lifecycle").unwrap_or(&outline.spec).place);
    if lifecycle.children().any(|phase| !phase.items().is_empty())
        && !outline.stages.iter().any(|stage| stage.deployer_name() == Some(LIFECYCLE_TYPE))
    {
        let warning = Diagnostic::warning("no stage runs this `lifecycle`").at(&lifecycle.place);
        loader.problems.add(warning.hint(format!("add a `{LIFECYCLE_TYPE}` stage")));
    }
    lifecycle
}
