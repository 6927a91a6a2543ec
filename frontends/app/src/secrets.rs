//! An application's secrets may not be empty. appctl starts `.env` with `NAME=""` for each.

use std::sync::Arc;

use cofferdam_model::{Ambient, Deployment, Diagnostic, Diagnostics, Dotenv, Project, Secret};

use crate::{Application, Applications};

impl Applications {
    /// For those of the deployments that install an application.
    pub fn refuse_empty_secrets(
        project: &Project,
        deployments: &[Arc<Deployment>],
        ambient: &Ambient,
    ) -> Result<(), Diagnostics> {
        let generated =
            deployments.iter().filter(|it| project.generated(&it.name, &it.place).is_some());
        let names: Vec<_> = generated.map(|deployment| &deployment.name).collect();
        if names.is_empty() {
            return Ok(());
        }
        let mut problems = Diagnostics::default();
        for application in Self::read(&project.root)?.0 {
            if names.contains(&&application.install_deployment())
                && let Err(empty) = application.refuse_empty_secrets(ambient)
            {
                problems.0.extend(empty.0);
            }
        }
        problems.or(())
    }
}

impl Application {
    pub(crate) fn refuse_empty_secrets(&self, ambient: &Ambient) -> Result<(), Diagnostics> {
        let (dotenv, mut problems) = (Dotenv::read(&self.root)?, Diagnostics::default());
        for (key, item) in self.secrets() {
            if ambient.get(key).or(dotenv.filled_in(key).map(Secret::expose)) == Some("") {
                let error = Diagnostic::error(format!("`{key}` is empty")).at(&item.place);
                problems.add(error.hint(format!("run `cofferdam secrets set {key}`")));
            }
        }
        problems.or(())
    }
}
