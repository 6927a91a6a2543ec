use cofferdam_model::{Ambient, Project};

use super::*;
use crate::ledger::{Ledger, LocalLedger, Progress};

const DOCUMENTS: &str = "
{apiVersion: strata.huybrechts.xyz/v2, kind: deployment, meta: {name: shop}, spec: {workspace: shop}}
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: shop}
spec:
  provisioners: [{name: db, tool: terraform, source: {source_path: db}}]
  execution: [{name: db, provisioner: db}]
";

/// A project with the one stage `shop/db`.
struct Folder {
    project: Project,
    layout: Layout,
    _temp: tempfile::TempDir,
}

impl Folder {
    fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        fs_err::write(temp.path().join("shop.yaml"), DOCUMENTS).unwrap();
        fs_err::create_dir(temp.path().join("db")).unwrap();
        let project = Project::open(temp.path()).unwrap();
        Self { layout: Layout::new(&project, &Ambient::default()), project, _temp: temp }
    }

    fn deploy(&self, stage: &str, target: Target) {
        if let Target::Local { file } = &target {
            let folder = self.layout.tool_state("shop", stage);
            fs_err::create_dir_all(&folder).unwrap();
            fs_err::write(folder.join(file), "state").unwrap();
        }
        let record = Record {
            deployer: "terraform".into(),
            source: Some("db".into()),
            progress: Some(Progress::Deployed),
            has_local_state: true,
            target: Some(target),
            ..Record::default()
        };
        LocalLedger::new(&self.layout).save("shop", stage, &record).unwrap();
    }

    /// Why the stage may not use the state at `target`, if it may not.
    fn refusal(&self, target: Target) -> Option<String> {
        let Self { project, layout, .. } = self;
        let deployment = project.load(&project.deployments()[0]).unwrap();
        let mut orphans = LocalLedger::new(layout).entries(&|_| true).unwrap();
        let own = orphans.extract_if(.., |it| it.stage == "db").next();
        let situation = Situation {
            layout,
            deployment: "shop",
            stage: &deployment.stages[0],
            owner: "db",
            target: Some(target),
            stranded: None,
            upload: &[],
            found_programs: BTreeMap::new(),
            unmanaged: "db/by-hand.state",
            record: &own.map(|it| it.record).unwrap_or_default(),
            orphans: &orphans,
        };
        situation.check(Intent::Run).err().map(|error| error.message)
    }
}

fn local(file: &str) -> Target {
    Target::Local { file: file.into() }
}

fn remote(outline: &str, login: &str) -> Target {
    Target::Remote { outline: outline.into(), address: format!("{login}@{outline}") }
}

#[test]
fn a_new_stage_passes_and_so_does_one_whose_state_is_where_it_was() {
    let folder = Folder::new();
    assert_eq!(folder.refusal(local("a")), None);
    folder.deploy("db", local("a"));
    assert_eq!(folder.refusal(local("a")), None);
}

#[test]
fn state_may_not_move_but_its_login_may_change() {
    let folder = Folder::new();
    folder.deploy("db", remote("bucket", "old"));
    assert_eq!(folder.refusal(remote("bucket", "new")), None);
    for moved in [remote("other", "old"), local("a")] {
        assert_eq!(
            folder.refusal(moved).unwrap(),
            "`db` was deployed with its state at another address"
        );
    }
}

#[test]
fn state_from_a_run_by_hand_stops_the_stage_unless_it_is_empty() {
    let folder = Folder::new();
    let file = folder.layout.root.join("db/by-hand.state");
    fs_err::write(&file, "").unwrap();
    assert_eq!(folder.refusal(local("a")), None);
    fs_err::write(&file, "state").unwrap();
    assert_eq!(
        folder.refusal(local("a")).unwrap(),
        "`db/by-hand.state` holds state that Cofferdam does not manage"
    );
}

#[test]
fn a_renamed_stage_does_not_start_from_nothing() {
    let folder = Folder::new();
    folder.deploy("database", local("a"));
    assert_eq!(
        folder.refusal(local("a")).unwrap(),
        "`db` has no state, and `shop/database` has left some behind"
    );
    folder.deploy("db", local("a"));
    assert_eq!(folder.refusal(local("a")), None);
}

#[test]
fn a_renamed_stage_goes_on_with_the_same_remote_state_and_with_no_other() {
    let folder = Folder::new();
    folder.deploy("database", remote("bucket", "login"));
    assert_eq!(folder.refusal(remote("bucket", "login")), None);
    assert!(folder.refusal(remote("other", "login")).unwrap().contains("has left some behind"));
}

#[test]
fn local_state_that_has_been_emptied_stops_the_stage() {
    let folder = Folder::new();
    folder.deploy("db", local("a"));
    fs_err::write(folder.layout.tool_state("shop", "db").join("a"), "").unwrap();
    assert_eq!(
        folder.refusal(local("a")).unwrap(),
        "`db` was deployed, and its state is missing or empty"
    );
}
