//! Policy, reviewed plans and the record, with scripts. `terraform::review` has them with real plans.

mod audit;
mod policy;

use crate::support::{Documents, Project};

/// Two stages, each of which leaves a file when it applies.
fn two_scripts() -> Project {
    let project = Project::new();
    let secrets = "secrets: [{key: TOKEN, store: constant, value: hush-hush}]";
    Documents::default().script("a", "").script("b", "a").environment(secrets).write(&project);
    project
        .write("scripts/a.sh", "touch \"$BUILD_PATH/ran\"")
        .write("scripts/b.sh", "touch \"$BUILD_PATH/ran\"");
    project
}
