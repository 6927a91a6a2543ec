//! `deployer test`: installs a component in a copy of a sample project, and tries it there.

use std::io;
use std::path::{Path, PathBuf};

use cofferdam_engine::{Check, Failure, Finding, Outcome};
use cofferdam_exec::printable;
use cofferdam_model::Diagnostic;
use serde_json::json;

use crate::commands::Session;
use crate::commands::deployer::approve;
use crate::signals;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Test {
    /// A path, or `oci://HOST/REPOSITORY:TAG`
    component: String,
    /// A project with one deployment, which uses the deployer
    #[arg(long, value_name = "DIR", default_value = "sample")]
    project: PathBuf,
    /// Approve its grant without asking; needed where there is no terminal
    #[arg(short, long)]
    yes: bool,
}

impl Test {
    pub fn run(self, session: &Session) -> Result<Outcome, Failure> {
        let (terminal, sample) = (&session.terminal, session.start.join(&self.project));
        if !sample.is_dir() {
            let error =
                Diagnostic::error(format!("there is no folder `{}`", self.project.display()));
            let hint = "give `--project DIR`, a project with a deployment that uses the deployer";
            return Err(Failure::new(Outcome::Usage, error.hint(hint)));
        }
        let mut copy = tempfile::Builder::new().prefix("cofferdam-test-").tempdir()?;
        copy_project(&sample, copy.path())?;
        // Marks the root, which is otherwise looked for further up.
        fs_err::create_dir(copy.path().join(".cofferdam"))?;
        let in_copy =
            Session::new(copy.path().to_owned(), session.limits.clone(), terminal.clone());
        let engine = in_copy.engine()?;

        let manifest = |finding| Check { name: "manifest", promise: "it is valid", finding };
        let world = |finding| Check { name: "world", promise: "it can be installed", finding };
        let candidate = match engine.deployers.candidate(&session.start, &self.component, None) {
            Ok(candidate) => candidate,
            Err(failure) => return Ok(show(terminal, &[manifest(failure.into())], None)),
        };
        let mut checks = vec![manifest(Finding::Passed)];
        if let Err(failure) = engine.deployers.check_candidate(&candidate) {
            checks.push(world(failure.into()));
            return Ok(show(terminal, &checks, None));
        }
        checks.push(world(Finding::Passed));

        let deployment = engine.load(None)?;
        terminal
            .note(&format!("This really deploys `{}`, and then destroys it.\n", deployment.name));
        approve(terminal, &candidate, self.yes)?;
        engine.deployers.pin(&candidate)?;
        terminal.say_yes();
        signals::forward(engine.stopper(), terminal.clone())?;
        checks.extend(engine.test_contract(&candidate.name, deployment)?);

        // It has the logs, and the state of whatever could not be destroyed.
        let kept = has_failure(&checks).then(|| copy.path().to_owned());
        copy.disable_cleanup(kept.is_some());
        let outcome = show(terminal, &checks, kept.as_deref());
        Ok(if engine.runner().is_interrupted() { Outcome::Interrupted } else { outcome })
    }
}

fn has_failure(checks: &[Check]) -> bool {
    checks.iter().any(|check| matches!(check.finding, Finding::Failed(_)))
}

fn show(terminal: &Terminal, checks: &[Check], kept: Option<&Path>) -> Outcome {
    let line = |Check { name, promise, finding }: &Check| match finding {
        Finding::Passed => format!("passed   {name:8}  {promise}\n"),
        Finding::Skipped(why) => format!("skipped  {name:8}  {why}\n"),
        Finding::Failed(why) => {
            format!("failed   {name:8}  {}\n", why.lines().collect::<Vec<_>>().join("; "))
        }
    };
    if let Some(kept) = kept {
        terminal
            .note(&format!("\nthe sample's copy, with its logs and state, is {}", kept.display()));
    }
    terminal.result(
        if has_failure(checks) { Outcome::Failed } else { Outcome::Done },
        &json!({"checks": checks, "kept": kept}),
        &printable(&checks.iter().map(line).collect::<String>()),
    )
}

/// Without its state, so that the test starts from nothing. Secrets are linked, and never copied.
fn copy_project(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs_err::read_dir(from)? {
        let entry = entry?;
        let (name, kind, path) = (entry.file_name(), entry.file_type()?, entry.path());
        let copy = to.join(&name);
        if name == ".cofferdam" || name == ".git" || to.starts_with(&path) {
            continue;
        } else if name == ".env" {
            fs_err::os::unix::fs::symlink(std::path::absolute(path)?, copy)?;
        } else if kind.is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(path)?, copy)?;
        } else if kind.is_dir() {
            fs_err::create_dir(&copy)?;
            copy_project(&path, &copy)?;
        } else if kind.is_file() {
            fs_err::copy(path, copy)?;
        }
    }
    Ok(())
}
