//! Making up a secret, as its `generate` asks.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use cofferdam_model::{Diagnostic, Recipe, Secret};

const DEFAULT_LENGTH: usize = 32;
const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const HEX: &str = "0123456789abcdef";
const KINDS: [&str; 7] =
    ["alphanumeric", "urlsafe", "password", "hex", "numeric", "base64", "uuid4"];

pub fn generate(recipe: &Recipe) -> Result<Secret, Diagnostic> {
    let length = recipe.length.unwrap_or(DEFAULT_LENGTH);
    let text = match recipe.kind.as_deref().unwrap_or(KINDS[0]) {
        "alphanumeric" => drawn(ALPHANUMERIC, length),
        "urlsafe" => drawn(&format!("{ALPHANUMERIC}-_"), length),
        "password" => drawn(&format!("{ALPHANUMERIC}-_.,+=:@"), length),
        "hex" => drawn(HEX, length),
        "numeric" => drawn(&HEX[..10], length),
        "base64" => base64(length),
        "uuid4" => uuid(),
        other => {
            let error = Diagnostic::error(format!("cannot generate a secret of type `{other}`"));
            return Err(error.at(&recipe.place).suggest(other, KINDS));
        }
    };
    text.map(Secret::new).map_err(|error| Diagnostic::error(format!("no randomness: {error}")))
}

/// With 64 bits for each character, the remainder's bias is far too small to matter.
fn drawn(alphabet: &str, length: usize) -> Result<String, getrandom::Error> {
    let pick = |random| char::from(alphabet.as_bytes()[(random % alphabet.len() as u64) as usize]);
    (0..length).map(|_| getrandom::u64().map(pick)).collect()
}

fn base64(length: usize) -> Result<String, getrandom::Error> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map(|()| BASE64_STANDARD.encode(bytes))
}

fn uuid() -> Result<String, getrandom::Error> {
    let character = |slot| match slot {
        'x' => drawn(HEX, 1),
        'y' => drawn("89ab", 1),
        fixed => Ok(fixed.to_string()),
    };
    "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".chars().map(character).collect()
}
