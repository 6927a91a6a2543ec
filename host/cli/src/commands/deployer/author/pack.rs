//! `deployer pack`: turns what a compiler gives into a component that carries its manifest.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cofferdam_componentize::{add_manifest, component_of};
use cofferdam_engine::{Failure, Outcome};
use cofferdam_model::Diagnostic;
use cofferdam_sandbox::{Manifest, digest_of};
use serde_json::json;

use crate::commands::Session;

#[derive(clap::Args)]
pub struct Pack {
    /// A core module, such as cargo builds, or a component
    #[arg(value_name = "FILE")]
    wasm: PathBuf,
    /// Its manifest, unless it carries one, as those built on the Rust SDK do
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Where to write the deployer
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Pack {
    pub fn run(self, session: &Session) -> Result<Outcome, Failure> {
        let (component, Manifest { name, .. }) =
            self.assemble(&session.start).map_err(|error| {
                let message = format!("cannot pack `{}`: {error:#}", self.wasm.display());
                Failure::invalid(Diagnostic::error(message))
            })?;
        let (out, digest) = (session.start.join(&self.out), digest_of(&component));
        fs_err::write(&out, component)?;
        let text = format!("packed `{name}` as {} ({digest})\n", self.out.display());
        Ok(session.terminal.result(
            Outcome::Done,
            &json!({"name": name, "file": out, "digest": digest}),
            &text,
        ))
    }

    fn assemble(&self, start: &Path) -> anyhow::Result<(Vec<u8>, Manifest)> {
        let mut component = component_of(fs_err::read(start.join(&self.wasm))?)?;
        if let Some(path) = &self.manifest {
            ensure!(
                Manifest::from_component(&component).is_err(),
                "it already carries a manifest, so leave out `--manifest`"
            );
            let manifest = fs_err::read(start.join(path))?;
            Manifest::parse(&manifest)
                .with_context(|| format!("`{}` is not valid", path.display()))?;
            add_manifest(&mut component, &manifest);
        }
        let manifest = Manifest::from_component(&component)?;
        Ok((component, manifest))
    }
}
