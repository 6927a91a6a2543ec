//! The manual's walkthroughs are run as they are written.
//!
//! A code block that follows a line such as "`a/b.yaml`:" is that file. In a `console` block, each
//! `$` line is run, and must print each line that follows it.

use std::path::Path;

use super::project;
use crate::support::repository;

fn follow(page: &str) {
    let mut project = project();
    let binaries = Path::new(env!("CARGO_BIN_EXE_cofferdam")).parent().unwrap();
    project.env("PATH", &format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));

    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let parts: Vec<_> = text.split("\n```").collect();
    let mut commands = 0;
    for [prose, block] in parts.as_chunks().0 {
        let (language, body) = block.split_once('\n').unwrap();
        if let Some(path) =
            prose.trim_end().lines().last().and_then(|it| it.strip_prefix('`')?.strip_suffix("`:"))
        {
            project.write(path, format!("{body}\n"));
        }
        for exchange in format!("\n{body}").split("\n$ ").skip(1).filter(|_| language == "console")
        {
            let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let output = project
                .program("bash")
                .arg("-c")
                .arg(format!("exec 2>&1; {command}"))
                .output()
                .unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            assert!(output.status.success() || !expected.is_empty(), "{command}\n{printed}");
            expected.lines().for_each(|line| {
                assert!(printed.contains(line), "{command}: `{line}` is not in\n{printed}")
            });
            commands += 1;
        }
    }
    assert!(commands > 0);
}

#[test]
fn the_tutorial() {
    follow("docs/tutorial.md");
}

#[test]
fn the_guide_to_composing() {
    follow("docs/composing.md");
}
