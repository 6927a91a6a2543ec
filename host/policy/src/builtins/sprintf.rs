//! The common verbs of Go's `Sprintf`. Rules build names with it, as well as messages.

use anyhow::{Context, Result, bail, ensure};
use regex::regex;
use regorus::Value;

use super::{array, original, text};

/// Such as `%-8.2f`.
#[derive(Clone, Copy)]
struct Directive<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    verb: &'a str,
}

pub fn sprintf(args: &[Value]) -> Result<Value> {
    let mut values = args[1].as_array()?.iter();
    let mut output = String::new();
    let pieces = regex!(r"[^%]+|%([-+0]*)([0-9]{0,3})(?:\.([0-9]{1,3}))?(.?)");
    for piece in pieces.captures_iter(text(&args[0])?) {
        match piece.get(4).map(|verb| verb.as_str()) {
            None => output += &piece[0],
            Some("%") => output += "%",
            Some(verb @ ("v" | "s" | "q" | "t" | "d" | "b" | "o" | "x" | "X" | "f")) => {
                let directive = Directive {
                    flags: &piece[1],
                    width: piece[2].parse().unwrap_or(0),
                    precision: piece.get(3).and_then(|digits| digits.as_str().parse().ok()),
                    verb,
                };
                output += &directive.format(values.next().context("too few values")?)?;
            }
            Some(_) => bail!("`{}` is not supported", &piece[0]),
        }
    }
    ensure!(values.next().is_none(), "too many values");
    Ok(output.into())
}

impl Directive<'_> {
    fn format(self, value: &Value) -> Result<String> {
        match value {
            Value::Number(_) => self.format_number(value),
            Value::String(text) => self.format_text(text),
            Value::Set(items) if items.is_empty() => self.format_text("set()"),
            // OPA hands Go any other value as its Rego text.
            _ => self.format_text(&original_verb("%v", value.clone())?),
        }
    }

    fn format_text(self, text: &str) -> Result<String> {
        let cut: String = text.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
        match self.verb {
            "v" | "s" => Ok(self.pad("", &cut)),
            "q" if self.flags.contains('+') => Ok(self.pad("", &original_verb("%+q", cut.into())?)),
            "q" => Ok(self.pad("", &original_verb("%q", cut.into())?)),
            "x" | "X" => bail!("`%{}` is supported only for integers", self.verb),
            verb => Ok(format!("%!{verb}(string={})", self.pad("", &cut))),
        }
    }

    fn format_number(self, number: &Value) -> Result<String> {
        ensure!(self.precision.is_none() || self.verb == "f", "only `%f` takes a precision");
        let magnitude = original("abs", std::slice::from_ref(number))?;
        let is_integer = original("floor", std::slice::from_ref(number))? == *number;
        let digits = match (self.verb, is_integer) {
            ("f", _) => format!("{:.*}", self.precision.unwrap_or(6), magnitude.as_f64()?),
            ("v" | "d", true) => original_verb("%d", magnitude)?,
            ("b", true) => format!("{:b}", magnitude.as_u128()?),
            ("o", true) => format!("{:o}", magnitude.as_u128()?),
            ("x", true) => format!("{:x}", magnitude.as_u128()?),
            ("X", true) => format!("{:X}", magnitude.as_u128()?),
            ("v", false) => shortest(magnitude.as_f64()?),
            ("s" | "t" | "d", _) => {
                let kind = if is_integer { "int" } else { "float64" };
                // Go writes a mismatch into the text, so a sloppy message is no error.
                let plain = Self { verb: "v", ..self }.format_number(number)?;
                return Ok(format!("%!{}({kind}={plain})", self.verb));
            }
            (verb, _) => bail!("`%{verb}` is not supported for {number}"),
        };
        let plus = if self.flags.contains('+') && self.verb != "v" { "+" } else { "" };
        Ok(self.pad(if *number < Value::from(0) { "-" } else { plus }, &digits))
    }

    fn pad(self, sign: &str, body: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + body.chars().count());
        if self.flags.contains('-') {
            format!("{sign}{body}{}", " ".repeat(missing))
        } else if self.flags.contains('0') {
            format!("{sign}{}{body}", "0".repeat(missing))
        } else {
            format!("{}{sign}{body}", " ".repeat(missing))
        }
    }
}

/// Go's `%v` for a positive fraction.
fn shortest(fraction: f64) -> String {
    let scientific = format!("{fraction:e}");
    match scientific.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power @ (..-4 | 6..)))) => format!("{digits}e{power:+03}"),
        _ => fraction.to_string(),
    }
}

fn original_verb(verb: &str, value: Value) -> Result<String> {
    Ok(text(&original("sprintf", &[verb.into(), array([value])])?)?.to_owned())
}
