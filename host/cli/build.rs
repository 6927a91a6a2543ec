//! Compiles the built-in deployers from source, and lists them for embedding.

use std::path::{Path, PathBuf};

use anyhow::Context;

#[expect(
    clippy::disallowed_methods,
    reason = "cargo talks to a build script through its environment"
)]
fn main() -> anyhow::Result<()> {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").context("`OUT_DIR` is not set")?);
    for input in ["guests", "value", "wit", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    // Each folder of `guests/` that has a manifest is the crate `cofferdam-NAME`, and the deployer NAME.
    let folders = std::fs::read_dir("../../guests")?.collect::<Result<Vec<_>, _>>()?;
    let deployers = folders.iter().filter(|folder| folder.path().join("manifest.yaml").exists());
    let mut names: Vec<_> =
        deployers.map(|folder| folder.file_name().to_string_lossy().into_owned()).collect();
    names.sort();

    let packages: Vec<_> = names.iter().map(|name| format!("cofferdam-{name}")).collect();
    let components = cofferdam_componentize::build(Path::new("../.."), &packages, &out)?;
    let entries = names
        .iter()
        .zip(components)
        .map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),"));
    Ok(std::fs::write(out.join("built_in.rs"), format!("&[{}]", entries.collect::<String>()))?)
}
