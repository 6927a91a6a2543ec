//! Keeping a project, or a folder beside it, in git.

use super::Project;

impl Project {
    /// Commits all that is in `folder`, making it a repository first, and gives the commit.
    pub fn commit(&self, folder: &str) -> String {
        let git = |args: &str| {
            let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
            let output = self
                .program("git")
                .args(["-C", folder])
                .args(identity)
                .args(args.split(' '))
                .output()
                .unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap().trim().to_owned()
        };
        git("init --quiet --initial-branch=main");
        git("add --all");
        git("commit --quiet --allow-empty --message=change");
        git("rev-parse HEAD")
    }

    /// Another checkout: the same files and environment, and nothing that a run has left.
    pub fn checkout(&self) -> Self {
        let mut other = Self::new();
        other.env.clone_from(&self.env);
        let copied = self.program("cp").args(["-R", "."]).arg(&other.root).status();
        assert!(copied.unwrap().success());
        _ = std::fs::remove_dir_all(other.root.join(".cofferdam"));
        other
    }
}
