//! Finds the credentials in text that is not wholly secret, by the names that they go by.

use serde_json::Value as Json;

use super::forms::SHORTEST_ENCODED;

/// A name with one of these words holds a credential.
const WORDS: &str = "token secret secrets password passwd pass pwd pw passphrase key apikey \
                     credential credentials auth authorization pat dsn cookie sas session";
/// Unless it ends in one of these, and so only says where one is, or of which kind.
const ENDINGS: &str = "file files path paths dir folder id ids name names url uri endpoint host sock \
                       type method mode arn ref length ttl duration count enabled user username checking";
/// These spell no credential, whatever they are called.
const SWITCHES: [&str; 7] = ["true", "false", "null", "none", "default", "always", "never"];

/// Such as `API_TOKEN`, `client-secret` or `dbPassword`.
pub fn is_credential(name: &str) -> bool {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    let spaced = spaced.to_lowercase();
    let words: Vec<_> = spaced.split_whitespace().collect();
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    let is_telling = |word: &&str| {
        is_among(WORDS, word) || ["password", "token", "secret"].iter().any(|it| word.ends_with(it))
    };
    words.iter().any(is_telling)
        && !words.contains(&"public")
        && words.last().is_some_and(|last| !is_among(ENDINGS, last) && last.parse::<u8>().is_err())
}

/// The passwords of URLs, the values of settings with a credential's name, and private keys.
pub fn credentials_in(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    match serde_json::from_str(text) {
        Ok(json @ (Json::Object(_) | Json::Array(_))) => {
            each_member(&json, "", &mut |name, text| match is_credential(name) {
                true => found.push(text.to_owned()),
                false => found.extend(logins(text)),
            });
        }
        _ if text.contains("PRIVATE KEY-----") && text.trim_start().starts_with("-----") => {
            found.push(text.to_owned());
        }
        _ => found.extend(logins(text).chain(text.lines().filter_map(setting))),
    }
    found.retain(|it| is_worth_hiding(it));
    found
}

pub fn is_worth_hiding(value: &str) -> bool {
    value.len() >= SHORTEST_ENCODED && !SWITCHES.contains(&value.to_lowercase().as_str())
}

/// Calls `visit` with each text in a document, and the name that it is under.
pub fn each_member(json: &Json, name: &str, visit: &mut dyn FnMut(&str, &str)) {
    match json {
        Json::String(text) => visit(name, text),
        Json::Array(items) => items.iter().for_each(|item| each_member(item, name, visit)),
        Json::Object(members) => members.iter().for_each(|(name, it)| each_member(it, name, visit)),
        _ => {}
    }
}

/// The password of each URL, or its user if that is a token that stands alone.
fn logins(text: &str) -> impl Iterator<Item = String> {
    const SHORTEST_TOKEN: usize = 20;
    text.split("://").skip(1).flat_map(|rest| {
        let authority = rest.split(|c: char| c == '/' || c.is_whitespace()).next();
        let login = authority.and_then(|it| it.rsplit_once('@')).map_or("", |(login, _)| login);
        let secret = match login.split_once(':') {
            Some((_, password)) => password,
            None if login.len() >= SHORTEST_TOKEN => login,
            None => "",
        };
        let decoded = percent_encoding::percent_decode_str(secret).decode_utf8_lossy();
        [secret.to_owned(), decoded.into_owned()]
    })
}

/// In `name: value`, `name = value` or `.netrc`'s `password value`.
fn setting(line: &str) -> Option<String> {
    let mut words = line.split_whitespace().skip_while(|word| *word != "password").skip(1);
    let value = match line.split_once([':', '=']) {
        _ if line.trim_start().starts_with(['#', ';']) => return None,
        // A plain `key` is as often a path or an address.
        Some((name, value)) if is_credential(name) && name.trim_matches([' ', '-']) != "key" => {
            value
        }
        _ => words.next().filter(|word| *word != "=")?,
    };
    let value = value.trim().trim_matches(['"', '\'', ',']);
    let token =
        ["Bearer ", "Basic ", "bearer ", "basic "].iter().find_map(|it| value.strip_prefix(it));
    Some(token.unwrap_or(value).to_owned())
        .filter(|it| !it.starts_with(['/', '~']) || it.len() >= 40)
}
