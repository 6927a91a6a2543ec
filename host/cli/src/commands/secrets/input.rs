//! Reading a secret from a pipe, or from a terminal that does not show it.

use std::io::{self, IsTerminal, Read, Write};

use cofferdam_engine::{Failure, Outcome};
use cofferdam_model::{Diagnostic, Secret, text_file};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

/// More than `.env` can hold, so that the rest of an endless input need not be read.
const MOST_PIPED: u64 = 9 << 20;
/// A terminal drops what is typed past about this many bytes of a line.
const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };
const CTRL_C: u8 = 3;

pub fn read(name: &str) -> Result<Secret, Failure> {
    let mut bytes = Vec::new();
    if io::stdin().is_terminal() {
        bytes = typed(name)?;
    } else {
        io::stdin().take(MOST_PIPED).read_to_end(&mut bytes)?;
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| refusal("the value is not UTF-8 text", "encode it, as base64 for example"))?;
    let value = Secret::new(text_file::without_mark(&text)).without_line_end();
    if value.expose().is_empty() {
        return Err(refusal("no value was given", "to set an empty one, pass `''` as the value"));
    }
    Ok(value)
}

fn typed(name: &str) -> Result<Vec<u8>, Failure> {
    let (line, has_more) = hidden_line(&format!("Value for {name}: "))?;
    if line.contains(&CTRL_C) {
        Err(Failure::new(Outcome::Interrupted, Diagnostic::error("nothing was set")))
    } else if has_more || line.len() >= LONGEST_LINE {
        let hint = format!("pipe it in: `cofferdam secrets set {name} < FILE`");
        Err(refusal("the prompt takes only one short line", &hint))
    } else {
        Ok(line)
    }
}

/// One line, and whether more was pasted after it. That is thrown away, or a shell would run it.
fn hidden_line(prompt: &str) -> io::Result<(Vec<u8>, bool)> {
    let terminal = io::stdin();
    let usual = tcgetattr(&terminal)?;
    let mut hidden = usual.clone();
    // Ctrl-C ends the line instead of the process, so that the echo is always turned back on.
    hidden.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    hidden.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
    tcsetattr(&terminal, OptionalActions::Now, &hidden)?;
    _ = io::stderr().write_all(prompt.as_bytes());

    let mut line = vec![0; LONGEST_LINE + 1];
    let read = rustix::io::read(&terminal, &mut line[..]).and_then(|length| {
        line.truncate(length);
        // Only so does an unfinished line count as waiting.
        hidden.local_modes.remove(LocalModes::ICANON);
        tcsetattr(&terminal, OptionalActions::Now, &hidden)?;
        rustix::io::ioctl_fionread(&terminal)
    });
    tcsetattr(&terminal, OptionalActions::Flush, &usual)?;
    _ = io::stderr().write_all(b"\n");
    Ok((line, read? > 0))
}

fn refusal(message: &str, hint: &str) -> Failure {
    Failure::invalid(Diagnostic::error(message).hint(hint))
}
