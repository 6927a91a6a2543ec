//! A tool behind a version manager's shim, which looks for its settings below `HOME`.

use super::{by_hand, follow_doctor, helper, lab, running};

#[test]
fn a_shim_picks_the_projects_version() {
    let mut project = running("");
    project.edit("workspace.yaml", "a.sh", "a.py");
    project.write("scripts/a.py", "").write("mise.toml", "[tools]\npython = \"3.99.0\"\n");
    // It stands in for an installed version, which would have to be downloaded.
    helper(
        &project,
        "home/.local/share/mise/installs/python/3.99.0/bin/python3",
        "echo the pinned version",
    );
    project.env("MISE_OFFLINE", "1").env("MISE_DISABLE_UPDATE_WARNING", "1");
    by_hand(&project, &lab("MISE"), "trust");
    by_hand(&project, &lab("MISE"), "reshim");
    let shims = project.outside.join("home/.local/share/mise/shims");
    project.env("PATH", &format!("{}:/usr/bin:/bin", shims.display()));

    let grants = follow_doctor(&project);
    assert_eq!(grants, "access:\n  a:\n    presets: [version_managers]\n");
    project.write("cofferdam.yaml", grants + "    network: false\n");
    project.ok("deploy --yes").says("[a] the pinned version");
}
