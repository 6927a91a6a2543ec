//! Reading one of the operator's files as text, up to a limit.

use std::io::{self, Read};
use std::path::Path;

use crate::{Diagnostic, Place, paths};

pub(crate) const MAX_BYTES: usize = 8 << 20;

/// Reads just far enough to tell that a file is too large.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text, less its byte order mark.
pub(crate) fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<&'a str, Diagnostic> {
    if bytes.len() > MAX_BYTES {
        let message = format!("the file is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Diagnostic::error(message).at(&Place::on_line(file, 1)).hint("split it up"));
    }
    let bad_byte = match str::from_utf8(bytes).map(|text| (text, text.find('\0'))) {
        Ok((text, None)) => return Ok(without_mark(text)),
        Ok((_, Some(nul))) => nul,
        Err(error) => error.valid_up_to(),
    };
    let line = bytes[..bad_byte].split(|byte| *byte == b'\n').count();
    Err(Diagnostic::error("the file is not UTF-8 text")
        .at(&Place::on_line(file, line))
        .hint("save it with the encoding UTF-8"))
}

pub fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// With its line ends, and any byte order mark.
pub fn read_exactly(root: &Path, file: &str) -> Result<String, Diagnostic> {
    paths::require_inside(root, file)?;
    read_anywhere(root, file)
}

/// The same, for a file that may lie outside the project since none of it is ever quoted.
pub(crate) fn read_anywhere(root: &Path, file: &str) -> Result<String, Diagnostic> {
    let bytes = read_bytes(&root.join(file))
        .map_err(|error| Diagnostic::error(format!("cannot read `{file}`: {error}")))?;
    decode(file, &bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Every line ends in `\n`, however the file ends them.
pub fn read(root: &Path, file: &str) -> Result<String, Diagnostic> {
    Ok(without_mark(&read_exactly(root, file)?).replace("\r\n", "\n").replace('\r', "\n"))
}
