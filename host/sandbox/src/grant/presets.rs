//! Presets and steering names, which are data in `grants/`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cofferdam_exec::HostPattern;
use cofferdam_model::{Ambient, Diagnostic, Place, nearest};
use indexmap::IndexMap;
use serde::Deserialize;

/// Given to every tool.
pub const ALWAYS: &str = "always";
/// Given with the network.
pub const NETWORK: &str = "network";

/// `grants/presets.yaml` explains each field.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Preset {
    pub grants: String,
    pub env: Vec<String>,
    pub secret: Vec<String>,
    pub target: Vec<String>,
    pub read: Vec<String>,
    pub in_place: Vec<String>,
    pub write: Vec<String>,
    pub follow: Vec<String>,
    pub beside: Vec<String>,
    pub run: Vec<String>,
    pub helpers: Vec<String>,
    pub programs: Vec<String>,
    pub read_no_source: Vec<String>,
    pub tools_own: Vec<String>,
    pub hosts: Vec<HostPattern>,
    pub look_up: IndexMap<String, Step>,
    pub signs: Vec<String>,
}

/// In a preset's files: the member at `pick`, of the item of `list` whose name is the target's `named_by`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub list: String,
    pub named_by: String,
    pub pick: String,
}

impl Preset {
    /// Whether the text has one of its signs, at the start of a word.
    pub fn shows_in(&self, text: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        self.signs.iter().any(|sign| {
            let mut found = text.match_indices(sign.as_str());
            found.any(|(at, _)| !sign.starts_with(is_word) || !text[..at].ends_with(is_word))
        })
    }
}

pub static PRESETS: LazyLock<IndexMap<String, Preset>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../../../grants/presets.yaml"))
        .expect("the presets are valid")
});

/// Those that a manifest or the operator can ask for.
pub fn preset_names() -> impl Iterator<Item = &'static str> {
    PRESETS.keys().map(String::as_str).filter(|name| ![ALWAYS, NETWORK].contains(name))
}

pub fn require_preset(name: &str, place: &Place) -> Result<(), Diagnostic> {
    let hint = match nearest(name, preset_names()) {
        _ if preset_names().any(|it| it == name) => return Ok(()),
        Some(known) => format!("did you mean `{known}`?"),
        None => format!("the presets are `{}`", Vec::from_iter(preset_names()).join("`, `")),
    };
    Err(Diagnostic::error(format!("`{name}` is not a preset")).at(place).hint(hint))
}

/// Whether an environment name steers a loader or a tool.
pub fn steers(name: &str) -> bool {
    is_listed(include_str!("../../../../grants/steering.txt"), name)
}

pub fn is_interpreter(program: &str) -> bool {
    is_listed(include_str!("../../../../grants/interpreters.txt"), program)
}

fn is_listed(list: &str, name: &str) -> bool {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).any(|pattern| name_matches(pattern, name))
}

/// `*` in the pattern stands for anything.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((start, rest)) => name.strip_prefix(start).is_some_and(|tail| {
            (0..=tail.len()).any(|at| tail.get(at..).is_some_and(|it| name_matches(rest, it)))
        }),
    }
}

/// The paths that an entry of `read` or `write` stands for.
pub fn expand(entry: &str, ambient: &Ambient, base: &Path) -> Vec<PathBuf> {
    if let Some(name) = entry.strip_prefix('$') {
        if let Some((name, below)) = name.split_once('/') {
            return expand(&format!("${name}"), ambient, base)
                .into_iter()
                .map(|it| it.join(below))
                .collect();
        }
        let list = ambient.get(name).unwrap_or_default().trim_start_matches("unix://");
        let is_url = list.contains("://");
        let paths = list.split(':').filter(|path| !path.is_empty() && !is_url);
        return paths.filter_map(|path| std::path::absolute(path).ok()).collect();
    }
    if let Some(below) = entry.strip_prefix("~$USER/") {
        return account_home().map(|home| home.join(below)).into_iter().collect();
    }
    match entry.strip_prefix('~') {
        Some(below) => ambient
            .path("HOME")
            .map(|home| home.join(below.trim_start_matches('/')))
            .into_iter()
            .collect(),
        None => vec![base.join(entry)],
    }
}

/// The home in the password file, which some programs go by whatever `HOME` says.
fn account_home() -> Option<PathBuf> {
    let user = rustix::process::getuid().as_raw().to_string();
    let accounts = fs_err::read_to_string("/etc/passwd").ok()?;
    let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&user))?;
    account.split(':').nth(5).map(PathBuf::from)
}

/// What a tool's own configuration file gives to these keys, in any `key: value`, `key = value` or
/// `key value` syntax.
pub fn settings_in(file: &Path, keys: &[String]) -> Vec<(String, String)> {
    if keys.is_empty() || !file.is_file() {
        return Vec::new();
    }
    let text = fs_err::read_to_string(file).unwrap_or_default();
    let statements =
        text.split(['\n', '{', '}', ',']).map(|it| it.trim().trim_start_matches(['-', ' ', '"']));
    let values = statements.filter_map(|statement| {
        let (key, value) = statement.split_once([' ', '\t', ':', '=', '"'])?;
        let value = value.trim_matches([' ', '\t', ':', '=', '"', '\'']);
        (keys.iter().any(|it| it.eq_ignore_ascii_case(key)) && !value.is_empty())
            .then(|| (key.to_owned(), value.to_owned()))
    });
    values.collect()
}

/// The same, as paths.
pub fn follow(file: &Path, keys: &[String], ambient: &Ambient) -> Vec<PathBuf> {
    let folder = file.parent().unwrap_or(file);
    settings_in(file, keys).iter().flat_map(|(_, value)| expand(value, ambient, folder)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steering_names_are_known() {
        assert!(
            ["LD_PRELOAD", "PATH", "BASH_ENV", "PYTHONPATH", "AWS_CA_BUNDLE"]
                .into_iter()
                .all(steers)
        );
        assert!(!["PORT", "path", "PYTHON_VERSION", "GIT_SHA", "ENV"].into_iter().any(steers));
    }

    #[test]
    fn a_configuration_file_leads_to_more_paths() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("config");
        fs_err::write(
            &file,
            "mirror { path = \"/srv/a b\" }\n- key: keys/c\nother: /etc\n# path = /x",
        )
        .unwrap();
        let found = follow(&file, &["path".into(), "key".into()], &Ambient::default());
        assert_eq!(found, [PathBuf::from("/srv/a b"), folder.path().join("keys/c")]);
    }
}
