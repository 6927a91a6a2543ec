//! Decides which inputs may enter a tool's environment under their own names.

use cofferdam_model::Secret;
use cofferdam_value::pointer;

use super::Broker;
use crate::bindings::{Decision, Error, Problem};
use crate::grant::steers;
use crate::manifest::is_name;
use crate::prepare::fits_environment;

impl Broker {
    /// Whether an output is only the very value of a secret that the stage has.
    fn is_granted_anyway(&self, output: &str) -> bool {
        let mut secrets =
            self.inputs.granted_secrets.iter().map(|name| pointer::child("/secrets", name));
        secrets.any(|secret| self.inputs.same(output, &secret).unwrap_or(false))
    }

    /// The entry for an input; `None` for a null.
    pub(super) fn export(&self, pointer: &str) -> Decision<Option<(String, String)>> {
        let keys = pointer::segments(pointer).unwrap_or_default();
        let refuse = |message: String, hint: &str| {
            Err(Error::Denied(Problem::new(message).at_input(pointer).hint(hint)))
        };
        let (kind, name) = match &keys[..] {
            [kind, name]
                if ["variables", "features", "secrets", "outputs"].contains(&kind.as_str()) =>
            {
                (kind, name)
            }
            _ => {
                return Err(Error::denied(format!(
                    "`{pointer}` is not a variable, feature, secret or output"
                )));
            }
        };
        let value = self.inputs.get(pointer)?;

        let mut commands = self.deployer.manifest.commands.values();
        if !is_name(name) {
            refuse(format!("`{name}` cannot be the name of an environment variable"), "rename it")
        } else if steers(name) {
            let hint = "rename it, or set it with `set_env` in `cofferdam.yaml`";
            refuse(
                format!(
                    "`{name}` steers a program or its loader, so no value is exported under that name"
                ),
                hint,
            )
        } else if commands.any(|command| command.exports && command.env.contains_key(name)) {
            refuse(format!("`{name}` is set by the deployer itself"), "rename it")
        } else if kind == "outputs" && value.has_secret() && !self.is_granted_anyway(pointer) {
            let hint = format!(
                "declare a variable with `store: constant` and `value: ${{output:STAGE.{name}}}`"
            );
            refuse(
                format!("the output `{name}` is sensitive, so it is not exported unasked"),
                &hint,
            )
        } else if value.is_null() {
            Ok(None)
        } else {
            let text = Secret::expose_all(&value).to_text();
            fits_environment(name, &text).map(|()| Some((name.clone(), text)))
        }
    }
}
