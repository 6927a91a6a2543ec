//! Which files a tool can reach, on each version of Landlock that changes the answer.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use cofferdam_exec::Confinement;

use crate::support::{Lab, on_each_abi};

crate::tests![
    only_granted_paths_are_reached,
    never_is_cut_out_of_broader_rules,
    links_do_not_lead_into_never,
    a_link_that_a_tool_made_widens_no_later_rule,
    attributes_change_only_where_the_tool_may_write,
    swapping_a_link_does_not_fool_the_attribute_guard,
    older_kernels_report_their_gaps,
];

fn only_granted_paths_are_reached() {
    on_each_abi(|lab| {
        lab.file("private/key", "canary");
        lab.file("common/file", "text");
        let grant = |to: &mut Confinement| {
            to.read.extend([lab.root.join("common"), lab.root.join("missing")]);
        };
        let allowed = [
            "cat ../common/file /etc/passwd /proc/self/status >/dev/null",
            "mkdir d; echo a >d/f; mv d/f g; rm -r d g; head -c1 /dev/urandom >$TMPDIR/x",
            "cp /bin/true own; ./own; echo a >/dev/stderr",
        ];
        let mut denied = vec![
            "cat ../private/key",
            "ls $ROOT",
            "ln -s ../private/key link; cat link",
            "ln ../private/key hard",
            "echo a >>../common/file",
            "rm -f ../common/file",
            "echo a >../new",
        ];
        denied.push("$PROBE --probe truncate ../common/file");
        lab.check(grant, &allowed, &denied);
    });
}

fn never_is_cut_out_of_broader_rules() {
    on_each_abi(|lab| {
        for file in
            [".env", "src/main", "own/build/a/file", "own/build/b/file", "keys/k", "keys/ok"]
        {
            lab.file(&format!("project/{file}"), "text");
        }
        symlink("project", lab.root.join("alias")).unwrap();
        let project = lab.root.join("alias");
        let grant = |to: &mut Confinement| {
            to.write.extend([project.clone(), project.join("own/build/a")]);
            to.read.extend([project.join(".env"), project.join("own")]);
            to.never =
                [".env", "own", "keys/k", "later", "not/yet"].map(|p| project.join(p)).into();
        };
        let allowed = [
            "cd ../project; ls && cat src/main keys/ok && echo a >src/new",
            "cd ../project; cat own/build/a/file && echo a >own/build/a/new",
        ];
        let denied = [
            "cat ../project/.env",
            "cat ../project/keys/k",
            "cat ../project/own/build/b/file",
            "echo a >../project/later",
            "mkdir ../project/not",
            "mv ../project/keys ../project/src/keys",
            "rm -f ../project/.env",
        ];
        lab.check(grant, &allowed, &denied);
    });
}

fn links_do_not_lead_into_never() {
    on_each_abi(|lab| {
        let at = |path| lab.root.join(path);
        lab.file("own/b/file", "canary");
        fs::hard_link(lab.file("project/secret", "canary"), at("project/hard")).unwrap();
        symlink(lab.file("vault/env", "canary"), at("project/.env")).unwrap();
        symlink(at("own/b"), at("project/soft")).unwrap();
        symlink("b", at("own/a")).unwrap();
        let grant = |to: &mut Confinement| {
            to.read.extend(["project", "project/soft", "project/hard", "vault"].map(at));
            to.read.push(at("own/a"));
            to.never = ["own", "project/secret", "project/.env"].map(at).into();
        };
        let files = ["own/b/file", "project/secret", "project/hard", "project/.env", "vault/env"];
        let denied = files.map(|file| format!("cat ../{file}"));
        lab.check(grant, &["ls ../project"], &denied.each_ref().map(String::as_str));
    });
}

fn a_link_that_a_tool_made_widens_no_later_rule() {
    on_each_abi(|lab| {
        lab.file("private/key", "canary");
        lab.lines(lab.bash("ln -s $ROOT/private home"));
        lab.check(|to| to.write.push(lab.stage.join("home")), &[], &["cat home/key"]);
    });
}

fn guards_attributes(lab: &Lab) -> bool {
    let guards = lab.runner.enforcement().file_attributes;
    if !guards {
        println!("skipped: needs seccomp notifications");
    }
    guards
}

fn attributes_change_only_where_the_tool_may_write() {
    on_each_abi(|lab| {
        if !guards_attributes(lab) {
            return;
        }
        let outside = lab.file("outside", "");
        let socket = lab.root.join("socket");
        let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        let changed = || outside.metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap();
        let before = changed();
        let grant = |to: &mut Confinement| {
            to.read.push(outside.clone());
            to.write.push(socket.clone());
        };
        let allowed = [
            "echo true >f; chmod +x f; ./f && chown $UID f && chmod 700 . $TMPDIR",
            "touch -d @1234.5 f; test $(stat -c %.1Y f) = 1234.5 && touch f && test $(stat -c %Y f) -gt 1234",
            "$PROBE --probe fchmod f && test $(stat -c %a f) = 666",
            "ln -s ../outside own-link; touch -h own-link && chown -h $UID own-link",
            "mkdir -p a/b; cp -a f own-link a/b; tar c a | tar x -C $TMPDIR",
            "exec 5<f; chmod 640 /dev/fd/5 && test $(stat -c %a f) = 640",
            "! $PROBE --probe set-xattr f | grep denied",
            "chmod 600 absent 2>&1 | grep 'No such file'",
        ];
        let denied = [
            "chmod 666 ../outside",
            "ln -s ../outside link; chmod 666 link",
            "exec 5<../outside; chmod 666 /dev/fd/5",
            "chmod 777 ..",
            "chmod 777 ../socket",
            "chown $UID ../outside",
            "touch -c -d @0 ../outside",
            "$PROBE --probe fchmod ../outside",
            "$PROBE --probe fchmodat2 ../outside",
            "$PROBE --probe set-xattr ../outside",
            "$PROBE --probe remove-xattr ../outside",
        ];
        lab.check(grant, &allowed, &denied);
        assert_eq!(changed(), before);
    });
}

fn swapping_a_link_does_not_fool_the_attribute_guard() {
    let lab = Lab::new();
    if guards_attributes(&lab) {
        let outside = lab.file("outside", "");
        let mode = outside.metadata().unwrap().mode();
        let script = ">inside; while :; do ln -sf inside link; ln -sf ../outside link; done &
            for i in {1..50}; do chmod 777 $(printf 'link %.0s' {1..50}) 2>/dev/null; done; true";
        lab.lines(lab.bash(script));
        assert_eq!(outside.metadata().unwrap().mode(), mode);
        assert_eq!(lab.stage.join("inside").metadata().unwrap().mode() & 0o777, 0o777);
    }
}

fn older_kernels_report_their_gaps() {
    let lab = Lab::new();
    if !lab.has_landlock(9) {
        return;
    }
    lab.file("private", "text");
    for (abi, gaps) in [(9, 0), (8, 0), (5, 0), (1, 0), (0, 3)] {
        lab.runner.limit_landlock_abi(abi);
        let finished = lab.run(lab.bash("cat ../private")).finished;
        let gaps = gaps + usize::from(!finished.enforced.file_attributes);
        assert_eq!((finished.enforced.landlock_abi, finished.enforced.gaps().len()), (abi, gaps));
        assert_eq!(finished.code == 0, abi == 0);
    }
}
