//! The `doctor` command.

use cofferdam_engine::{Engine, Examined, Failure, Outcome, grants_to_add};
use cofferdam_exec::printable;
use serde_json::json;

use crate::terminal::Terminal;

pub fn report(
    engine: &Engine,
    terminal: &Terminal,
    name: Option<&str>,
) -> Result<Outcome, Failure> {
    let enforcement = engine.runner().enforcement();
    let gaps = enforcement.gaps();
    let seccomp = if enforcement.seccomp { "seccomp" } else { "no seccomp" };
    let mut text = format!("confinement: Landlock ABI {}, {seccomp}\n", enforcement.landlock_abi);
    text.extend(gaps.iter().map(|gap| format!("  {gap}\n")));
    text += match gaps.is_empty() {
        true => "  every part of a grant is enforced\n",
        false => "  so a third party's deployer runs only with `confinement: none`\n",
    };

    let loaded = match name {
        Some(_) => vec![engine.load(name)?],
        None => {
            let listings = engine.project.deployments();
            listings
                .iter()
                .map(|it| Ok(engine.project.load(it)?.into()))
                .collect::<Result<_, Failure>>()?
        }
    };
    let mut examined = Vec::new();
    for deployment in &loaded {
        let stages = engine.examine(deployment)?;
        text += &format!("\n{}:\n", deployment.name);
        text.extend(stages.iter().map(describe));
        examined.push((&deployment.name, stages));
    }
    let grants = grants_to_add(examined.iter().flat_map(|(_, stages)| stages));
    if !grants.is_empty() {
        text += &format!("\nthe sources seem to need this; add it to cofferdam.yaml:\n{grants}");
    } else if !examined.is_empty() {
        text += "\nno grant seems to be missing\n";
    }
    let deployments: Vec<_> =
        examined.iter().map(|(name, stages)| json!({"name": name, "stages": stages})).collect();
    let object = json!({"confinement": enforcement, "gaps": gaps, "deployments": deployments, "grants": grants});
    Ok(terminal.result(Outcome::Done, &object, &printable(&text)))
}

fn describe(stage: &Examined) -> String {
    let mut text = format!("  {}\n", stage.name);
    text.extend(stage.tools.iter().map(|tool| match &tool.path {
        Some(path) => format!("    {}: {}\n", tool.name, path.display()),
        None => format!("    {}: not found\n", tool.name),
    }));
    text.extend(stage.error.iter().map(|error| format!("    error: {}\n", error.message)));
    text
}
