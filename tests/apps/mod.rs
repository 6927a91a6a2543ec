//! Applications, with real uv, git, Ansible and SSH. Whatever may connect runs on the network of a
//! test's own machine, from which nothing else can be reached.

mod appctl;
mod building;
mod deployments;
mod file;
mod installing;
mod machine;
mod names;
mod proxmox;

use crate::support::Project;

/// What `init --app` writes, with the sample's source as a repository of its own.
fn scaffolded() -> Project {
    let mut project = Project::new();
    let tools =
        std::env::var("COFFERDAM_TEST_APP_TOOLS").expect("run the tests with `scripts/test`");
    project.env("PATH", &format!("/usr/bin:{tools}"));
    project.ok("init --app");
    project.edit("app.yaml", "machine.example", "127.0.0.1");
    project.edit("app.yaml", "port: 22\n", "port: 2222\n");
    git(&project, "-C sample init --quiet");
    commit(&project, "sample");
    project
}

fn git(project: &Project, args: &str) -> String {
    let mut git = project.program("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    let output = git.args(args.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Gives the commit.
fn commit(project: &Project, folder: &str) -> String {
    git(project, &format!("-C {folder} add --all"));
    git(project, &format!("-C {folder} commit --quiet --message=work"));
    git(project, &format!("-C {folder} rev-parse HEAD"))
}

/// Builds the wheel of a package `NAME`, whose command does as the sample's, into `machine/wheels`.
fn publish(project: &Project, name: &str) {
    let manifest = project.read("sample/pyproject.toml").replace("sample", name);
    project.write(&format!("../{name}/pyproject.toml"), manifest);
    project.write(
        &format!("../{name}/src/{name}/__init__.py"),
        project.read("sample/src/sample/__init__.py"),
    );
    let mut uv = project.program("uv");
    uv.args([
        "build",
        "--offline",
        "--wheel",
        "--out-dir=../machine/wheels",
        &format!("../{name}"),
    ]);
    assert!(uv.output().unwrap().status.success());
}

/// Has the sample depend on a package that only a folder of wheels has.
fn add_dependency(project: &Project) {
    publish(project, "helper");
    let wheels = project.outside.join("machine/wheels");
    project.edit("sample/pyproject.toml", "dependencies = []", "dependencies = [\"helper\"]");
    let index = format!("\n[tool.uv]\nno-index = true\nfind-links = [{wheels:?}]\n");
    project.write("sample/pyproject.toml", project.read("sample/pyproject.toml") + &index);
    project
        .write("cofferdam.yaml", format!("access: {{build-sample-build: {{read: [{wheels:?}]}}}}"));
    commit(project, "sample");
}

/// A project whose application `box` has no build, and a role of these tasks, one a line.
fn toolchain(target: &str, tasks: &str) -> Project {
    let project = scaffolded();
    let entry = format!("  box:\n    source: {{kind: toolchain}}\n    target: {target}\n");
    project.write("app.yaml", project.read("app.yaml") + &entry);
    let tasks: String = tasks.lines().map(|task| format!("- {{{}}}\n", task.trim())).collect();
    project.write("apps/box/tasks/main.yml", tasks);
    project
}
