//! The deployer for Ansible.

mod config;
mod diff;
mod inventory;
mod literal;
mod playbooks;
mod proposal;
mod ssh;
mod transcript;
mod variables;

use cofferdam_sdk::{
    Command, Deployer, Effect, Error, Footprint, Plan, Proposal, Result, Value, deployer, files,
    find_tool, inputs, log,
};

use config::Config;
use inventory::Inventory;
use playbooks::Playbooks;
use transcript::Transcript;
use variables::Variables;

deployer!(Ansible, "../manifest.yaml");

#[derive(Default)]
pub struct Ansible {
    source: String,
    playbooks: Playbooks,
    config: Config,
    inventory: Inventory,
    variables: Variables,
    /// A destroy with no playbook for it needs no tool, and none of the upstream outputs.
    is_idle: bool,
}

impl Ansible {
    fn with_inputs(&self, name: &str) -> Command {
        Command::new(name)
            .fill_each("inventory", self.inventory.path(&self.source))
            .fill_each("variable_file", self.variables.paths(&self.source))
            .data("variables", self.variables.in_memory())
    }

    fn play(&self, name: &str, playbook: &str) -> Result<Transcript> {
        let mut command = self.with_inputs(name).fill("playbook", playbook);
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
    fn carry_out(&self, playbook: &str) -> Result<Transcript> {
        let transcript = self.play("play", playbook)?;
        if transcript.code != 0 {
            return Err(
                ssh::changed_host_key(&transcript)?.unwrap_or(Error::ToolFailed(transcript.code))
            );
        }
        self.inventory.check_reached(playbook, &transcript)?;
        Ok(transcript)
    }
}

impl Deployer for Ansible {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        self.source = inputs::parse::<Option<String>>("/stage/source")?.ok_or_else(|| {
            Error::invalid("an Ansible provisioner needs a source")
                .hint("add `source: {source_path: FOLDER}` to it")
        })?;
        self.playbooks = Playbooks::find(&self.source)?;
        self.config = Config::read(&self.source)?;
        self.inventory = Inventory::find(&self.source, &self.config)?;
        self.is_idle = self.playbooks.destroy.is_none()
            && ["plan_destroy", "destroy"]
                .contains(&inputs::parse::<String>("/run/command")?.as_str());

        let mut mirror = vec![self.source.clone()];
        mirror.extend(self.config.search_paths(&self.source)?);
        mirror.extend(self.inventory.sources()?);
        Ok(Footprint { mirror, ..Footprint::default() })
    }

    fn validate_environment(&mut self) -> Result {
        if self.is_idle {
            return Ok(());
        }
        find_tool("ansible")?;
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
        let is_for_reading = inputs::parse::<String>("/run/command")? == "build";
        match self.inventory.prefer_topology() {
            Err(Error::NotYetKnown) if is_for_reading => {}
            other => other.and_then(|()| self.inventory.write(&self.source))?,
        }
        self.variables = Variables::gather(is_for_reading)?;
        self.variables.write(&self.source)?;
        files::place("run-ansible.sh", ".")
    }

    fn setup(&mut self) -> Result {
        for file in self.playbooks.requirements.iter().filter(|_| !self.is_idle) {
            Command::new("install").fill("requirements", file).run()?;
        }
        Ok(())
    }

    fn check(&mut self) -> Result {
        let Playbooks { deploy, destroy, .. } = &self.playbooks;
        let playbooks = [deploy].into_iter().chain(destroy);
        self.with_inputs("syntax-check").fill_each("playbook", playbooks).run().map(drop)
    }

    fn plan(&mut self) -> Result<Plan> {
        let is_withheld = diff::may_show_old_secrets(&self.variables.secrets())?;
        let command = if is_withheld { "preview-unseen" } else { "preview" };
        let transcript = self.play(command, &self.playbooks.deploy)?;
        if is_withheld {
            diff::show_without_old_lines(&transcript);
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
        let tasks = changes.iter().map(|change| change.address.as_str()).collect();
        let planned = Value::map([("tasks", tasks), ("variables", self.variables.all())]);
        Ok(Plan::of(changes, planned))
    }

    fn apply(&mut self) -> Result<Effect> {
        let apply = || self.carry_out(&self.playbooks.deploy);
        let transcript = diff::noting_secrets(&self.variables.secrets(), apply)?;
        Ok(if transcript.changed_nothing() { Effect::Unchanged } else { Effect::Changed })
    }

    fn destroy(&mut self) -> Result<Effect> {
        match &self.playbooks.destroy {
            Some(playbook) => self.carry_out(playbook).map(|_| Effect::Changed),
            None => Ok(Effect::Skipped),
        }
    }

    fn propose(&mut self) -> Result<Option<Proposal>> {
        proposal::of(&inputs::parse::<String>("/stage/source")?)
    }
}
