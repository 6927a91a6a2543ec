//! `${output:DEPLOYMENT/STAGE.KEY}`: the outputs of other deployments.

use std::collections::BTreeSet;

use super::loader::Loader;
use crate::{Diagnostic, Place, Token};

impl Loader<'_> {
    /// Checks that another deployment has the stage that `token` names, and notes that it is used.
    pub fn use_foreign(&mut self, own: &str, token: &Token, place: &Place) {
        let Token::Output { stage, key } = token else { return };
        let Some((deployment, stage)) = stage.split_once('/') else { return };
        if deployment == own {
            let message = format!("`{token}` names the deployment that it is in");
            return self.error(place, message, format!("write `${{output:{stage}.{key}}}`"));
        }
        let named = (deployment.to_owned(), stage.to_owned());
        if self.foreign_outputs.contains_key(&named) {
            return;
        }
        let library = self.library;
        let error = |what| Diagnostic::error(format!("`{token}` names no {what}")).at(place);
        let others = library.runnable().filter(|found| found.name == deployment);
        let others: Vec<_> = others.map(|found| super::stage_names(library, found)).collect();
        if others.is_empty() {
            let known = library.runnable().map(|found| found.name.as_str());
            return self.problems.add_unknown(error("deployment"), deployment, known);
        }
        let Some(others) = others.into_iter().collect::<Option<Vec<_>>>() else {
            let message = format!("`{token}` names a deployment that has errors");
            return self.error(place, message, format!("run `cofferdam validate {deployment}`"));
        };
        let stages: BTreeSet<_> = others.into_iter().flat_map(|names| names.stages).collect();
        if !stages.contains(stage) {
            let known = stages.iter().map(String::as_str);
            return self.problems.add_unknown(error("stage"), stage, known);
        }
        self.foreign_outputs.insert(named, place.clone());
    }
}
