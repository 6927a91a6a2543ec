//! Checking what tokens name, and learning from that which secrets each stage needs.

use std::collections::{BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};

use super::environments::Merged;
use super::loader::Loader;
use super::outline::{Draft, Outline};
use super::platform::Platform;
use super::stores::Section;
use crate::{Beyond, Declared, Diagnostic, Node, Place, SecretGrant, Store, Token, enabled};

pub type Secrets = BTreeSet<String>;

pub struct References<'a> {
    outline: &'a Outline,
    merged: &'a Merged,
    stages: IndexSet<&'a str>,
    /// Those in what every stage gets.
    common: Secrets,
    /// Those in modules, by the modules' type and namespace. `None` is no type, and all namespaces.
    in_modules: HashMap<(Option<&'a str>, Option<&'a str>), Secrets>,
}

impl<'a> References<'a> {
    /// Checks the trees that stages share, each once.
    pub fn read(
        loader: &mut Loader,
        outline: &'a Outline,
        merged: &'a Merged,
        platform: &'a Platform,
    ) -> Self {
        let stages = outline.stages.iter().map(|stage| &*stage.name).collect();
        let mut this =
            Self { outline, merged, stages, common: Secrets::new(), in_modules: HashMap::new() };
        let shared = &platform.shared;
        let namespaces = || shared.members_at("namespaces");
        let constants = merged.variables.values().filter_map(|declared| match &declared.store {
            Store::Constant(node) => Some(node),
            _ => None,
        });
        let sections = shared.members().filter(|(key, _)| !["namespaces", "claimed"].contains(key));
        let sections = sections.chain(namespaces().flat_map(|(_, namespace)| namespace.members()));
        let sections = sections.filter(|(key, _)| *key != "modules").map(|(_, section)| section);
        let trees =
            [&merged.properties, &merged.custom].into_iter().chain(constants).chain(sections);
        this.common = trees.flat_map(|tree| this.check(loader, tree)).collect();

        // In v1 a module that nothing deploys may name keys that only other deployments have.
        let is_strict = !loader.is_v1();
        for (_, module) in shared.members_at("modules") {
            loader.if_used(false, |loader| this.check(loader, module));
        }
        for (name, namespace) in namespaces() {
            for (_, module) in namespace.members_at("modules") {
                let module_type = module.str_at("type");
                let is_used = is_strict || platform.modules.is_deployed(module_type, name);
                let secrets = loader.if_used(is_used, |loader| this.check(loader, module));
                for scope in [None, Some(name)] {
                    this.in_modules
                        .entry((module_type, scope))
                        .or_default()
                        .extend(secrets.iter().cloned());
                }
            }
        }
        this
    }

    /// Reports the tokens in a tree that name nothing, and gives the secrets that the others name.
    pub fn check(&self, loader: &mut Loader, tree: &Node) -> Secrets {
        let mut secrets = Secrets::new();
        for (token, place) in tree.tokens() {
            match token {
                Token::Variable(key) => {
                    self.is_declared(loader, Section::Variables, key, place);
                }
                Token::Feature(key) => {
                    self.is_declared(loader, Section::Features, key, place);
                }
                Token::Secret(key) => {
                    secrets.extend(
                        self.is_declared(loader, Section::Secrets, key, place).then(|| key.clone()),
                    );
                }
                Token::Output { stage, .. } if stage.contains('/') => {
                    loader.use_foreign(&self.outline.deployment.name, token, place);
                }
                Token::Output { stage, .. } if !self.stages.contains(&**stage) => {
                    let error = Diagnostic::error(format!("`{token}` names no stage")).at(place);
                    loader.problems.add_unknown(error, stage, self.stages.iter().copied());
                }
                Token::Output { .. } => {}
            }
        }
        secrets
    }

    /// Reports the outputs, among a stage's own settings, of stages that it does not wait for.
    pub fn check_upstream(&self, loader: &mut Loader, position: usize, tokens: &[(Token, Place)]) {
        let name = self.stages[position];
        for (token, place) in tokens {
            let Token::Output { stage, .. } = token else { continue };
            let Some(source) = self.stages.get_index_of(&**stage) else { continue };
            if source == position {
                let hint = "a stage sees only the outputs of the stages before it";
                loader.error(place, format!("`{name}` uses its own output `{token}`"), hint);
            } else if !self.outline.upstream.precedes(source, position) {
                let message = format!("`{name}` uses `{token}`, but does not wait for `{stage}`");
                loader.error(
                    place,
                    message,
                    format!("add `{stage}` to the `depends_on` of `{name}`"),
                );
            }
        }
    }

    /// A health check may also name the outputs of its own stage.
    pub fn check_target(&self, loader: &mut Loader, position: usize, target: &Node) {
        self.check(loader, target);
        let is_own = |token: &Token| matches!(token, Token::Output { stage, .. } if stage == self.stages[position]);
        let others = target.tokens().into_iter().filter(|(token, _)| !is_own(token));
        let others: Vec<_> = others.map(|(token, place)| (token.clone(), place.clone())).collect();
        self.check_upstream(loader, position, &others);
    }

    /// `enabled` must be known before any stage runs.
    pub fn check_enabled(&self, loader: &mut Loader, enabled: &Node) {
        self.check(loader, enabled);
        enabled.spelling().and_then(|text| loader.problems.take(enabled::switch(text, enabled)));
        for (token, place) in enabled.tokens() {
            let unknown = match token {
                Token::Feature(_) => None,
                Token::Variable(key) => match self.merged.variables.get(key).map(|it| &it.store) {
                    Some(Store::Constant(node)) => node.tokens().first().map(|(token, _)| *token),
                    _ => None,
                },
                _ => Some(token),
            };
            loader.problems.0.extend(unknown.map(|token| enabled::not_known(token, place)));
        }
    }

    /// `named` are the secrets in what only this stage gets.
    pub fn grant(&self, loader: &mut Loader, stage: &Draft, mut named: Secrets) -> SecretGrant {
        named.extend(self.common.iter().cloned());
        for scope in stage.targets.module_scopes(&self.outline.workspace) {
            let in_modules = [None, stage.deployer_name()]
                .map(|module_type| self.in_modules.get(&(module_type, scope)));
            named.extend(in_modules.into_iter().flatten().flatten().cloned());
        }
        for listed in stage.entry.items_at("secrets") {
            match listed.as_str().unwrap_or_default() {
                "*" => named.extend(self.merged.secrets.keys().cloned()),
                key => named.extend(
                    self.is_declared(loader, Section::Secrets, key, &listed.place)
                        .then(|| key.to_owned()),
                ),
            }
        }
        let beyond = match stage.entry.get("secrets") {
            Some(_) => Beyond::None,
            None if loader.is_v1() => Beyond::ThoseItsSourcesName,
            None => Beyond::All,
        };
        SecretGrant { named, beyond }
    }

    fn declared(&self, section: Section) -> &IndexMap<String, Declared> {
        match section {
            Section::Variables => &self.merged.variables,
            Section::Features => &self.merged.features,
            Section::Secrets => &self.merged.secrets,
        }
    }

    fn is_declared(&self, loader: &mut Loader, section: Section, key: &str, place: &Place) -> bool {
        let is_declared = self.declared(section).contains_key(key);
        if !is_declared && self.merged.is_complete {
            let list = section.key();
            let error = Diagnostic::error(format!("`{key}` is not among the deployment's {list}"))
                .at(place);
            match Section::ALL.into_iter().find(|other| self.declared(*other).contains_key(key)) {
                Some(other) => loader
                    .problems
                    .add(error.hint(format!("it is declared under `{}`", other.key()))),
                None => {
                    let error =
                        error.hint(format!("declare it under `{list}` in one of its environments"));
                    loader.problems.add_unknown(
                        error,
                        key,
                        self.declared(section).keys().map(String::as_str),
                    );
                }
            }
        }
        is_declared
    }
}
