//! How a run's report reads: its stages, their plans and outputs, and what went wrong.

use cofferdam_engine::{Outcome, Report, Status};
use cofferdam_exec::printable;
use cofferdam_sandbox::Output;
use cofferdam_sandbox::Verdict;
use cofferdam_value::IndexMap;

use super::Terminal;
use super::style::{Style, Tone};

/// How much of a failed tool's output is repeated at the end.
const REPEATED_LINES: usize = 20;

impl Terminal {
    /// Repeats on stderr whatever went wrong, and says where the run is recorded.
    pub fn conclude(&self, report: &Report) {
        self.settle();
        let mut shown = Vec::new();
        for stage in &report.stages {
            // Stages that share a provisioner share its errors.
            let Some(error) =
                stage.error.as_ref().filter(|it| it.place.is_none() || !shown.contains(it))
            else {
                continue;
            };
            shown.push(error);
            self.note(&format!("\n{} {}:", stage.name, stage.status));
            let tail = &stage.tail[stage.tail.len().saturating_sub(REPEATED_LINES)..];
            tail.iter().for_each(|line| self.note(format!("  | {line}").trim_end()));
            self.diagnostics(std::slice::from_ref(error));
        }
        if !report.errors.is_empty() {
            self.diagnostics(&report.errors);
        }
        if let Some(logs) = report.logs.as_ref().filter(|_| report.outcome == Outcome::Failed) {
            self.note(&format!("\nthe full log is {}", logs.join("log.txt").display()));
        }
        if let Some((run, hash)) = report.run.as_ref().zip(report.audit_hash.as_ref()) {
            self.note(&format!("run {run} is recorded, ending in {hash}"));
        }
    }

    /// Each stage's status, with its planned changes or its outputs. Nothing, if no stage got to run.
    pub fn summary(&self, report: &Report) -> String {
        if report.outcome == Outcome::Invalid {
            return String::new();
        }
        let style = self.style;
        let width = report.stages.iter().map(|stage| stage.name.len()).max().unwrap_or(0);
        let mut text = String::new();
        for stage in &report.stages {
            let name = style.paint(Tone::Bold, &format!("{:width$}", stage.name));
            let (status, detail) = (stage.status.to_string(), printable(&stage.detail()));
            let detail = format!("{:1$}{detail}", "", 11 - status.len());
            text += &format!(
                "{name}  {}{}\n",
                style.paint(stage.status.into(), &status),
                detail.trim_end()
            );
            match (&stage.plan, stage.status) {
                (Some(verdict), Status::Planned) => text += &plan(style, verdict, &stage.target),
                (_, Status::Built) => {}
                _ => text += &printable(&output_lines("  ", &stage.outputs)),
            }
        }
        text
    }
}

/// What a stage acts on, if anything says, and a line for each change.
pub fn plan(style: Style, verdict: &Verdict, target: &IndexMap<String, String>) -> String {
    let settings: Vec<_> = target.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let mut text = if target.is_empty() {
        String::new()
    } else {
        printable(&format!("  on {}\n", settings.join(", ")))
    };
    if let Verdict::Changes { changes, .. } = verdict {
        let action = |action| style.paint(Tone::from(action), &format!("{action:7}"));
        text.extend(changes.iter().map(|it| format!("  {}  {}\n", action(it.action), it.address)));
    }
    text
}

/// A line for each output, with its value as JSON so that its type shows.
pub fn output_lines(prefix: &str, outputs: &IndexMap<String, Output>) -> String {
    let shown = |output: &Output| match output.masked().unwrap_or_default() {
        masked if output.is_sensitive() && masked.as_str() == Some("***") => {
            "*** (sensitive)".to_owned()
        }
        masked => masked.to_json(),
    };
    outputs.iter().map(|(name, value)| format!("{prefix}{name} = {}\n", shown(value))).collect()
}
