//! Compiles regular expressions that are written in Go's syntax, RE2.
//!
//! Rust's is close, but its `\d`, `\s`, `\w` and `\b` cover all of Unicode, and it gives a meaning to
//! text that is literal in Go: `\<`, `{1, 2}`, and `[`, `&&`, `--` and `~~` within a class.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use regex::{Regex, escape, regex};

const CACHE_CAPACITY: usize = 256;
const NAMED_CLASSES: &[&str] = &[
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

pub fn compile(go_pattern: &str) -> Result<Rc<Regex>> {
    let tokens = regex!(
        r"(?sx)
          \\Q (?<quoted> .*? ) (?: \\E | $ )
        | \[ (?<negation> \^? ) (?<members> \]? (?: \[:\^?[a-z]+:\] | \\. | [^\\\]] )* ) \]
        | (?<escape> \\[pPx]\{[^}]*\} | \\. )
        | (?<rust_flag> \(\? [imsU-]* [xuR] )
        | (?<repeat> (?: [*+?] | \{ (?:0|[1-9][0-9]*) (?: , (?:0|[1-9][0-9]*)? )? \} ) \?? )
        | ."
    );
    let mut pattern = String::new();
    let mut follows_repeat = false;
    for token in tokens.captures_iter(go_pattern) {
        let is = |kind| token.name(kind).is_some();
        pattern += &match &token[0] {
            _ if is("quoted") => escape(&token["quoted"]),
            _ if is("members") => {
                format!("[{}{}]", &token["negation"], translate_class(&token["members"])?)
            }
            sequence if is("escape") => translate_escape(sequence)?,
            flag if is("rust_flag") => bail!("`{flag}` sets an unknown flag"),
            repeat if is("repeat") && follows_repeat => bail!("`{repeat}` repeats a repetition"),
            "{" => literal('{'),
            other => other.to_owned(),
        };
        follows_repeat = is("repeat");
    }
    cached(&pattern)
}

/// Compiles a pattern in Rust's syntax. A rule uses the same one for every change in a plan.
pub fn cached(pattern: &str) -> Result<Rc<Regex>> {
    thread_local! {
        static CACHE: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
    }
    CACHE.with_borrow_mut(|cache| {
        if !cache.contains_key(pattern) {
            if cache.len() == CACHE_CAPACITY {
                cache.clear();
            }
            cache.insert(pattern.to_owned(), Regex::new(pattern)?.into());
        }
        Ok(cache[pattern].clone())
    })
}

/// Matches the character, within a class or outside one.
pub fn literal(character: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(character))
}

fn translate_class(members: &str) -> Result<String> {
    let items = regex!(
        r"(?sx)
          \[:\^?[a-z]+:\]
        | \\[dDsSwW] | \\[pP] (?: \{[^}]*\} | . )
        | (?<from> \\x\{[^}]*\} | \\x.. | \\?. ) (?: - (?<to> \\x\{[^}]*\} | \\x.. | \\?. ) )?"
    );
    let member = |text: &str| match text.parse() {
        Ok(character) => Ok(literal(character)),
        Err(_) => translate_escape(text),
    };
    let mut class = String::new();
    for item in items.captures_iter(members) {
        class += &match item.name("to") {
            Some(to) => format!("{}-{}", member(&item["from"])?, member(to.as_str())?),
            None if item[0].starts_with("[:") => {
                // Rust would read a misspelt name as a list of its letters.
                let is_known = NAMED_CLASSES.contains(&item[0].trim_matches(['[', ':', '^', ']']));
                ensure!(is_known, "`{}` is not a class", &item[0]);
                item[0].to_owned()
            }
            None => member(&item[0])?,
        };
    }
    Ok(class)
}

fn translate_escape(sequence: &str) -> Result<String> {
    Ok(match sequence.chars().nth(1).unwrap_or_default() {
        'd' => "[[:digit:]]".into(),
        'D' => "[^[:digit:]]".into(),
        'w' => "[[:word:]]".into(),
        'W' => "[^[:word:]]".into(),
        's' => r"[\t\n\f\r ]".into(),
        'S' => r"[^\t\n\f\r ]".into(),
        'b' | 'B' => format!("(?-u:{sequence})"),
        'a' | 'f' | 'n' | 'r' | 't' | 'v' | 'x' | 'p' | 'P' | 'A' | 'z' => sequence.into(),
        symbol if symbol.is_ascii() && !symbol.is_ascii_alphanumeric() => literal(symbol),
        _ => bail!("`{sequence}` is not a supported escape"),
    })
}
