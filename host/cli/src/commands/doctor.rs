//! The `doctor` command.

use cofferdam_engine::{Engine, Failure};
use serde_json::json;

use crate::exit::Exit;
use crate::terminal::Terminal;

pub fn report(engine: &Engine, terminal: &Terminal) -> Result<Exit, Failure> {
    let enforcement = engine.runner().enforcement();
    let gaps = enforcement.gaps();
    let seccomp = if enforcement.seccomp { "seccomp" } else { "no seccomp" };
    let mut text = format!("confinement: Landlock ABI {}, {seccomp}\n", enforcement.landlock_abi);
    text.extend(gaps.iter().map(|gap| format!("  {gap}\n")));
    text += match gaps.is_empty() {
        true => "  every part of a grant is enforced\n",
        false => "  so a third party's deployer runs only with `confinement: none`\n",
    };
    Ok(terminal.result(Exit::Done, &json!({"confinement": enforcement, "gaps": gaps}), &text))
}
