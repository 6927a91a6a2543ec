//! Making up a secret, as its `generate` asks.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use cofferdam_model::{Diagnostic, Recipe, Secret};
use uuid::Builder;

const DEFAULT_LENGTH: usize = 32;
const KINDS: [&str; 8] =
    ["alphanumeric", "urlsafe", "password", "hex", "numeric", "base64", "uuid4", "uuid7"];

const CAPITALS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const SMALL_LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";
const DIGITS: &str = "0123456789";
const SYMBOLS: &str = "!#$%&()*+-=@^_";
/// A password has at least one character of each.
const PASSWORD_CLASSES: [&str; 4] = [CAPITALS, SMALL_LETTERS, DIGITS, SYMBOLS];

type Random<T> = Result<T, getrandom::Error>;

/// `length` counts random bytes for the types that are an encoding, and characters for the rest.
pub fn generate(recipe: &Recipe) -> Result<Secret, Diagnostic> {
    let length = recipe.length.unwrap_or(DEFAULT_LENGTH);
    let text = match recipe.kind.as_deref().unwrap_or(KINDS[0]) {
        "alphanumeric" => characters(&[CAPITALS, SMALL_LETTERS, DIGITS].concat(), length),
        "numeric" => characters(DIGITS, length),
        "password" if length < PASSWORD_CLASSES.len() => {
            let error = Diagnostic::error("a password needs a `length` of at least 4");
            let hint = "it has a capital, a small letter, a digit and a symbol";
            return Err(error.at(&recipe.place).hint(hint));
        }
        "password" => password(length),
        "hex" => characters("0123456789abcdef", 2 * length),
        "urlsafe" => filled(vec![0; length]).map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes)),
        "base64" => filled(vec![0; length]).map(|bytes| BASE64_STANDARD.encode(bytes)),
        "uuid4" => uuid4(),
        "uuid7" => uuid7(),
        other => {
            let error = Diagnostic::error(format!("cannot generate a secret of type `{other}`"));
            return Err(error.at(&recipe.place).suggest(other, KINDS));
        }
    };
    text.map(Secret::new).map_err(|error| Diagnostic::error(format!("no randomness: {error}")))
}

/// With 64 bits for each character, the remainder's bias is far too small to matter.
fn characters(alphabet: &str, length: usize) -> Random<String> {
    let pick = |random| char::from(alphabet.as_bytes()[(random % alphabet.len() as u64) as usize]);
    (0..length).map(|_| getrandom::u64().map(pick)).collect()
}

fn password(length: usize) -> Random<String> {
    loop {
        let password = characters(&PASSWORD_CLASSES.concat(), length)?;
        if PASSWORD_CLASSES.iter().all(|class| password.contains(|c| class.contains(c))) {
            return Ok(password);
        }
    }
}

fn uuid4() -> Random<String> {
    Ok(Builder::from_random_bytes(filled([0; 16])?).into_uuid().to_string())
}

fn uuid7() -> Random<String> {
    let now = jiff::Timestamp::now().as_millisecond().unsigned_abs();
    Ok(Builder::from_unix_timestamp_millis(now, &filled([0; 10])?).into_uuid().to_string())
}

fn filled<B: AsMut<[u8]>>(mut bytes: B) -> Random<B> {
    getrandom::fill(bytes.as_mut())?;
    Ok(bytes)
}
