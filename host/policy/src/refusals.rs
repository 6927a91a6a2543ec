//! Refuses the built-ins that regorus gets wrong and that too few policies use to be worth
//! rewriting.

use anyhow::{Result, bail};
use regorus::unstable::{BUILTINS, Lexer, Source, Span, Token, TokenKind};
use regorus::{Engine, Value};

const REFUSED: &[&str] = &[
    "graph.reachable_paths",
    "json.filter",
    "json.marshal_with_options",
    "json.remove",
    "net.cidr_expand",
    "rand.intn",
    "regex.is_valid",
    "regex.template_match",
    "time.format",
];

fn refusal(name: &str) -> String {
    format!("`{name}` is not available, because its results would differ from OPA's")
}

/// Fails at the first refused call in a file, whether or not any input would reach it.
pub fn check(source: &Source) -> Result<()> {
    let spans = tokens(source)?;
    let words: Vec<&str> = spans.iter().map(Span::text).collect();
    for (at, span) in spans.iter().enumerate() {
        let problem = match (words[..at].last(), &words[at..]) {
            (Some(&"."), _) => continue,
            (_, [namespace, ".", function, "(", ..]) => {
                let name = format!("{namespace}.{function}");
                REFUSED.contains(&name.as_str()).then(|| refusal(&name))
            }
            // In any other form regorus finds nothing where OPA finds a match.
            (before, ["walk", "(", rest @ ..])
                if before == Some(&"not") || !has_second_argument(rest) =>
            {
                Some("`walk` is available only as `walk(x, [path, value])`, without `not`".into())
            }
            _ => None,
        };
        if let Some(problem) = problem {
            bail!("{}:{}: {problem}", source.file(), span.line);
        }
    }
    Ok(())
}

/// Fails the calls that `check` cannot see, such as `time["format"](0)` or one through `with`.
pub fn disable(engine: &mut Engine) -> Result<()> {
    for &name in REFUSED {
        let (_, arity) = BUILTINS[name];
        let refuse = move |_: Vec<Value>| bail!(refusal(name));
        engine.add_extension(name.to_owned(), arity, Box::new(refuse))?;
    }
    Ok(())
}

fn tokens(source: &Source) -> Result<Vec<Span>> {
    let mut lexer = Lexer::new(source);
    let mut spans = Vec::new();
    loop {
        match lexer.next_token()? {
            Token(TokenKind::Eof, _) => return Ok(spans),
            // An empty span, so that what a string holds is not taken for code.
            Token(TokenKind::String | TokenKind::RawString, span) => {
                spans.push(Span { end: span.start, ..span })
            }
            Token(_, span) => spans.push(span),
        }
    }
}

/// `words` are those that follow a call's opening parenthesis.
fn has_second_argument(words: &[&str]) -> bool {
    let mut depth = 0;
    for pair in words.windows(2) {
        match pair[0] {
            "," if depth == 0 => return pair[1] != ")",
            ")" if depth == 0 => break,
            "(" | "[" | "{" | "set(" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    false
}
