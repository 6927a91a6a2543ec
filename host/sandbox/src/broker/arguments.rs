//! Masking part of the operator's arguments. Only a deployer knows which of its tool's options
//! carry secrets.

use cofferdam_model::Value;

use super::Broker;
use crate::bindings::{Decision, Error};

impl Broker {
    /// Any other text is refused, or a deployer could hide what it liked of a tool's output.
    pub(super) fn mask_part_of_argument(&self, text: &str) -> Decision<()> {
        let quoted = serde_json::Value::from(text).to_string();
        let spellings = [text, &quoted[1..quoted.len() - 1]];
        let arguments = self.inputs.get("/run/arguments")?;
        let mut arguments = arguments.items().iter().filter_map(Value::as_str);
        if !arguments.any(|argument| spellings.iter().any(|it| argument.contains(it))) {
            return Err(Error::denied("that text is in none of the operator's arguments"));
        }
        self.host.masker.add_claimed(text, true);
        Ok(())
    }
}
