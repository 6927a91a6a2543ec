//! Names as Kubernetes and Helm accept them.

use std::fmt;

use cofferdam_sdk::{Action, Change, Command, Error, Result, inputs};
use cofferdam_shapes::services::Module;
use serde::{Deserialize, Serialize};

const LONGEST_LABEL: usize = 63;
const LONGEST_RELEASE: usize = 53;

/// What tells a release from the others in its cluster.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id {
    pub namespace: String,
    pub name: String,
}

impl Id {
    pub fn of(module: &Module) -> Result<Self> {
        Ok(Self {
            namespace: name(module, "kubernetes_namespace", &module.namespace, "-", LONGEST_LABEL)?,
            name: name(module, "release_name", &module.name, "-.", LONGEST_RELEASE)?,
        })
    }

    pub fn fill(&self, command: Command) -> Command {
        command.fill("release", &self.name).fill("namespace", &self.namespace)
    }

    /// A change to the release as a whole.
    pub fn change(&self, action: Action) -> Change {
        Change { address: self.to_string(), type_: "release".to_owned(), action }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// The name that a module's `key` gives, or else a document's, which unlike it may hold `_`.
fn name(module: &Module, key: &str, document: &str, marks: &str, longest: usize) -> Result<String> {
    let pointer = format!("{}/{key}", module.pointer);
    let name = text(&pointer)?.unwrap_or_else(|| document.replace('_', "-"));
    if name.len() <= longest && is_word(&name, marks) && name == name.to_lowercase() {
        return Ok(name);
    }
    Err(Error::invalid(format!("`{name}` cannot be a `{key}`")).at_input(pointer).hint(format!(
        "set `{key}` to at most {longest} lower-case letters and digits, with `-` between them"
    )))
}

/// A scalar that holds no secret, as it was written.
pub fn text(pointer: &str) -> Result<Option<String>> {
    Ok(inputs::parse::<Option<cofferdam_sdk::Plain>>(pointer)?.map(|it| it.to_text()))
}

/// Letters and digits, with these marks only inside.
fn is_word(text: &str, marks: &str) -> bool {
    !text.is_empty()
        && text.trim_matches(|c| marks.contains(c)) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

/// A name as a label's value: itself if it can be one, and otherwise its digest.
pub fn label(name: &str) -> String {
    if name.len() <= LONGEST_LABEL && is_word(name, "-_.") { name.to_owned() } else { digest(name) }
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
pub fn digest(text: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
