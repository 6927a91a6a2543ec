use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::*;

/// A folder that stands for a machine, whose home folder is `home`.
struct Machine {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Machine {
    /// Each entry is `path`, `path: contents` or `path -> target`, where `@` is the root.
    fn with(entries: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for entry in entries {
            let entry = entry.replace('@', root.to_str().unwrap());
            let path = root.join(entry.split([' ', ':']).next().unwrap());
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            if let Some((_, target)) = entry.split_once(" -> ") {
                symlink(target, path).unwrap();
            } else {
                fs::write(&path, entry.split_once(": ").unwrap_or_default().1).unwrap();
                fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
            }
        }
        Self { _folder: folder, root }
    }

    fn relative(&self, paths: &[PathBuf]) -> Vec<String> {
        let relative = paths.iter().map(|path| path.strip_prefix(&self.root).unwrap());
        relative.map(|path| path.display().to_string()).collect()
    }

    fn installation(&self, program: &str) -> Vec<String> {
        self.relative(&installation(
            &self.root.join(program),
            Some(&self.root.join("home")),
            &self.root.join("project"),
        ))
    }
}

#[test]
fn a_program_brings_its_prefix_its_libraries_or_only_itself() {
    let machine = Machine::with(&[
        "conda/bin/tool",
        "conda/conda-meta/history",
        "home/.pyenv/shims/python: #!/usr/bin/env bash",
        "opt/shell/shell",
        "opt/shell/libcore.so.1",
        "downloads/tool",
        "downloads/letter.sorted",
    ]);
    assert_eq!(machine.installation("conda/bin/tool"), ["conda"]);
    assert_eq!(machine.installation("home/.pyenv/shims/python"), ["home/.pyenv"]);
    assert_eq!(machine.installation("opt/shell/shell"), ["opt/shell"]);
    assert_eq!(machine.installation("downloads/tool"), ["downloads/tool"]);
}

#[test]
fn links_interpreters_and_virtual_environments_are_followed() {
    let machine = Machine::with(&[
        "links/play -> ../venv/bin/play",
        "links/loop -> loop",
        "links/itself: #!@/links/itself",
        "venv/bin/play: #!@/other/python -I",
        "venv/pyvenv.cfg: home = @/base/bin",
        "base/bin/python",
        "base/lib/os.py",
        "other/python",
    ]);
    assert_eq!(machine.installation("links/play"), ["venv", "base", "other/python"]);
    assert!(machine.installation("links/loop").is_empty());
    assert_eq!(machine.installation("links/itself"), ["links/itself"]);
}

#[test]
fn personal_folders_are_never_an_installation() {
    let machine = Machine::with(&[
        "bin/tool",
        "lib/a",
        "home/tool",
        "home/libstray.so",
        "home/bin/tool",
        "home/lib/a",
        "home/.local/bin/tool",
        "home/.local/lib/a",
        "home/.cargo/bin/tool",
        "home/.cargo/lib/a",
        "home/.cargo/credentials.toml",
    ]);
    assert_eq!(machine.installation("home/tool"), ["home/tool"]);
    for prefix in ["", "home/", "home/.local/", "home/.cargo/"] {
        let parts = ["bin", "lib"].map(|part| format!("{prefix}{part}"));
        assert_eq!(machine.installation(&format!("{prefix}bin/tool")), parts);
    }
}

#[test]
fn a_search_path_brings_its_folders_and_what_they_link_to() {
    let machine = Machine::with(&[
        "home/.local/bin/play -> @/pipx/bin/play",
        "home/.local/bin/keys -> ../../.ssh",
        "home/.ssh/id",
        "pipx/bin/play",
        "pipx/pyvenv.cfg",
    ]);
    let search_path = "@/home/.local/bin:@/home:@/absent:.::/usr/bin";
    let search_path = search_path.replace('@', machine.root.to_str().unwrap());
    let found = installations_on(
        &search_path,
        Some(&machine.root.join("home")),
        &machine.root.join("project"),
    );
    assert_eq!(machine.relative(&found), ["home/.local/bin", "pipx"]);
}

#[test]
fn finds_a_program_by_name_or_relative_to_the_base() {
    let machine = Machine::with(&["bin/tool", "tool"]);
    let (bin, root) = (machine.root.join("bin"), &machine.root);
    assert_eq!(find_program("tool", bin.to_str().unwrap(), root), Some(bin.join("tool")));
    assert_eq!(find_program("bin/tool", "", root), Some(bin.join("tool")));
    assert_eq!(find_program("tool", ".::bin", root), None);
}

#[test]
fn finds_what_others_may_not_read() {
    let machine = Machine::with(&["open", "deep/closed", "shut/inside", "link -> deep/closed"]);
    for path in ["deep/closed", "shut"] {
        fs::set_permissions(machine.root.join(path), Permissions::from_mode(0o750)).unwrap();
    }
    fs::set_permissions(machine.root.join("deep"), Permissions::from_mode(0o755)).unwrap();
    let mut closed = machine.relative(&system::closed_in(&machine.root));
    closed.sort();
    assert_eq!(closed, ["deep/closed", "shut"]);
}

#[test]
fn what_only_root_may_read_needs_a_rule_of_its_own() {
    let closed = [Path::new("/etc/passwd").canonicalize().unwrap()];
    let readable = |read: &[PathBuf], path: &str| {
        let path = Path::new(path).canonicalize().unwrap();
        let rules = rules(&Confinement { read: read.to_vec(), ..Confinement::default() }, &closed);
        rules.iter().any(|rule| rule.access == Access::Read && path.starts_with(&rule.path))
    };
    assert!(readable(&[], "/etc/group") && !readable(&[], "/etc/passwd"));
    assert!(readable(&closed, "/etc/passwd"));
}
