//! The real host, reached through the component's imports.

use std::rc::Rc;

use crate::bindings::cofferdam::deployer::{files, inputs, log, memo, process, secrets, state};
use crate::command::Fill;
use crate::{Command, Error, Escape, Outcome, Part, Result, Secret, Value};

pub(crate) use files::{entries, kind_of, place, read, write};
pub(crate) use inputs::{keys, mask_argument, same};
pub(crate) use log::write as log;
pub(crate) use memo::{get as memo_get, set as memo_set};
pub(crate) use process::{check_export, choose, find, pause};
pub(crate) use secrets::Secret as Handle;
pub(crate) use state::{known as known_state, report as report_state};

pub(crate) fn send(value: &Value) -> secrets::Value {
    let (json, secrets) = value.split(|secret| Handle::clone(&secret.0));
    secrets::Value { json, secrets }
}

fn receive(value: secrets::Value) -> Result<Value> {
    let secrets = value.secrets.into_iter().map(|(at, handle)| (at, Secret(Rc::new(handle))));
    Value::assemble(&value.json, secrets).map_err(|error| Error::failed(error.to_string()))
}

pub(crate) fn get(pointer: &str) -> Result<Value> {
    receive(inputs::get(pointer)?)
}

pub(crate) fn join(parts: &[Part]) -> Secret {
    let parts = parts.iter().map(|part| match part {
        Part::Text(text) => secrets::Part::Text((*text).to_owned()),
        Part::Secret(secret) => secrets::Part::Secret(Handle::clone(&secret.0)),
    });
    Secret(Rc::new(secrets::join(parts.collect())))
}

pub(crate) fn parsed(secret: &Secret) -> Secret {
    Secret(Rc::new(secret.0.parsed()))
}

pub(crate) fn escaped(secret: &Secret, escape: &Escape) -> Secret {
    Secret(Rc::new(secret.0.escaped(&match escape {
        Escape::Dollar => secrets::Escape::Dollar,
        Escape::GoTemplate => secrets::Escape::GoTemplate,
        Escape::Wrap(key) => secrets::Escape::Wrap(key.clone()),
    })))
}

pub(crate) fn same_values(first: &Value, second: &Value) -> bool {
    secrets::same(send(first), send(second))
}

pub(crate) fn run(command: &Command) -> Result<Outcome> {
    outcome(process::run(request(command))?)
}

pub(crate) fn run_all(commands: &[Command]) -> Result<Vec<Outcome>> {
    process::run_all(commands.iter().map(request).collect())?.into_iter().map(outcome).collect()
}

fn request(command: &Command) -> process::Request {
    let fills = command.fills.iter().map(|(hole, fill)| {
        let fill = match fill {
            Fill::Text(text) => process::Fill::Text(text.clone()),
            Fill::Data(value) => process::Fill::Data(send(value)),
            Fill::Flag => process::Fill::Flag,
        };
        (hole.clone(), fill)
    });
    process::Request {
        command: command.name.clone(),
        fills: fills.collect(),
        exports: command.exports.clone(),
    }
}

fn outcome(outcome: process::Outcome) -> Result<Outcome> {
    let captured = outcome.captured.map(receive).transpose()?.unwrap_or_default();
    Ok(Outcome { code: outcome.code, captured })
}

pub(crate) fn remember(key: &str, payload: &Value) -> Result {
    memo::remember(key, send(payload))
}

pub(crate) fn matches(key: &str, payload: &Value) -> Result<bool> {
    memo::matches(key, send(payload))
}
