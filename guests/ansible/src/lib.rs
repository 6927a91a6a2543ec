//! The deployer for Ansible.

mod arguments;
mod config;
mod diff;
mod extras;
mod former_use;
mod inventory;
mod literal;
mod playbooks;
mod proposal;
mod role;
mod ssh;
mod transcript;
mod variables;

use cofferdam_sdk::{
    Command, Deployer, Effect, Error, Executed, Footprint, Plan, Proposal, Result, Value, deployer,
    files, find_tool, inputs, log,
};

use cofferdam_shapes::is_only_built;

use arguments::Arguments;
use config::Config;
use extras::Extras;
use inventory::Inventory;
use playbooks::Playbooks;
use role::Roles;
use transcript::Transcript;
use variables::Variables;

deployer!(Ansible, "../manifest.yaml");

#[derive(Default)]
pub struct Ansible {
    source: String,
    /// The source, and where else its roles and variables are.
    folders: Vec<String>,
    playbooks: Playbooks,
    roles: Roles,
    extras: Extras,
    arguments: Arguments,
    config: Config,
    inventory: Inventory,
    variables: Variables,
    /// A destroy with no playbook for it needs no tool, and none of the upstream outputs.
    is_idle: bool,
}

impl Ansible {
    fn with_inputs(&self, name: &str, in_memory: Value) -> Command {
        let command = self.arguments.add_to(Command::new(name));
        self.roles
            .add_to(&self.source, self.extras.add_to(command))
            .fill_each("config", self.config.elsewhere.as_ref())
            .fill_each("inventory", self.inventory.path(&self.source))
            .fill_each("variable_file", self.variables.paths(&self.source))
            .data("variables", in_memory)
    }

    fn play(&self, name: &str, playbook: Option<&String>) -> Result<Transcript> {
        self.play_with(name, playbook, self.variables.in_memory())
    }

    fn play_with(
        &self,
        name: &str,
        playbook: Option<&String>,
        in_memory: Value,
    ) -> Result<Transcript> {
        let command = self.with_inputs(name, in_memory).exports(self.variables.exports());
        let mut command =
            command.fill_each("playbook", playbook).flag("shows_ok", self.roles.is_any_required());
        if name.starts_with("preview") {
            command = command.flag("with_diff", !self.config.opens_vault()?);
        }
        for option in ["pipelining", "remote_tmp"] {
            command = command.flag(option, !self.config.sets(option)?);
        }
        if let Some(key) = ssh::key()? {
            command = command.data("key", key);
        }
        let outcome = command.outcome()?;
        ssh::check_key_loaded(outcome.code)?;
        Ok(Transcript::new(outcome))
    }

    /// Ansible exits with 0 when it had no host to run on, so that is looked for too.
    fn carry_out(&self, playbook: Option<&String>) -> Result<Transcript> {
        let transcript = self.play("play", playbook)?;
        if transcript.code != 0 {
            return Err(
                ssh::changed_host_key(&transcript)?.unwrap_or(Error::ToolFailed(transcript.code))
            );
        }
        self.inventory.check_reached(playbook.unwrap_or(&self.source), &transcript)?;
        Ok(transcript)
    }

    fn has_secrets(&self) -> bool {
        !cofferdam_shapes::is_empty(&self.variables.secrets()) || self.arguments.has_variables()
    }

    fn verify_idempotent(&self) -> Result {
        log::info("running it again, which must change nothing");
        let again = self.carry_out(self.playbooks.deploy.as_ref())?;
        if again.changed_nothing() {
            return Ok(());
        }
        let tasks: Vec<_> = again.changes().into_iter().map(|change| change.address).collect();
        Err(Error::failed(format!("a second run still changed `{}`", tasks.join("`, `")))
            .hint("have each of those tasks report a change only when it makes one"))
    }
}

impl Deployer for Ansible {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        self.arguments = Arguments::read()?;
        self.source = inputs::parse::<Option<String>>("/stage/source")?.ok_or_else(|| {
            Error::invalid("an Ansible provisioner needs a source")
                .hint("add `source: {source_path: FOLDER}` to it")
        })?;
        self.roles = Roles::find(&self.source)?;
        self.extras = Extras::find()?;
        // A pipeline that picks up a build names its own playbook.
        if !is_only_built()? {
            self.playbooks = Playbooks::find(&self.source, self.roles.source_is_role)?;
        }
        self.config = Config::read(&self.source)?;
        self.inventory = Inventory::find(&self.source, &self.config)?;
        self.is_idle = self.playbooks.destroy.is_none()
            && ["plan_destroy", "destroy"]
                .contains(&inputs::parse::<String>("/run/command")?.as_str());

        let mut mirror = vec![self.source.clone()];
        mirror.extend(self.config.search_paths()?);
        mirror.extend(self.config.elsewhere.clone());
        mirror.extend(self.extras.mirror.clone());
        mirror.extend(self.roles.search.clone());
        mirror.extend(self.inventory.sources()?);
        self.folders.clone_from(&mirror);
        Ok(Footprint { mirror, ..Footprint::default() })
    }

    fn validate_environment(&mut self) -> Result {
        if self.is_idle {
            return Ok(());
        }
        find_tool("ansible")?;
        former_use::check_record(&self.folders)?;
        if !self.playbooks.requirements.is_empty() {
            find_tool("ansible_galaxy")?;
        }
        ssh::warn_of_missing_key()
    }

    fn build(&mut self) -> Result {
        if self.is_idle {
            return Ok(());
        }
        // Files that are only to be read can do without what is not yet known.
        let is_for_reading = is_only_built()?;
        match self.inventory.prefer_topology() {
            Err(Error::NotYetKnown) if is_for_reading => {}
            other => other.and_then(|()| self.inventory.write(&self.source))?,
        }
        self.variables = Variables::gather(is_for_reading)?;
        self.variables.write(&self.source)?;
        self.roles.write()?;
        self.extras.write()?;
        if is_for_reading { Ok(()) } else { files::place("run-ansible.sh", ".") }
    }

    fn setup(&mut self) -> Result {
        for file in self.playbooks.requirements.iter().filter(|_| !self.is_idle) {
            Command::new("install").fill("requirements", file).run()?;
        }
        Ok(())
    }

    fn check(&mut self) -> Result {
        let Playbooks { deploy, destroy, .. } = &self.playbooks;
        let playbooks = deploy.iter().chain(destroy);
        self.with_inputs("syntax-check", self.variables.in_memory())
            .fill_each("playbook", playbooks)
            .run()
            .map(drop)
    }

    fn plan(&mut self) -> Result<Plan> {
        let is_withheld = diff::may_show_secrets(self.has_secrets());
        let command = if is_withheld { "preview-unseen" } else { "preview" };
        let transcript = self.play(command, self.playbooks.deploy.as_ref())?;
        if is_withheld {
            diff::show_without_old_lines(&transcript);
        }
        if transcript.code != 0 && transcript.was_shut_out() {
            return Err(Error::ToolFailed(transcript.code));
        }
        if transcript.code != 0 {
            log::warning("check mode failed, as it often does on a new host, so there is no plan");
            return Ok(Plan::cannot_tell());
        }
        // Check mode skips commands, so finding no change does not show that there is none.
        let changes = transcript.changes();
        if changes.is_empty() {
            return Ok(Plan::cannot_tell());
        }
        former_use::check_hosts(&self.folders, &changes, || {
            let playbook = self.playbooks.deploy.as_ref();
            let formerly =
                self.play_with("preview-unseen", playbook, self.variables.as_formerly()?)?;
            Ok((formerly.code == 0).then(|| formerly.changes()))
        })?;
        let tasks = changes.iter().map(|change| change.address.as_str()).collect();
        let planned = Value::map([("tasks", tasks), ("variables", self.variables.all())]);
        Ok(Plan::of(changes, planned))
    }

    fn apply(&mut self) -> Result<Effect> {
        let apply = || self.carry_out(self.playbooks.deploy.as_ref());
        if self.arguments.only_checks {
            return apply().map(|_| Effect::Skipped);
        }
        diff::note_secrets(self.has_secrets())?;
        former_use::note_run()?;
        let transcript = apply()?;
        self.roles.check_reached(&transcript)?;
        if inputs::parse("/settings/verify_idempotent")? {
            self.verify_idempotent()?;
        }
        Ok(if transcript.changed_nothing() { Effect::Unchanged } else { Effect::Changed })
    }

    fn destroy(&mut self) -> Result<Effect> {
        match &self.playbooks.destroy {
            Some(playbook) if self.arguments.only_checks => {
                self.carry_out(Some(playbook)).map(|_| Effect::Skipped)
            }
            Some(playbook) => self.carry_out(Some(playbook)).map(|_| Effect::Changed),
            None => Ok(Effect::Skipped),
        }
    }

    fn exec(&mut self) -> Result<Executed> {
        diff::note_secrets(self.has_secrets())?;
        let Transcript { code, text } = self.play("exec", self.playbooks.deploy.as_ref())?;
        Ok(Executed { code, printed: text, returns: Vec::new() })
    }

    fn propose(&mut self) -> Result<Option<Proposal>> {
        proposal::of(&inputs::parse::<String>("/stage/source")?)
    }
}
