//! The helm deployer, with real Helm 3 and 4 and real API servers.

mod charts;
mod clusters;
mod lab;
mod releases;
mod values;

use lab::Lab;

fn with_each_helm(test: impl Fn(Lab)) {
    [3, 4].into_iter().for_each(|major| test(Lab::new(major)));
}

/// For what is ours alone, and the same with either Helm.
fn lab() -> Lab {
    Lab::new(4)
}
