//! Cofferdam beside three real releases of strata.

mod builds;
mod deploys;
mod schemas;

use std::path::Path;

use crate::support::Project;

/// A release of strata, with the case that uses its keys.
#[derive(Clone, Copy, PartialEq)]
struct Release {
    version: &'static str,
    case: &'static str,
    /// The deployment, as both tools take it.
    deployment: &'static str,
}

const EARLY: Release =
    Release { version: "0.1.1", case: "strata-v1", deployment: "early/deployment.yaml" };
const V1: Release =
    Release { version: "1.11.2", case: "strata-v1", deployment: "config/deployment.yaml" };
const V2: Release = Release { version: "2.0.0rc1", case: "strata-v2", deployment: "shop_prod" };

impl Release {
    fn project(self) -> Project {
        let mut project = Project::copy_of(&format!("tests/cases/{}", self.case));
        project.env("SHOP_OUTSIDE", "outside");
        project
    }

    /// Runs strata in the project. `args` is split at spaces.
    #[track_caller]
    fn run(self, project: &Project, args: &str) {
        let releases =
            std::env::var("COFFERDAM_TEST_STRATA").expect("run the tests with `scripts/test`");
        let strata = Path::new(&releases).join(self.version).join("bin/strata");
        let mut command = project.program(strata.to_str().unwrap());
        let output =
            command.env("LC_ALL", "C.UTF-8").args(args.split_whitespace()).output().unwrap();
        let said = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "strata {args}:\n{}", String::from_utf8_lossy(&said));
    }
}

fn parse(text: &str) -> Option<serde_json::Value> {
    serde_saphyr::from_str(text).ok()
}
