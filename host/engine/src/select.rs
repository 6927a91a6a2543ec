//! Which part each stage plays in a run. Nothing here reads a file or starts a process.

use cofferdam_model::{Hook, Retry, Step};
use cofferdam_sandbox::Trust;
use serde::{Deserialize, Serialize};

use crate::Goal;
use crate::ledger::Record;

/// What the engine needs to know of a stage, whatever described it and whatever deploys it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub name: String,
    /// The stages that it waits for, directly and at any remove. All come before it.
    pub after: Vec<usize>,
    pub ancestors: Vec<usize>,
    pub continues_on_failure: bool,
    /// It runs even after a failure or an interrupt, to clean up.
    pub always: bool,
    /// Its own `steps`.
    pub listed: Option<Vec<Step>>,
    pub hooks: Vec<Hook>,
    /// The project's paths that the hooks before its plan may write.
    pub open_to_hooks: Vec<String>,
    pub has_health_checks: bool,
    pub retry: Retry,
    /// Other stages of the deployment work on its state too.
    pub shares_state: bool,
    /// It has gone from the documents, and is read from an earlier commit to be destroyed.
    pub is_orphan: bool,
    // The rest are its deployer's.
    pub deployer: String,
    pub trust: Trust,
    pub supported: Vec<Step>,
    pub caches_setup: bool,
    pub plan_checks: bool,
    pub runs_ahead: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub is_asked: bool,
    /// Why it is left out, even if it was asked for.
    pub disabled: Option<String>,
    /// Whether anything that runs will see its outputs.
    pub is_needed: bool,
    /// Where its outputs come from, if it does not run.
    pub consult: Consult,
    /// Whether its deployer has anything to do.
    pub is_active: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Consult {
    #[default]
    Nobody,
    Record,
    Tool,
}

/// A stage as a run finds it.
pub struct Candidate<'a> {
    pub outline: &'a Outline,
    pub record: &'a Record,
    pub is_asked: bool,
    pub disabled: Option<String>,
    /// Another deployment, or the run's last hook, reads its outputs.
    pub is_wanted: bool,
    /// The outputs on record must still be right.
    pub outputs_hold: bool,
}

pub fn select(goal: Goal, candidates: &[Candidate]) -> Vec<Role> {
    let mut roles = vec![Role::default(); candidates.len()];
    for (index, candidate) in candidates.iter().enumerate().rev() {
        let Candidate { outline, record, is_asked, disabled, .. } = candidate;
        let reads_its_own = outline.has_health_checks || !outline.hooks.is_empty();
        let is_needed = roles[index].is_needed
            || candidate.is_wanted
            || (*is_asked && goal == Goal::Deploy && reads_its_own);
        let only_outputs = matches!(goal, Goal::Output { .. });
        let wants_secrets = is_needed || goal == Goal::Output { reveal: true };
        let suffices =
            candidate.outputs_hold && !(wants_secrets && record.is_live() && record.lacks_values());
        let consult = match disabled.is_none() && (is_needed || (*is_asked && only_outputs)) {
            false => Consult::Nobody,
            true if !goal.runs_tools() || suffices => Consult::Record,
            true => Consult::Tool,
        };
        let is_active =
            consult == Consult::Tool || (*is_asked && disabled.is_none() && !only_outputs);
        for ancestor in outline.ancestors.iter().filter(|_| is_active) {
            roles[*ancestor].is_needed = true;
        }
        roles[index] =
            Role { is_asked: *is_asked, disabled: disabled.clone(), is_needed, consult, is_active };
    }
    roles
}

#[cfg(test)]
mod tests {
    use cofferdam_sandbox::Output;

    use super::*;
    use crate::ledger::Progress;

    /// Asks for the last of a chain, each of whose stages is given as whether its outputs hold.
    fn consults(chain: &[bool], record: &Record) -> Vec<Consult> {
        let outline = |index| Outline { ancestors: (0..index).collect(), ..Outline::default() };
        let outlines: Vec<_> = (0..chain.len()).map(outline).collect();
        let candidates = outlines.iter().zip(chain).map(|(outline, holds)| Candidate {
            outline,
            record,
            is_asked: outline.ancestors.len() + 1 == chain.len(),
            disabled: None,
            is_wanted: false,
            outputs_hold: *holds,
        });
        select(Goal::Deploy, &Vec::from_iter(candidates)).iter().map(|role| role.consult).collect()
    }

    #[test]
    fn a_record_speaks_for_a_stage_only_if_it_holds_and_lacks_no_secret() {
        let mut record = Record { progress: Some(Progress::Deployed), ..Record::default() };
        assert_eq!(
            consults(&[true, false, true], &record),
            [Consult::Record, Consult::Tool, Consult::Nobody]
        );
        record.outputs.insert("password".into(), Output::NotKept("***".into()));
        assert_eq!(consults(&[true, true], &record), [Consult::Tool, Consult::Nobody]);
    }
}
