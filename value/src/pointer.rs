//! JSON pointers (RFC 6901), which name a place in a value.

/// The pointer to `key` below `parent`.
pub fn child(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub fn from_segments(segments: &[impl AsRef<str>]) -> String {
    segments.iter().map(|key| child("", key.as_ref())).collect()
}

/// The keys along a pointer, or `None` if it is not one.
pub fn segments(pointer: &str) -> Option<Vec<String>> {
    let mut parts = pointer.split('/');
    (parts.next() == Some(""))
        .then(|| parts.map(|key| key.replace("~1", "/").replace("~0", "~")).collect())
}
