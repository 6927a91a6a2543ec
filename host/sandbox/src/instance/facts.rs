//! What a stage is made from, as an instance of its deployer finds it.

use std::collections::BTreeSet;

use cofferdam_exec::Use;
use cofferdam_model::{Node, Step, Value};
use cofferdam_value::pointer;
use serde_json::json;

use super::{Instance, Stepped};
use crate::bindings::Error;
use crate::{Fact, Facts, Part, Purpose, Whole, Written};

/// The command and its moment are not among a stage's inputs: `plan` and `deploy` prepare alike.
const OF_THE_MOMENT: [&str; 5] = [
    "/run/command",
    "/run/is_ahead",
    "/run/is_relied_on",
    "/run/has_former_names",
    "/run/lock_timeout",
];

/// All that a hook or a health check could be told.
const VISIBLE: [&str; 7] =
    ["/variables", "/features", "/secrets", "/upstream", "/properties", "/custom", "/platform"];

impl Facts for Instance {
    fn standing(&self, purpose: Purpose) -> Vec<Part> {
        let broker = self.store.data();
        let stage = broker.inputs.stage();
        let variables = broker.grant.steering.iter().cloned().map(Part::Variable);
        let mut parts = Vec::new();
        let wholes: &[Whole] = match purpose {
            Purpose::Setup => &[Whole::Tools, Whole::Reach, Whole::Folder],
            Purpose::Deploy => {
                let checks = stage.health_checks.iter().map(|_| ());
                let sees_all = stage.hooks.values().map(|_| ()).chain(checks).next().is_some();
                parts.extend(
                    VISIBLE.iter().filter(|_| sees_all).map(|it| Part::Input((*it).to_owned())),
                );
                parts.extend(variables);
                &[Whole::Tools, Whole::Grant, Whole::Target, Whole::Stage]
            }
            Purpose::Review => {
                let own = broker.held.mirror.values().filter(|source| !source.is_folder);
                let own = own
                    .filter_map(|it| it.real.strip_prefix(&broker.host.layout.root).ok()?.to_str());
                let own = own.filter(|path| !path.starts_with(".cofferdam/"));
                parts.extend(own.map(|path| Part::File(Use::Read, path.to_owned())));
                parts.extend(Whole::WRITTEN.map(Part::Whole));
                parts.extend(variables.filter(|_| !self.plans_every_value()));
                &[Whole::Target, Whole::Backend, Whole::Environment]
            }
        };
        parts.extend(wholes.iter().copied().chain([Whole::Deployer]).map(Part::Whole));
        parts
    }

    fn used(&self) -> Vec<Part> {
        let broker = self.store.data();
        // Of the whole environment, the variables that steer the tools count by themselves.
        let counts = |it: &&String| !OF_THE_MOMENT.contains(&it.as_str()) && *it != "/environment";
        let inputs = broker.held.inputs_read.iter().filter(counts);
        inputs.cloned().map(Part::Input).chain(broker.observed_parts()).collect()
    }

    fn fact(&self, part: &Part, purpose: Purpose) -> Fact {
        let host = &self.store.data().host;
        match self.fact_here(part, purpose) {
            // Where the checkout lies is no change.
            Fact::Known(text) if purpose == Purpose::Deploy && host.key.is_shared() => {
                let root = json!(host.layout.root.to_string_lossy()).to_string();
                let is_input = matches!(part, Part::Input(_));
                let text =
                    if is_input { text.replace(root.trim_end_matches('"'), "\".") } else { text };
                Fact::Known(text)
                    .secret_if(|text| part.path().is_none() && host.masker.reveals(text))
            }
            other => other,
        }
    }
}

impl Instance {
    fn fact_here(&self, part: &Part, purpose: Purpose) -> Fact {
        let broker = self.store.data();
        let (grant, inputs) = (&broker.grant, &broker.inputs);
        let since = if purpose == Purpose::Setup { self.created } else { self.turn_began };
        let json = match part {
            Part::File(how, path) => return broker.file_fact(path, *how, purpose, since),
            Part::Outside(how, name) => return broker.outside_fact(name, *how, since),
            Part::Program(name) => json!(broker.program_fact(name)),
            Part::Input(pointer) => return self.input_fact(pointer),
            Part::Variable(name) => json!(grant.env.get(name)),
            Part::Whole(Whole::Project) if purpose == Purpose::Review => json!(null),
            Part::Whole(Whole::Project) => return broker.project_fact(since),
            Part::Whole(Whole::Deployer) => json!(broker.deployer.digest),
            Part::Whole(Whole::Tools) => json!(self.tools()),
            Part::Whole(Whole::Target) => json!(grant.target),
            Part::Whole(Whole::Backend) => {
                return self.home.as_ref().map_or(Fact::Unknown, |it| Fact::Known(it.to_json()));
            }
            Part::Whole(Whole::Folder) => {
                json!(self.built.as_ref().map(|(_, digest)| digest.to_string()))
            }
            Part::Whole(Whole::Reach) => {
                let paths = grant.read.iter().chain([&broker.stage_folder]).chain(&grant.write);
                json!([
                    grant.env,
                    Vec::from_iter(paths.map(|it| it.to_string_lossy())),
                    grant.network
                ])
            }
            Part::Whole(Whole::Environment) => {
                let fetched = [&inputs.fetched.variables, &inputs.fetched.features];
                return Fact::of(&fetched.into_iter().cloned().map(Value::Map).collect());
            }
            written => {
                let (deployment, stage) = (&*inputs.deployment, inputs.stage());
                return Written { deployment, stage, settings: &broker.settings }
                    .fact(written, purpose);
            }
        };
        Fact::Known(json.to_string())
    }

    /// Whether its plan has every value that it will apply, so that a review need bind no input.
    pub fn plans_every_value(&self) -> bool {
        self.store.data().deployer.manifest.supports(Step::ShowPlan)
    }

    /// A map may have members that the stage cannot have, beside those that it has read.
    fn input_fact(&self, pointer: &str) -> Fact {
        let inputs = &self.store.data().inputs;
        match inputs.get(pointer) {
            Ok(value) => Fact::of(&value),
            Err(Error::NotYetKnown) => Fact::Unknown,
            Err(_) => {
                let keys = inputs.keys(pointer).unwrap_or_default();
                let facts = Vec::from_iter(
                    keys.iter().map(|key| self.input_fact(&pointer::child(pointer, key))),
                );
                let members =
                    keys.iter().zip(&facts).map(|(key, it)| Some(format!("{key}={};", it.text()?)));
                let all = members.collect::<Option<_>>().map_or(Fact::Unknown, Fact::Known);
                all.secret_if(|_| facts.iter().any(|it| matches!(it, Fact::Secret(_))))
            }
        }
    }

    /// The files that its tools wrote in the project itself.
    pub fn wrote(&self) -> impl Iterator<Item = &String> {
        let broker = self.store.data();
        let is_granted =
            |file: &std::path::Path| broker.grant.write.iter().any(|it| file.starts_with(it));
        broker.held.observed.written.iter().filter(move |path| {
            let file = broker.host.layout.root.join(path);
            is_granted(&file) && file.is_file()
        })
    }

    /// The declared secrets that the deployer has asked for by name.
    pub fn secrets_asked_for(&self) -> BTreeSet<String> {
        let broker = self.store.data();
        let is_asked =
            |name: &&String| broker.held.inputs_read.contains(&pointer::child("/secrets", name));
        broker.inputs.deployment.secrets.keys().filter(is_asked).cloned().collect()
    }

    /// Fills a node's tokens as this stage sees them.
    pub fn resolve(&self, node: &Node) -> Stepped<Value> {
        let broker = self.store.data();
        broker.inputs.resolve(node).map_err(|error| broker.explain(error))
    }

    fn tools(&self) -> Vec<serde_json::Value> {
        let broker = self.store.data();
        let tools = broker
            .deployer
            .manifest
            .tools
            .keys()
            .filter_map(|tool| broker.host.identity_of(&broker.program(tool).ok()?.path));
        tools.collect()
    }
}
