//! `${kind:KEY}` tokens: which ones count where, and splitting text around them.

use crate::diagnostic::nearest;
use crate::document::Version;
use crate::{Diagnostic, NodeKind, Part, Token};

/// Which tokens a piece of text may hold. In v2, `${value:}` works everywhere and any other `${`
/// is an error. In v1, whatever does not count stays as it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Tokens {
    /// None: the text is needed while loading.
    Literal,
    /// `${output:}`.
    Outputs,
    /// All of them in v2, and `${output:}` in v1.
    General,
    /// All of them in both versions.
    Everything,
}

impl Tokens {
    fn allow(self, token: &Token, version: Version) -> bool {
        match self {
            Self::Literal => false,
            Self::Everything => true,
            Self::General if version == Version::V2 => true,
            Self::General | Self::Outputs => matches!(token, Token::Output { .. }),
        }
    }
}

/// Gives the text that `${value:PATH}` stands for.
pub type ReadValue<'a> = &'a dyn Fn(&str) -> Result<String, Diagnostic>;

/// Text, or a template if a token is left once each `${value:}` is filled. What fills one is not
/// searched for tokens.
pub fn parse(
    text: &str,
    version: Version,
    allowed: Tokens,
    read_value: ReadValue,
) -> Result<NodeKind, Diagnostic> {
    let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let body = body(after);
        let token = body.and_then(token).filter(|token| allowed.allow(token, version));
        let is_special = version == Version::V2 || token.is_some();
        if let Some(before) = before.strip_suffix('$').filter(|_| is_special) {
            literal.extend([before, "${"]);
            rest = after;
            continue;
        }
        literal += before;
        match (token, body.and_then(|body| body.strip_prefix("value:"))) {
            (Some(token), _) => {
                parts.extend([Part::Text(std::mem::take(&mut literal)), Part::Token(token)]);
            }
            (None, Some(path)) if is_special => literal += &read_value(path)?,
            (None, _) if is_special || body.is_some_and(lacks_output_key) => {
                return Err(refusal(body));
            }
            (None, _) => {
                literal += "${";
                rest = after;
                continue;
            }
        }
        rest = &after[body.map_or(0, str::len) + 1..];
    }
    literal += rest;
    if parts.is_empty() {
        return Ok(NodeKind::Text(literal));
    }
    parts.push(Part::Text(literal));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
    Ok(NodeKind::Template(parts))
}

/// What is between `${` and `}`, if it is made as a token is.
fn body(after_opening: &str) -> Option<&str> {
    let end = after_opening.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-:/".contains(c))?;
    after_opening[end..].starts_with('}').then(|| &after_opening[..end])
}

fn token(body: &str) -> Option<Token> {
    let (kind, key) =
        body.split_once(':').filter(|(_, key)| !key.is_empty() && !key.contains(':'))?;
    match kind {
        "var" | "feature" | "secret" if key.contains('/') => None,
        "var" => Some(Token::Variable(key.to_owned())),
        "feature" => Some(Token::Feature(key.to_owned())),
        "secret" => Some(Token::Secret(key.to_owned())),
        "output" => {
            let (stage, key) =
                key.split_once('.').filter(|(_, key)| !key.is_empty() && !key.contains('/'))?;
            Some(Token::Output { stage: stage.to_owned(), key: key.to_owned() })
        }
        _ => None,
    }
}

/// Tells a mistaken `${output:name}` from the shell's `${output:-name}`.
fn lacks_output_key(body: &str) -> bool {
    token(body).is_none()
        && body.strip_prefix("output:").is_some_and(|key| key.starts_with(char::is_alphabetic))
}

fn refusal(body: Option<&str>) -> Diagnostic {
    const ESCAPE: &str = "write `$${` for a literal `${`";
    let Some(body) = body else {
        return Diagnostic::error("`${` does not start a token").hint(ESCAPE);
    };
    if token(body).is_some() {
        return Diagnostic::error(format!("`${{{body}}}` cannot be used here"))
            .hint(format!("write the value itself, or {ESCAPE}"));
    }
    let meant = body.split_once(':').and_then(|(kind, key)| {
        let kinds = ["var", "feature", "secret", "output", "value"];
        Some(format!("{}:{key}", nearest(kind, kinds).filter(|meant| *meant != kind)?))
    });
    Diagnostic::error(format!("`${{{body}}}` is not a token")).hint(match meant {
        Some(meant) => format!("did you mean `${{{meant}}}`?"),
        None => format!(
            "tokens are `${{var:KEY}}`, `${{feature:KEY}}`, `${{secret:KEY}}` and \
             `${{output:STAGE.KEY}}`; {ESCAPE}"
        ),
    })
}
