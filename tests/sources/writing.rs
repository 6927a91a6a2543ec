//! What a tool writes is kept, and reaches later stages or stops them.

use super::script;
use crate::support::Documents;

#[test]
fn a_written_file_outlasts_the_build_folder_and_yields_to_an_edit() {
    let project = script("echo x >>count; echo \"holds $(xargs <count).\"");
    project.write("scripts/count", "first\n").ok("deploy --yes").says("holds first x.");
    std::fs::remove_dir_all(project.root.join(".cofferdam/build")).unwrap();
    project.ok("deploy --yes").says("holds first x x.");
    assert_eq!(project.read("scripts/count"), "first\n");

    project.write("scripts/count", "edited\n").ok("deploy --yes").says("holds edited x.");
    assert_eq!(
        project.read(".cofferdam/state/app/a/written/replaced/scripts/count"),
        "first\nx\nx\n"
    );
}

#[test]
fn a_later_stage_gets_the_new_file_or_is_stopped() {
    let project = script("cat host >../site/hosts; touch \"$BUILD_PATH/done\"");
    Documents::default().script("a", "").script("b", "a").write(&project);
    project.write("scripts/host", "new").write("site/hosts", "retired");
    project.write(
        "scripts/b.sh",
        "test ! -e \"$BUILD_PATH/done\" && echo \"on $(cat ../site/hosts)\"",
    );
    project.ok("deploy --yes").says("on new");
    project.ok("deploy --yes --changed").gives("a=skipped b=skipped");
    project.write("scripts/host", "newer").ok("deploy --yes --changed").says("on newer");

    project.write("scripts/b.sh", "echo \"on $(cat \"$WORK_PATH/site/hosts\")\"");
    project
        .run("deploy --yes")
        .exits(1)
        .says("which `a` wrote in its own folder")
        .never_says("on retired");
    project
        .write("cofferdam.yaml", "access: {a: {write: [site]}}")
        .ok("deploy --yes")
        .says("on newer");
}
