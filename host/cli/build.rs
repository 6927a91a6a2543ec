//! Compiles the built-in deployers from source, and lists them for embedding.

use std::path::{Path, PathBuf};

use anyhow::Context;

/// Each is the crate `cofferdam-NAME` in `guests/NAME`.
const BUILT_IN: [&str; 2] = ["script", "terraform"];

#[expect(
    clippy::disallowed_methods,
    reason = "cargo talks to a build script through its environment"
)]
fn main() -> anyhow::Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").context("`OUT_DIR` is not set")?);
    for input in ["guests", "value", "wit", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    let packages = BUILT_IN.map(|name| format!("cofferdam-{name}"));
    let components = cofferdam_componentize::build(Path::new("../.."), &packages, &out)?;
    let entries = BUILT_IN
        .iter()
        .zip(components)
        .map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),"));
    Ok(std::fs::write(out.join("built_in.rs"), format!("&[{}]", entries.collect::<String>()))?)
}
