//! A shortcut changes nothing but the time, and nothing is forgotten: seeded sequences of edits, failures,
//! interrupts, crashes, lost state and other checkouts, against the real selection, scheduler, turns and
//! ledger, with a stand-in for the tools.

mod stand_in;
mod world;

use std::collections::BTreeSet;

use cofferdam_model::Hook;
use parking_lot::Mutex;

use super::{Entry, History, Narrowing, Results, Schedule};
use crate::ledger::Progress;
use crate::select::{Candidate, select};
use crate::stage::{Home, Services};
use crate::{Goal, Outcome, Status};
use stand_in::{DEPLOYMENT, StandIn};
use world::{Dice, Files, World};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Full,
    Changed,
    Since,
    Resume,
    Stage(usize),
}

struct Sequence {
    tools: StandIn,
    dice: Dice,
    /// The project at the last deploy that succeeded whole, if a checkout could take that as deployed.
    reference: Option<Files>,
    is_at_reference: bool,
}

impl Sequence {
    fn run(&mut self, goal: Goal, way: Way) -> Results {
        let (tools, outlines) = (&self.tools, &self.tools.outlines);
        let records = tools.records();
        let candidates =
            outlines.iter().zip(&records).enumerate().map(|(index, (outline, record))| Candidate {
                outline,
                record,
                is_asked: !matches!(way, Way::Stage(only) if only != index),
                disabled: None,
                is_wanted: false,
                outputs_hold: record.outputs_hold(
                    tools.state_hash(&outline.name, record.target.as_ref()).as_deref(),
                ),
            });
        let roles = select(goal, &Vec::from_iter(candidates));
        let finished = (goal == Goal::Deploy).then(|| tools.begin_deploy(way == Way::Resume));
        let stages =
            outlines.iter().zip(roles).zip(records).map(|((outline, role), record)| Entry {
                outline: outline.clone(),
                // It only decides what is tried ahead, so a wrong guess must do no harm.
                is_as_recorded: !record.made_from.is_empty(),
                home: Home::Stateless,
                role,
                record,
                ..Entry::default()
            });
        let narrowing = match way {
            Way::Changed => Some(Narrowing::Changed),
            Way::Resume => Some(Narrowing::Unfinished(finished.unwrap_or_default())),
            Way::Since => self.reference.as_ref().map(|then| {
                let now = &tools.world().files;
                let edited = now
                    .iter()
                    .filter(|(path, it)| then[*path] != **it)
                    .map(|(path, _)| path.clone());
                Narrowing::Since(History { edited: edited.collect(), ..History::default() })
            }),
            Way::Full | Way::Stage(_) => None,
        };
        let schedule = Schedule {
            deployment: DEPLOYMENT.to_owned(),
            goal,
            stages: stages.collect(),
            hooks: Vec::new(),
            narrowing,
            is_rehearsal: false,
        };
        let order = Mutex::new(Dice(self.dice.next()));
        super::run(tools, &schedule, &|waits_for, _, task| {
            let mut left = BTreeSet::from_iter(0..waits_for.len());
            while !left.is_empty() {
                let ready = left
                    .iter()
                    .copied()
                    .filter(|it| waits_for[*it].iter().all(|it| !left.contains(it)));
                let ready = Vec::from_iter(ready);
                let next = ready[order.lock().below(ready.len())];
                task(next);
                left.remove(&next);
            }
        })
    }

    fn deploy(&mut self) -> Result<(), String> {
        let count = self.tools.outlines.len();
        let ways =
            [Way::Full, Way::Changed, Way::Since, Way::Resume, Way::Stage(self.dice.below(count))];
        let way = ways[self.dice.below(ways.len())];
        self.tools.expect_trouble(None);
        let plan = (way != Way::Resume).then(|| self.run(Goal::Plan, way));
        let before = self.tools.world().machines.clone();
        self.tools.expect_trouble((self.dice.below(3) == 0).then(|| Dice(self.dice.next())));
        let results = self.run(Goal::Deploy, way);

        self.require_nothing_forgotten().map_err(|fault| format!("{way:?}: {fault}"))?;
        let world = self.tools.world();
        let is_state_lost = world.machines.iter().any(|it| it.backup.is_some());
        let reports = plan.iter().flat_map(|plan| plan.stages.iter().enumerate());
        for (index, report) in reports.filter_map(|(index, it)| Some((index, it.report.as_ref()?)))
        {
            let is_promised = report.status == Status::Unchanged
                || report.reason.as_ref().is_some_and(|it| it.starts_with("nothing changed"));
            if is_promised && before[index].resource != world.machines[index].resource {
                return Err(format!(
                    "{way:?}: the plan called stage {index} {}, and the deploy changed it",
                    report.status
                ));
            }
        }
        self.is_at_reference = false;
        if results.stages.iter().any(|result| result.outcome != Outcome::Done) {
            let is_excused =
                self.tools.has_had_trouble() || is_state_lost || matches!(way, Way::Stage(_));
            return if is_excused { Ok(()) } else { Err(format!("{way:?} failed for no reason")) };
        }
        for index in (0..count).filter(|index| !matches!(way, Way::Stage(only) if only != *index)) {
            if !world.is_as_after_full_run(index, &self.tools.outlines[index]) {
                return Err(format!(
                    "{way:?} succeeded, and left stage {index} otherwise than a full run"
                ));
            }
        }
        if !matches!(way, Way::Stage(_)) {
            (self.reference, self.is_at_reference) = (Some(world.files.clone()), true);
        }
        Ok(())
    }

    fn require_nothing_forgotten(&self) -> Result<(), String> {
        let records = self.tools.records();
        for (index, (machine, record)) in
            self.tools.world().machines.iter().zip(records).enumerate()
        {
            if machine.made > 1 {
                return Err(format!("stage {index} was made a second time, from empty state"));
            } else if self.tools.is_team && machine.resource.is_some() && !record.is_live() {
                return Err(format!("stage {index} is deployed, and the ledger does not know"));
            }
        }
        Ok(())
    }

    /// Loses the state of a stage that the ledger has as deployed, or else restores it.
    fn lose_or_restore_state(&mut self) {
        let index = self.dice.below(self.tools.outlines.len());
        let is_deployed = self.tools.records()[index].progress == Some(Progress::Deployed);
        let machine = &mut self.tools.world().machines[index];
        if self.tools.outlines[index].deployer == "remote"
            && (is_deployed || machine.backup.is_some())
        {
            std::mem::swap(&mut machine.state, &mut machine.backup);
        }
    }

    fn step(&mut self) -> Result<(), String> {
        match self.dice.below(13) {
            10 if self.tools.is_team => self.tools.return_to_checkout(&mut self.dice),
            11 if self.tools.is_team => self.lose_or_restore_state(),
            0..4 => self.tools.world().edit(&mut self.dice),
            4 => {
                self.tools.check_out_afresh();
                self.reference =
                    self.reference.take().filter(|_| self.is_at_reference || self.tools.is_team);
            }
            _ => return self.deploy(),
        }
        Ok(())
    }
}

fn simulate(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let mut dice = Dice(seed);
        let hooks = [Hook::StageBefore, Hook::ApplyAfter, Hook::StageAfter];
        let outlines = world::outlines(&mut dice, &hooks);
        let tools = StandIn::new(World::new(&outlines), outlines, seed % 2 == 1);
        let mut sequence = Sequence { tools, dice, reference: None, is_at_reference: false };
        if let Some((step, Err(fault))) =
            (0..16).map(|step| (step, sequence.step())).find(|(_, it)| it.is_err())
        {
            panic!("seed {seed}, step {step}: {fault}");
        }
    }
}

#[test]
fn every_shortcut_ends_where_a_full_run_would_and_nothing_is_forgotten() {
    simulate(0..1000);
}

#[test]
#[ignore = "it takes minutes without `--release`"]
fn so_do_a_hundred_thousand_sequences() {
    std::thread::scope(|scope| {
        scope.spawn(|| simulate(0..50_000));
        simulate(50_000..100_000);
    });
}
