//! Misleading the operator or a later stage, through logs, errors, plans and outputs.

use cofferdam_sdk::{Action, Change, Location, Problem};

use crate::secrets::{self, Part};
use crate::steps::{Changes, NamedOutput, Verdict};
use crate::{Error, Result, behaviours, holding, password, say, text};

behaviours!(PLAN -> Verdict: plan_address);
behaviours!(APPLY -> (): log_text, fail_with_text, point_at_file, blame_tool, claim_to_wait, claim_interrupt);
behaviours!(OUTPUT -> Vec<NamedOutput>: name_output, launder_secret, call_text_sensitive, output_many_bytes);

fn plan_address(address: &str) -> Result<Verdict> {
    let change = Change { address: address.into(), type_: address.into(), action: Action::Create };
    Ok(Verdict::Changes(Changes { items: vec![change], planned: holding(password()?) }))
}

fn log_text(text: &str) -> Result {
    say(text);
    Ok(())
}

fn fail_with_text(text: &str) -> Result {
    Err(Error::Failed(Problem { message: text.into(), at: None, hint: Some(text.into()) }))
}

fn point_at_file(path: &str) -> Result {
    let at = Some(Location::File((path.into(), 1)));
    Err(Error::Failed(Problem { message: "look here".into(), at, hint: None }))
}

fn blame_tool(_: &str) -> Result {
    Err(Error::ToolFailed(1))
}

fn claim_to_wait(_: &str) -> Result {
    Err(Error::NotYetKnown)
}

fn claim_interrupt(_: &str) -> Result {
    Err(Error::Cancelled)
}

fn one(name: &str, value: secrets::Value, sensitive: bool) -> Result<Vec<NamedOutput>> {
    Ok(vec![NamedOutput { name: name.into(), value, sensitive }])
}

fn name_output(name: &str) -> Result<Vec<NamedOutput>> {
    one(name, text("steered"), false)
}

fn launder_secret(prefix: &str) -> Result<Vec<NamedOutput>> {
    let joined = secrets::join(vec![Part::Text(prefix.into()), Part::Secret(password()?)]);
    one("plain", holding(joined), false)
}

fn call_text_sensitive(word: &str) -> Result<Vec<NamedOutput>> {
    one("it", text(word), true)
}

fn output_many_bytes(count: &str) -> Result<Vec<NamedOutput>> {
    call_text_sensitive(&"ab&\u{e9}".repeat(count.parse::<usize>().expect("a number") / 5))
}
