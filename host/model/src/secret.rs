//! A value that cannot print or serialise itself.

use std::fmt;
use std::sync::Arc;

use cofferdam_value::{MASK, Plain};
use secrecy::{ExposeSecret, SecretString};

pub type Value = cofferdam_value::Value<Secret>;

/// Everything that reads one is named `expose`, so an audit is a text search.
#[derive(Clone)]
pub struct Secret {
    text: Arc<SecretString>,
    /// The text is the JSON of something other than a string, such as a sensitive map.
    is_json: bool,
}

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: Arc::new(text.into().into()), is_json: false }
    }

    /// Makes one secret of a whole value, which keeps its type when it is placed in JSON.
    pub fn seal(value: &Value) -> Self {
        let plain = Self::expose_all(value);
        Self { is_json: plain.as_str().is_none(), ..Self::new(plain.to_text()) }
    }

    /// A single line loses the line end that an editor or `echo` gave it. Several lines, such as a
    /// key, stay whole.
    pub fn without_line_end(self) -> Self {
        let line = self.expose().strip_suffix('\n').filter(|line| !line.contains('\n'));
        let line = line.map(|line| Self::new(line.strip_suffix('\r').unwrap_or(line)));
        line.unwrap_or(self)
    }

    pub fn expose(&self) -> &str {
        self.text.expose_secret()
    }

    pub fn expose_typed(&self) -> Plain {
        let typed = self.is_json.then(|| Plain::from_json(self.expose()).ok()).flatten();
        typed.unwrap_or_else(|| self.expose().into())
    }

    pub fn expose_all(value: &Value) -> Plain {
        value.replace_secrets(|_, secret| secret.expose_typed())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}
