//! A host in memory, one for each thread, which [`crate::testing`] sets up and questions.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use crate::bindings::cofferdam::deployer::log::Level;
use crate::files::Kind;
use crate::state::{Knowledge, Summary};
use crate::{Command, Error, Escape, Outcome, Part, Plain, Problem, Result, Secret, Value, path};

/// Here a secret is simply its value.
pub(crate) type Handle = Plain;

/// The one key of the map that stands for a secret in a test's JSON.
pub(crate) const SECRET: &str = "$secret";

#[derive(Default)]
pub(crate) struct World {
    pub inputs: Value,
    pub sources: BTreeMap<String, Vec<u8>>,
    pub answers: BTreeMap<String, VecDeque<Outcome>>,
    pub missing_tools: Vec<String>,
    pub commands: Vec<Command>,
    pub written: BTreeMap<String, Vec<u8>>,
    pub log: Vec<String>,
    memo: BTreeMap<String, String>,
    remembered: BTreeMap<String, Plain>,
}

thread_local! {
    pub(crate) static WORLD: RefCell<World> = RefCell::default();
}

/// The value with each secret spelt out, under [`SECRET`].
pub(crate) fn revealed(value: &Value) -> Plain {
    value.replace_secrets(|_, secret| Plain::map([(SECRET, Plain::clone(&secret.0))]))
}

/// The reverse of [`revealed`].
pub(crate) fn sealed(value: &Plain) -> Value {
    match (value.get(SECRET), value) {
        (Some(secret), _) => Value::Secret(Secret(secret.clone().into())),
        (_, Plain::List(items)) => items.iter().map(sealed).collect(),
        (_, Plain::Map(members)) => Value::map(members.iter().map(|(key, it)| (key, sealed(it)))),
        (_, leaf) => leaf.widen(),
    }
}

fn not_found(what: &str) -> Error {
    Error::NotFound(Problem { message: format!("`{what}` does not exist"), at: None, hint: None })
}

pub(crate) fn get(pointer: &str) -> Result<Value> {
    WORLD.with_borrow(|world| world.inputs.at(pointer).cloned()).ok_or_else(|| not_found(pointer))
}

pub(crate) fn keys(pointer: &str) -> Result<Vec<String>> {
    Ok(match get(pointer)? {
        Value::List(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        other => other.members().map(|(key, _)| key.to_owned()).collect(),
    })
}

pub(crate) fn same(first: &str, second: &str) -> Result<bool> {
    let text = |value: Value| value.replace_secrets(|_, it| Plain::clone(&it.0)).to_text();
    Ok(text(get(first)?) == text(get(second)?))
}

pub(crate) fn mask_argument(text: &str) -> Result {
    let arguments = get("/run/arguments")?;
    match arguments.items().iter().filter_map(Value::as_str).any(|it| it.contains(text)) {
        true => Ok(()),
        false => Err(Error::failed("that text is in none of the operator's arguments")),
    }
}

pub(crate) fn join(parts: &[Part]) -> Secret {
    let texts = parts.iter().map(|part| match part {
        Part::Text(text) => (*text).to_owned(),
        Part::Secret(secret) => secret.0.to_text(),
    });
    Secret(Rc::new(Plain::Text(texts.collect())))
}

pub(crate) fn parsed(secret: &Secret) -> Secret {
    match Plain::from_json(&secret.0.to_text()) {
        Ok(collection @ (Plain::List(_) | Plain::Map(_))) => Secret(collection.into()),
        _ => secret.clone(),
    }
}

pub(crate) fn escaped(secret: &Secret, escape: &Escape) -> Secret {
    Secret(secret.0.escape(escape, &|never| *never).into())
}

pub(crate) fn same_values(first: &Value, second: &Value) -> bool {
    revealed(first) == revealed(second)
}

/// The names in a folder. A folder with no file below it does not exist.
fn names_in(folder: &str) -> BTreeSet<String> {
    let prefix = path::join(folder, "");
    WORLD.with_borrow(|world| {
        let below = world.sources.keys().filter_map(|path| path.strip_prefix(&prefix));
        below.filter_map(|rest| rest.split('/').next()).map(str::to_owned).collect()
    })
}

pub(crate) fn kind_of(path: &str) -> Result<Option<Kind>> {
    Ok(match read(path) {
        Ok(_) => Some(Kind::File),
        Err(_) => (!names_in(path).is_empty()).then_some(Kind::Folder),
    })
}

pub(crate) fn entries(folder: &str) -> Result<Vec<(String, Kind)>> {
    let entry = |name: String| {
        let is_file = read(&path::join(folder, &name)).is_ok();
        (name, if is_file { Kind::File } else { Kind::Folder })
    };
    let entries: Vec<_> = names_in(folder).into_iter().map(entry).collect();
    if entries.is_empty() { Err(not_found(folder)) } else { Ok(entries) }
}

pub(crate) fn read(path: &str) -> Result<Vec<u8>> {
    WORLD.with_borrow(|world| world.sources.get(path).cloned()).ok_or_else(|| not_found(path))
}

pub(crate) fn write(path: &str, contents: &[u8]) -> Result {
    WORLD.with_borrow_mut(|world| world.written.insert(path.to_owned(), contents.to_vec()));
    Ok(())
}

/// The text is the manifest's, which this host does not read.
pub(crate) fn place(name: &str, folder: &str) -> Result {
    write(&path::join(folder, name), &[])
}

pub(crate) fn find(tool: &str) -> Result {
    let is_missing = WORLD.with_borrow(|world| world.missing_tools.iter().any(|it| it == tool));
    if is_missing { Err(not_found(tool)) } else { Ok(()) }
}

pub(crate) fn choose(tool: &str, required: Option<&str>) -> Result<String> {
    find(tool).map(|()| required.unwrap_or(tool).to_owned())
}

pub(crate) fn known_state() -> Knowledge {
    Knowledge::Nothing
}

pub(crate) fn report_state(_: &Summary) {}

pub(crate) fn check_export(pointer: &str) -> Result {
    get(pointer).map(drop)
}

pub(crate) fn run(command: &Command) -> Result<Outcome> {
    WORLD.with_borrow_mut(|world| {
        world.commands.push(command.clone());
        let answer = world.answers.get_mut(&command.name).and_then(VecDeque::pop_front);
        Ok(answer.unwrap_or(Outcome { code: 0, captured: Value::Null }))
    })
}

pub(crate) fn run_all(commands: &[Command]) -> Result<Vec<Outcome>> {
    commands.iter().map(run).collect()
}

pub(crate) fn pause(_milliseconds: u32) -> Result {
    Ok(())
}

pub(crate) fn log(_: Level, message: &str) {
    WORLD.with_borrow_mut(|world| world.log.push(message.to_owned()));
}

pub(crate) fn memo_get(key: &str) -> Option<String> {
    WORLD.with_borrow(|world| world.memo.get(key).cloned())
}

pub(crate) fn memo_set(key: &str, text: Option<&str>) -> Result {
    WORLD.with_borrow_mut(|world| match text {
        Some(text) => _ = world.memo.insert(key.to_owned(), text.to_owned()),
        None => _ = (world.memo.remove(key), world.remembered.remove(key)),
    });
    Ok(())
}

pub(crate) fn remember(key: &str, payload: &Value) -> Result {
    WORLD.with_borrow_mut(|world| world.remembered.insert(key.to_owned(), revealed(payload)));
    Ok(())
}

pub(crate) fn matches(key: &str, payload: &Value) -> Result<bool> {
    Ok(WORLD.with_borrow(|world| world.remembered.get(key) == Some(&revealed(payload))))
}
