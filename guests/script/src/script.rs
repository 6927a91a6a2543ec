//! One of the operator's scripts, and the interpreter that runs it.

use cofferdam_sdk::files;
use cofferdam_sdk::{Error, Result, inputs};

pub struct Script {
    pub path: String,
    /// One of the manifest's `tools`.
    pub tool: &'static str,
    text: String,
    /// Other stages run it too.
    is_shared: bool,
}

fn interpreter(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "sh" | "bash" => Some("bash"),
        "py" => Some("python"),
        "ps1" => Some("pwsh"),
        _ => None,
    }
}

impl Script {
    /// Reads the script that the input at `pointer` names.
    pub fn read(pointer: &str) -> Result<Self> {
        let path: String = inputs::parse(pointer)?;
        let invalid = |message: String| Error::invalid(message).at_input(pointer);
        let tool = interpreter(&path).ok_or_else(|| {
            invalid(format!("no interpreter is known for `{path}`"))
                .hint("a script's name ends in `.sh`, `.bash`, `.py` or `.ps1`")
        })?;
        if !files::is_file(&path)? {
            return Err(invalid(format!("the script `{path}` does not exist"))
                .hint("create it, or correct the path"));
        }
        let text = String::from_utf8_lossy(&files::read(&path)?).into_owned();

        // Bash takes these as part of a command, and often carries on with the wrong value.
        let first_line = text.split('\n').next().unwrap_or_default();
        if tool == "bash" && (first_line.ends_with('\r') || first_line.starts_with('\u{feff}')) {
            return Err(Error::invalid(
                "bash cannot run a script with CRLF line ends or a byte-order mark",
            )
            .at_line(path, 1)
            .hint("save it as plain UTF-8 with LF line ends"));
        }
        let is_shared =
            pointer.starts_with("/stage/lifecycle") && inputs::parse::<u32>("/run/stages")? > 1;
        Ok(Self { path, tool, text, is_shared })
    }

    /// Whether it runs in several stages, and tells them apart.
    pub fn is_for_several_stages(&self) -> bool {
        self.is_shared && self.text.contains("STAGE_NAME")
    }

    /// The first line that reads the environment variable `name`, as far as its text shows.
    pub fn line_reading(&self, name: &str) -> Option<u32> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let reads = |line: &str| {
            line.match_indices(name).any(|(at, _)| {
                let lead_ins: &[&str] = match self.tool {
                    "bash" => &["$", "${", "${#", "printenv "],
                    "pwsh" => &["env:", "Env:", "ENV:"],
                    _ => &["\"", "'"],
                };
                lead_ins.iter().any(|lead_in| line[..at].ends_with(lead_in))
                    && !line[at + name.len()..].starts_with(is_word)
            })
        };
        let mut lines = self.text.lines().zip(1..);
        lines.find(|(line, _)| !line.trim_start().starts_with('#') && reads(line)).map(|(_, n)| n)
    }
}

#[cfg(test)]
mod tests {
    use super::Script;

    #[test]
    fn sees_where_a_variable_is_read() {
        let text = "# $URL\necho URL $URL_2\ncurl \"${URL}\"\n".to_owned();
        let script = Script { path: "a.sh".into(), tool: "bash", text, is_shared: false };
        assert_eq!(script.line_reading("URL"), Some(3));
        assert_eq!(script.line_reading("UR"), None);
    }
}
