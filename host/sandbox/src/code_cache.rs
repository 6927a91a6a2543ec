//! Keeps compiled deployers between runs.

use std::fs::DirBuilder;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use wasmtime::Engine;
use wasmtime::component::Component;

/// The cache only saves time: if it cannot be used, the component is compiled.
pub fn load(
    engine: &Engine,
    cache: Option<&Path>,
    bytes: &[u8],
    digest: &str,
) -> wasmtime::Result<Component> {
    let Some(cache) = cache.filter(|cache| is_private(cache).unwrap_or(false)) else {
        return Component::from_binary(engine, bytes);
    };
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let path = cache.join(format!("{digest}-{:016x}.cwasm", settings.finish()));

    // SAFETY: only this user can write the folder, no tool is granted it, and a file appears in
    // it only whole, by rename, so it is what `serialize` gave.
    #[expect(unsafe_code, reason = "loading compiled code")]
    if let Ok(component) = unsafe { Component::deserialize_file(engine, &path) } {
        return Ok(component);
    }
    let component = Component::from_binary(engine, bytes)?;
    _ = crate::replace_file(&path, &component.serialize()?);
    Ok(component)
}

fn is_private(folder: &Path) -> io::Result<bool> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = folder.metadata()?;
    Ok(metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0)
}
