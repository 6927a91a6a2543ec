//! Has the real cosign check that a key has signed a deployer.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use cofferdam_model::{Invocation, paths};
use cofferdam_sandbox::digest_of;
use indexmap::IndexMap;

use super::Deployers;
use super::lock_file::Pin;
use super::registry::SCHEME;
use crate::stores::own_program;

/// Beside a deployer's file, each with the flag that takes it.
const SIGNATURE_FILES: [(&str, &str); 2] =
    [(".sigstore.json", "--bundle"), (".sig", "--signature")];
const TIMEOUT: Duration = Duration::from_secs(120);

impl Deployers {
    /// `bytes` have the pin's digest. A signature that has passed once is remembered, so that the
    /// deployer then works offline.
    pub(super) fn verify(&self, pin: &Pin, bytes: &[u8], key: &Path) -> anyhow::Result<()> {
        let name =
            digest_of(&[fs_err::read(key)?, pin.digest.clone().into()].concat()).replace(':', "-");
        let passed =
            self.host.layout.code_cache.as_ref().map(|cache| cache.join("signed").join(name));
        if passed.as_ref().is_some_and(|it| it.exists()) {
            return Ok(());
        }
        // The key is what is trusted, so no public log is asked.
        let mut args =
            vec![format!("--key={}", key.display()), "--insecure-ignore-tlog".to_owned()];
        let mut env: IndexMap<_, _> = self.host.ambient.iter().collect();
        // The project's own file could change between our reading it and cosign's.
        let copy = tempfile::NamedTempFile::new()?;
        let reference = pin
            .source
            .starts_with(SCHEME)
            .then(|| self.reference(&pin.source, false))
            .transpose()?;
        if let Some(reference) = &reference {
            let artifact =
                pin.artifact.as_deref().context("it was pinned without its artifact's digest")?;
            ensure!(
                reference.layer_of(artifact)? == pin.digest,
                "its artifact holds another component"
            );
            args.splice(0..0, ["verify".to_owned()]);
            args.push(reference.at(artifact));
            let login = reference.login().and_then(|login| login.split_once(':'));
            env.extend(login.into_iter().flat_map(|(user, password)| {
                [("COSIGN_REGISTRY_USERNAME", user), ("COSIGN_REGISTRY_PASSWORD", password)]
            }));
        } else {
            fs_err::write(&copy, bytes)?;
            args.splice(0..0, ["verify-blob".to_owned()]);
            args.extend([self.signature_beside(&pin.source)?, copy.path().display().to_string()]);
        }
        let cosign = Invocation { program: "cosign".into(), args, stdin: None, timeout: TIMEOUT };
        let printed = own_program::run(&self.host, cosign, &env).and_then(|ended| ended.printed());
        printed
            .map_err(|error| anyhow!("{}; {}", error.message, error.hint.unwrap_or_default()))?;
        if let Some(passed) = passed {
            fs_err::create_dir_all(passed.with_file_name(""))?;
            fs_err::write(passed, "")?;
        }
        Ok(())
    }

    fn signature_beside(&self, source: &str) -> anyhow::Result<String> {
        let root = &self.host.layout.root;
        let mut files =
            SIGNATURE_FILES.into_iter().map(|(ending, flag)| (format!("{source}{ending}"), flag));
        let (file, flag) = files
            .find(|(file, _)| root.join(file).exists())
            .with_context(|| format!("there is no `{source}.sigstore.json`"))?;
        if root.join(source).starts_with(root) {
            paths::require_inside(root, &file).map_err(|error| anyhow!(error.message))?;
        }
        Ok(format!("{flag}={}", root.join(file).display()))
    }
}
