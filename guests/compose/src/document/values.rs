//! The names that `${KEY}` can have.

use std::cell::Cell;

use cofferdam_sdk::{Error, IndexMap, Result, Value, inputs, log, pointer};

use crate::tree;

pub struct Values {
    /// Each name's inputs, of which the last that is not null wins.
    pointers: IndexMap<String, Vec<String>>,
    met_pending: Cell<bool>,
}

impl Values {
    pub fn read() -> Result<Self> {
        let mut declared = Vec::new();
        for kind in ["/features", "/variables", "/secrets"] {
            declared.extend(inputs::keys(kind)?.into_iter().map(|name| (kind, name)));
        }
        // Asking for one of these is refused, so that no default is used in its place.
        let withheld: Vec<String> = inputs::parse("/run/withheld_secrets")?;
        declared.extend(withheld.into_iter().map(|name| ("/secrets", name)));

        let mut pointers = IndexMap::<_, Vec<_>>::new();
        for (kind, name) in declared {
            let pointer = pointer::child(kind, &name);
            pointers.entry(name).or_default().push(pointer);
        }
        Ok(Self { pointers, met_pending: Cell::new(false) })
    }

    /// The input that gives a name its value.
    pub fn pointer(&self, name: &str) -> Option<&String> {
        self.pointers.get(name)?.last()
    }

    /// Text or a secret. One that is still pending gets a stand-in, so that the rest of the
    /// document is checked; [`require_known`](Self::require_known) then fails.
    pub fn get(&self, name: &str) -> Result<Option<Value>> {
        for pointer in self.pointers.get(name).into_iter().flatten().rev() {
            match inputs::get(pointer) {
                Ok(Value::Null) => {}
                Ok(secret @ Value::Secret(_)) => return Ok(Some(secret)),
                Ok(value) if value.has_secret() => {
                    let message = format!("`{name}` is a list or map with a secret in it");
                    return Err(Error::invalid(message).at_input(pointer).hint("make it text"));
                }
                Ok(value) => return Ok(Some(tree::text(&value, "").into())),
                Err(Error::NotYetKnown) => {
                    self.met_pending.set(true);
                    return Ok(Some(format!("${{{name}}}").into()));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    pub fn require_known(&self) -> Result {
        if self.met_pending.get() { Err(Error::NotYetKnown) } else { Ok(()) }
    }

    /// The features and variables that hold no secret, and that this stage can have by now.
    pub fn plain(&self) -> Result<IndexMap<String, String>> {
        let mut plain = IndexMap::new();
        for (name, pointers) in &self.pointers {
            if pointers.iter().any(|it| it.starts_with("/secrets/")) {
                continue;
            }
            for pointer in pointers {
                match inputs::get(pointer) {
                    Ok(value) if !value.is_null() && !value.has_secret() => {
                        plain.insert(name.clone(), tree::text(&value, ""));
                    }
                    Ok(_) | Err(Error::NotYetKnown | Error::Unavailable(_) | Error::Denied(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(plain)
    }

    /// Quoted as `docker compose` reads its `.env`.
    pub fn to_env_file(&self) -> Result<String> {
        let line = |(name, text): (String, String)| {
            if text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:/@".contains(c)) {
                return format!("{name}={text}\n");
            }
            let escapes =
                [("\\", "\\\\"), ("\"", "\\\""), ("$", "\\$"), ("\n", "\\n"), ("\r", "\\r")];
            let text = escapes.iter().fold(text, |text, (from, to)| text.replace(from, to));
            format!("{name}=\"{text}\"\n")
        };
        Ok(self.plain()?.into_iter().map(line).collect())
    }

    pub fn log_counts() -> Result {
        let count = |kind| inputs::keys(kind).map(|names| names.len());
        let (variables, features) = (count("/variables")?, count("/features")?);
        let secrets = count("/secrets")?;
        log::info(format!("variables: {variables}, features: {features}, secrets: {secrets}"));
        Ok(())
    }
}
