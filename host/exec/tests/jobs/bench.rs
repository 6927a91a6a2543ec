//! `cargo test --test jobs -- --bench` prints what the supervisor adds to each job.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::Lab;

pub fn main() {
    let (lab, tool) = (Lab::new(), Path::new("/bin/true"));
    let bare = median(|| assert!(Command::new(tool).status().unwrap().success()));
    let supervised = median(|| drop(lab.lines(lab.job(tool, &[]))));
    println!("bare {bare:.2?}, supervised {supervised:.2?}");
}

fn median(work: impl Fn()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<_> = (0..301).map(time).collect();
    times.sort();
    times[times.len() / 2]
}
