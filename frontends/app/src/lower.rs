//! An application as ordinary deployments: `app-NAME` installs it, and `build-NAME` builds it.

use std::path::Path;

use cofferdam_model::{
    Ambient, DeployResult, Deployment, Diagnostic, Diagnostics, FrontEnd, Generated, Listing,
    RunContext, Settings,
};
use cofferdam_value::Plain;

use crate::chain::Chain;
use crate::record::Event;
use crate::{Application, Applications, FILE};

/// What a command wants of the applications' deployments.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    /// To look at them, which can be done before they are fit to run. Each application's entry
    /// is its deployments' `properties`.
    Describe,
    /// `build-NAME` verifies what is built, and builds nothing.
    CheckBuild,
    Install {
        verify_idempotent: bool,
        state_moved: bool,
    },
}

pub struct AppFile {
    pub ambient: Ambient,
    pub purpose: Purpose,
}

impl FrontEnd for AppFile {
    fn file(&self) -> &'static str {
        FILE
    }

    fn lower(&self, root: &Path) -> Result<Vec<Box<dyn Generated>>, Diagnostics> {
        let mut all: Vec<Box<dyn Generated>> = Vec::new();
        if !Applications::exist_in(root) {
            return Ok(all);
        }
        let purpose = self.purpose;
        for application in Applications::read(root)?.0 {
            let mut chains = vec![(Event::Installed, application.installing(purpose))];
            if application.source_kind() == "repo" {
                chains.push((Event::Built, application.building(purpose, &self.ambient)));
            }
            for (event, chain) in chains {
                let (application, ambient) = (application.clone(), self.ambient.clone());
                all.push(Box::new(Lowered { application, chain, event, purpose, ambient }));
            }
        }
        Ok(all)
    }
}

struct Lowered {
    application: Application,
    chain: Chain,
    /// What deploying it amounts to.
    event: Event,
    purpose: Purpose,
    ambient: Ambient,
}

impl Generated for Lowered {
    fn listing(&self) -> Listing {
        let description = match self.event {
            Event::Installed => self.application.entry.str_at("description").map(str::to_owned),
            Event::Built => Some(format!("builds {}", self.application.name)),
        };
        Listing {
            name: self.chain.name.clone(),
            place: self.chain.place.clone(),
            description,
            runs_only_by_name: self.chain.runs_only_by_name,
        }
    }

    fn alias(&self) -> Option<&str> {
        (self.event == Event::Installed).then_some(&self.application.name)
    }

    fn deployment(&self) -> Deployment {
        let mut deployment = self.chain.deployment();
        if self.purpose == Purpose::Describe {
            deployment.properties = self.application.entry.clone();
        }
        deployment
    }

    fn grants(&self) -> Vec<(String, Plain)> {
        self.chain.grants().collect()
    }

    fn problems(&self, settings: &Settings) -> Diagnostics {
        if self.purpose == Purpose::Describe {
            return Diagnostics::default();
        }
        let mut problems = self.chain.problems.clone();
        problems.take(self.application.require_target(settings));
        problems
    }

    fn lacks(&self) -> Vec<Diagnostic> {
        self.chain.lacks.clone()
    }

    fn before_run(&self, run: &RunContext) -> Result<(), Diagnostics> {
        let application = &self.application;
        match (self.event, self.purpose) {
            (Event::Built, Purpose::CheckBuild) => {}
            (Event::Built, _) if run.applies => application.create_build_folder()?,
            (Event::Built, _) => {}
            (Event::Installed, purpose) => {
                application.refuse_empty_secrets(&self.ambient)?;
                if !matches!(purpose, Purpose::Install { state_moved: true, .. }) {
                    application.refuse_moved_state(run)?;
                }
                application.render()?;
            }
        }
        Ok(())
    }

    fn after_run(
        &self,
        run: &RunContext,
        deploy: Option<&DeployResult>,
    ) -> Result<(), Diagnostics> {
        if self.event == Event::Installed && run.applies {
            crate::moved_state::note_settled(run)?;
        }
        match deploy {
            Some(result) if self.purpose != Purpose::CheckBuild => {
                self.application.record(self.event, result)
            }
            _ => Ok(()),
        }
    }
}
