//! A plan as a comment on a pull request.

use cofferdam_engine::{Report, StageReport};
use cofferdam_exec::printable;
use cofferdam_sandbox::{Action, Verdict};

/// Comments have a size limit, and the plan file has every change.
const MOST_CHANGES: usize = 200;

pub fn plan(report: &Report) -> String {
    let mut text = format!(
        "### Plan for {}\n\n| Stage | Status | Summary |\n|---|---|---|\n",
        inline(&report.deployment)
    );
    for stage in &report.stages {
        text += &format!(
            "| {} | {} | {} |\n",
            inline(&stage.name),
            stage.status,
            inline(&stage.detail())
        );
    }
    text.extend(report.stages.iter().filter_map(details));
    printable(&text)
}

fn details(stage: &StageReport) -> Option<String> {
    let Some(Verdict::Changes { changes, .. }) = &stage.plan else { return None };
    let mut changes: Vec<_> = changes.iter().collect();
    // What destroys something comes first, and so is never cut.
    changes.sort_by_key(|change| std::cmp::Reverse(change.action));
    let mut lines: Vec<_> = stage
        .target
        .iter()
        .map(|(name, value)| format!("# {name}={}", value.replace('\n', " ")))
        .collect();
    lines.extend(changes.iter().take(MOST_CHANGES).map(|change| {
        let mark = match change.action {
            Action::Create => '+',
            Action::Update => '!',
            Action::Replace | Action::Delete => '-',
        };
        format!("{mark} {:7} {}", change.action, change.address)
    }));
    lines.extend(
        (changes.len() > MOST_CHANGES)
            .then(|| format!("# and {} more", changes.len() - MOST_CHANGES)),
    );
    // Every line starts with our own mark, so none can close the fence.
    Some(format!("\n#### {}\n\n```diff\n{}\n```\n", inline(&stage.name), lines.join("\n")))
}

/// A deployer's words stay text: no markup, links or mentions.
fn inline(text: &str) -> String {
    text.chars()
        .map(|c| {
            if "\\`*[]<>|&@#!~:".contains(c) {
                format!("&#{};", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect()
}
