//! A machine for one test, and running things on its network.

use std::fs;
use std::process::{Child, Command};

use serde_json::Value as Json;

use crate::support::{Project, Ran, Running, repository};

/// It ends, with all that runs on it, when this is dropped.
pub struct Machine<'a> {
    project: &'a Project,
    unshare: Child,
}

impl<'a> Machine<'a> {
    /// It lets in the key in the project's home.
    pub fn start(project: &'a Project) -> Self {
        let key = project.outside.join("home/.ssh/id_ed25519");
        project.write("../home/.ssh/config", format!("IdentityFile {}\n", key.display()));
        let mut keygen = project.program("ssh-keygen");
        assert!(
            keygen.args(["-t", "ed25519", "-N", "", "-f"]).arg(&key).status().unwrap().success()
        );
        project.write("../machine/authorized_keys", fs::read(key.with_extension("pub")).unwrap());

        let unshare = Command::new("unshare")
            .args(["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"])
            .args([repository().join("tests/apps/machine.sh"), project.outside.join("machine")])
            .spawn();
        let machine = Self { project, unshare: unshare.unwrap() };
        project.wait_for("../machine/sshd.log");
        while !project.read("../machine/sshd.log").contains("port 22.") {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        machine
    }

    fn enter(&self, namespaces: &[&str]) -> Command {
        let mut nsenter = self.project.program("nsenter");
        nsenter.arg(format!("--target={}", self.unshare.id())).args(namespaces);
        nsenter
    }

    /// Starts Cofferdam on the machine's network, with the operator's own files.
    pub fn start_with(&self, args: &[&str]) -> Running {
        let mut command = self.enter(&["--net"]);
        command.args([env!("CARGO_BIN_EXE_cofferdam"), "--json"]).args(args);
        Running { child: command.spawn().unwrap(), root: self.project.root.clone() }
    }

    pub fn run(&self, args: &str) -> Ran {
        self.start_with(&args.split(' ').collect::<Vec<_>>()).finish()
    }

    /// What a command prints among the machine's own files.
    #[track_caller]
    pub fn shell(&self, command: &str) -> String {
        let output =
            self.enter(&["--net", "--mount"]).args(["sh", "-c", command]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    #[track_caller]
    pub fn get(&self, port: u16) -> Json {
        serde_json::from_str(&self.shell(&format!("curl -sS http://127.0.0.1:{port}/"))).unwrap()
    }

    pub fn was_reached(&self) -> bool {
        self.project.read("../machine/sshd.log").contains("127.0.0.1")
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        _ = self.unshare.kill();
        _ = self.unshare.wait();
    }
}
