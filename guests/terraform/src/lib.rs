//! The deployer for Terraform and OpenTofu.

mod address;
mod backend;
mod early;
mod former_keys;
mod generated;
mod module;
mod old_values;
mod outputs;
mod plan;
mod proposal;
mod settings;
mod stored;
mod syntax;
mod variables;

use std::collections::BTreeSet;

use cofferdam_sdk::state::{self, Knowledge};
use cofferdam_sdk::{
    Command, Deployer, Effect, Error, Executed, Footprint, IndexMap, Optional, Output, Plan,
    Proposal, Result, Value, Verdict, deployer, files, find_tool, inputs, log, memo, path,
};

use backend::Backend;
use generated::{Extent, Generated};
use module::Module;
use plan::Saved;
use settings::Settings;
use variables::OwnValues;

deployer!(Terraform, "../manifest.yaml");

/// In the memo: the secrets as they were last applied, and that there ever were any.
const SECRETS: &str = "secrets";
const HAD_SECRETS: &str = "had-secrets";
const CHANGE_STATE: [&str; 7] =
    ["apply", "destroy", "import", "refresh", "state", "taint", "untaint"];
const LOCK_FILE: &str = ".terraform.lock.hcl";

#[derive(Default)]
pub struct Terraform {
    module: Module,
    settings: Settings,
    backend: Backend,
    own_values: OwnValues,
    has_lock_file: bool,
    generated: Generated,
    /// Each is set only while the file behind it is a plan that this instance made.
    apply_plan: Option<Saved>,
    destroy_plan: Option<Saved>,
    /// The state as this instance last pulled it, unless it has changed it since.
    pulled: Option<Value>,
    /// This instance has found or made the state as the module says.
    is_up_to_date: bool,
    /// The outputs that the state has as the module says, once a plan has shown which those are.
    settled_outputs: Option<BTreeSet<String>>,
}

impl Terraform {
    fn command(&self, name: &str) -> Command {
        Command::new(name).fill_each("workspace", &self.settings.workspace)
    }

    fn with_variables(&self, command: Command) -> Command {
        let variables = Value::Map(self.generated.in_memory.clone());
        command.fill_each("var_file", &self.settings.var_files).data("variables", variables)
    }

    fn with_variables_if(&self, are_needed: bool, command: Command) -> Command {
        if are_needed { self.with_variables(command) } else { command }
    }

    /// A command that loads the configuration, and plans nothing.
    fn loading(&self, name: &str) -> Command {
        let early = &self.module.early;
        self.with_variables_if(early.for_state || early.for_loading, self.command(name))
    }

    /// For a command that locks the state.
    fn waiting_for_lock(&self, command: Command) -> Result<Command> {
        let seconds: u64 = inputs::parse("/run/lock_timeout")?;
        Ok(command.fill_each("lock_timeout", (seconds > 0).then(|| format!("{seconds}s"))))
    }

    /// Tells the host which state this is.
    fn pull_state(&mut self) -> Result {
        if self.pulled.is_none() {
            let pulled = self.loading("pull-state").run()?;
            stored::report(&pulled);
            self.pulled = Some(pulled);
        }
        Ok(())
    }

    /// Whether the host should see the state that a plan was made from. With no changes, the state
    /// has all that the module describes, and so cannot have been lost.
    fn is_in_doubt(plan: Option<&Saved>) -> Result<bool> {
        Ok(match (state::known(), plan) {
            (Knowledge::Current, _) | (Knowledge::Earlier, None) => false,
            (Knowledge::Adopted, _) | (Knowledge::Earlier, Some(_)) => true,
            (Knowledge::Nothing, Some(plan)) => plan.finds_resources(),
            (Knowledge::Nothing, None) => inputs::parse::<String>("/run/command")? == "deploy",
        })
    }

    fn stored_outputs(&mut self) -> Result<Value> {
        if matches!(state::known(), Knowledge::Adopted | Knowledge::Earlier) {
            self.pull_state()?;
        }
        match self.pulled.as_ref().and_then(|state| state.get("outputs")) {
            Some(outputs) => Ok(outputs.clone()),
            None => {
                self.with_variables_if(self.module.early.for_state, self.command("outputs")).run()
            }
        }
    }

    fn with_backend(&self, command: Command) -> Command {
        if self.backend.kind == "cloud" {
            return command;
        }
        let configuration = Value::Map(self.backend.configuration.clone());
        command
            .fill_each("backend_file", &self.settings.backend_files)
            .data("backend", configuration)
    }

    fn init_reads_variables(&self) -> bool {
        let early = &self.module.early;
        (early.for_state || early.for_loading || early.is_unknown)
            || !self.settings.backend_files.is_empty()
            || self.own_values.exports("TF_ENCRYPTION")
    }

    /// Fails if a variable that must have a value has none.
    fn check_fed(&self, generated: &Generated) -> Result {
        let mut required = self.module.variables.iter().filter(|(_, it)| !it.has_default);
        match required.find(|(name, _)| !generated.has(name) && !self.own_values.has(name)) {
            Some((name, variable)) => Err(variables::no_value(name, variable)),
            None => Ok(()),
        }
    }

    /// The variables that hold a secret, those in the environment among them.
    fn secrets(&self) -> Result<Value> {
        let mut secrets = self.generated.in_memory.clone();
        secrets.retain(|_, value| value.has_secret());
        let credentials: Vec<String> = inputs::parse("/run/credentials")?;
        for name in self
            .module
            .variables
            .keys()
            .filter(|name| credentials.contains(&format!("TF_VAR_{name}")))
        {
            let exported = inputs::get(&format!("/environment/TF_VAR_{name}")).optional()?;
            secrets.extend(exported.map(|value| (name.clone(), value)));
        }
        Ok(Value::Map(secrets))
    }

    fn has_secrets(&self) -> Result<bool> {
        Ok(self.secrets()?.has_secret())
    }

    fn may_hold_former_secret(&self) -> Result<bool> {
        Ok(self.has_secrets()? || memo::get(HAD_SECRETS).is_some())
    }

    /// The stored outputs that may hold a secret's earlier value: those that a plan would change,
    /// unless this folder deployed the stage with the secrets as they are.
    fn doubtful_outputs(&self, stored: &Value) -> Result<Vec<String>> {
        let is_plain = |it: &Value| it.get("value").is_some_and(|value| !value.has_secret());
        let plain = Vec::from_iter(
            stored.members().filter(|(_, it)| is_plain(it)).map(|(name, _)| name.to_owned()),
        );
        if (self.is_up_to_date && is_whole_run()?)
            || plain.is_empty()
            || !self.has_secrets()?
            || memo::matches(SECRETS, &self.secrets()?)?
        {
            return Ok(Vec::new());
        }
        Ok(match &self.settled_outputs {
            Some(settled) => plain.into_iter().filter(|name| !settled.contains(name)).collect(),
            None => self
                .trial_plan(IndexMap::new())?
                .and_then(|plan| plan.changing_outputs)
                .unwrap_or(plain),
        })
    }

    /// `None` if nothing would change.
    fn save_plan(&self, plan: &str, show: &str) -> Result<Option<Saved>> {
        let arguments: Vec<String> = inputs::parse("/run/arguments")?;
        // A destroy would be applied, and reported, as a deploy.
        let destroys = |argument: &&String| argument.trim_start_matches('-').starts_with("destroy");
        if let Some(argument) = arguments.iter().find(destroys) {
            return Err(Error::invalid(format!("`{argument}` cannot be passed to a plan"))
                .hint("use `cofferdam destroy`"));
        }
        let is_unseen = self.may_hold_former_secret()?;
        let plan = self.command(&format!("{plan}{}", if is_unseen { "-unseen" } else { "" }));
        let plan = plan.fill_each("argument", inputs::children("/run/arguments")?);
        let outcome = self.with_variables(self.waiting_for_lock(plan)?).outcome()?;
        old_values::show_without(outcome.captured.as_str().unwrap_or_default());
        match outcome.code {
            0 => Ok(None),
            2 => Ok(Some(Saved(self.loading(show).run()?))),
            code => Err(Error::ToolFailed(code)),
        }
    }

    /// A plan that only answers a question, with these variables changed. `None` if it fails.
    fn trial_plan(&self, changed: IndexMap<String, Value>) -> Result<Option<Plan>> {
        let variables = self.generated.in_memory.clone().into_iter().chain(changed);
        let plan = self.command("plan-trial").fill_each("var_file", &self.settings.var_files);
        match plan.data("variables", Value::map(variables)).outcome()?.code {
            0 => Ok(Some(Plan::unchanged())),
            2 => Saved(self.loading("show-trial").run()?).decode().map(Some),
            _ => Ok(None),
        }
    }

    /// State has no null output, nor one that is not deployed yet. Only a plan tells the two apart.
    fn settle_missing_outputs(&mut self, stored: &Value) -> Result {
        let missing = outputs::unexplained(stored, &self.module.outputs);
        let Some(first) = missing.first() else { return Ok(()) };
        let changing = self.trial_plan(IndexMap::new())?.and_then(|plan| plan.changing_outputs);
        match changing
            .as_ref()
            .map_or(Some(first), |all| missing.iter().find(|it| all.contains(it)))
        {
            Some(name) => Err(Error::invalid(format!("its output `{name}` has not been deployed"))
                .hint("deploy this stage before those that depend on it")),
            None => self.settle_outputs(&changing.unwrap_or_default()),
        }
    }

    fn settle_outputs(&mut self, changing: &[String]) -> Result {
        if is_whole_run()? {
            let settled = self.module.outputs.iter().filter(|name| !changing.contains(name));
            self.settled_outputs = Some(settled.cloned().collect());
        }
        Ok(())
    }

    fn carry_out(&self, name: &str, plan: Option<Saved>) -> Result<Effect> {
        let plan = plan.ok_or_else(|| Error::failed(format!("there is no plan to {name}")))?;
        // The tool ends by printing every output, those that it has not brought up to date too.
        let is_unseen = !is_whole_run()? && self.may_hold_former_secret()?;
        let command = self.command(&format!("{name}{}", if is_unseen { "-unseen" } else { "" }));
        let command = self.waiting_for_lock(command)?;
        let outcome = self.with_variables_if(plan.wants_variables_again(), command).outcome()?;
        let printed = outcome.captured.as_str().unwrap_or_default().lines();
        printed.take_while(|line| *line != "Outputs:").for_each(log::info);
        match outcome.code {
            0 => Ok(Effect::Changed),
            code => Err(Error::ToolFailed(code)),
        }
    }
}

/// With an argument such as `-target`, Terraform does not evaluate every output.
fn is_whole_run() -> Result<bool> {
    Ok(inputs::keys("/run/arguments")?.is_empty())
}

impl Deployer for Terraform {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        let source = inputs::parse::<Option<String>>("/stage/source")?.ok_or_else(|| {
            Error::invalid("a Terraform provisioner needs a source")
                .hint("add `source: {source_path: FOLDER}` to it")
        })?;
        self.module = Module::read(&source)?;
        self.settings = Settings::read(&source)?;
        self.own_values = OwnValues::read(&source, &self.settings.var_files)?;

        let mut mirror = self.module.mirror.clone();
        mirror.extend(self.settings.mirror().cloned());

        self.has_lock_file = files::is_file(&path::join(&source, LOCK_FILE))?;

        variables::ask_for_secrets(&self.module, &self.own_values)?;
        let (backend, state) = Backend::resolve(&self.module, &self.settings, &self.own_values)?;
        self.backend = backend;
        Ok(Footprint { mirror: mirror.into_iter().collect(), state: Some(state), cache_key: None })
    }

    fn validate_environment(&mut self) -> Result {
        find_tool("terraform")?;
        // One variable that waits for an output must not hide what is wrong with the next.
        for (name, variable) in &self.module.variables {
            variables::feed(name, variable, &self.own_values).if_known()?;
        }
        match inputs::parse::<String>("/run/command")?.as_str() {
            "plan" | "deploy" => {
                self.check_fed(&Generated::new(&self.module, &self.own_values, Extent::Declared)?)
            }
            _ => Ok(()),
        }
    }

    fn build(&mut self) -> Result {
        let extent = match inputs::parse::<String>("/run/command")?.as_str() {
            "build" => Extent::Whole,
            // Any other command had better learn before `init` that it must wait for an output.
            "deploy" | "check" if !self.init_reads_variables() => Extent::Files,
            _ => Extent::Declared,
        };
        self.generated = Generated::new(&self.module, &self.own_values, extent)?;
        self.generated.write(&self.module.folder)?;
        // A pipeline that picks the files up keeps its own state.
        if self.backend.is_kept_by_host && extent != Extent::Whole {
            files::place("cofferdam_override.tf", &self.module.folder)?;
        }
        Ok(())
    }

    fn setup(&mut self) -> Result {
        if self.backend.is_created_by_init() && inputs::parse("/run/is_ahead")? {
            return Err(Error::failed("a stage upstream may be about to create its backend"));
        }
        let init = match self.backend.selects_workspace_in_init() {
            true => self.command("init"),
            false => Command::new("init"),
        };
        // The host guards against a changed address, and no state is ever migrated on the way.
        let init = init.flag("reconfigure", self.backend.kind != "cloud");
        let init = self.with_backend(init);
        let init = self.with_variables_if(self.init_reads_variables(), init);
        match init.run() {
            // The lock file is then one that an earlier `init` left, and may predate an edit.
            Err(Error::ToolFailed(_))
                if !self.has_lock_file && !self.module.requirements.is_empty() =>
            {
                init.flag("upgrade", true).run().map(drop)
            }
            other => other.map(drop),
        }
    }

    fn check(&mut self) -> Result {
        self.loading("validate").run().map(drop)
    }

    fn plan(&mut self) -> Result<Plan> {
        self.apply_plan = None;
        self.generated.complete(&self.module, &self.own_values)?;
        self.check_fed(&self.generated)?;
        self.apply_plan = self.save_plan("plan", "show-apply")?;
        self.is_up_to_date = self.apply_plan.is_none();
        if Self::is_in_doubt(self.apply_plan.as_ref())? {
            self.pull_state()?;
        }
        let plan = self.apply_plan.as_ref().map_or(Ok(Plan::unchanged()), Saved::decode)?;
        if let Verdict::Changes { items, .. } = &plan.verdict {
            former_keys::check(&self.generated, items, |former| {
                let plan = self.trial_plan(former)?;
                Ok(plan.map(|plan| match plan.verdict {
                    Verdict::Changes { items, .. } => items,
                    _ => Vec::new(),
                }))
            })?;
        }
        self.settle_outputs(plan.changing_outputs.as_deref().unwrap_or_default())?;
        Ok(plan)
    }

    fn show_plan(&mut self) -> Result<Value> {
        Ok(self.apply_plan.as_ref().unwrap_or(&Saved(Value::Null)).changes())
    }

    fn apply(&mut self) -> Result<Effect> {
        let plan = self.apply_plan.take();
        if self.has_secrets()? {
            memo::set(HAD_SECRETS, "yes")?;
        }
        let effect = self.carry_out("apply", plan)?;
        // The apply has succeeded, whatever becomes of this.
        self.pulled = None;
        _ = self.pull_state();
        if self.has_secrets()? && is_whole_run()? {
            memo::remember(SECRETS, &self.secrets()?)?;
        } else if memo::get(HAD_SECRETS).is_some() {
            memo::forget(SECRETS)?;
        }
        self.is_up_to_date = true;
        self.settle_outputs(&[])?;
        Ok(effect)
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        if self.is_up_to_date && self.module.outputs.is_empty() {
            return Ok(Vec::new());
        }
        let outputs = self.stored_outputs()?;
        if self.settled_outputs.is_none() && inputs::parse("/run/is_relied_on")? {
            self.settle_missing_outputs(&outputs)?;
        }
        let (doubtful, mut all) = (
            self.doubtful_outputs(&outputs)?,
            outputs::read(&outputs, self.settled_outputs.as_ref())?,
        );
        all.iter_mut().for_each(|output| output.sensitive |= doubtful.contains(&output.name));
        Ok(all)
    }

    fn plan_destroy(&mut self) -> Result<Plan> {
        self.destroy_plan = None;
        if state::known() != Knowledge::Current {
            self.pull_state()?;
        }
        // Once everything is gone, so are the upstream outputs that a plan would need.
        if let Err(unfed) = self.check_fed(&self.generated) {
            let state = self.loading("show-state").run()?;
            let is_empty =
                state.at("/values/root_module").is_none_or(|it| it.members().next().is_none());
            return if is_empty { Ok(Plan::unchanged()) } else { Err(unfed) };
        }
        self.destroy_plan = self.save_plan("plan-destroy", "show-destroy")?;
        self.destroy_plan.as_ref().map_or(Ok(Plan::unchanged()), Saved::decode)
    }

    fn destroy(&mut self) -> Result<Effect> {
        let plan = self.destroy_plan.take();
        self.carry_out("destroy", plan)
    }

    fn propose(&mut self) -> Result<Option<Proposal>> {
        proposal::of(&inputs::parse::<String>("/stage/source")?)
    }

    fn exec(&mut self) -> Result<Executed> {
        let subcommand: String = inputs::parse("/run/arguments/0")?;
        let rest = inputs::children("/run/arguments")?.into_iter().skip(1);
        let command =
            self.command("exec").fill("subcommand", "/run/arguments/0").fill_each("argument", rest);
        let command = match subcommand.as_str() {
            "init" => self.with_variables(self.with_backend(command)),
            "import" | "plan" | "apply" | "destroy" | "refresh" => {
                self.with_variables(self.waiting_for_lock(command)?)
            }
            "console" | "test" => self.with_variables(command),
            _ => command,
        };
        let outcome = command.outcome()?;
        if CHANGE_STATE.contains(&subcommand.as_str()) {
            _ = self.pull_state();
        }
        let locks_providers =
            outcome.code == 0 && ["init", "providers"].contains(&subcommand.as_str());
        let returns = locks_providers.then(|| LOCK_FILE.to_owned()).into_iter().collect();
        Ok(Executed { returns, ..outcome.into() })
    }
}
