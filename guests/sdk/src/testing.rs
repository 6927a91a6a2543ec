//! A fake host, so that a deployer's logic can be tested with plain `cargo test`.
//!
//! ```
//! use cofferdam_sdk::testing::{Host, json, secret};
//! use cofferdam_sdk::{Command, inputs};
//!
//! let host = Host::new();
//! host.input("/settings/login", json!({"user": "app", "password": secret("hunter2")}));
//!
//! // What the deployer's `apply` might do.
//! let login = inputs::get("/settings/login")?;
//! Command::new("migrate").fill("schema", "public").data("login", login).run()?;
//!
//! assert_eq!(host.commands(), ["migrate schema=public login"]);
//! assert_eq!(host.data("migrate", "login")["password"], secret("hunter2"));
//! # Ok::<(), cofferdam_sdk::Error>(())
//! ```
//!
//! It does not read the manifest, so it refuses nothing and fills in no default.
//! `cofferdam deployer test` checks a deployer against the real host.

use std::marker::PhantomData;

pub use serde_json::{Value as Json, json};

use crate::command::Fill;
use crate::host::{SECRET, WORLD, World, revealed, sealed};
use crate::{Command, Outcome, Plain, Value, pointer};

/// A secret, anywhere in the JSON that a test gives or gets. The deployer sees only a handle.
pub fn secret(value: impl Into<Json>) -> Json {
    json!({SECRET: value.into()})
}

/// A value that a deployer gave, for comparing. Each secret in it is spelt as [`secret`] spells it.
pub fn reveal(value: &Value) -> Json {
    serde_json::from_str(&revealed(value).to_json()).expect("a value is JSON")
}

fn from_json(json: Json) -> Value {
    sealed(&Plain::from_json(&json.to_string()).expect("the JSON is not too deep"))
}

/// The host of every SDK call on this thread, and so of one test.
pub struct Host(PhantomData<*const World>);

impl Default for Host {
    fn default() -> Self {
        Self::new()
    }
}

impl Host {
    /// Starts afresh: no input, file or memo, and every tool installed.
    pub fn new() -> Self {
        WORLD.take();
        Self(PhantomData)
    }

    /// Sets the input at a pointer such as `/settings/region`, and makes the maps above it.
    pub fn input(&self, pointer: &str, value: impl Into<Json>) -> &Self {
        let keys = pointer::segments(pointer).expect("a pointer starts with `/`");
        self.change(|world| {
            let slot = keys.into_iter().fold(&mut world.inputs, |parent, key| {
                if parent.is_null() {
                    *parent = Value::Map(Default::default());
                }
                match parent {
                    Value::Map(members) => members.entry(key).or_default(),
                    _ => panic!("`{pointer}` leads through an input that is not a map"),
                }
            });
            *slot = from_json(value.into());
        })
    }

    /// Adds one of the operator's files.
    pub fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        self.change(|world| _ = world.sources.insert(path.to_owned(), contents.as_ref().to_vec()))
    }

    pub fn without_tool(&self, tool: &str) -> &Self {
        self.change(|world| world.missing_tools.push(tool.to_owned()))
    }

    /// Scripts one run of a command: its exit code, and what its `capture` keeps. Answers are used
    /// in order. A run that has none exits with 0 and captures nothing.
    pub fn answer(&self, command: &str, code: i32, captured: impl Into<Json>) -> &Self {
        let outcome = Outcome { code, captured: from_json(captured.into()) };
        self.change(|world| world.answers.entry(command.to_owned()).or_default().push_back(outcome))
    }

    /// A line for each command that ran: its name, then `HOLE=TEXT` or, for data and flags, `HOLE`,
    /// then `+POINTER` for each export.
    pub fn commands(&self) -> Vec<String> {
        let line = |command: &Command| {
            let fills = command.fills.iter().map(|(hole, fill)| match fill {
                Fill::Text(text) => format!(" {hole}={text}"),
                Fill::Data(_) | Fill::Flag => format!(" {hole}"),
            });
            let exports = command.exports.iter().map(|pointer| format!(" +{pointer}"));
            command.name.clone() + &fills.chain(exports).collect::<String>()
        };
        WORLD.with_borrow(|world| world.commands.iter().map(line).collect())
    }

    /// What a command's `data` hole was last given; null if nothing.
    pub fn data(&self, command: &str, hole: &str) -> Json {
        WORLD.with_borrow(|world| {
            let runs = world.commands.iter().filter(|it| it.name == command);
            let last = runs.flat_map(|it| &it.fills).rev().find_map(|(name, fill)| match fill {
                Fill::Data(value) if name == hole => Some(reveal(value)),
                _ => None,
            });
            last.unwrap_or_default()
        })
    }

    /// A file that the deployer wrote. One that it placed is empty.
    pub fn written(&self, path: &str) -> Option<String> {
        WORLD.with_borrow(|world| Some(String::from_utf8_lossy(world.written.get(path)?).into()))
    }

    /// The messages that the deployer logged, at any level.
    pub fn log(&self) -> Vec<String> {
        WORLD.with_borrow(|world| world.log.clone())
    }

    fn change(&self, change: impl FnOnce(&mut World)) -> &Self {
        WORLD.with_borrow_mut(change);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Kind;
    use crate::{Error, Escape, Part, Secret, escaped, files, find_tool, inputs, log, memo};

    #[test]
    fn a_secret_is_a_handle_until_it_reaches_a_tool() {
        let host = Host::new();
        host.input("/secrets/PASSWORD", secret("pa$s"));
        assert!(inputs::parse::<String>("/secrets/PASSWORD").is_err());
        let Ok(Value::Secret(password)) = inputs::get("/secrets/PASSWORD") else { panic!() };

        let url = Secret::join(&[Part::Text("db://app:"), Part::Secret(&password)]);
        let login = escaped(&Value::Secret(url), &Escape::Dollar);
        Command::new("up").data("login", login).exports(["/secrets/PASSWORD"]).run().unwrap();
        assert_eq!(host.commands(), ["up login +/secrets/PASSWORD"]);
        assert_eq!(host.data("up", "login"), secret("db://app:pa$$s"));
    }

    #[test]
    fn answers_are_used_in_order() {
        Host::new().answer("get", 3, ()).answer("get", 0, "up").without_tool("helm");
        let get = Command::new("get");
        assert!(matches!(get.run(), Err(Error::ToolFailed(3))));
        assert_eq!(get.run().unwrap().as_str(), Some("up"));
        assert!(get.run().unwrap().is_null());
        assert!(find_tool("helm").is_err() && find_tool("kubectl").is_ok());
    }

    #[test]
    fn files_imply_their_folders() {
        let host = Host::new();
        host.file("app/main.sql", "select 1").file("app/seed/a.sql", "");
        let expected = [("main.sql".to_owned(), Kind::File), ("seed".to_owned(), Kind::Folder)];
        assert_eq!(files::entries("app").unwrap(), expected);
        assert_eq!(files::kind("ap").unwrap(), None);

        files::write("all.sql", files::read("app/main.sql").unwrap()).unwrap();
        assert_eq!(host.written("all.sql").unwrap(), "select 1");
        assert!(files::read("all.sql").is_err());
    }

    #[test]
    fn a_rotated_secret_no_longer_matches_the_memo() {
        let host = Host::new();
        let is_remembered = || memo::matches("last", &inputs::get("/secrets").unwrap()).unwrap();
        host.input("/secrets/TOKEN", secret("old"));
        memo::remember("last", &inputs::get("/secrets").unwrap()).unwrap();
        assert!(is_remembered());
        host.input("/secrets/TOKEN", secret("new"));
        assert!(!is_remembered());
    }

    #[test]
    fn a_new_host_starts_afresh() {
        let host = Host::new();
        log::info("hello");
        assert_eq!(host.log(), ["hello"]);
        assert!(Host::new().log().is_empty());
    }
}
