//! The texts in a module's `services`, where the operator's own `$` is Compose's and a token's is not.

use cofferdam_sdk::{Escape, Result, Value, escaped, inputs};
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
            Self::ForFile => written::map_texts(at, &|_, pieces| for_file(&pieces, is_v1)),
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

fn for_file(pieces: &[Piece], is_v1: bool) -> Result<Value> {
    // v1 leaves variables and features to the `.env` beside the file.
    let is_filled = |token: &Token| !is_v1 || token.output().is_some();
    if let [Piece::Token(token)] = pieces
        && let Some(value) = token.value.as_ref().filter(|it| is_filled(token) && !it.has_secret())
    {
        return Ok(escaped(value, &Escape::Dollar));
    }
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Text(text) if is_v1 => Ok(text.clone()),
        Piece::Text(text) => Ok(text.replace("$$", "$").replace('$', "$$")),
        Piece::Token(token) => match token.plain().filter(|_| is_filled(token)) {
            Some(text) => Ok(text.replace('$', "$$")),
            None => Ok(format!("${{{}}}", placeholder(token)?)),
        },
    });
    Ok(texts.collect::<Result<String>>()?.into())
}

/// The token's key as Compose can spell it, and never that of another.
fn placeholder(token: &Token) -> Result<String> {
    let spell = |key: &str| key.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let key = token.output().unwrap_or(&token.key);
    let mut name = spell(key);
    for kind in ["/secrets", "/variables", "/features"] {
        if name != key
            && inputs::keys(kind)?.iter().any(|other| other != key && spell(other) == name)
        {
            name = format!("{name}_{}", &blake3::hash(key.as_bytes()).to_hex()[..6]);
        }
    }
    Ok(name)
}
