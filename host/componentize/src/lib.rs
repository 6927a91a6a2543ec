//! Makes components: of guest crates, for build scripts, and of core modules.
#![expect(clippy::disallowed_methods, reason = "this runs cargo, at build time")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, ensure};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::Parser;

const TARGET: &str = "wasm32-unknown-unknown";

/// Builds these packages of the workspace, and gives each one's component, written to `out`.
pub fn build(workspace: &Path, packages: &[String], out: &Path) -> anyhow::Result<Vec<PathBuf>> {
    require_target()?;
    // `out` is TARGET/PROFILE/build/CRATE/out. One folder serves every profile, and clippy.
    let target_dir =
        out.ancestors().nth(4).context("`OUT_DIR` is not in a target folder")?.join("guests");
    let mut cargo = Command::new(env::var_os("CARGO").context("`CARGO` is not set")?);
    cargo.current_dir(workspace).args(["build", "--locked", "--profile=guest", "--target", TARGET]);
    cargo
        .arg("--target-dir")
        .arg(&target_dir)
        .args(packages.iter().map(|name| format!("--package={name}")));
    // These are meant for the host's build.
    for name in
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"]
    {
        cargo.env_remove(name);
    }
    ensure!(cargo.status()?.success(), "the guests do not compile");

    let component = |package: &String| {
        let module = fs::read(
            target_dir.join(TARGET).join("guest").join(package.replace('-', "_") + ".wasm"),
        )?;
        let path = out.join(format!("{package}.wasm"));
        fs::write(&path, component_of(module)?)?;
        Ok(path)
    };
    packages.iter().map(component).collect()
}

/// Wraps a core module. A component stays as it is.
pub fn component_of(wasm: Vec<u8>) -> anyhow::Result<Vec<u8>> {
    if Parser::is_component(&wasm) {
        return Ok(wasm);
    }
    ensure!(Parser::is_core_wasm(&wasm), "it is not WebAssembly");
    wit_component::ComponentEncoder::default().validate(true).module(&wasm)?.encode()
}

pub fn add_manifest(component: &mut Vec<u8>, manifest: &[u8]) {
    CustomSection { name: "cofferdam:manifest".into(), data: manifest.into() }
        .append_to_component(component);
}

fn require_target() -> anyhow::Result<()> {
    let mut rustc = Command::new(env::var_os("RUSTC").context("`RUSTC` is not set")?);
    let libraries = String::from_utf8(
        rustc.args(["--print=target-libdir", "--target", TARGET]).output()?.stdout,
    )?;
    ensure!(
        Path::new(libraries.trim()).is_dir(),
        "the deployers need Rust's `{TARGET}` target: run `rustup target add {TARGET}`"
    );
    Ok(())
}
