//! A handle to a value that only the host can read.

use std::fmt;
use std::rc::Rc;

use crate::host;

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
