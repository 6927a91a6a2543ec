//! The stage's SSH key, and the failures of ssh that have a known fix. The manifest's
//! `run-ansible.sh` is what sets ssh up.

use cofferdam_sdk::{Error, Optional, Result, Value, inputs, log, pointer};

use crate::transcript::Transcript;

const SETTING: &str = "/settings/ssh_private_key_secret";
const DEFAULT_KEY_NAME: &str = "ssh_private_key";
/// The exit code of `run-ansible.sh` when the agent refuses the key.
const KEY_REFUSED: i32 = 90;

pub fn key_name() -> Result<String> {
    inputs::parse(SETTING)
}

pub fn key() -> Result<Option<Value>> {
    inputs::get(&pointer::child("/secrets", &key_name()?)).optional()
}

pub fn warn_of_missing_key() -> Result {
    let name = key_name()?;
    if name != DEFAULT_KEY_NAME && key()?.is_none() {
        log::warning(format!(
            "there is no secret `{name}` and `{}` is not set, so ssh uses your own keys",
            name.to_uppercase()
        ));
    }
    Ok(())
}

pub fn check_key_loaded(code: i32) -> Result {
    if code != KEY_REFUSED {
        return Ok(());
    }
    Err(Error::failed(format!("`{}` is not a private key that ssh can load", key_name()?))
        .at_input(SETTING)
        .hint("give the whole text of a key that has no passphrase, with its line breaks"))
}

/// The error, if ssh refused a host because its key is not the one on record.
pub fn changed_host_key(transcript: &Transcript) -> Result<Option<Error>> {
    let before = transcript.text.split_once(" has changed and you have requested strict checking");
    let Some((_, host)) = before.and_then(|(before, _)| before.rsplit_once("Host key for ")) else {
        return Ok(None);
    };
    let file = match transcript.text.contains("/state/known_hosts:") {
        true => format!(" -f '{}/known_hosts'", inputs::parse::<String>("/run/state_folder")?),
        false => String::new(),
    };
    Ok(Some(Error::failed(format!("the host key of `{host}` has changed")).hint(format!(
        "if you know that the machine was replaced, run `ssh-keygen -R '{host}'{file}`"
    ))))
}
