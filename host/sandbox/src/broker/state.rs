//! The `state` capability.

use super::Broker;
use crate::bindings::state;
use crate::{Knowledge, StateSummary};

/// The longest lineage that is stored.
const LINEAGE_CHARS: usize = 128;

impl state::Host for Broker {
    fn known(&mut self) -> wasmtime::Result<state::Knowledge> {
        self.record("state.known", "", Ok(()))?.ok();
        Ok(match self.knowledge {
            Knowledge::Nothing => state::Knowledge::Nothing,
            Knowledge::Adopted => state::Knowledge::Adopted,
            Knowledge::Earlier => state::Knowledge::Earlier,
            Knowledge::Current => state::Knowledge::Current,
        })
    }

    fn report(&mut self, found: state::Summary) -> wasmtime::Result<()> {
        let state::Summary { lineage, serial, mut objects } = found;
        let lineage = lineage.map(|it| self.host.clean(&it).chars().take(LINEAGE_CHARS).collect());
        objects.sort();
        let digest = blake3::hash(objects.join("\n").as_bytes()).to_hex()[..32].to_owned();
        let found = StateSummary { lineage, serial, objects: objects.len(), digest };
        self.record("state.report", &serde_json::to_string(&found)?, Ok(()))?.ok();
        self.held.found_state = Some(found);
        Ok(())
    }
}
