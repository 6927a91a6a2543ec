//! Fills a prepared command's holes, or refuses to. Touches nothing.

use std::path::PathBuf;

use cofferdam_exec::MemoryFile;
use cofferdam_model::{Secret, Value};
use indexmap::IndexMap;

use crate::bindings::{Decision, Error, Problem};
use crate::manifest::{
    Argument, Command, DataFormat, HoleKind, HostPath, Piece, Template, Via, is_name,
};
use crate::quotas::ARGUMENT_BYTES;
use crate::sources::require_plain;

pub enum Fill {
    Text(String),
    Data(Value),
    Flag,
}

/// What a hole's filling is checked against.
pub trait Surroundings {
    fn input(&self, pointer: &str) -> Decision<Value>;
    /// Where the tool finds one of the operator's files.
    fn source(&self, path: &str) -> Decision<PathBuf>;
    fn host_path(&self, which: HostPath) -> Option<PathBuf>;
    fn tool(&self, tool: &str) -> Decision<PathBuf>;
}

/// Has no `Debug`, because all but `args` may hold secrets.
#[derive(Default)]
pub struct Prepared {
    pub args: Vec<String>,
    pub env: IndexMap<String, String>,
    pub stdin: Option<Vec<u8>>,
    pub files: Vec<MemoryFile>,
}

pub fn prepare(
    command: &Command,
    fills: Vec<(String, Fill)>,
    around: &dyn Surroundings,
) -> Decision<Prepared> {
    let mut by_hole = IndexMap::<String, Vec<Fill>>::new();
    for (hole, fill) in fills {
        if !command.holes().any(|(name, _)| name == hole) {
            return Err(Error::denied(format!("the command has no hole `{hole}`")));
        }
        by_hole.entry(hole).or_default().push(fill);
    }
    let mut filler = Filler { command, fills: &by_hole, around, prepared: Prepared::default() };

    for argument in &command.args {
        let (least, most) = match argument {
            Argument::One(_) => (1, 1),
            Argument::Optional(_) => (0, 1),
            Argument::Repeat(_) => (0, usize::MAX),
        };
        for round in 0..filler.rounds(argument.templates(), least, most)? {
            for template in argument.templates() {
                let text = filler.render(template, round, true)?;
                let text = text.ok_or_else(|| {
                    Error::denied("an argument names a path that this step does not have")
                })?;
                fits("an argument", &text)?;
                filler.prepared.args.push(text);
            }
        }
    }
    for (name, template) in &command.env {
        if filler.rounds(std::slice::from_ref(template), 0, 1)? == 1
            && let Some(text) = filler.render(template, 0, false)?
        {
            fits_environment(name, &text)?;
            filler.prepared.env.insert(name.clone(), text);
        }
    }
    if let Some(hole) = &command.stdin {
        filler.prepared.stdin = match by_hole.get(hole).map(Vec::as_slice) {
            None => None,
            Some([Fill::Data(value)]) => Some(filler.serialise(hole, value).into_bytes()),
            Some(_) => return Err(Error::denied(format!("the hole `{hole}` takes one value"))),
        };
    }
    Ok(filler.prepared)
}

pub fn fits_environment(name: &str, value: &str) -> Decision<()> {
    fits(&format!("the environment entry `{name}`"), &format!("{name}={value}"))
}

fn fits(what: &str, text: &str) -> Decision<()> {
    if text.contains('\0') {
        Err(Error::denied(format!("{what} cannot hold a NUL character")))
    } else if text.len() > ARGUMENT_BYTES {
        Err(Error::denied(format!("{what} cannot hold more than 128 KiB")))
    } else {
        Ok(())
    }
}

struct Filler<'a> {
    command: &'a Command,
    fills: &'a IndexMap<String, Vec<Fill>>,
    around: &'a dyn Surroundings,
    prepared: Prepared,
}

impl Filler<'_> {
    /// How many times a group appears: as often as each of its holes is filled.
    fn rounds(&self, group: &[Template], least: usize, most: usize) -> Decision<usize> {
        let mut rounds = None;
        for (hole, _) in group.iter().flat_map(Template::holes) {
            let count = self.fills.get(hole).map_or(0, Vec::len);
            if !(least..=most).contains(&count) || *rounds.get_or_insert(count) != count {
                return Err(Error::denied(format!(
                    "the hole `{hole}` cannot be filled {count} times"
                )));
            }
        }
        Ok(rounds.unwrap_or(1))
    }

    /// `None` if it names a host path that is not there.
    fn render(
        &mut self,
        template: &Template,
        round: usize,
        is_argument: bool,
    ) -> Decision<Option<String>> {
        let mut text = String::new();
        for piece in &template.0 {
            match piece {
                Piece::Text(literal) => text += literal,
                Piece::Tool(tool) => text += &self.around.tool(tool)?.to_string_lossy(),
                Piece::Host(which) => match self.around.host_path(*which) {
                    Some(path) => text += &path.to_string_lossy(),
                    None => return Ok(None),
                },
                Piece::Hole(hole, kind) => {
                    let filling = self.fill(hole, *kind, round, is_argument)?;
                    let is_flag = is_argument && text.is_empty() && filling.starts_with('-');
                    if is_flag
                        && ![HoleKind::Text, HoleKind::Argument].contains(kind)
                        && !self.command.options(hole).dashes
                    {
                        return Err(Error::denied(format!("`{filling}` would be read as a flag")));
                    }
                    text += &filling;
                }
            }
        }
        Ok(Some(text))
    }

    fn fill(
        &mut self,
        hole: &str,
        kind: HoleKind,
        round: usize,
        is_argument: bool,
    ) -> Decision<String> {
        let path = |path: PathBuf| path.to_string_lossy().into_owned();
        match (kind, &self.fills[hole][round]) {
            (HoleKind::Flag, Fill::Flag) => Ok(String::new()),
            (HoleKind::Text, Fill::Text(text)) => Ok(text.clone()),
            (HoleKind::Name, Fill::Text(name)) if is_name(name) => Ok(name.clone()),
            (HoleKind::Name, Fill::Text(other)) => Err(Error::denied(format!(
                "`{other}` is not a name: letters, digits, `_`, `.` and `-`"
            ))),
            (HoleKind::Source, Fill::Text(source)) => self.around.source(source).map(path),
            (HoleKind::File, Fill::Text(file)) => {
                require_plain(file)?;
                Ok(path(self.around.host_path(HostPath::Stage).unwrap_or_default().join(file)))
            }
            (HoleKind::Argument, Fill::Text(pointer))
                if !pointer.starts_with("/run/arguments/") =>
            {
                Err(Error::denied(format!("`{pointer}` is not one of the operator's arguments")))
            }
            (HoleKind::Input | HoleKind::Argument, Fill::Text(pointer)) => {
                match self.around.input(pointer)? {
                    value if is_argument && value.has_secret() => Err(Error::Denied(
                        Problem::new("a secret cannot be an argument, which any process can read")
                            .at_input(pointer)
                            .hint("pass it in the environment or a file"),
                    )),
                    value => Ok(Secret::expose_all(&value).to_text()),
                }
            }
            (HoleKind::Data, Fill::Data(value)) => self.data(hole, value, round),
            _ => {
                Err(Error::denied(format!("the hole `{hole}` was given the wrong kind of filling")))
            }
        }
    }

    fn data(&mut self, hole: &str, value: &Value, round: usize) -> Decision<String> {
        let options = self.command.options(hole);
        let contents = self.serialise(hole, value);
        if options.via == Via::Inline {
            return Ok(contents);
        }
        let name = format!("{hole}{round}-{}", options.file.as_deref().unwrap_or("data"));
        let path = self.around.host_path(HostPath::Temp).unwrap_or_default().join(&name);
        if !self.prepared.files.iter().any(|file| file.name == name) {
            self.prepared.files.push(MemoryFile {
                name,
                contents: contents.into_bytes(),
                fifo: options.via == Via::Fifo,
            });
        }
        Ok(path.to_string_lossy().into_owned())
    }

    fn serialise(&self, hole: &str, value: &Value) -> String {
        let exposed = Secret::expose_all(value);
        match self.command.options(hole).format {
            // On separate lines, so that a tool which quotes a bad line quotes little.
            DataFormat::Json if self.command.options(hole).via != Via::Inline => {
                also_yaml(&exposed.to_json_pretty())
            }
            DataFormat::Json => exposed.to_json(),
            DataFormat::Text => exposed.to_text(),
        }
    }
}

/// Some tools read JSON as YAML, which refuses these characters or takes them for line breaks.
fn also_yaml(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => escaped += &format!("\\u{:04x}", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    struct StandIn;

    impl Surroundings for StandIn {
        fn input(&self, pointer: &str) -> Decision<Value> {
            Ok(if pointer == "/secret" {
                Value::Secret(Secret::new("pw"))
            } else {
                pointer[1..].into()
            })
        }
        fn source(&self, _: &str) -> Decision<PathBuf> {
            Err(Error::denied("not a source"))
        }
        fn host_path(&self, which: HostPath) -> Option<PathBuf> {
            (which == HostPath::Stage).then(|| "/stage".into())
        }
        fn tool(&self, tool: &str) -> Decision<PathBuf> {
            Ok(tool.into())
        }
    }

    fn attempt(args: &str, fills: &[(&str, &str)]) -> Result<String, String> {
        let command =
            serde_saphyr::from_str(&format!("{{tool: t, steps: [apply], args: {args}}}")).unwrap();
        let fills =
            fills.iter().map(|(hole, text)| (hole.to_string(), Fill::Text(text.to_string())));
        match prepare(&command, fills.collect(), &StandIn) {
            Ok(prepared) => Ok(prepared.args.join(" ")),
            Err(Error::Denied(problem)) => Err(problem.message),
            Err(other) => panic!("{other:?}"),
        }
    }

    #[test]
    fn groups_follow_their_fills() {
        let args = "[get, {optional: ['-n={ns:name}']}, {repeat: ['-f', '{f:file}']}]";
        assert_eq!(attempt(args, &[]).unwrap(), "get");
        assert_eq!(
            attempt(args, &[("f", "a"), ("ns", "x"), ("f", "b")]).unwrap(),
            "get -n=x -f /stage/a -f /stage/b"
        );
    }

    #[test]
    fn a_filling_cannot_change_the_command_line() {
        for (args, hole, text, reason) in [
            ("['{a:name}']", "a", "-rf", "not a name"),
            ("['{a:name}']", "a", "x y", "not a name"),
            ("['{a:name}']", "b", "x", "no hole"),
            ("['{a:file}']", "a", "../x", "not a plain relative path"),
            ("['{a:file}']", "a", "/x", "not a plain relative path"),
            ("['{a:input}']", "a", "/--flag", "read as a flag"),
            ("['x={a:input}']", "a", "/secret", "a secret cannot be an argument"),
            ("['{a:data}']", "a", "x", "wrong kind"),
            ("['{a:text}', '{b:text}']", "a", "x", "0 times"),
        ] {
            let refusal = attempt(args, &[(hole, text)]).unwrap_err();
            assert!(refusal.contains(reason), "{args} {text}: {refusal}");
        }
    }
}
