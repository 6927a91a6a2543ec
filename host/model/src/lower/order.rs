//! Putting stages in order, and telling which of them come before which.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;

use super::loader::Loader;
use super::outline::Draft;
use super::workspace::{name_of, names_at};
use crate::{Diagnostic, Node};

/// The stages in topological order, ties by position, each with the positions that it waits for.
pub fn sort(loader: &mut Loader, stages: Vec<Node>, is_serial: bool) -> Vec<(Node, Vec<usize>)> {
    let needs = dependencies(loader, &stages);
    let mut order = topological(&needs);
    let has_cycle = order.len() < stages.len();
    if let Some(stuck) = (0..stages.len()).find(|stage| !order.contains(stage)) {
        report_cycle(loader, &stages, &needs, &order, stuck);
        order.extend(0..stages.len());
    }
    let after = |position: usize, stage: usize| match is_serial || has_cycle {
        true => position.checked_sub(1).into_iter().collect(),
        false => needs[stage].iter().filter_map(|need| order.get_index_of(need)).collect(),
    };
    order
        .iter()
        .enumerate()
        .map(|(position, stage)| (stages[*stage].clone(), after(position, *stage)))
        .collect()
}

fn dependencies(loader: &mut Loader, stages: &[Node]) -> Vec<IndexSet<usize>> {
    let names: IndexSet<_> = stages.iter().map(name_of).collect();
    let mut position = |reference: &Node| {
        let name = reference.as_str()?;
        let position = names.get_index_of(name);
        if position.is_none() {
            let error =
                Diagnostic::error(format!("there is no stage `{name}`")).at(&reference.place);
            loader.problems.add_unknown(error, name, names.iter().copied());
        }
        position
    };
    stages
        .iter()
        .map(|stage| names_at(stage, "depends_on").iter().filter_map(&mut position).collect())
        .collect()
}

/// Leaves out the stages that are in a cycle, or wait for one.
fn topological(needs: &[IndexSet<usize>]) -> IndexSet<usize> {
    let mut dependents = vec![Vec::new(); needs.len()];
    for (stage, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|need| dependents[*need].push(stage));
    }
    let mut waiting: Vec<_> = needs.iter().map(IndexSet::len).collect();
    let mut ready: BinaryHeap<_> =
        (0..needs.len()).filter(|stage| waiting[*stage] == 0).map(Reverse).collect();
    let mut order = IndexSet::new();
    while let Some(Reverse(stage)) = ready.pop() {
        order.insert(stage);
        for dependent in &dependents[stage] {
            waiting[*dependent] -= 1;
            ready.extend((waiting[*dependent] == 0).then_some(Reverse(*dependent)));
        }
    }
    order
}

fn report_cycle(
    loader: &mut Loader,
    stages: &[Node],
    needs: &[IndexSet<usize>],
    sorted: &IndexSet<usize>,
    stuck: usize,
) {
    let (mut path, mut stage) = (IndexSet::new(), stuck);
    while path.insert(stage) {
        stage = needs[stage].iter().copied().find(|need| !sorted.contains(need)).unwrap_or(stage);
    }
    let cycle = path.iter().skip_while(|step| **step != stage).chain([&stage]);
    let names: Vec<_> = cycle.map(|stage| name_of(&stages[*stage])).collect();
    let place = &stages[stage].get("depends_on").unwrap_or(&stages[stage]).place;
    let message = format!("stages wait for each other: {}", names.join(" -> "));
    loader.error(place, message, "remove one of them from a `depends_on`");
}

/// For each stage, a bit for every stage that it waits for, directly or not.
pub struct Upstream(Vec<Vec<u64>>);

impl Upstream {
    pub fn of(stages: &[Draft]) -> Self {
        let mut rows: Vec<Vec<u64>> = Vec::new();
        for stage in stages {
            let mut row = vec![0; stages.len().div_ceil(64)];
            for earlier in &stage.after {
                row.iter_mut()
                    .zip(&rows[*earlier])
                    .for_each(|(word, inherited)| *word |= inherited);
                row[earlier / 64] |= 1 << (earlier % 64);
            }
            rows.push(row);
        }
        Self(rows)
    }

    pub fn precedes(&self, earlier: usize, later: usize) -> bool {
        self.0[later][earlier / 64] & (1 << (earlier % 64)) != 0
    }
}
