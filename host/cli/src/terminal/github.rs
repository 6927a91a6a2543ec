//! In GitHub Actions: a folding group for each stage, and errors as annotations.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cofferdam_model::Diagnostic;
use cofferdam_value::IndexMap;

/// Groups cannot overlap, so one stage is live and the others' lines wait: but not for long.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
const MOST_WAITING_BYTES: usize = 1 << 20;

/// Each method gives the text to write.
pub struct GitHub {
    workspace: PathBuf,
    live: Option<(String, Instant)>,
    waiting: IndexMap<String, String>,
}

impl GitHub {
    pub fn new(workspace: PathBuf) -> Self {
        Self { workspace, live: None, waiting: IndexMap::new() }
    }

    pub fn line(&mut self, stage: &str, line: &str) -> String {
        let waiting = self.waiting.get(stage).map_or(0, String::len);
        match &self.live {
            Some((live, _)) if live == stage => line.to_owned(),
            Some((_, since)) if since.elapsed() < LONGEST_WAIT && waiting < MOST_WAITING_BYTES => {
                *self.waiting.entry(stage.to_owned()).or_default() += line;
                String::new()
            }
            _ => self.open(stage) + line,
        }
    }

    /// `verdict` goes after the stage's group, where it shows with the group folded.
    pub fn finish(&mut self, stage: &str, verdict: &str) -> String {
        let mut text = String::new();
        if self.waiting.contains_key(stage) {
            text += &self.open(stage);
        }
        text += &(self.close() + verdict);
        let next = self.waiting.keys().next().cloned();
        text + &next.map(|next| self.open(&next)).unwrap_or_default()
    }

    pub fn finish_all(&mut self) -> String {
        let stages: Vec<_> = self.waiting.keys().cloned().collect();
        stages.iter().map(|stage| self.open(stage)).collect::<String>() + &self.close()
    }

    fn open(&mut self, stage: &str) -> String {
        let text = format!(
            "{}::group::{stage}\n{}",
            self.close(),
            self.waiting.shift_remove(stage).unwrap_or_default()
        );
        self.live = Some((stage.to_owned(), Instant::now()));
        text
    }

    fn close(&mut self) -> String {
        self.live.take().map(|_| "::endgroup::\n".to_owned()).unwrap_or_default()
    }

    pub fn annotation(&self, diagnostic: &Diagnostic, root: &Path) -> String {
        let escaped =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let place = diagnostic.place.as_ref().map(|place| {
            let file =
                root.strip_prefix(&self.workspace).unwrap_or(Path::new("")).join(&*place.file);
            let file = escaped(&file.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
            format!(" file={file},line={},col={}", place.line, place.column)
        });
        let hint =
            diagnostic.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
        let level = if diagnostic.is_error() { "error" } else { "warning" };
        format!(
            "::{level}{}::{}\n",
            place.unwrap_or_default(),
            escaped(&(diagnostic.message.clone() + &hint))
        )
    }
}

/// The runner obeys `::command::` at the start of a line, and `##[command]` anywhere in one.
pub fn defused(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| match line.trim_start().starts_with("::") {
        true => format!("> {line}"),
        false => line.to_owned(),
    });
    lines.collect::<String>().replace("##[", "## [")
}

/// The same in one line of JSON, whose value it leaves as it is.
pub fn defused_json(json: &str) -> String {
    json.replace("##[", "#\\u0023[")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stages_side_by_side_get_a_group_each() {
        let mut github = GitHub::new(PathBuf::new());
        let text = [
            github.line("a", "a1\n"),
            github.line("b", "b1\n"),
            github.line("a", "a2\n"),
            github.finish("a", "a done\n"),
        ];
        assert_eq!(text.concat(), "::group::a\na1\na2\n::endgroup::\na done\n::group::b\nb1\n");
        assert_eq!(github.line("b", "b2\n") + &github.finish_all(), "b2\n::endgroup::\n");
    }

    #[test]
    fn a_tool_cannot_command_the_runner() {
        assert_eq!(
            defused("x ##[error]y\n  ::add-mask::z\n"),
            "x ## [error]y\n>   ::add-mask::z\n"
        );
    }
}
