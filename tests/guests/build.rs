//! Compiles the misbehaving deployer.

use std::path::{Path, PathBuf};

use anyhow::Context;

#[expect(
    clippy::disallowed_methods,
    reason = "cargo talks to a build script through its environment"
)]
fn main() -> anyhow::Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").context("`OUT_DIR` is not set")?);
    for input in ["tests/guests/misbehaving", "guests/sdk", "wit", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    cofferdam_componentize::build(Path::new("../.."), &["misbehaving".to_owned()], &out).map(drop)
}
