//! Running a program of the operator's own, with their environment and their files.

use std::collections::VecDeque;
use std::time::Instant;

use cofferdam_exec::{Capture, Confinement, Job, Proxies, Stopped, find_program, temp_dir};
use cofferdam_model::{Diagnostic, Invocation, Secret};
use cofferdam_sandbox::Host;
use indexmap::IndexMap;

/// How much of what a failed program said is repeated.
const KEPT_LINES: usize = 12;

/// Has no `Debug`, because it holds secrets.
pub struct Ended {
    program: String,
    pub code: i32,
    stopped: Option<Stopped>,
    pub stdout: Vec<u8>,
    stderr: VecDeque<String>,
}

/// Starts it in the root. Nothing that it prints is shown or logged.
pub fn run(
    host: &Host,
    invocation: Invocation,
    env: &IndexMap<&str, &str>,
) -> Result<Ended, Diagnostic> {
    let (name, root) = (&invocation.program, &host.layout.root);
    let search_path = env.get("PATH").copied().unwrap_or_default();
    let program = find_program(name, search_path, root).ok_or_else(|| {
        Diagnostic::error(format!("there is no program `{name}`"))
            .hint("install it, or give its path under `stores` in `cofferdam.yaml`")
    })?;
    let cannot_run = |error| Diagnostic::error(format!("cannot run `{name}`: {error}"));
    let temp = temp_dir(host.ambient.path("TMPDIR").as_deref()).map_err(cannot_run)?;
    let job = Job {
        program,
        args: invocation.args,
        env: env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
        dir: root.clone(),
        temp: temp.path().to_owned(),
        stdin: invocation.stdin.map(|text| text.expose().into()),
        files: Vec::new(),
        capture: Some(Capture::Stdout { echo: false }),
        confinement: Confinement {
            write: vec!["/".into()],
            network: host.network(),
            proxies: Proxies::of(|name| env.get(name).copied()),
            ..Default::default()
        },
        view: None,
        deadline: Instant::now() + invocation.timeout,
    };
    let mut stderr = VecDeque::new();
    let mut keep = |line: &str| {
        stderr.extend((!line.trim().is_empty()).then(|| line.to_owned()));
        stderr.drain(..stderr.len().saturating_sub(KEPT_LINES));
    };
    let finished = host.runner.run(job, &mut keep).map_err(cannot_run)?;
    for refused in finished.connections.iter().filter(|it| !it.allowed) {
        stderr.push_back(format!("(the host `{}` is beyond the limits' `network`)", refused.host));
    }
    let (code, stopped, stdout) = (finished.code, finished.stopped, finished.captured);
    Ok(Ended { program: invocation.program, code, stopped, stdout, stderr })
}

impl Ended {
    pub fn has_failed(&self) -> bool {
        self.code != 0 || self.stopped.is_some()
    }

    /// Its output, if it succeeded.
    pub fn printed(self) -> Result<Secret, Diagnostic> {
        let what = match (self.stopped, self.code, String::from_utf8(self.stdout)) {
            (None, 0, Ok(text)) if !text.contains('\0') => return Ok(Secret::new(text)),
            (None, 0, _) => "printed something other than UTF-8 text".to_owned(),
            (None, code, _) => format!("exited with {code}"),
            (Some(Stopped::TimedOut), ..) => "ran past the store's `timeout`".to_owned(),
            (Some(Stopped::CapturedTooMuch), ..) => "printed too much".to_owned(),
            (Some(Stopped::Interrupted), ..) => "was interrupted".to_owned(),
        };
        let hint = match Vec::from(self.stderr).join("\n") {
            said if said.is_empty() => "run it yourself; here it has no terminal to ask on".into(),
            said => format!("it said: {said}"),
        };
        Err(Diagnostic::error(format!("`{}` {what}", self.program)).hint(hint))
    }
}
