//! The front end that is built before the wheel, so that the wheel can carry it.

use cofferdam_sdk::{Command, Error, Result, inputs, pointer};

const SETTING: &str = "/settings/webui";
/// The exit codes of `build-webui.sh`.
const NO_MANAGER: i32 = 91;
const NO_FOLDER: i32 = 92;
const NO_BUNDLE: i32 = 93;

/// Does nothing without the setting.
pub fn build() -> Result {
    let Some(webui) = inputs::parse::<Option<serde_json::Map<String, serde_json::Value>>>(SETTING)?
    else {
        return Ok(());
    };
    let mut command = Command::new("webui");
    for key in webui.keys() {
        command = command.fill(key, pointer::child(SETTING, key));
    }
    let written = |key: &str| webui.get(key).and_then(|it| it.as_str()).unwrap_or_default();
    let (message, hint) = match command.run() {
        Err(Error::ToolFailed(NO_MANAGER)) => {
            ("the package manager of `webui` is not on `PATH`".to_owned(), "install bun or npm")
        }
        Err(Error::ToolFailed(NO_FOLDER)) => {
            (format!("the commit has no folder `{}`", written("path")), "correct `webui.path`")
        }
        Err(Error::ToolFailed(NO_BUNDLE)) => (
            format!("the `webui` build made no folder `{}`", written("out")),
            "give `webui.out` from the folder with `pyproject.toml`",
        ),
        other => return other.map(drop),
    };
    Err(Error::failed(message).at_input(SETTING).hint(hint))
}
