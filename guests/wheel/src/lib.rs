//! The deployer that turns a git checkout into a wheel, with `uv`.
//!
//! It builds in a clone of its own, so the checkout is only ever read.

mod artifact;
mod webui;

use cofferdam_sdk::{
    Action, Change, Command, Deployer, Effect, Error, Footprint, Output, Plan, Result, Value,
    deployer, files, find_tool, inputs, path,
};

use artifact::BuildInfo;

deployer!(Wheel, "../manifest.yaml");

const REPO: &str = "/settings/repo";
const REF: &str = "/settings/ref";
const PYTHON: &str = "/settings/python";
const SOURCE: &str = "/stage/source";
const SUBFOLDER: &str = "/settings/subfolder";
const LOCK_FROM: &str = "/settings/lock_from";
const COMMIT: &str = "build_commit";
const WHEEL: &str = "build_wheel";
/// The commands that have no use for a build, and so work before there is one.
const WITHOUT_BUILD: [&str; 4] = ["validate", "build", "plan_destroy", "destroy"];
/// The exit code of `check-out.sh` when the reference names no commit.
const NO_COMMIT: i32 = 90;

#[derive(Default)]
pub struct Wheel {
    source: String,
    /// Where the build is kept: the source, or a folder in it.
    folder: String,
    only_verifies: bool,
    commit: String,
}

fn printed(command: &Command) -> Result<String> {
    Ok(command.run()?.as_str().unwrap_or_default().to_owned())
}

fn uv(command: &str) -> Result<Command> {
    let python: Option<String> = inputs::parse(PYTHON)?;
    Ok(Command::new(command).fill_each("python", python.map(|_| PYTHON)))
}

fn in_output(command: &str) -> Command {
    Command::new(command).fill("output", SOURCE).fill("subfolder", SUBFOLDER)
}

fn require_clean_checkout() -> Result {
    let status = printed(&Command::new("status").fill("repo", REPO))?;
    match status.lines().next().and_then(|line| line.get(3..)) {
        Some(file) => {
            Err(Error::invalid(format!("the checkout is dirty: `{file}` is not committed"))
                .at_input(REPO)
                .hint("commit or stash all that `git status` lists there"))
        }
        None => Ok(()),
    }
}

/// What the wheel depends on, each with its hashes.
fn lock(wheel: &str) -> Result<String> {
    let stage: String = inputs::parse("/run/stage_folder")?;
    let url: String = format!("{stage}/work/dist/{wheel}")
        .bytes()
        .map(|byte| match byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        })
        .collect();
    let package = wheel.split('-').next().unwrap_or_default();
    let more: Option<String> = inputs::parse("/settings/lock_requirement")?;
    let from_file = inputs::parse::<Option<String>>(LOCK_FROM)?.map(|_| LOCK_FROM);
    let requirements = match from_file {
        Some(_) => String::new(),
        None => format!("{package} @ file://{url}\n{}\n", more.unwrap_or_default()),
    };
    let lock = printed(
        &uv("lock")?
            .fill("python_version", "/settings/python_version")
            .fill("package", package)
            .fill_each("lock_from", from_file)
            .data("requirements", requirements.into()),
    )?;
    artifact::require_hashes(&lock)?;
    if inputs::parse("/settings/verify_lock")? {
        uv("try-lock")?.data("lock", lock.as_str().into()).run()?;
    }
    Ok(lock)
}

impl Deployer for Wheel {
    fn validate_workspace(&mut self) -> Result<Footprint> {
        self.source = inputs::parse::<Option<String>>(SOURCE)?.ok_or_else(|| {
            Error::invalid("a wheel provisioner needs a source, to keep the build in")
                .hint("add `source: {source_path: FOLDER}` to it")
        })?;
        self.folder = path::resolve(&self.source, &inputs::parse::<String>(SUBFOLDER)?)
            .ok_or_else(|| {
                Error::invalid("`subfolder` is outside the project").at_input(SUBFOLDER)
            })?;
        self.only_verifies = inputs::parse("/settings/verify_only")?;
        let command: String = inputs::parse("/run/command")?;
        if self.only_verifies && !WITHOUT_BUILD.contains(&command.as_str()) {
            BuildInfo::verified(&self.source, &self.folder)
                .map_err(|error| error.at_input(REPO))?;
        }
        Ok(Footprint::default())
    }

    fn validate_environment(&mut self) -> Result {
        if self.only_verifies { Ok(()) } else { find_tool("git").and_then(|()| find_tool("uv")) }
    }

    fn build(&mut self) -> Result {
        files::place("build-webui.sh", ".")?;
        files::place("check-out.sh", ".")
    }

    fn setup(&mut self) -> Result {
        if self.only_verifies {
            return Ok(());
        }
        require_clean_checkout()?;
        let command = Command::new("check-out").fill("repo", REPO).fill("ref", REF);
        self.commit = match printed(&command.flag("fetch", inputs::parse("/settings/fetch")?)) {
            Err(Error::ToolFailed(NO_COMMIT)) => {
                let name: String = inputs::parse(REF)?;
                return Err(Error::invalid(format!("the checkout has no commit `{name}`"))
                    .at_input(REF)
                    .hint("name a tag, a branch or a commit; or set `fetch: true`"));
            }
            other => other?.trim().to_owned(),
        };
        Ok(())
    }

    fn plan(&mut self) -> Result<Plan> {
        // After `unchanged` the outputs on record would do, and they may be of an earlier build.
        if self.only_verifies {
            let changing_outputs = Some(vec![COMMIT.to_owned(), WHEEL.to_owned()]);
            return Ok(Plan { changing_outputs, ..Plan::cannot_tell() });
        }
        let is_built = BuildInfo::read(&self.folder).is_ok();
        let change = Change {
            address: path::join(&self.folder, "*.whl"),
            type_: "wheel".into(),
            action: if is_built { Action::Replace } else { Action::Create },
        };
        Ok(Plan::of(vec![change], self.commit.as_str().into()))
    }

    fn apply(&mut self) -> Result<Effect> {
        if self.only_verifies {
            return Ok(Effect::Unchanged);
        }
        if inputs::parse("/settings/stamp_commit")? {
            Command::new("stamp").fill("commit", &self.commit).run()?;
        }
        webui::build()?;
        uv("wheel")?.run()?;
        let wheel = printed(&Command::new("name-wheel"))?.trim().to_owned();
        let lock = lock(&wheel)?;

        let replaced = BuildInfo::read(&self.folder).map_or_else(|_| wheel.clone(), |it| it.wheel);
        let publish = in_output("publish");
        publish.data("replaced", replaced.into()).data("lock", lock.into()).run()?;
        let info = serde_json::to_string(&BuildInfo::of(&self.folder, &self.commit, &wheel)?)
            .and_then(|json| Value::from_json(&json))
            .map_err(|error| Error::failed(error.to_string()))?;
        in_output("describe").data("info", info).run()?;
        Ok(Effect::Changed)
    }

    fn output(&mut self) -> Result<Vec<Output>> {
        let BuildInfo { commit, wheel, .. } = BuildInfo::verified(&self.source, &self.folder)?;
        Ok(vec![Output::plain(COMMIT, commit), Output::plain(WHEEL, wheel)])
    }
}
