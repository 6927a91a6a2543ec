//! Asks a deployer how it would write an existing folder in the documents.

use cofferdam_model::Step;
use serde_json::{Map, Value as Json};

use super::{Instance, Stepped};
use crate::bindings::{Decision, Error, steps as wit};
use crate::broker::Broker;
use crate::sources::require_plain;

pub struct Proposal {
    pub settings: Map<String, Json>,
    /// With it, the folder is a module's source. Without, it is the provisioner's.
    pub module: Option<ProposedModule>,
    pub notes: Vec<String>,
}

pub struct ProposedModule {
    pub namespace: Option<String>,
    /// The module's one file, within the folder.
    pub file: Option<String>,
}

impl Instance {
    /// `None` if the stage's source is not this deployer's kind of folder.
    pub fn propose(&mut self) -> Stepped<Option<Proposal>> {
        self.call(
            Step::Propose,
            |guest, store| guest.call_propose(store),
            |broker, proposal| Ok(proposal.map(|it| checked(broker, it)).transpose()),
        )
    }
}

fn checked(broker: &Broker, proposal: wit::Proposal) -> Decision<Proposal> {
    let module =
        proposal.module.map(|it| ProposedModule { namespace: it.namespace, file: it.file });
    module.iter().flat_map(|it| &it.file).try_for_each(|file| require_plain(file))?;
    Ok(Proposal {
        settings: serde_json::from_str(&proposal.settings).map_err(|error| {
            Error::failed(format!("the proposed settings are not a JSON object: {error}"))
        })?,
        module,
        notes: proposal
            .notes
            .iter()
            .map(|note| broker.host.clean(note).replace('\n', " "))
            .collect(),
    })
}
