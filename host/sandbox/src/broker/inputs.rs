//! The `inputs` capability.

use super::{Answer, Broker};
use crate::bindings::{inputs, secrets};

impl inputs::Host for Broker {
    fn get(&mut self, pointer: String) -> Answer<secrets::Value> {
        let decision = self.record("inputs.get", &pointer, self.inputs.get(&pointer))?;
        self.held.inputs_read.insert(pointer);
        match decision {
            Ok(value) => self.send(&value).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    fn keys(&mut self, pointer: String) -> Answer<Vec<String>> {
        self.held.inputs_read.insert(pointer.clone());
        self.record("inputs.keys", &pointer, self.inputs.keys(&pointer))
    }

    fn same(&mut self, first: String, second: String) -> Answer<bool> {
        self.record("inputs.same", &format!("{first} {second}"), self.inputs.same(&first, &second))
    }

    fn mask_argument(&mut self, text: String) -> Answer<()> {
        let decision = self.mask_part_of_argument(&text);
        self.record("inputs.mask_argument", "", decision)
    }
}
