//! Inputs as the operator wrote them, for files that cannot hold every token's value.

use cofferdam_sdk::{Optional, Result, Value, inputs, pointer};

/// A stretch of one text.
pub enum Piece {
    Text(String),
    Token(Token),
}

pub struct Token {
    /// Such as `${var:size}`.
    pub written: String,
    /// Such as `size`.
    pub key: String,
    /// `None` if the stage cannot have it, or not yet.
    pub value: Option<Value>,
}

/// The input at a pointer, with each text in it made by `make` from its pointer and its pieces.
pub fn map_texts(at: &str, make: &dyn Fn(&str, Vec<Piece>) -> Result<Value>) -> Result<Value> {
    let mut tree = inputs::get(&format!("/written{at}")).optional()?.unwrap_or_default();
    remake(&mut tree, at, make)?;
    Ok(tree)
}

fn remake(value: &mut Value, at: &str, make: &dyn Fn(&str, Vec<Piece>) -> Result<Value>) -> Result {
    match value {
        Value::Text(text) if text.contains("${") => {
            let parts = inputs::get(&format!("/parts{at}"))?;
            *value = make(at, parts.items().iter().map(piece).collect())?;
        }
        Value::Text(text) => *value = make(at, vec![Piece::Text(text.clone())])?,
        Value::List(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                remake(item, &format!("{at}/{index}"), make)?;
            }
        }
        Value::Map(members) => {
            for (key, member) in members {
                remake(member, &pointer::child(at, key), make)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn piece(part: &Value) -> Piece {
    let text = |key| part.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    match part.as_str() {
        Some(text) => Piece::Text(text.to_owned()),
        None => Piece::Token(Token {
            written: text("token"),
            key: text("key"),
            value: part.get("value").cloned(),
        }),
    }
}

/// The input with its tokens filled, but for secrets and what is not known, which `stand_in` spells.
pub fn without_secrets(at: &str, stand_in: &dyn Fn(&str, &Token) -> String) -> Result<Value> {
    map_texts(at, &|at, pieces| {
        if let [Piece::Token(Token { value: Some(value), .. })] = &pieces[..]
            && !value.has_secret()
        {
            return Ok(value.clone());
        }
        let texts = pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Token(token) => token.plain().unwrap_or_else(|| stand_in(at, token)),
        });
        Ok(texts.collect::<String>().into())
    })
}

impl Token {
    /// `STAGE.KEY`, if it names an output.
    pub fn output(&self) -> Option<&str> {
        self.written.strip_prefix("${output:")?.strip_suffix('}')
    }

    /// Its value as text, if that is known and is no secret.
    pub fn plain(&self) -> Option<String> {
        let value = self.value.as_ref()?.to_plain()?;
        Some(if value.is_null() { String::new() } else { value.to_text() })
    }
}
