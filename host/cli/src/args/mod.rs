//! The command line.

mod runs;

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use cofferdam_engine::{Failure, Outcome};
use cofferdam_model::Diagnostic;

pub use runs::{At, DeployArgs, Gates, PlanArgs, PlanFormat, Scope, Which};

use crate::commands::{AppCommand, DeployerCommand, EditorCommand, InitCommand, SecretsCommand};

/// Deploys infrastructure in stages, through deployers that run in a sandbox.
#[derive(Parser)]
#[command(name = "cofferdam", version)]
pub struct Arguments {
    /// Start in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Refuse whatever the project asks for beyond this file [env: COFFERDAM_LIMITS]
    #[arg(long, value_name = "FILE", global = true)]
    pub limits: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Also show each command line, and what quiet commands print
    #[arg(short, long, global = true)]
    pub verbose: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Init(InitCommand),
    #[command(flatten)]
    Project(ProjectCommand),
    /// Manage the secrets in `.env`
    #[command(subcommand)]
    Secrets(SecretsCommand),
    /// Build and install the applications in `app.yaml`
    #[command(subcommand)]
    App(AppCommand),
    /// Review, install and write deployers
    #[command(subcommand)]
    Deployer(DeployerCommand),
    #[command(flatten)]
    Editors(EditorCommand),
}

/// The commands that need a project.
#[derive(Subcommand)]
pub enum ProjectCommand {
    /// List the project's deployments
    #[command(after_help = "Example: cofferdam -C infra list")]
    List,
    /// Report every error in the documents; start no process and read no secret
    #[command(after_help = "Example: cofferdam validate prod")]
    Validate {
        /// A deployment's name or file; without it, the whole project
        deployment: Option<String>,
    },
    /// Show a merged value, the line that set it, and what it overrode
    #[command(after_help = "Example: cofferdam explain prod routes.shop.port")]
    Explain {
        #[command(flatten)]
        which: Which,
        /// Keys joined by dots, below `properties`, `custom`, `variables`, `features` or `secrets`
        path: Option<String>,
    },
    /// Show the stages, and what each waits for
    #[command(after_help = "Example: cofferdam graph prod --format mermaid")]
    Graph {
        #[command(flatten)]
        which: Which,
        #[arg(long, default_value = "text")]
        format: GraphFormat,
    },
    /// Fill the stages' folders with their sources and generated files
    #[command(after_help = "Example: cofferdam build prod")]
    Build {
        #[command(flatten)]
        scope: Scope,
        /// Also write them to this folder, in strata's layout
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Show what a deploy would change
    #[command(after_help = "Example: cofferdam plan prod --out prod.plan --format markdown")]
    Plan(PlanArgs),
    /// Plan and apply each stage in turn
    #[command(
        after_help = "Example: cofferdam deploy prod --yes --stage network -- -target=module.dns"
    )]
    Deploy(DeployArgs),
    /// Tear the stages down, in reverse
    #[command(after_help = "Example: cofferdam destroy dev --force")]
    Destroy {
        #[command(flatten)]
        scope: Scope,
        /// Do not ask for the deployment's name; needed where there is no terminal
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        at: At,
    },
    /// Show outputs; sensitive ones are masked
    #[command(after_help = "Example: cofferdam output prod database.password --reveal")]
    Output {
        #[command(flatten)]
        which: Which,
        /// One stage's outputs, or one output's bare value
        #[arg(value_name = "STAGE[.KEY]")]
        selector: Option<String>,
        /// Print the one output that is named, even if it is sensitive
        #[arg(long)]
        reveal: bool,
        #[command(flatten)]
        gates: Gates,
    },
    /// Run one step of one stage, after the steps that it needs
    #[command(
        override_usage = "cofferdam step [OPTIONS] [DEPLOYMENT] STAGE STEP",
        after_help = "Example: cofferdam step prod network show_plan"
    )]
    Step {
        /// STEP is setup, check, plan, apply, destroy, plan_destroy, show_plan or output
        #[arg(required = true, num_args = 2..=3, value_names = ["STAGE", "STEP"])]
        words: Vec<String>,
        /// For `apply`: do not ask
        #[arg(short, long)]
        yes: bool,
        /// For `destroy`: do not ask
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        gates: Gates,
    },
    /// Run a stage's tool with your own arguments, and the stage's inputs and grant
    #[command(
        override_usage = "cofferdam exec [OPTIONS] [DEPLOYMENT] STAGE -- ARGUMENTS...",
        after_help = "Example: cofferdam exec prod network -- state mv aws_vpc.a aws_vpc.b"
    )]
    Exec {
        /// The stage, after the deployment if there are several
        #[arg(required = true, num_args = 1..=2, value_name = "STAGE")]
        words: Vec<String>,
        #[arg(last = true, required = true)]
        arguments: Vec<String>,
        #[command(flatten)]
        gates: Gates,
    },
    /// Show what the runs have left deployed, and from which commit
    #[command(after_help = "Example: cofferdam status prod")]
    Status(Which),
    /// List past runs
    #[command(after_help = "Example: cofferdam runs")]
    Runs,
    /// Read or check a run's record
    #[command(subcommand)]
    Audit(AuditCommand),
    /// Report what this kernel enforces, the stages' tools, and the grants that seem to be missing
    #[command(after_help = "Example: cofferdam doctor prod")]
    Doctor {
        /// A deployment's name or file; without it, all of them
        deployment: Option<String>,
    },
    /// Take over or forget a stage's state
    #[command(subcommand)]
    State(StateCommand),
    /// Manage the ledger, which has the stages' records and the runs
    #[command(subcommand)]
    Ledger(LedgerCommand),
}

#[derive(Subcommand)]
pub enum LedgerCommand {
    /// Move this checkout's records and runs to the ledger that `cofferdam.yaml` names
    #[command(after_help = "Example: cofferdam ledger move")]
    Move,
}

#[derive(Subcommand)]
pub enum StateCommand {
    /// Take over state from a source folder or a renamed stage, or accept state that has moved
    #[command(
        allow_missing_positional = true,
        after_help = "Example: cofferdam state adopt prod network"
    )]
    Adopt {
        #[command(flatten)]
        which: Which,
        stage: String,
        /// The stage's earlier name, if several have left state behind
        #[arg(long, value_name = "[DEPLOYMENT/]STAGE")]
        from: Option<String>,
        /// Take over nothing: the stage is new, and no other under a new name
        #[arg(long, conflicts_with = "from")]
        new: bool,
    },
    /// Forget a stage, and leave what it deployed as it is
    #[command(
        allow_missing_positional = true,
        after_help = "Example: cofferdam state forget prod cache"
    )]
    Forget {
        #[command(flatten)]
        which: Which,
        stage: String,
    },
}

#[derive(Subcommand)]
pub enum AuditCommand {
    /// Show what a run did; with `-v`, every request that its deployers made
    #[command(after_help = "Example: cofferdam audit show")]
    Show {
        /// A run's id, or its start or end [default: the latest]
        run: Option<String>,
    },
    /// Check that a run's record is as it was written
    #[command(after_help = "Example: cofferdam audit verify 20270102T1409 --expect sha256:7c1e...")]
    Verify {
        /// A run's id, or its start or end [default: the latest]
        run: Option<String>,
        /// The hash that the run printed
        #[arg(long, value_name = "HASH")]
        expect: Option<String>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum GraphFormat {
    Text,
    Mermaid,
}

impl Arguments {
    /// Exits on a mistake. One in `secrets set` is not quoted, since any word there may be a value.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            // A value such as `-hunter2` would pass for `-h`.
            let wants_help = std::env::args_os().any(|word| word == "-h" || word == "--help");
            if !wants_help && is_setting_a_secret() {
                let message = "`secrets set` does not take these arguments, so nothing was set\n\
                    hint: its option is `--generate`; a value that begins with `-` goes after `--`, or on stdin\n";
                clap::Error::raw(ErrorKind::UnknownArgument, message).exit();
            }
            error.exit()
        })
    }

    /// Moves to the folder that `-C` names, as git does, and gives its full path.
    pub fn start(&self) -> Result<PathBuf, Failure> {
        let start = self.directory.clone().unwrap_or_else(|| ".".into());
        std::env::set_current_dir(&start).and_then(|()| std::env::current_dir()).map_err(|error| {
            // A secret's value that begins with `-C` is read as this option.
            let folder = match self.command {
                Command::Secrets(SecretsCommand::Set(_)) => "the folder of `-C`".to_owned(),
                _ => format!("`{}`", start.display()),
            };
            Failure::new(
                Outcome::Usage,
                Diagnostic::error(format!("cannot start in {folder}: {error}")),
            )
        })
    }
}

fn is_setting_a_secret() -> bool {
    let lenient = Arguments::command().disable_help_flag(true).ignore_errors(true);
    let Ok(matches) = lenient.try_get_matches() else {
        return false;
    };
    matches.subcommand_matches("secrets").is_some_and(|it| it.subcommand_name() == Some("set"))
}
