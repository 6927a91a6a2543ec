//! The texts in a module's `services`, where the operator's own `$` is Compose's and a token's is not.

use cofferdam_sdk::{Result, Value, inputs};
use cofferdam_shapes::is_v1;
use cofferdam_shapes::written::{self, Piece, Token};

use super::Values;
use super::interpolate::{Bare, Interpolator};
use crate::tree::concat;

#[derive(Clone, Copy)]
pub enum Texts<'a> {
    /// As the containers get them.
    Filled(&'a Values),
    /// As Compose would read them from a file, with `${KEY}` for what a file cannot hold.
    ForFile,
}

impl Texts<'_> {
    pub fn get(self, at: &str) -> Result<Value> {
        let is_v1 = is_v1()?;
        match self {
            Self::Filled(values) => {
                // This says why, if a token has no value.
                inputs::get(at)?;
                written::map_texts(at, &|at, pieces| filled(at, pieces, is_v1.then_some(values)))
            }
            Self::ForFile => written::map_texts(at, &|_, pieces| Ok(for_file(&pieces, is_v1))),
        }
    }
}

/// v1 has no tokens for most keys, and writes Compose's `${KEY}` there, which `values` fill.
fn filled(at: &str, pieces: Vec<Piece>, values: Option<&Values>) -> Result<Value> {
    if let [Piece::Token(token)] = &pieces[..] {
        return Ok(token.value.clone().unwrap_or_default());
    }
    let piece = |piece| match (piece, values) {
        (Piece::Token(token), _) => Ok(token.value.unwrap_or_default()),
        (Piece::Text(text), Some(values)) if !at.ends_with("/description") => {
            let look_up = |name: &str| values.get(name);
            let filled = Interpolator { look_up: &look_up, bare: Bare::IfSet }.fill(&text);
            filled.map_err(|error| error.at_input(at))
        }
        (Piece::Text(text), _) => Ok(text.replace("$$", "$").into()),
    };
    Ok(concat(&pieces.into_iter().map(piece).collect::<Result<Vec<_>>>()?))
}

fn for_file(pieces: &[Piece], is_v1: bool) -> Value {
    // v1 leaves variables and features to the `.env` beside the file.
    let is_filled = |token: &Token| !is_v1 || token.written.starts_with("${output:");
    if let [Piece::Token(token)] = pieces
        && let Some(value) =
            token.value.as_ref().filter(|value| is_filled(token) && !value.has_secret())
    {
        return cofferdam_sdk::escaped(value, &cofferdam_sdk::Escape::Dollar);
    }
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) if is_v1 => text.clone(),
        Piece::Text(text) => text.replace("$$", "$").replace('$', "$$"),
        Piece::Token(token) => match token.plain().filter(|_| is_filled(token)) {
            Some(text) => text.replace('$', "$$"),
            None => {
                format!("${{{}}}", token.key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
            }
        },
    });
    texts.collect::<String>().into()
}
