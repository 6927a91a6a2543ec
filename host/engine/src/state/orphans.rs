//! Stages that are no longer in the documents, while what they deployed may still be there.

use cofferdam_sandbox::Layout;

use super::guard::has_content;
use crate::ledger::{Entry, Progress, Target};
use crate::{StageReport, Status};

/// For the entry of a stage that has gone from the documents.
pub fn is_orphan(layout: &Layout, Entry { deployment, stage, record }: &Entry) -> bool {
    let had_nothing = match &record.target {
        _ if record.stranded_by.is_some() => false,
        Some(Target::Local { file }) if !record.expects_local_state(layout) => {
            !has_content(&layout.tool_state(deployment, stage).join(file))
        }
        _ => record.mark.as_ref().is_some_and(|it| {
            it.summary.objects == 0 && record.progress == Some(Progress::Deployed)
        }),
    };
    record.is_live() && !had_nothing
}

/// `since` is the git reference that had it, where only that shows that it ever was.
pub fn orphan_line(deployment: &str, stage: &str, since: Option<&str>) -> StageReport {
    let destroy = format!("cofferdam destroy {deployment} --stage {stage}");
    let reason = match since {
        Some(reference) => {
            format!("it is no longer a stage; if it is deployed, run `{destroy} --at {reference}`")
        }
        None => format!(
            "it is no longer a stage; run `{destroy}`, or `cofferdam state forget {deployment} {stage}`"
        ),
    };
    StageReport { status: Status::Orphaned, reason: Some(reason), ..StageReport::new(stage) }
}
