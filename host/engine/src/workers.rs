//! Runs tasks side by side, each once those that it waits for are done.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use parking_lot::Mutex;

/// Calls `task` with each index, at most `jobs` at a time and the lowest ready one first.
pub fn run(waits_for: &[Vec<usize>], jobs: usize, task: impl Fn(usize) + Sync) {
    run_by_urgency(waits_for, jobs, |_| false, task);
}

/// The same, but a ready task that `can_wait` comes after any that cannot.
pub fn run_by_urgency(
    waits_for: &[Vec<usize>],
    jobs: usize,
    can_wait: impl Fn(usize) -> bool,
    task: impl Fn(usize) + Sync,
) {
    let followers = reversed(waits_for);
    let mut blockers: Vec<_> = waits_for.iter().map(Vec::len).collect();
    let ranked = |index| (can_wait(index), index);
    let mut ready: BTreeSet<_> =
        (0..blockers.len()).filter(|index| blockers[*index] == 0).map(ranked).collect();

    let (assign, assigned) = mpsc::channel();
    let (report, reported) = mpsc::channel();
    let assigned = Mutex::new(assigned);
    let next = || assigned.lock().recv();
    std::thread::scope(|scope| {
        // Owned by this closure, so that the workers end when it does, even by a panic.
        let assign = assign;
        let (mut workers, mut running) = (0, 0);
        loop {
            while running < jobs
                && let Some((_, index)) = ready.pop_first()
            {
                running += 1;
                if running > workers {
                    workers += 1;
                    scope.spawn(|| {
                        while let Ok(index) = next() {
                            _ = report.send(
                                catch_unwind(AssertUnwindSafe(|| task(index))).map(|()| index),
                            );
                        }
                    });
                }
                _ = assign.send(index);
            }
            let Some(done) = (running > 0).then(|| reported.recv().ok()).flatten() else { break };
            running -= 1;
            for follower in &followers[done.unwrap_or_else(|panic| resume_unwind(panic))] {
                blockers[*follower] -= 1;
                ready.extend((blockers[*follower] == 0).then(|| ranked(*follower)));
            }
        }
    });
}

/// For each task, those that wait for it.
pub fn reversed(waits_for: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut followers = vec![Vec::new(); waits_for.len()];
    for (follower, awaited) in waits_for.iter().enumerate() {
        awaited.iter().for_each(|index| followers[*index].push(follower));
    }
    followers
}

/// For each task, all that it waits for at any remove, in order. Each comes after those it waits for.
pub fn ancestors(waits_for: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut all: Vec<Vec<usize>> = Vec::new();
    for awaited in waits_for {
        let mut is_ancestor = vec![false; all.len()];
        for parent in awaited {
            all[*parent].iter().chain([parent]).for_each(|index| is_ancestor[*index] = true);
        }
        all.push((0..all.len()).filter(|index| is_ancestor[*index]).collect());
    }
    all
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn diamond() -> Vec<Vec<usize>> {
        vec![vec![], vec![0], vec![0], vec![1, 2]]
    }

    #[test]
    fn independent_tasks_overlap_and_the_rest_keep_their_order() {
        let (order, both_running) = (Mutex::new(Vec::new()), Barrier::new(2));
        run(&diamond(), 2, |index| {
            if index == 1 || index == 2 {
                both_running.wait();
            }
            order.lock().push(index);
        });
        let order = order.into_inner();
        assert_eq!((order.len(), order[0], order[3]), (4, 0, 3));
    }

    #[test]
    fn a_task_that_can_wait_yields_to_a_later_one() {
        let order = Mutex::new(Vec::new());
        run_by_urgency(&diamond(), 1, |index| index < 2, |index| order.lock().push(index));
        assert_eq!(order.into_inner(), [0, 2, 1, 3]);
    }

    #[test]
    fn one_job_goes_in_order_and_in_reverse() {
        let order = Mutex::new(Vec::new());
        run(&reversed(&diamond()), 1, |index| order.lock().push(index));
        assert_eq!(order.into_inner(), [3, 1, 2, 0]);
        assert_eq!(ancestors(&diamond())[3], [0, 1, 2]);
    }
}
