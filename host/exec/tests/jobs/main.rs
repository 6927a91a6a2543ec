//! Runs real processes under the real supervisor. Started as root, it then does it all again as an
//! ordinary user. Arguments select tests by part of their name.

#![expect(clippy::unwrap_used, clippy::print_stdout, reason = "this is a test and its harness")]
#![expect(clippy::disallowed_methods, reason = "tests start hosts and look for installed tools")]

mod bench;
mod confinement;
mod paths;
mod probe;
mod running;
mod stopping;
mod support;

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, fs, panic};

type Test = (&'static str, fn());

/// Lists a module's tests.
#[macro_export]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[$crate::Test] =
            &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}

const NOBODY: u32 = 65534;

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    match args[..] {
        [cofferdam_exec::SUPERVISE] => return cofferdam_exec::supervise(),
        ["--probe", action, target] => return probe::main(action, target),
        ["--host", folder, script] => stopping::host(folder, script),
        ["--bench"] => bench::main(),
        _ if run(&args) & run_as_ordinary_user(&args) => {}
        _ => return ExitCode::FAILURE,
    }
    ExitCode::SUCCESS
}

fn run(args: &[&str]) -> bool {
    let is_skip = |at: usize| at > 0 && args[at - 1] == "--skip";
    let filters =
        args.iter().enumerate().filter(|(at, arg)| !arg.starts_with('-') && !is_skip(*at));
    let filters: Vec<_> = filters.map(|(_, arg)| arg).collect();
    let all = [running::TESTS, stopping::TESTS, paths::TESTS, confinement::TESTS];
    let user = rustix::process::geteuid().as_raw();
    let mut all_passed = true;
    for (name, test) in all.concat() {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(**filter)) {
            let passed = panic::catch_unwind(test).is_ok();
            println!("test {name} (user {user}) ... {}", if passed { "ok" } else { "FAILED" });
            all_passed &= passed;
        }
    }
    all_passed
}

fn run_as_ordinary_user(args: &[&str]) -> bool {
    if !rustix::process::geteuid().is_root() {
        return true;
    }
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
    let copy = folder.path().join("jobs");
    fs::copy(env::current_exe().unwrap(), &copy).unwrap();
    let mut command = Command::new(copy);
    command.args(args).uid(NOBODY).gid(NOBODY).current_dir(&folder).env_remove("TMPDIR");
    command.status().unwrap().success()
}
