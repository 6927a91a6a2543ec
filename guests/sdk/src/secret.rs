//! A handle to a value that only the host can read.

use std::fmt;
use std::rc::Rc;

use crate::{Escape, Value, host};

#[derive(Clone)]
pub struct Secret(pub(crate) Rc<host::Handle>);

pub enum Part<'a> {
    Text(&'a str),
    Secret(&'a Secret),
}

impl Secret {
    pub fn join(parts: &[Part]) -> Self {
        host::join(parts)
    }

    /// The list or map that this secret is the JSON text of; otherwise the same secret.
    pub fn parsed(&self) -> Self {
        host::parsed(self)
    }
}

/// The value with each piece of text escaped, in its secrets too.
pub fn escaped(value: &Value, escape: &Escape) -> Value {
    value.escape(escape, &|secret| host::escaped(secret, escape))
}

/// Whether two values are the same. A secret matches only itself, built in the same way.
pub fn same(first: &Value, second: &Value) -> bool {
    host::same_values(first, second)
}

/// Whether two handles are copies of one. That says nothing of handles that are not.
impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(cofferdam_value::MASK)
    }
}
