//! The options of the commands that run stages.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use cofferdam_engine::{Goal, Only, Request};

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub extent: Extent,
    /// Show what a destroy would remove instead
    #[arg(long, conflicts_with_all = ["all", "out", "changed", "changed_since"])]
    pub destroy: bool,
    #[command(flatten)]
    pub at: At,
    /// Write the plan to a file, for `deploy --plan`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["all", "changed", "changed_since"])]
    pub out: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    pub format: PlanFormat,
    /// Exit 6 if anything would, or might, change
    #[arg(long)]
    pub detailed_exitcode: bool,
}

#[derive(Args)]
pub struct DeployArgs {
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub extent: Extent,
    /// Apply without asking; needed where there is no terminal
    #[arg(short, long)]
    pub yes: bool,
    /// Apply this reviewed plan, if all that it was made from still holds
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["all", "stages", "scope", "changed", "changed_since", "resume"])]
    pub plan: Option<PathBuf>,
    /// Only the stages that the latest deploy did not finish, or that have changed since
    #[arg(long, conflicts_with_all = ["changed", "changed_since"])]
    pub resume: bool,
}

/// What `plan` and `deploy` cover.
#[derive(Args)]
pub struct Extent {
    /// Every deployment, each after those whose outputs it reads
    #[arg(long, conflicts_with_all = ["deployment", "stages", "scope", "arguments"])]
    pub all: bool,
    /// Only the stages that changed since they were last deployed
    #[arg(long)]
    changed: bool,
    /// Only the stages that changed since this git reference
    #[arg(long, value_name = "REF", conflicts_with = "changed")]
    changed_since: Option<String>,
    /// For the tool's plan, when one stage runs
    #[arg(last = true)]
    arguments: Vec<String>,
}

/// What every command that starts a tool must pass.
#[derive(Args, Default)]
pub struct Gates {
    /// A Rego file or folder, on top of the project's policies; may be repeated
    #[arg(long = "policy", value_name = "PATH")]
    policies: Vec<PathBuf>,
    /// How long to wait for another run of the deployment, and for a tool's own lock, such as `90` or `5m`
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    lock_timeout: Option<Duration>,
}

#[derive(Args)]
pub struct At {
    /// For a destroy of what is no longer in the documents: a commit that has it [default: the one that deployed it]
    #[arg(long = "at", value_name = "REF")]
    pub reference: Option<String>,
}

#[derive(Args)]
pub struct Which {
    /// A deployment's name or file; optional if there is only one
    pub deployment: Option<String>,
}

#[derive(Args)]
#[group(skip)]
pub struct Scope {
    #[command(flatten)]
    pub which: Which,
    /// Run only this stage; may be repeated
    #[arg(long = "stage", value_name = "NAME")]
    stages: Vec<String>,
    /// How many stages may run at once [default: 8, or the number of cores if that is more]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Run only the stages with this `scope`
    #[arg(long, value_name = "NAME")]
    scope: Option<String>,
    #[command(flatten)]
    gates: Gates,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PlanFormat {
    Text,
    /// For a pull request
    Markdown,
}

impl Gates {
    pub fn request(&self, goal: Goal) -> Request {
        Request {
            policies: self.policies.clone(),
            lock_timeout: self.lock_timeout.unwrap_or_default(),
            ..Request::new(goal)
        }
    }
}

impl Scope {
    pub fn request(&self, goal: Goal) -> Request {
        let all = self.gates.request(goal);
        Request {
            stages: self.stages.clone(),
            scope: self.scope.clone(),
            jobs: self.jobs.unwrap_or(all.jobs),
            ..all
        }
    }
}

impl Extent {
    pub fn narrow(&self, request: Request) -> Request {
        let only = self
            .changed
            .then_some(Only::Changed)
            .or(self.changed_since.clone().map(Only::ChangedSince));
        Request { only, arguments: self.arguments.clone(), ..request }
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let unit = [('s', 1), ('m', 60), ('h', 3600)]
        .into_iter()
        .find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)));
    let (count, seconds) = unit.unwrap_or((text, 1));
    count
        .parse::<u32>()
        .map(|count| Duration::from_secs(u64::from(count) * seconds))
        .map_err(|error| error.to_string())
}
