use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::lines::LONGEST_PIECE;
use super::*;

const KEY: &str = "-----BEGIN KEY-----\nMIIEvQIBADANBg\nkq==\n-----END KEY-----\n";

fn knowing(secrets: &[&str]) -> Masker {
    let masker = Masker::default();
    secrets.iter().for_each(|secret| masker.add(secret));
    masker
}

/// The lines passed on while the stream is open, and those passed on when it ends.
fn stream(masker: &Masker, writes: &[impl AsRef<[u8]>]) -> [Vec<String>; 2] {
    let (mut lines, mut live, mut last) = (Lines::new(masker), Vec::new(), Vec::new());
    for write in writes {
        lines.push(write.as_ref(), &mut |line| live.push(line.to_owned()));
    }
    lines.finish(&mut |line| last.push(line.to_owned()));
    [live, last]
}

fn lines(masker: &Masker, text: &str) -> Vec<String> {
    stream(masker, &[text]).concat()
}

#[test]
fn masks_each_encoding() {
    let masker = knowing(&["p\"w\\ <é😀>&${x}/~"]);
    for form in [
        r#"p"w\ <é😀>&${x}/~"#,
        r#"p\"w\\ <é😀>&${x}/~"#,
        r#"p\\\"w\\\\ <é😀>&${x}/~"#,
        r#"p\"w\\ \u003cé😀\u003e\u0026${x}/~"#,
        r#"p\\\"w\\\\ \\u003cé😀\\u003e\\u0026${x}/~"#,
        r#"p\"w\\ <\u00e9\ud83d\ude00>&${x}/~"#,
        r#"p\"w\\ <é😀>&$${x}/~"#,
        "p%22w%5C%20%3C%C3%A9%F0%9F%98%80%3E%26%24%7Bx%7D/~",
        "p%22w%5C+%3C%C3%A9%F0%9F%98%80%3E%26%24%7Bx%7D%2F%7E",
        "p%22w%5c%20%3c%c3%a9%f0%9f%98%80%3e%26%24%7bx%7d%2f~",
    ] {
        assert_eq!(masker.mask(&format!("a {form} b")), "a *** b", "{form}");
        assert!(masker.reveals(form));
    }
}

#[test]
fn masks_base64_at_each_alignment_and_in_lines() {
    let secret = "???>>>~~~ correct horse battery staple, and a good deal more besides";
    let masker = knowing(&[secret]);
    for before in ["", "a", "ab", "abc"] {
        let text = format!("{before}{secret}\n");
        for encoded in [STANDARD.encode(&text), URL_SAFE_NO_PAD.encode(&text)] {
            let masked = masker.mask(&encoded);
            assert!(masked.contains("***") && masked.len() <= 12, "{masked}");
        }
    }
    let encoded = STANDARD.encode(secret);
    let wrapped = lines(&masker, &format!("{}\n{}\n", &encoded[..76], &encoded[76..]));
    assert!(wrapped.concat().len() <= 6, "{wrapped:?}");
}

#[test]
fn overlapping_secrets_leave_no_tail() {
    let masker = knowing(&["abcdef", "cdefgh", "bcde"]);
    assert_eq!(masker.mask("-abcdefgh-"), "-***-");
    assert_eq!(lines(&masker, "-abcde\x1b[0mf-"), ["-***-"]);
}

#[test]
fn short_secrets_are_masked_raw_and_the_empty_one_not_at_all() {
    let masker = knowing(&["", "\n", "a/b", "xy\n"]);
    assert_eq!(masker.mask("a/b a%2Fb YS9i\n"), "*** a%2Fb YS9i\n");
    assert!(masker.reveals("a/b") && masker.reveals("xy\n"));
    assert!(!masker.reveals("data/base") && !masker.reveals(""));
}

#[test]
fn multi_line_secrets_are_masked_whole_and_by_line() {
    let masker = knowing(&[KEY]);
    assert_eq!(lines(&masker, &format!("key: {KEY}next\n")), ["key: ***", "next"]);
    assert_eq!(lines(&masker, &KEY.replace('\n', "\r\n")).concat().trim_matches('*'), "");
    assert_eq!(
        lines(&masker, &KEY.replace('\n', "\n  ")),
        ["***", "  ***", "  kq==", "  ***", "  "]
    );
    assert_eq!(masker.mask(&serde_json::to_string(KEY).unwrap()), "\"***\"");
    assert_eq!(lines(&knowing(&["ab\r\ncd"]), "ab\r\ncd\r\n"), ["***"]);
}

#[test]
fn only_a_line_that_could_start_a_secret_is_held_back() {
    let masker = knowing(&["hunter2\n", "{\n  1\n}"]);
    assert_eq!(stream(&masker, &["hunt\n", "hunter2\n"]), [vec!["hunt", "***"], vec![]]);
    assert_eq!(stream(&masker, &["a {\n", "b {\n"]), [["a {"], ["b {"]]);
}

#[test]
fn escapes_do_not_unmask() {
    let masker = knowing(&["hunter2"]);
    for text in ["hun\x1b[1;31mter2", "hun\x1b]0;title\x07ter2", "hun\r\u{202e}\0ter2"] {
        assert_eq!(lines(&masker, text), ["***"]);
        assert_eq!(masker.mask(text), "***");
        assert!(masker.reveals(text));
    }
    assert_eq!(lines(&masker, "\x1b[hunter2"), ["***"]);
    assert_eq!(printable(&masker.mask("\x1b[hunter2 b")), "*** b");
}

#[test]
fn a_carriage_return_ends_a_line_once() {
    let [live, _] = stream(&Masker::default(), &["10%\r20%\r\x1b[K\r\n\r\n\rdone\r"]);
    assert_eq!(live, ["10%", "20%", "", "done"]);
}

#[test]
fn a_secret_added_later_is_masked_from_then_on() {
    let masker = knowing(&["other"]);
    let (mut stream, mut seen) = (Lines::new(&masker), Vec::new());
    stream.push(b"hunter2\nhun", &mut |line| seen.push(line.to_owned()));
    masker.add("hunter2");
    stream.push(b"ter2\n", &mut |line| seen.push(line.to_owned()));
    assert_eq!(seen, ["hunter2", "***"]);
}

#[test]
fn a_long_line_is_cut_without_exposing_a_secret() {
    let masker = knowing(&["hünter2", "aaaa"]);
    for shift in 0..14 {
        let padding = ".".repeat(LONGEST_PIECE - shift);
        let lines = lines(&masker, &format!("{padding}hün\x1b[0mter2.\n"));
        assert_eq!(lines.concat(), format!("{padding}***."));
    }
    let [live, last] = stream(&masker, &["a".repeat(LONGEST_PIECE * 3)]);
    assert_eq!([live, last], [vec!["***"; 2], vec!["***"]]);
}

#[test]
fn printable_removes_whole_sequences() {
    for (raw, shown) in [
        ("a\tb\né 😀", "a\tb\né 😀"),
        ("\x1b[1;31mred\x1b(B\x1b[m\x1b[?25l", "red"),
        ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x07", "link"),
        ("a\u{9b}2Jb\u{85}c\x7f\x08\r", "abc"),
        ("a\u{202e}b\u{2066}c\x1bc", "abc"),
        ("\x1b]0;never ends\nnext", "\nnext"),
    ] {
        assert_eq!(printable(raw), shown);
    }
}

const SECRETS: [&str; 5] = ["hunter2", "ter2-tail", "pä\"ss\\wörd", "AB\nCD\nAB\nEF", KEY];

fn output() -> impl Strategy<Value = Vec<u8>> {
    let secret = || prop::sample::select(&SECRETS[..]).prop_map(str::as_bytes);
    let noise = ["\n", "\r", "\r\n", "\x1b[0m", "\x1b[", "\x1b]", "\x07", " ", "é"];
    let part = prop_oneof![
        20 => secret().prop_map(<[u8]>::to_vec),
        10 => secret().prop_map(|secret| STANDARD.encode(secret).into_bytes()),
        20 => (secret(), 0..7_usize).prop_map(|(secret, at)| secret[..at].to_vec()),
        20 => (secret(), 0..7_usize).prop_map(|(secret, at)| secret[at..].to_vec()),
        60 => prop::sample::select(noise.to_vec()).prop_map(Vec::from),
        10 => any::<u8>().prop_map(|byte| vec![byte]),
        1 => (0..40_usize).prop_map(|short| vec![b'.'; LONGEST_PIECE - short]),
    ];
    prop::collection::vec(part, 0..30).prop_map(|parts| parts.concat())
}

#[test]
fn any_split_gives_the_same_lines_and_no_secret() {
    let masker = knowing(&SECRETS);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(500)
    };
    proptest!(config, |(output in output(), sizes in prop::collection::vec(1..24_usize, 1..9))| {
        let (mut writes, mut rest) = (Vec::new(), &output[..]);
        while !rest.is_empty() {
            let size = sizes[writes.len() % sizes.len()].min(rest.len());
            writes.extend(rest.split_off(..size));
        }
        let lines = stream(&masker, &writes);
        prop_assert_eq!(&lines, &stream(&masker, &[&output]));
        prop_assert!(!masker.reveals(&lines.concat().join("\n")));
        prop_assert!(!masker.reveals(&masker.mask(&String::from_utf8_lossy(&output))));
    });
}

#[test]
fn masks_what_python_and_shells_quote_and_lines_as_json() {
    let masker = knowing(&["pa\"ss'word-1", "{\"a\": \"hunter2\",\n \"b\": \"hunter3\"}"]);
    for form in [
        r#"pa"ss\'word-1"#,
        r#"pa\"ss\\'word-1"#,
        r#"pa"ss'\''word-1"#,
        r#"pa\"ss'\"'\"'word-1"#,
        r#"{\"a\": \"hunter2\","#,
    ] {
        assert_eq!(masker.mask(form), "***");
    }
}

#[test]
fn a_secret_that_is_broken_up_is_still_masked() {
    let masker = knowing(&["correct horse battery staple"]);
    assert_eq!(
        masker.mask(r#"["-p", "correct", "horse", "battery", "staple"]"#),
        r#"["-p", "***"]"#
    );
    assert_eq!(lines(&masker, "│ got correct horse\n│ battery staple.\n"), ["│ got ***."]);
    assert_eq!(lines(&masker, "got correct ho\nrse batt\nery staple\n"), ["got ***"]);
    // A line is not held back for its last few letters.
    assert_eq!(stream(&masker, &["é co\n", "rrect horse battery staple\n"])[0], ["é co", "***"]);
}

#[test]
fn the_members_of_a_document_are_masked_alone() {
    let masker = knowing(&[
        r#"{"id": "app", "keys": ["first-of-two"], "pw": "1a2b"}"#,
        "user: app\npassword: 'x9y8'",
        "postgres://app:p%40ss@db/app",
    ]);
    assert_eq!(masker.mask("app first-of-two 1a2b x9y8 p@ss"), "app *** *** *** ***");
}

#[test]
fn a_former_secret_is_masked_by_its_trace() {
    let (masker, key) = (knowing(&["the-new-one"]), [7; 32]);
    masker.add_former(Trace::all_of("the\"old-one", &key).into_iter(), &key);
    let text =
        format!(r#"-pthe"old-one, "the\"old-one" {} the-new-one"#, STANDARD.encode("the\"old-one"));
    assert_eq!(masker.mask(&text), r#"-p***, "***" *** ***"#);
    assert!(masker.reveals("db://u:the\"old-one@h"));
}

#[test]
fn what_a_deployer_claims_is_not_hidden_in_its_own_requests() {
    let masker = knowing(&["before"]);
    masker.add_claimed("claimed", true);
    masker.add("after");
    assert_eq!(masker.mask("before claimed after"), "*** *** ***");
    assert_eq!(masker.mask_unclaimed("before claimed after"), "*** claimed ***");
}

#[test]
fn credentials_are_told_by_their_names() {
    for name in
        ["API_TOKEN", "PGPASSWORD", "clientSecret", "AWS_BEARER_TOKEN_BEDROCK", "client-key-data"]
    {
        assert!(is_credential(name), "{name}");
    }
    for name in [
        "AWS_ACCESS_KEY_ID",
        "TOKEN_FILE",
        "SSH_AUTH_SOCK",
        "PUBLIC_KEY",
        "KEYBOARD",
        "GIT_CONFIG_KEY_0",
    ] {
        assert!(!is_credential(name), "{name}");
    }
    let file = "[a]\naws_secret_access_key = one1\nregion = eu-1\nmachine h login u password two2\n\
                Authorization: Bearer three\nclient-key: /a/path\nuse_token: true";
    assert_eq!(credentials_in(file), ["one1", "two2", "three"]);
}
