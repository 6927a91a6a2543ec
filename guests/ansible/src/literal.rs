//! Writing values so that Ansible takes them as they are.
//!
//! Ansible reads JSON before it tries YAML, so `no` and `007` stay text. What is left is that it
//! treats text as a template, unless it is marked.

use cofferdam_sdk::{Escape, Problem, Value, escaped};

/// The marker in JSON. YAML's `!unsafe` would have the text re-typed.
const MARKER: &str = "__ansible_unsafe";

/// Marks each secret, and each text that could be a template. The rest stays easy to read.
pub fn untemplated(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(untemplated).collect(),
        Value::Map(map) => Value::map(map.iter().map(|(key, it)| (key, untemplated(it)))),
        Value::Text(text) if !text.contains('{') && !text.starts_with("#jinja2:") => value.clone(),
        _ => escaped(value, &Escape::Wrap(MARKER.to_owned())),
    }
}

/// A variable that fails the task that reads it, even through `default`.
pub fn failing(problem: &Problem) -> Value {
    let words = [&problem.message].into_iter().chain(&problem.hint).cloned().collect::<Vec<_>>();
    let message = words.join("; ").replace(['"', '\\'], "'");
    format!("{{{{ undef() | mandatory(\"{message}\") }}}}").into()
}

/// A number that Python would print in another way, such as `1.10`.
pub fn respelt_number(value: &Value) -> Option<&str> {
    if let Value::Number(spelling) = value {
        let is_float = spelling.contains(['.', 'e', 'E']);
        let survives = spelling.parse::<f64>().is_ok_and(|it| format!("{it:?}") == *spelling);
        return (is_float && !survives).then_some(spelling);
    }
    value.items().iter().chain(value.members().map(|(_, it)| it)).find_map(respelt_number)
}
