//! What a stage's tools are, and what its sources show that they need.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cofferdam_value::pointer;
use serde::Serialize;

use super::{Instance, Stepped};
use crate::Trust;
use crate::bindings::Error;
use crate::broker::Broker;
use crate::grant::{Evidence, Lacking};
use crate::outputs::texts;
use crate::sources::is_plain;

/// A larger file is data, rather than something that a tool runs.
const SCANNED_BYTES: u64 = 1 << 20;

#[derive(Serialize)]
pub struct Tool {
    pub name: String,
    /// None if it is not installed.
    pub path: Option<PathBuf>,
}

impl Instance {
    pub fn installed_tools(&self) -> Vec<Tool> {
        self.store.data().tools()
    }

    /// Fails if its settings name a secret that it may not have, whether or not a step comes to read it.
    pub fn check_granted(&self) -> Stepped<()> {
        let broker = self.store.data();
        let settings = broker.inputs.keys("/settings").unwrap_or_default();
        for key in settings.iter().filter(|_| broker.deployer.trust == Trust::ThirdParty) {
            if let Err(refusal @ Error::Denied(_)) =
                broker.inputs.get(&pointer::child("/settings", key))
            {
                return Err(broker.explain(refusal));
            }
        }
        Ok(())
    }

    /// It is best asked after `validate_workspace`, which finds the sources.
    pub fn lacking(&self) -> Lacking {
        let broker = self.store.data();
        broker.grant.lacking(&broker.host.layout, &broker.evidence())
    }
}

impl Broker {
    fn tools(&self) -> Vec<Tool> {
        let names = self.deployer.manifest.tools.keys();
        names
            .map(|name| Tool {
                name: name.clone(),
                path: self.program(name).ok().map(|it| it.path),
            })
            .collect()
    }

    pub(super) fn evidence(&self) -> Evidence {
        let (stage, deployment) = (self.inputs.stage(), &self.inputs.deployment);
        let [settings, described] = [&stage.settings, &stage.description]
            .map(|node| Vec::from_iter(texts(&node.as_written()).into_iter().map(str::to_owned)));

        // The source stands in for the mirror, which a stage that waits for an output lacks.
        let source = self.sources.tracked(stage.source.as_slice()).unwrap_or_default();
        let read =
            self.held.observed.used.iter().filter(|(_, how)| *how == cofferdam_exec::Use::Read);
        let named = described.iter().chain(read.map(|(path, _)| path)).filter(|it| is_plain(it));
        let named = named.filter_map(|path| self.sources.find(path).ok()?);
        let named = named.filter(|it| !self.sources.is_state(it)).map(|it| it.real);
        let mirrored = self.held.mirror.values().chain(source.values()).map(|it| it.real.clone());
        let mut files: BTreeSet<_> = mirrored.chain(named).collect();
        files.retain(|file| {
            !self.deployer.manifest.access.sources_are_data
                && file
                    .extension()
                    .is_none_or(|ending| !["md", "txt", "rst"].iter().any(|it| ending == *it))
                && file.metadata().is_ok_and(|it| it.is_file() && it.len() <= SCANNED_BYTES)
        });

        let contents: Vec<_> = files.iter().flat_map(fs_err::read_to_string).collect();
        let code = contents.iter().flat_map(|text| text.lines()).map(str::trim_start);
        let code = code.filter(|line| !line.starts_with('#') && !line.starts_with("//"));
        let tools = self.tools().into_iter().filter_map(|it| Some(it.path?.display().to_string()));
        let declared = [&deployment.variables, &deployment.features, &deployment.secrets];
        let variables =
            deployment.declared().filter_map(|(.., it)| it.store.variable().map(str::to_owned));
        let paths = settings.iter().map(PathBuf::from);
        Evidence {
            lines: code.map(str::to_owned).chain(settings.clone()).chain(tools).collect(),
            paths: paths
                .filter(|it| it.is_absolute() && !cofferdam_exec::is_system_path(it))
                .collect(),
            declared: declared
                .into_iter()
                .flat_map(|it| it.keys().cloned())
                .chain(variables)
                .collect(),
        }
    }
}
