//! Real tools run confined, on nothing but what `installation` finds. A missing one is skipped.

use std::path::{Path, PathBuf};
use std::{env, fs};

use cofferdam_exec::{Capture, Job, MemoryFile, Stopped, find_program, installation};

use crate::support::Lab;

crate::tests![terraform, tofu, a_provider_outlives_the_interrupt, pwsh, python];

fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

fn dev_tools() -> PathBuf {
    home().join(".cache/cofferdam-dev/tools")
}

fn find(name: &str) -> Option<PathBuf> {
    let search_path = format!("{}:{}/bin", env::var("PATH").unwrap(), dev_tools().display());
    let found = find_program(name, &search_path, Path::new("/"));
    if found.is_none() {
        println!("skipped: `{name}` is not installed for this user");
    }
    found
}

fn job(lab: &Lab, program: &Path, args: &[&str]) -> Job {
    let mut job = lab.job(program, args);
    job.confinement.read = installation(program, Some(&home()));
    job.env.push(("CHECKPOINT_DISABLE".into(), "1".into()));
    job
}

fn terraform() {
    find("terraform").inspect(|program| applies_and_stops_cleanly(program));
}

fn tofu() {
    find("tofu").inspect(|program| applies_and_stops_cleanly(program));
}

fn applies_and_stops_cleanly(program: &Path) {
    const MODULE: &str = r#"
        variable "word" {}
        resource "terraform_data" "quick" { input = var.word }
        resource "terraform_data" "slow" {
          input = terraform_data.quick.output
          provisioner "local-exec" { command = "echo ${var.word} $((6 * 7)); sleep 1000" }
        }"#;
    let lab = Lab::new();
    lab.masker.add("hunter2");
    fs::write(lab.stage.join("main.tf"), MODULE).unwrap();
    lab.lines(job(&lab, program, &["init"]));

    let mut apply = job(&lab, program, &["apply", "-auto-approve"]);
    let (name, contents) = ("x.tfvars.json".to_owned(), br#"{"word": "hunter2"}"#.to_vec());
    apply.args.push(format!("-var-file={}", apply.temp.join(&name).display()));
    apply.files.push(MemoryFile { name, contents, fifo: false });
    let ran = lab.run_watching(apply, |line| {
        if line.ends_with("(local-exec): *** 42") {
            lab.runner.interrupt();
        }
    });
    let printed = ran.lines.join("\n");
    assert_eq!(ran.finished.stopped, Some(Stopped::Interrupted), "{printed}");
    assert_eq!(ran.finished.code, 1, "{printed}");
    assert!(
        printed.contains("Interrupt received") && !printed.contains("Two interrupts"),
        "{printed}"
    );
    assert!(fs::read_to_string(lab.stage.join("terraform.tfstate")).unwrap().contains("quick"));
    assert!(!lab.stage.join(".terraform.tfstate.lock.info").exists(), "{printed}");
}

fn a_provider_outlives_the_interrupt() {
    const MODULE: &str = r#"
        resource "random_pet" "first" {
          provisioner "local-exec" { command = "echo $((6 * 7)); sleep 1000" }
        }"#;
    let (plugins, program) = (dev_tools().join("plugins"), dev_tools().join("bin/terraform"));
    if !plugins.exists() {
        return println!("skipped: no providers are installed for this user");
    }
    let lab = Lab::new();
    fs::write(lab.stage.join("main.tf"), MODULE).unwrap();
    lab.lines(job(&lab, &program, &["init", &format!("-plugin-dir={}", plugins.display())]));
    let mut apply = job(&lab, &program, &["apply", "-auto-approve"]);
    apply.env.push(("TF_LOG".into(), "trace".into()));
    let ran = lab.run_watching(apply, |line| {
        if line == "random_pet.first (local-exec): 42" {
            lab.runner.interrupt();
        }
    });
    assert_eq!((ran.finished.code, ran.finished.stopped), (1, Some(Stopped::Interrupted)));
    assert!(
        ran.lines.iter().any(|line| line.contains("plugin received interrupt signal, ignoring"))
    );
    assert!(fs::read_to_string(lab.stage.join("terraform.tfstate")).unwrap().contains("first"));
}

fn writes_a_captured_file(name: &str, args: &[&str]) {
    let Some(program) = find(name) else { return };
    let lab = Lab::new();
    let mut job = job(&lab, &program, args);
    job.env.push(("OUT".into(), job.temp.join("out.json").display().to_string()));
    job.capture = Some(Capture::File("out.json".into()));
    let ran = lab.run(job);
    assert_eq!(ran.finished.captured, b"{\"a\":1}\n", "{:#?}", ran.lines);
}

fn pwsh() {
    for write in ["Set-Content $env:OUT", "Out-File $env:OUT", "Add-Content $env:OUT"] {
        let script = format!("@{{a = 1}} | ConvertTo-Json -Compress | {write}");
        writes_a_captured_file("pwsh", &["-NoProfile", "-NonInteractive", "-Command", &script]);
    }
}

fn python() {
    let script = r#"import os, shutil, ssl, subprocess, sys
shutil.copy2("/bin/echo", "echo")
subprocess.run(["./echo", '{"a":1}'], stdout=open(os.environ["OUT"], "w"))"#;
    writes_a_captured_file("python3", &["-c", script]);
}
