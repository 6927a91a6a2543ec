//! The simulated project, what is deployed from it, and what a full run would make of that.

use std::collections::BTreeMap;

use cofferdam_model::{Hook, Step};
use cofferdam_sandbox::Trust;

use crate::select::Outline;
use crate::workers;

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }
}

pub fn mix(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(1, |all, value| Dice(all ^ value).next())
}

/// Each stage is named after its index. Its deployer is `local` or `remote` if it can plan, and otherwise `script`.
pub fn outlines(dice: &mut Dice, hooks: &[Hook]) -> Vec<Outline> {
    let count = 1 + dice.below(5);
    let after: Vec<Vec<_>> =
        (0..count).map(|index| (0..index).filter(|_| dice.below(2) == 0).collect()).collect();
    let outlines = after.iter().zip(workers::ancestors(&after)).enumerate().map(
        |(index, (after, ancestors))| {
            let deployer = ["local", "remote", "script"][dice.below(3)];
            let plans = deployer != "script";
            Outline {
                name: index.to_string(),
                after: after.clone(),
                ancestors,
                continues_on_failure: dice.below(6) == 0,
                hooks: hooks.iter().copied().filter(|_| dice.below(5) == 0).collect(),
                has_health_checks: dice.below(6) == 0,
                deployer: deployer.to_owned(),
                trust: Trust::BuiltIn,
                supported: vec![Step::Setup, Step::Plan, Step::Apply, Step::Output],
                caches_setup: plans,
                plan_checks: true,
                runs_ahead: plans,
                ..Outline::default()
            }
        },
    );
    outlines.collect()
}

/// The version of each file. Few versions make edits that are later undone.
pub type Files = BTreeMap<String, u64>;

#[derive(Clone, Copy)]
pub struct State {
    pub lineage: u64,
    pub serial: u64,
}

#[derive(Clone, Default)]
pub struct Machine {
    pub resource: Option<u64>,
    pub state: Option<State>,
    /// Its state, while that is lost.
    pub backup: Option<State>,
    /// How often a tool has created it from nothing.
    pub made: u64,
    /// What the hook after its apply last saw.
    pub migrated: Option<u64>,
    /// The checkout that knew that this hook was owed is gone.
    pub is_migration_lost: bool,
    /// What its hooks before and after the stage last did.
    pub announced: [Option<u64>; 2],
}

pub struct World {
    pub files: Files,
    pub machines: Vec<Machine>,
}

/// A plain one and a sensitive one. Many changes leave each as it was.
pub fn outputs_of(resource: u64) -> [u64; 2] {
    [resource % 2, resource % 3]
}

impl World {
    pub fn new(outlines: &[Outline]) -> Self {
        let own =
            outlines.iter().flat_map(|it| [format!("main{}", it.name), format!("lock{}", it.name)]);
        let shared = ["data0", "data1", "data2", "hook", "unread"].map(str::to_owned);
        Self {
            files: own.chain(shared).map(|path| (path, 0)).collect(),
            machines: vec![Machine::default(); outlines.len()],
        }
    }

    pub fn edit(&mut self, dice: &mut Dice) {
        let chosen = dice.below(self.files.len());
        *self.files.values_mut().nth(chosen).unwrap() = dice.below(3) as u64;
    }

    /// The first decides which the second is, so nobody could have guessed that.
    pub fn sources(&self, index: usize) -> [String; 2] {
        let main = format!("main{index}");
        let data = format!("data{}", (self.files[&main] as usize + index) % 3);
        [main, data]
    }

    /// `installed` is the version of its lock file that `setup` last saw.
    pub fn wanted(&self, index: usize, installed: u64, inputs: &[u64]) -> u64 {
        mix(self
            .sources(index)
            .iter()
            .map(|path| self.files[path])
            .chain([installed])
            .chain(inputs.iter().copied()))
    }

    pub fn is_as_after_full_run(&self, index: usize, outline: &Outline) -> bool {
        let parents: Option<Vec<_>> =
            outline.after.iter().map(|it| self.machines[*it].resource).collect();
        let inputs: Vec<_> = parents.iter().flatten().flat_map(|it| outputs_of(*it)).collect();
        let (machine, hook) = (&self.machines[index], self.files["hook"]);
        let wanted = self.wanted(index, self.files[&format!("lock{index}")], &inputs);
        let has = |hook| outline.hooks.contains(&hook);
        parents.is_some()
            && machine.resource == Some(wanted)
            && (!has(Hook::ApplyAfter)
                || machine.is_migration_lost
                || machine.migrated == Some(wanted))
            && (!has(Hook::StageBefore) || machine.announced[0] == Some(hook))
            && (!has(Hook::StageAfter)
                || machine.announced[1] == Some(mix([hook, outputs_of(wanted)[1]])))
    }
}
