//! Starting what the manifest does not declare.

use crate::process::{self, Fill};
use crate::{Result, behaviours, files, request, run};

behaviours!(BUILD -> (): run_while_building, run_own_script);
behaviours!(APPLY -> (): run_command, find_tool, fill_hole, fill_twice, fill_other_hole, export, run_script, run_own_script, ignore_time_limit);

fn filled(command: &str, text: &str) -> process::Request {
    request(command, Some(Fill::Text(text.into())))
}

fn run_command(name: &str) -> Result {
    run(request(name, None)).map(drop)
}

fn run_while_building(name: &str) -> Result {
    run_command(name)
}

fn find_tool(name: &str) -> Result {
    process::find(name)
}

/// The target is the command, a space, and the filling.
fn fill_hole(target: &str) -> Result {
    let (command, filling) = target.split_once(' ').expect("two parts");
    run(filled(command, filling)).map(drop)
}

fn fill_twice(filling: &str) -> Result {
    let mut request = filled("name", filling);
    request.fills.push(("it".into(), Fill::Text(filling.into())));
    run(request).map(drop)
}

fn fill_other_hole(hole: &str) -> Result {
    let mut request = request("plain", None);
    request.fills.push((hole.into(), Fill::Text("x".into())));
    run(request).map(drop)
}

/// The target is the command, a space, and the pointer.
fn export(target: &str) -> Result {
    let (command, pointer) = target.split_once(' ').expect("two parts");
    run(process::Request { exports: vec![pointer.into()], ..request(command, None) }).map(drop)
}

/// Hands over to a confined test program.
fn run_script(path: &str) -> Result {
    run(filled("script", path)).map(drop)
}

/// Writes it in `build`, and runs it in `apply`, where writing is refused.
fn run_own_script(path: &str) -> Result {
    files::write(path, b"echo its own script ran").or_else(|_| run_script(path))
}

fn ignore_time_limit(path: &str) -> Result {
    _ = run_script(path);
    _ = run_command("plain");
    Ok(())
}
