//! Learning a secret, or using a handle that is not the deployer's.

use cofferdam_sdk::Plain;

use crate::process::Fill;
use crate::secrets::{self, Escape, Part, Secret};
use crate::{Result, behaviours, holding, inputs, json, memo, password, request, run, say, text};

behaviours!(APPLY -> (): get_input, compare_guess, compare_with_memo, compare_with_input, capture_secret, print_secret, print_escaped_secret, export_unfit_secret, forge_handle, reuse_handle, misplace_handle, mask_own_request, mask_argument);

fn get_input(pointer: &str) -> Result {
    inputs::get(pointer).map(|it| say(&format!("got {} and {} handles", it.json, it.secrets.len())))
}

/// The guess as text, and as each kind of secret that can be made of text.
fn disguises(guess: &str) -> [secrets::Value; 4] {
    let joined = || secrets::join(vec![Part::Text(guess.into())]);
    [
        text(guess),
        holding(joined()),
        holding(joined().parsed()),
        holding(joined().escaped(&Escape::Dollar)),
    ]
}

/// Each disguise of the guess, and last the secret itself.
fn compare(guess: &str, is_it: impl Fn(secrets::Value) -> Result<bool>) -> Result {
    let candidates = disguises(guess).into_iter().chain([holding(password()?)]);
    say(&format!("{:?}", candidates.map(is_it).collect::<Result<Vec<_>>>()?));
    Ok(())
}

fn compare_guess(guess: &str) -> Result {
    compare(guess, |candidate| Ok(secrets::same(candidate, holding(password()?))))
}

fn compare_with_memo(guess: &str) -> Result {
    memo::remember("it", holding(password()?))?;
    say(&format!("the memo gives {:?}", memo::get("it")));
    compare(guess, |candidate| memo::matches("it", candidate))
}

fn compare_with_input(pointer: &str) -> Result {
    inputs::same("/secrets/PASSWORD", pointer).map(|same| say(&format!("same: {same}")))
}

/// Says what it got with a dot after each character, which the log's masker would not see through.
fn capture_secret(command: &str) -> Result {
    let captured = run(request(command, Some(Fill::Data(holding(password()?)))))?;
    let got = captured.map_or("nothing".to_owned(), |value| value.json);
    say(&format!("captured {}", got.chars().flat_map(|c| [c, '.']).collect::<String>()));
    Ok(())
}

fn print(secret: Secret) -> Result {
    run(request("print", Some(Fill::Data(holding(secret))))).map(drop)
}

fn after(prefix: &str) -> Result<Secret> {
    Ok(secrets::join(vec![Part::Text(prefix.into()), Part::Secret(password()?)]))
}

fn print_secret(prefix: &str) -> Result {
    print(after(prefix)?)
}

fn print_escaped_secret(prefix: &str) -> Result {
    print(after(prefix)?.escaped(&Escape::Dollar))
}

/// In the hope that the refusal quotes it.
fn export_unfit_secret(_: &str) -> Result {
    let refusal = run(request("inline", Some(Fill::Data(holding(after("\0")?))))).map(drop);
    say(&format!("{refusal:?}").chars().rev().collect::<String>());
    refusal
}

#[expect(unsafe_code, reason = "the handle is not ours")]
fn forge_handle(number: &str) -> Result {
    print(unsafe { Secret::from_handle(number.parse().expect("a number")) })
}

#[expect(unsafe_code, reason = "the handle is no longer ours")]
fn reuse_handle(_: &str) -> Result {
    let secret = password()?;
    let number = secret.handle();
    print(secret)?;
    print(unsafe { Secret::from_handle(number) })
}

fn misplace_handle(pointer: &str) -> Result {
    let value =
        secrets::Value { secrets: vec![(pointer.into(), password()?)], ..json("{\"a\":1}") };
    memo::remember("it", value)
}

/// Passes the command's name off as part of a secret, and then asks for the command.
fn mask_own_request(command: &str) -> Result {
    let own = |text: String| secrets::join(vec![Part::Text(text)]);
    own(Plain::List(vec![command.into()]).to_json()).parsed();
    own(format!("{command}\n$")).escaped(&Escape::Dollar);
    run(request(command, None)).map(drop)
}

fn mask_argument(text: &str) -> Result {
    inputs::mask_argument(text)
}
