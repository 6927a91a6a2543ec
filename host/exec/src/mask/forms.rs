//! The spellings in which a tool may print a secret.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode_byte, utf8_percent_encode};

use super::credentials::{credentials_in, each_member};
use super::printable;

/// A shorter secret is masked only as it is: its encodings would match all over ordinary text.
pub const SHORTEST_ENCODED: usize = 4;
/// A shorter line of a secret, such as `}`, is masked only along with the rest.
const SHORTEST_LINE: usize = 8;

/// Every text to hide for this secret. None is empty, or starts or ends with a line break.
pub fn forms(secret: &str) -> BTreeSet<String> {
    let bare = secret.trim_matches(['\r', '\n']);
    let mut forms = Vec::from_iter(unencoded(secret));
    // A tool may quote a secret's lines one by one, or quote it for Python or a shell, and then
    // print that as JSON.
    let quoted: Vec<_> = forms
        .iter()
        .filter(|it| it.len() >= SHORTEST_ENCODED)
        .flat_map(|it| quoted_forms(it))
        .collect();
    forms.extend(quoted.iter().flat_map(|form| json_forms(form)).chain(quoted.clone()));
    for text in BTreeSet::from([secret, bare]) {
        if text.len() >= SHORTEST_ENCODED {
            let once = json_forms(text);
            forms.extend(once.iter().flat_map(|form| json_forms(form)));
            forms.extend([text].into_iter().chain(once.iter().map(String::as_str)).map(hcl_form));
            forms.extend(once);
            forms.extend(url_forms(text));
            forms.extend(base64_forms(text));
        }
    }
    as_printed(&forms)
}

/// The secret, and the parts of it that a tool may print alone once it has parsed it.
pub fn parts(secret: &str) -> BTreeSet<String> {
    let mut parts = BTreeSet::from_iter(credentials_in(secret));
    if let Ok(json) = serde_json::from_str(secret) {
        each_member(&json, "", &mut |_, text| {
            parts.extend((text.len() >= SHORTEST_LINE).then(|| text.to_owned()));
        });
    }
    let token = secret.strip_prefix("Bearer ").filter(|token| token.len() >= SHORTEST_LINE);
    parts.extend(token.into_iter().chain([secret]).map(str::to_owned));
    parts
}

/// The few forms of one line each that are worth knowing again in a later run.
pub fn commonest(secret: &str) -> BTreeSet<String> {
    let mut forms = BTreeSet::new();
    for part in parts(secret) {
        forms.extend(unencoded(&part));
        forms.extend(json_forms(&part));
        forms.insert(STANDARD.encode(&part));
    }
    forms.retain(|form| !form.contains('\n'));
    forms
}

/// Those of its forms that are the secret itself, or one of its lines.
pub fn unencoded(secret: &str) -> BTreeSet<String> {
    let mut forms = vec![secret.to_owned()];
    // Tools indent what they quote, and `echo` may turn a written `\n` into a line break.
    let lines = secret.split(['\r', '\n']);
    let lines = lines.clone().chain(lines.flat_map(|line| line.split("\\n"))).map(str::trim);
    forms.extend(lines.filter(|line| line.len() >= SHORTEST_LINE).map(str::to_owned));
    as_printed(&forms)
}

fn as_printed(forms: &[String]) -> BTreeSet<String> {
    forms
        .iter()
        .flat_map(|form| [form.clone(), printable(form)])
        .map(|form| form.trim_matches(['\r', '\n']).to_owned())
        .filter(|form| !form.is_empty())
        .collect()
}

/// Inside a JSON string: as serde writes it, as Go does, and as Python does.
fn json_forms(text: &str) -> BTreeSet<String> {
    let quoted = serde_json::Value::from(text).to_string();
    let minimal = &quoted[1..quoted.len() - 1];
    let escaping = |needs_escape: fn(char) -> bool| {
        let mut escaped = String::new();
        for c in minimal.chars() {
            if needs_escape(c) {
                let mut units = [0; 2];
                escaped.extend(c.encode_utf16(&mut units).iter().map(|n| format!("\\u{n:04x}")));
            } else {
                escaped.push(c);
            }
        }
        escaped
    };
    BTreeSet::from([
        minimal.to_owned(),
        escaping(|c| matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}')),
        escaping(|c| c > '~'),
    ])
}

/// As it is; inside Python's `repr`, with either quote; and inside a shell's single quotes.
fn quoted_forms(text: &str) -> BTreeSet<String> {
    let python =
        text.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
    let shell = [r#"'"'"'"#, r"'\''"].map(|quote| text.replace('\'', quote));
    [text.to_owned(), python.replace('\'', "\\'"), python].into_iter().chain(shell).collect()
}

fn hcl_form(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

/// Encoders differ in the punctuation they leave alone, in spaces, and in the case of hex digits.
fn url_forms(text: &str) -> Vec<String> {
    const LEFT_ALONE: [&str; 7] = [
        "",
        "-._~",       // RFC 3986
        "-._~/",      // Python's `quote`
        "-._*",       // HTML forms
        "-._~!*'()",  // JavaScript's `encodeURIComponent`
        "-._~$&+=:@", // Go, in a path segment
        "-._~$&+,;=", // Go, in a password
    ];
    let strict = utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let mut forms = Vec::new();
    for punctuation in LEFT_ALONE {
        let upper = punctuation.bytes().fold(strict.clone(), |form, byte| {
            form.replace(percent_encode_byte(byte), &char::from(byte).to_string())
        });
        let mut lower = upper.clone();
        for (at, _) in upper.match_indices('%') {
            lower[at..at + 3].make_ascii_lowercase();
        }
        forms.extend([upper.replace("%20", "+"), lower.replace("%20", "+"), upper, lower]);
    }
    forms
}

/// A secret inside a longer text starts at any of three places in a group of bytes. The characters
/// at its edges also depend on its neighbours, so they are no part of the form.
fn base64_forms(text: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for before in 0..3_usize {
        let bytes = [&[0; 2][..before], text.as_bytes()].concat();
        let (start, end) = ((before * 8).div_ceil(6), bytes.len() * 8 / 6);
        for encoded in [STANDARD.encode(&bytes), URL_SAFE.encode(&bytes)] {
            let at_the_end = &encoded[start..];
            let own = [&encoded[start..end], at_the_end, at_the_end.trim_end_matches('=')];
            forms.extend(own.map(str::to_owned));
        }
    }
    // In lines, as the `base64` command and PEM have it.
    let encoded = STANDARD.encode(text);
    for width in [76, 64] {
        let lines = encoded.as_bytes()[..text.len() * 8 / 6].chunks(width);
        forms.push(lines.map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n"));
    }
    forms
}
