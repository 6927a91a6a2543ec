//! The two ways to deploy.

use cofferdam_sdk::{Error, Result, inputs, memo};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Stack,
    Compose,
}

const SETTING: &str = "/settings/mode";

impl Mode {
    pub fn read() -> Result<Self> {
        Ok(if inputs::parse::<String>(SETTING)? == "compose" { Self::Compose } else { Self::Stack })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Stack => "stack",
            Self::Compose => "compose",
        }
    }

    /// The label in which Docker keeps the name of the stack or project.
    pub fn stack_label(self) -> &'static str {
        match self {
            Self::Stack => "com.docker.stack.namespace",
            Self::Compose => "com.docker.compose.project",
        }
    }

    /// The command that lists what a stack is made of.
    pub fn listing(self) -> &'static str {
        match self {
            Self::Stack => "service-ls",
            Self::Compose => "container-ls",
        }
    }

    pub fn remember(self) -> Result {
        memo::set("mode", self.name())
    }

    /// Neither mode sees what the other deployed, which would then run on unnoticed.
    pub fn check_unchanged(self) -> Result {
        match memo::get("mode") {
            Some(old) if old != self.name() => {
                Err(Error::invalid(format!("this stage was deployed with `mode: {old}`"))
                    .at_input(SETTING)
                    .hint("destroy it in that mode first"))
            }
            _ => Ok(()),
        }
    }
}
