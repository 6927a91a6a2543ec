//! Replaces the built-ins whose results in regorus differ from OPA's.
//!
//! Policies are written and tested with OPA, so a different result is a rule that silently does not
//! fire. A replacement gives OPA's result or fails, which denies. `tests/opa` holds the comparison.

mod collections;
mod encoding;
mod glob;
mod net;
mod numbers;
mod re2;
mod regexes;
mod semver;
mod sprintf;
mod strings;
mod time;

use anyhow::{Context, Result, anyhow, ensure};
use regorus::unstable::{BUILTINS, Expr, Ref, Source, Span};
use regorus::{Engine, Value};

/// The engine has checked the number of arguments, and that each is defined.
type Builtin = fn(&[Value]) -> Result<Value>;

const REPLACEMENTS: &[(&str, Builtin)] = &[
    ("array.slice", |args| original("array.slice", args)),
    ("base64.decode", encoding::base64_decode),
    ("base64.is_valid", encoding::base64_is_valid),
    ("count", collections::count),
    ("format_int", numbers::format_int),
    ("glob.match", glob::is_match),
    ("glob.quote_meta", glob::quote_meta),
    ("indexof", |args| strings::search("indexof", args)),
    ("indexof_n", |args| strings::search("indexof_n", args)),
    ("json.is_valid", encoding::json_is_valid),
    ("json.marshal", encoding::json_marshal),
    ("lower", strings::lower),
    ("net.cidr_contains", net::cidr_contains),
    ("net.cidr_is_valid", net::cidr_is_valid),
    ("object.subset", collections::subset),
    ("regex.find_all_string_submatch_n", regexes::find_submatches),
    ("regex.find_n", regexes::find),
    ("regex.match", regexes::is_match),
    ("regex.replace", regexes::replace),
    ("regex.split", regexes::split),
    ("semver.compare", semver::compare),
    ("semver.is_valid", semver::is_valid),
    ("sprintf", sprintf::sprintf),
    ("strings.replace_n", strings::replace_n),
    ("substring", strings::substring),
    ("time.add_date", time::add_date),
    ("time.diff", time::diff),
    ("time.parse_ns", time::parse),
    ("time.parse_rfc3339_ns", time::parse_rfc3339),
    ("to_number", numbers::to_number),
    ("trace", |args| text(&args[0]).map(|_| true.into())),
    ("units.parse", numbers::parse_units),
    ("units.parse_bytes", numbers::parse_bytes),
    ("upper", strings::upper),
];

pub fn correct(engine: &mut Engine) -> Result<()> {
    for &(name, builtin) in REPLACEMENTS {
        let (_, arity) = BUILTINS[name];
        let call =
            move |args: Vec<Value>| builtin(&args).map_err(|error| anyhow!("`{name}`: {error}"));
        engine.add_extension(name.to_owned(), arity, Box::new(call))?;
    }
    Ok(())
}

/// Calls regorus's own built-in. Some answer bad arguments with undefined, which fails here.
fn original(name: &str, args: &[Value]) -> Result<Value> {
    // Built-ins want a place to report errors at. The engine adds the real one, so this one is cut.
    let source = Source::from_contents(String::new(), name.to_owned())?;
    let span = Span { source, line: 1, col: 1, start: 0, end: 0 };
    let place = Ref::new(Expr::Null { span: span.clone(), value: Value::Null, eidx: 0 });
    let (builtin, _) = BUILTINS[name];
    let result = builtin(&span, &vec![place; args.len()], args, true).map_err(|error| {
        let message = error.to_string();
        anyhow!("{}", message.split_once("\nerror: ").map_or(&*message, |(_, reason)| reason))
    })?;
    ensure!(result != Value::Undefined, "an argument is out of range");
    Ok(result)
}

fn text(value: &Value) -> Result<&str> {
    Ok(value.as_string().ok().context("expected a string")?)
}

fn integer(value: &Value) -> Result<i64> {
    value.as_i64().ok().context("expected an integer")
}

fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
}
