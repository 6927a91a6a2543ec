//! Lets `setup` and `check` be skipped while nothing that they depend on has changed.

use std::collections::BTreeSet;
use std::io;

use cofferdam_model::{Step, Value};

use super::Instance;
use crate::folder::Prepared;

impl Instance {
    /// Whether this step has succeeded before, on everything as it is now.
    pub fn is_cached(&self, step: Step) -> bool {
        let broker = self.store.data();
        let prepared = self.built.as_ref().and_then(|(folder, _)| folder.prepared());
        prepared.is_some_and(|prepared| {
            prepared.steps.contains(&step)
                && broker.held.cache.as_ref().is_none_or(|cache| cache.is_filled())
                && prepared.fingerprint == self.fingerprint(&prepared.inputs)
        })
    }

    /// Notes that these steps have now succeeded. With none, forgets any that had.
    pub fn set_cached(&mut self, steps: &[Step]) -> io::Result<()> {
        let broker = self.store.data();
        let steps: Vec<_> = steps
            .iter()
            .copied()
            .filter(|it| broker.deployer.manifest.cacheable.contains(it))
            .collect();
        let prepared = (!steps.is_empty()).then(|| {
            let inputs = self.inputs_read();
            Prepared { steps, fingerprint: self.fingerprint(&inputs), inputs }
        });
        self.built.as_mut().map_or(Ok(()), |(folder, _)| folder.set_prepared(prepared))
    }

    /// Covers the deployer, its tools, the stage's folder, its grant and these inputs.
    fn fingerprint(&self, inputs: &BTreeSet<String>) -> String {
        let broker = self.store.data();
        let grant = &broker.grant;
        let parts = [
            broker.deployer.digest.as_str().into(),
            self.tools().into(),
            self.built.as_ref().map(|(_, digest)| digest.to_string()).into(),
            broker.held.files_read.iter().map(|(path, hash)| format!("{path} {hash}")).collect(),
            format!(
                "{:?}",
                (&grant.env, &grant.read, &grant.write, grant.network, &broker.stage_folder)
            )
            .into(),
            inputs
                .iter()
                .map(|pointer| broker.inputs.get(pointer).ok().map(|it| Value::List(vec![it])))
                .collect(),
        ];
        broker.host.digest(&Value::List(parts.into()))
    }
}
