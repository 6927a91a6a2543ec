//! Policy: what it is shown, and what follows from its judgement.

use std::path::{Path, PathBuf};

use cofferdam_model::{Declared, Diagnostic, Step, Store};
use cofferdam_policy::{Gate, Input, Policy};
use cofferdam_sandbox::{Instance, Journal, Level, Plan, StepError, Trust, Verdict, digest_of};
use cofferdam_value::Plain;
use serde_json::{Value as Json, json};

use super::Run;
use crate::audit::{AuditEvent, Ruling};
use crate::{Failure, Outcome};

impl Run<'_> {
    pub(super) fn load_policies(&mut self) -> Result<(), Failure> {
        // At an earlier commit, it is today's policies that count.
        let (project, present) = (&self.engine.project, self.engine.present.as_ref());
        let (root, named) = present.map_or_else(
            || (&project.root, project.settings.policy()),
            |it| (&it.root, it.policies.clone()),
        );
        let own = named.into_iter().map(|(name, place)| (root.join(&name), name, Some(place)));
        let imposed = self
            .request
            .policies
            .iter()
            .cloned()
            .chain(self.engine.limits.iter().flat_map(|it| it.policies()))
            .map(|path: PathBuf| (path.clone(), path.display().to_string(), None));
        for (path, name, place) in own.chain(imposed) {
            if let Some(place) = &place {
                require_only_rego(&path)
                    .map_err(|it| Failure::new(Outcome::Refused, it.at(place)))?;
            }
            self.policies.push(Policy::load(&path, &name).map_err(|reason| {
                let error =
                    Diagnostic::error(format!("cannot use the policy `{name}`: {}", reason.trim()));
                Failure::new(Outcome::Refused, Diagnostic { place, ..error })
            })?);
        }
        Ok(())
    }

    pub(super) fn policy_digests(&self) -> indexmap::IndexMap<String, String> {
        let files = self.policies.iter().flat_map(|policy| &policy.sources);
        files.map(|(name, text)| (name.clone(), digest_of(text.as_bytes()))).collect()
    }

    pub(super) fn judge_stage(&self, subject: &Subject) -> Result<(), StepError> {
        self.judge(Gate::Stage, subject, Vec::new)
    }

    /// An `exec` that could destroy is also judged as a destroy that cannot tell what it would delete.
    pub(super) fn judge_exec(&self, index: usize, instance: &Instance) -> Result<(), StepError> {
        if !self.may_destroy_by_exec(index) {
            return Ok(());
        }
        let (subject, action) = (self.subject(index, instance), ("action", json!("destroy")));
        let plan = [("changes", json!([])), ("cannot_tell", true.into()), ("plan", Json::Null)];
        let judged = self.judge(Gate::Stage, &subject, || vec![action.clone()]);
        match judged.and_then(|()| {
            self.judge(Gate::Plan, &subject, || [action].into_iter().chain(plan).collect())
        }) {
            Err(StepError::Refused(denial)) => Err(StepError::Refused(denial.hint(
                "this command could destroy what is deployed, so it is judged as a destroy",
            ))),
            other => other,
        }
    }

    /// A plan with nothing in it is not applied, and so is not judged.
    pub(super) fn judge_plan(&self, subject: &Subject, plan: &Plan) -> Result<(), StepError> {
        let changes = match &plan.verdict {
            Verdict::Unchanged => return Ok(()),
            Verdict::CannotTell => &[][..],
            Verdict::Changes { changes, .. } => changes,
        };
        self.judge(Gate::Plan, subject, || {
            let native =
                plan.native.as_ref().and_then(|json| serde_json::from_str(json.expose()).ok());
            let mut native = native.unwrap_or_default();
            crate::run_log::mask_strings(&|text| self.host.masker.mask(text), &mut native);
            let cannot_tell = matches!(plan.verdict, Verdict::CannotTell);
            vec![("changes", json!(changes)), ("cannot_tell", cannot_tell.into()), ("plan", native)]
        })
    }

    fn judge(
        &self,
        gate: Gate,
        subject: &Subject,
        more: impl FnOnce() -> Vec<(&'static str, Json)>,
    ) -> Result<(), StepError> {
        let policies: Vec<_> = self.policies.iter().filter(|policy| policy.guards(gate)).collect();
        if policies.is_empty() {
            return Ok(());
        }
        let mut input = self.describe(subject);
        more().into_iter().for_each(|(key, value)| input[key] = value);
        let refused = |message: String| {
            StepError::Refused(Diagnostic::error(self.host.masker.mask(&message)))
        };
        let input = Input::from_json(&input.to_string()).map_err(refused)?;

        let mut denials = Vec::new();
        for policy in policies {
            let judgement = policy.judge(gate, &input);
            subject.log.note(&AuditEvent::Policy {
                gate: json!(gate).as_str().unwrap_or_default().to_owned(),
                policy: policy.name.clone(),
                result: Ruling {
                    denials: judgement.denials.clone(),
                    warnings: judgement.warnings.clone(),
                },
            })?;
            judgement
                .warnings
                .iter()
                .for_each(|it| subject.log.say(Level::Warning, &format!("{}: {it}", policy.name)));
            denials.extend(
                judgement.denials.iter().map(|it| format!("denied by `{}`: {it}", policy.name)),
            );
        }
        if denials.is_empty() {
            Ok(())
        } else {
            Err(refused(cofferdam_exec::printable(&denials.join("\n"))))
        }
    }

    fn describe(&self, subject: &Subject) -> Json {
        let Subject { stage, deployer, instance, .. } = subject;
        let action = match self.goal().last_step() {
            Step::Apply => "deploy",
            Step::Destroy => "destroy",
            Step::Exec => "exec",
            _ => "plan",
        };
        let settings = self.engine.project.settings.for_stage(&self.deployment.name, stage);
        let enforcement = self.host.runner.enforcement();
        let stores = self.deployment.declared().map(|(kind, key, Declared { store, .. })| {
            let program = if let Store::Command(it) = store { Some(it.call.program()) } else { None };
            json!({"kind": kind, "key": key, "store": store.name(), "name": store.reference(), "program": program})
        });
        json!({
            "action": action,
            "command": self.goal().command(),
            "deployment": self.deployment.name,
            "labels": self.engine.present.as_ref().and_then(|it| it.labels.clone()).unwrap_or_else(|| labels_of(stage)),
            "user": self.engine.user(),
            "commit": self.commit,
            "reviewed": self.request.plan.is_some(),
            "arguments": self.request.arguments,
            "stage": {"name": stage.name, "provisioner": stage.provisioner, "scope": stage.scope},
            "deployer": {"name": stage.deployer, "version": deployer.manifest.version, "digest": deployer.digest, "built_in": deployer.trust == Trust::BuiltIn},
            "grant": instance.grant(),
            "resolved": instance.resolved_grant(),
            "stores": Vec::from_iter(stores),
            "target": instance.target(),
            "secrets": deployer.granted_secrets(&self.deployment, stage, &settings),
            "confinement": {"gaps": enforcement.gaps(), "enforced": enforcement},
        })
    }

    pub(super) fn subject<'a>(&'a self, index: usize, instance: &'a Instance) -> Subject<'a> {
        let member = &self.members[index];
        Subject { stage: self.stage(index), deployer: &member.deployer, instance, log: &member.log }
    }
}

/// Its deployment's.
pub fn labels_of(stage: &cofferdam_model::Stage) -> Plain {
    stage.platform.at("deployment.labels").map_or(Plain::Null, |labels| labels.as_written())
}

/// A commit can name any file, or link to one, and an error would then quote it.
fn require_only_rego(path: &Path) -> Result<(), Diagnostic> {
    let is_rego = |file: &Path| file.extension().is_some_and(|ending| ending == "rego");
    let files = walkdir::WalkDir::new(path).follow_links(true).into_iter().flatten();
    let mut read =
        files.filter(|it| it.file_type().is_file() && (it.depth() == 0 || is_rego(it.path())));
    match read.find(|file| !file.path().canonicalize().is_ok_and(|real| is_rego(&real))) {
        Some(file) => {
            Err(Diagnostic::error(format!("`{}` is not a `.rego` file", file.path().display())))
        }
        None => Ok(()),
    }
}

/// A stage or a hook, as a policy is to judge it.
pub struct Subject<'a> {
    pub stage: &'a cofferdam_model::Stage,
    pub deployer: &'a cofferdam_sandbox::Deployer,
    pub instance: &'a Instance,
    pub log: &'a crate::run_log::StageLog,
}
