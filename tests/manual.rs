//! The manual and the help text refer only to what is there.

use std::fs;

use crate::support::{Project, repository};

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let docs = walkdir::WalkDir::new(repository().join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().path().to_owned());
    let pages = docs.filter(|path| path.is_file()).chain([repository().join("README.md")]);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (page, text) in pages() {
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|it| !it.contains("://"))
        {
            let (path, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| it.starts_with('#') && anchor(it) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

/// `--help` comes last, so that everything before it is parsed first.
fn assert_parses(project: &Project, line: &str) {
    let words = line
        .split_whitespace()
        .take_while(|word| !["--", "#", "|", "<", ">", ">>", "&&"].contains(word));
    project.run(&(words.collect::<Vec<_>>().join(" ") + " --help")).exits(0);
}

#[test]
fn every_command_line_in_the_manual_parses() {
    let project = Project::new();
    for (_, text) in pages() {
        let lines = text
            .lines()
            .map(|line| line.trim_start().trim_start_matches("$ ").trim_start_matches("- run: "));
        for line in lines
            .filter_map(|line| line.strip_prefix("cofferdam "))
            .filter(|line| !line.starts_with('['))
        {
            assert_parses(&project, line);
        }
    }
}

#[test]
fn every_command_has_an_example_that_parses() {
    let project = Project::new();
    let mut commands = vec![String::new()];
    while let Some(command) = commands.pop() {
        let help = project.run(&format!("{command} --help")).exits(0).stdout;
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let below: Vec<_> = listed
            .filter_map(|line| line.split_whitespace().next())
            .filter(|it| *it != "help")
            .collect();
        if below.is_empty() {
            let example = help
                .split_once("Example")
                .and_then(|(_, rest)| rest.split_once("cofferdam ")?.1.lines().next());
            assert_parses(
                &project,
                example.unwrap_or_else(|| panic!("`{command}` has no example")),
            );
        }
        commands.extend(below.iter().map(|name| format!("{command} {name}")));
    }
}
