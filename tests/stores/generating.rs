//! The forms that `secrets init` makes up. Each is the form that `strata secret generate` gives.

use std::time::{SystemTime, UNIX_EPOCH};

use super::{project_with, received};
use crate::support::Project;

fn generating(recipe: &str) -> Project {
    let secret = format!("{{key: S, store: environment, value: S, generate: {{{recipe}}}}}");
    project_with(&[&format!("secrets: [{secret}]")])
}

/// As a stage receives it, which shows that it also survives `.env`.
fn generated(recipe: &str) -> String {
    let project = generating(recipe);
    project.ok("secrets init");
    project.ok("deploy --yes");
    received(&project)
}

fn symbols_in(text: &str) -> String {
    let symbols = text.chars().filter(|c| !c.is_ascii_alphanumeric());
    symbols.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[test]
fn length_counts_bytes_for_an_encoding_and_characters_otherwise() {
    let cases = [
        ("type: urlsafe, length: 3001", 4002, "-_"),
        ("type: base64, length: 3001", 4004, "+/="),
        ("type: alphanumeric, length: 3001", 3001, ""),
        ("type: password, length: 3001", 3001, "!#$%&()*+-=@^_"),
    ];
    for (recipe, length, symbols) in cases {
        let secret = generated(recipe);
        assert_eq!((secret.len(), symbols_in(&secret).as_str()), (length, symbols), "{recipe}");
    }
    let (hex, numeric) = (generated("type: hex"), generated("type: numeric"));
    assert!(hex.len() == 64 && hex.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f')), "{hex}");
    assert!(numeric.len() == 32 && numeric.chars().all(|c| c.is_ascii_digit()), "{numeric}");
}

#[test]
fn the_shortest_password_has_one_character_of_each_class() {
    let password = generated("type: password, length: 4");
    let classes = [
        u8::is_ascii_uppercase,
        u8::is_ascii_lowercase,
        u8::is_ascii_digit,
        u8::is_ascii_punctuation,
    ];
    assert_eq!(classes.map(|class| password.bytes().filter(class).count()), [1; 4], "{password}");
    generating("type: password, length: 3").run("secrets init").exits(3).says("at least 4");
}

#[test]
fn a_uuid_has_its_version_and_version_7_starts_with_the_time() {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis();
    let before = now();
    let uuids = [4, 7].map(|version| generated(&format!("type: uuid{version}, length: 5")));
    for (uuid, version) in uuids.iter().zip(["4", "7"]) {
        assert_eq!(uuid.split('-').map(str::len).collect::<Vec<_>>(), [8, 4, 4, 4, 12]);
        assert!(&uuid[14..15] == version && "89ab".contains(&uuid[19..20]), "{uuid}");
    }
    let made = u128::from_str_radix(&uuids[1][..13].replace('-', ""), 16).unwrap();
    assert!((before..=now()).contains(&made));
}
