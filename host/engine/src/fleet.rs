//! Runs that involve several deployments, because one reads another's outputs.

use std::collections::HashMap;
use std::sync::Arc;

use cofferdam_model::{Deployment, Diagnostic, Diagnostics};
use cofferdam_sandbox::{Outputs, Trust};
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::ledger::{Progress, Record};
use crate::run::Run;
use crate::{Engine, Failure, Goal, Outcome, Report, Request};

/// The outputs that one deployment has given for another, by `DEPLOYMENT/STAGE`.
#[derive(Default)]
pub struct Supplies(Mutex<HashMap<String, Arc<Outputs>>>);

impl Supplies {
    pub fn add(&self, deployment: &str, outputs: Arc<Outputs>) {
        self.0.lock().insert(format!("{deployment}/{}", outputs.stage), outputs);
    }

    fn get(&self, deployment: &str, stage: &str) -> Option<Arc<Outputs>> {
        self.0.lock().get(&format!("{deployment}/{stage}")).cloned()
    }
}

impl Engine {
    /// Every deployment, each after those whose outputs it reads.
    pub fn load_all(&self) -> Result<Vec<Arc<Deployment>>, Failure> {
        let mut ordered = IndexMap::new();
        for listing in self.project.deployments().iter().filter(|it| !it.runs_only_by_name) {
            self.order(self.load(Some(&listing.name))?, &mut Vec::new(), &mut ordered)?;
        }
        Ok(ordered.into_values().collect())
    }

    /// Adds a deployment after all that it reads from. `path` is those that wait for it.
    fn order(
        &self,
        deployment: Arc<Deployment>,
        path: &mut Vec<String>,
        ordered: &mut IndexMap<String, Arc<Deployment>>,
    ) -> Result<(), Diagnostics> {
        path.push(deployment.name.clone());
        for ((other, _), place) in &deployment.foreign_outputs {
            if path.contains(other) {
                let message = format!(
                    "deployments read each other's outputs: {} -> {other}",
                    path.join(" -> ")
                );
                return Err(Diagnostic::error(message)
                    .at(place)
                    .hint("move what both need into a third")
                    .into());
            }
            if let Some(listing) = self.project.select(other).first()
                && !ordered.contains_key(other)
            {
                self.order(self.project.load(listing)?.into(), path, ordered)?;
            }
        }
        path.pop();
        ordered.entry(deployment.name.clone()).or_insert(deployment);
        Ok(())
    }

    /// The deployments that this one reads from at any remove, in order, and then itself.
    pub(crate) fn with_suppliers(
        &self,
        deployment: &Arc<Deployment>,
    ) -> Result<Vec<Arc<Deployment>>, Diagnostics> {
        let mut ordered = IndexMap::new();
        self.order(deployment.clone(), &mut Vec::new(), &mut ordered)?;
        Ok(ordered.into_values().collect())
    }

    /// Runs deployments in order, passing outputs on. One that fails stops those that read from it.
    pub fn run_all(
        &self,
        deployments: &[Arc<Deployment>],
        request: &Request,
        mut done: impl FnMut(&str, Result<Report, Failure>),
    ) {
        let mut stopped: Vec<&str> = Vec::new();
        for deployment in deployments {
            let failed = deployment
                .foreign_outputs
                .keys()
                .map(|(other, _)| other)
                .find(|it| stopped.contains(&it.as_str()));
            let result = match failed {
                _ if self.runner.is_interrupted() => {
                    Err(Failure::new(Outcome::Interrupted, Diagnostic::error("interrupted")))
                }
                Some(other) => Err(Failure::new(
                    Outcome::Refused,
                    Diagnostic::error(format!("`{other}` did not finish")),
                )),
                None => self.run(
                    deployment.clone(),
                    Request { wanted: wanted(deployments, deployment), ..request.clone() },
                ),
            };
            if !result.as_ref().is_ok_and(|report| report.outcome == Outcome::Done) {
                stopped.push(&deployment.name);
            }
            done(&deployment.name, result);
        }
    }

    /// The outputs that a deployment reads from others. What cannot be had now is not yet known.
    pub(crate) fn foreign_outputs(
        &self,
        deployment: &Arc<Deployment>,
        request: &Request,
    ) -> Result<Vec<Arc<Outputs>>, Failure> {
        let all = self.with_suppliers(deployment)?;
        for supplier in all.iter().filter(|it| it.name != deployment.name) {
            let mut stages = wanted(&all, supplier);
            stages.retain(|stage| self.supplies.get(&supplier.name, stage).is_none());
            if stages.is_empty() || !request.goal.runs_tools() {
                continue;
            }
            let asking = Request {
                wanted: stages.clone(),
                stages,
                policies: request.policies.clone(),
                lock_timeout: request.lock_timeout,
                ..Request::new(Goal::Output { reveal: false })
            };
            let report = Run::start(self, supplier.clone(), asking)?.execute();
            if report.outcome != Outcome::Done {
                let errors = report.stages.into_iter().filter_map(|stage| stage.error);
                let context =
                    Diagnostic::error(format!("cannot read the outputs of `{}`", supplier.name));
                return Err(Failure {
                    outcome: report.outcome,
                    diagnostics: [context].into_iter().chain(errors).collect(),
                });
            }
        }
        if request.goal.is_teardown() {
            self.supply_last_outputs(deployment)?;
        }
        let outputs = deployment.foreign_outputs.keys().map(|(other, stage)| {
            let supplied = self.supplies.get(other, stage).filter(|it| !it.values.is_empty());
            let (values, may_give_more) = supplied
                .map_or((IndexMap::new(), true), |it| (it.values.clone(), it.may_give_more));
            // As with a third party's, they arrive only through a token.
            Arc::new(Outputs {
                stage: format!("{other}/{stage}"),
                trust: Trust::ThirdParty,
                values,
                may_give_more,
                ..Outputs::default()
            })
        });
        Ok(outputs.collect())
    }

    /// A deployment can be destroyed after one that it reads has gone, with what that last gave.
    fn supply_last_outputs(&self, deployment: &Deployment) -> Result<(), Failure> {
        let ledger = self.ledgers.open(false)?.ledger;
        for (other, stage) in deployment.foreign_outputs.keys() {
            let last = ledger
                .records(other)?
                .remove(stage)
                .filter(|it| it.progress == Some(Progress::Destroyed));
            if let Some(last) = last
                && ledger.records(&deployment.name)?.values().any(Record::is_live)
            {
                self.supplies.add(
                    other,
                    Outputs { stage: stage.clone(), values: last.outputs, ..Outputs::default() }
                        .into(),
                );
            }
        }
        Ok(())
    }
}

/// The stages of `supplier` whose outputs any of the others reads.
fn wanted(all: &[Arc<Deployment>], supplier: &Deployment) -> Vec<String> {
    let named = all.iter().flat_map(|it| it.foreign_outputs.keys());
    named
        .filter(|(deployment, _)| *deployment == supplier.name)
        .map(|(_, stage)| stage.clone())
        .collect()
}
