//! Finishing the stages: each one's inputs, limits and secrets.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use indexmap::IndexMap;

use super::environments::Merged;
use super::health;
use super::lifecycle::{Lifecycle, RUN_ACCESS_KEY};
use super::loader::Loader;
use super::outline::{Draft, Outline};
use super::platform::Platform;
use super::record::Record;
use super::references::{References, Secrets};
use super::unstaged;
use super::workspace::name_of;
use crate::document::Kind;
use crate::{Asset, Copied, HealthCheck, Hook, Node, Place, Stage, Step, Token, merge, paths};

pub struct Lowered {
    pub stages: Vec<Stage>,
    /// The run's.
    pub hooks: IndexMap<Hook, Stage>,
    pub unstaged: Vec<Stage>,
}

pub fn lower<'a>(
    loader: &mut Loader,
    outline: &'a Outline,
    merged: &'a Merged,
    platform: &'a Platform<'a>,
    assets: &'a IndexMap<String, Asset>,
) -> Lowered {
    let references = References::read(loader, outline, merged, platform);
    let used: HashSet<_> =
        outline.stages.iter().filter_map(|stage| stage.provisioner.as_ref().map(name_of)).collect();
    let mut provisioners = HashMap::new();
    for (name, entry) in outline.workspace.provisioners.iter() {
        let provisioner = loader.if_used(used.contains(name), |loader| {
            Provisioner::read(loader, outline, &references, entry)
        });
        provisioners.insert(name, provisioner);
    }
    // An integration is opened only to refuse what it asks for.
    let integrations =
        outline.stages.iter().filter_map(|stage| stage.provisioner.as_ref()?.str_at("integration"));
    for found in integrations.filter_map(|name| loader.library.named(Kind::Integration, name)) {
        loader.open(found);
    }
    let none =
        Provisioner::read(loader, outline, &references, &Node::empty_map(&outline.spec.place));
    let shared = Shared {
        outline,
        platform,
        references,
        assets,
        lifecycle: Lifecycle::read(loader, outline),
        namespaces: all_namespaces(loader, outline),
    };

    let provisioner_of = |draft: &Draft| {
        let name = draft.provisioner.as_ref().map(name_of);
        name.and_then(|name| provisioners.get(name)).unwrap_or(&none)
    };
    let stages = outline.stages.iter().enumerate().map(|(position, draft)| {
        let provisioner = provisioner_of(draft);
        shared.references.check_upstream(loader, position, &provisioner.tokens);
        let mut stage = shared.stage(loader, draft, provisioner);
        stage.health_checks = shared.health_checks(loader, position);
        stage.hooks = shared.lifecycle.hooks(loader, &Hook::OF_STAGE, &stage);
        stage
    });
    let stages = stages.collect();

    let mut unstaged = Vec::new();
    if loader.is_v1() {
        for draft in unstaged::provisioners(outline) {
            unstaged.push(shared.stage(loader, &draft, provisioner_of(&draft)));
        }
    }
    for (draft, namespaces) in unstaged::modules(platform) {
        let mut stage = shared.stage(loader, &draft, &none);
        stage.description.set("namespaces", Node::list(namespaces, &stage.place));
        unstaged.push(stage);
    }

    let whole_run = Draft::of_run(&outline.spec.place);
    let mut run = shared.stage(loader, &whole_run, &none);
    (run.access_key, run.settings_key) = (RUN_ACCESS_KEY.to_owned(), None);
    Lowered { stages, hooks: shared.lifecycle.hooks(loader, &Hook::OF_RUN, &run), unstaged }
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
    /// The sources of the provisioners that it `depends_on`.
    needs: Vec<Copied>,
}

impl Provisioner {
    fn read(loader: &mut Loader, outline: &Outline, references: &References, entry: &Node) -> Self {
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
            .set_some("target_path", target_path(loader, entry))
            .set_some("backend", backend.map(Record::build))
            .set_some("output", output.map(Record::build))
            .set_some("script", script)
            .build();

        let trees = [&description, &settings];
        let tokens = trees
            .into_iter()
            .flat_map(Node::tokens)
            .map(|(token, place)| (token.clone(), place.clone()))
            .collect();
        let secrets = trees.into_iter().flat_map(|tree| references.check(loader, tree)).collect();
        Self { description, settings, tokens, secrets, needs: needs(loader, outline, entry) }
    }
}

fn needs(loader: &mut Loader, outline: &Outline, provisioner: &Node) -> Vec<Copied> {
    let mut names: Vec<_> = provisioner.items_at("depends_on").iter().collect();
    let (mut seen, mut needs) = (HashSet::from([name_of(provisioner)]), Vec::new());
    while let Some(name) = names.pop() {
        let other = outline.workspace.provisioners.find(loader, name);
        let Some(other) = other.filter(|other| seen.insert(name_of(other))) else { continue };
        names.extend(other.items_at("depends_on"));
        let Some(source) = other.get("source") else { continue };
        let Some(folder) = loader.source_folder(source) else { continue };
        let target = source.get("target_path").or(source.get("source_path"));
        needs.extend(
            target
                .and_then(|target| loader.path(target))
                .map(|target| Copied { source: Node::text(folder, &source.place), target }),
        );
    }
    needs
}

/// Where a build has the source, if that is not where the project has it.
fn target_path(loader: &mut Loader, provisioner: &Node) -> Option<Node> {
    let source = provisioner.get("source")?;
    let is_elsewhere = source.get("remote").or(source.get("repository")).is_some();
    let written =
        source.get("target_path").or(source.get("source_path").filter(|_| is_elsewhere))?;
    Some(Node::text(loader.path(written)?, &written.place))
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

/// What is made once for all the stages.
struct Shared<'a> {
    outline: &'a Outline,
    platform: &'a Platform<'a>,
    references: References<'a>,
    assets: &'a IndexMap<String, Asset>,
    lifecycle: Lifecycle,
    namespaces: Node,
}

impl Shared<'_> {
    /// With no health checks or hooks yet.
    fn stage(&self, loader: &mut Loader, draft: &Draft, provisioner: &Provisioner) -> Stage {
        let (entry, references) = (&draft.entry, &self.references);
        let mut secrets = provisioner.secrets.clone();
        for (.., document) in self.platform.claimed_by(draft) {
            secrets.extend(references.check(loader, document));
        }
        entry.get("enabled").into_iter().for_each(|it| references.check_enabled(loader, it));
        let description = self.description(loader, draft, provisioner);
        let namespaces = description.items_at("namespaces").iter();
        let namespaces =
            namespaces.filter_map(|it| self.platform.shared.get("namespaces")?.get(it.as_str()?));
        let provisioner_name = draft.provisioner.as_ref().map(name_of);
        let assets = self.assets.values().map(|asset| &asset.files);
        let copies: Vec<_> = assets.chain(&provisioner.needs).cloned().collect();
        let copied = copies.iter().map(|copied| &copied.source);
        let remotes = loader.remotes_in([&description].into_iter().chain(namespaces).chain(copied));
        let is_sibling =
            |other: &&Draft| other.provisioner.as_ref().map(name_of) == provisioner_name;
        let shares_folder = loader.is_v1() && provisioner_name.is_some();
        let first = self.outline.stages.iter().filter(|_| shares_folder).find(is_sibling);
        Stage {
            deployer_place: draft.deployer.as_ref().unwrap_or(entry).place.clone(),
            source: description.str_at("source").map(str::to_owned),
            remotes,
            copies,
            is_source_built: !loader.is_v1(),
            state_owner: first.unwrap_or(draft).name.clone(),
            after: draft.after.clone(),
            depends_on: super::workspace::names_at(&draft.entry, "depends_on")
                .iter()
                .filter_map(Node::as_str)
                .map(str::to_owned)
                .collect(),
            enabled: entry.get("enabled").cloned(),
            continues_on_failure: entry.str_at("on_failure") == Some("continue"),
            scope: entry.str_at("scope").map(str::to_owned),
            steps: steps(loader, draft),
            timeouts: entry.members_at("timeouts").filter_map(timeout).collect(),
            secrets: references.grant(loader, draft, secrets),
            settings: provisioner.settings.clone(),
            platform: self.platform.for_stage(draft),
            description,
            ..Stage::new(
                &draft.name,
                draft.deployer_name().unwrap_or_default(),
                provisioner_name,
                &entry.place,
            )
        }
    }

    fn health_checks(&self, loader: &mut Loader, position: usize) -> Vec<HealthCheck> {
        let draft = &self.outline.stages[position];
        let checks = draft.entry.items_at("health_checks").iter().filter_map(|entry| {
            let check = health::check(loader, &draft.name, entry)?;
            self.references.check_target(loader, position, &check.target);
            Some(check)
        });
        checks.collect()
    }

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
            .set("lifecycle", self.lifecycle.phases.clone())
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
