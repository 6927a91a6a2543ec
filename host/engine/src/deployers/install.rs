//! Fetching, approving and pinning a third party's deployer.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use cofferdam_model::{Diagnostic, Place, paths};
use cofferdam_sandbox::{
    COMPONENT_BYTES, Manifest, Review, Trust, digest_of, is_name, replace_file,
};
use serde::Serialize;

use super::Deployers;
use super::lock_file::{LockFile, Pin};
use super::registry::{Reference, SCHEME};
use crate::{Failure, Outcome};

/// A component that has been read, and none of whose code has run.
#[derive(Serialize)]
pub struct Candidate {
    pub name: String,
    pub source: String,
    pub version: Option<String>,
    pub digest: String,
    pub review: Review,
    /// How the grant differs from the one approved under this name, if there is one.
    pub changes: Option<Review>,
    pub is_pinned: bool,
    #[serde(skip)]
    manifest: Manifest,
    #[serde(skip)]
    bytes: Vec<u8>,
    #[serde(skip)]
    artifact: Option<String>,
}

impl Candidate {
    fn pin(&self) -> Pin {
        let (source, digest, artifact) =
            (self.source.clone(), self.digest.clone(), self.artifact.clone());
        Pin { source, digest, artifact, manifest: self.manifest.text.clone() }
    }
}

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub source: String,
    /// None for one that `cofferdam.yaml` names, and nobody has approved.
    pub digest: Option<String>,
}

const BUILT_IN: &str = "built in";

impl Deployers {
    pub fn list(&self) -> Result<Vec<Listed>, Failure> {
        let pins = LockFile::read(&self.root).map_err(Failure::invalid)?.deployers;
        let listed = |name: &str, source: &str, digest| Listed {
            name: name.into(),
            source: source.into(),
            digest,
        };
        let built_in = self
            .built_in
            .iter()
            .map(|(name, bytes)| listed(name, BUILT_IN, Some(digest_of(bytes))));
        let pinned =
            pins.iter().map(|(name, pin)| listed(name, &pin.source, Some(pin.digest.clone())));
        let declared = self.settings.deployers().filter(|(name, _)| !pins.contains_key(*name));
        Ok(built_in
            .chain(pinned)
            .chain(declared.map(|(name, it)| listed(name, it.source.unwrap_or_default(), None)))
            .collect())
    }

    /// Reads a deployer as it is now. `what` is a deployer's name, a path relative to `start`, or
    /// an OCI reference. `name` is what stages are to call it, if not what it calls itself.
    pub fn candidate(
        &self,
        start: &Path,
        what: &str,
        name: Option<&str>,
    ) -> Result<Candidate, Failure> {
        let pins = LockFile::read(&self.root).map_err(Failure::invalid)?.deployers;
        let declared = self.settings.deployer(what).and_then(|it| it.source);
        let known = declared
            .or(pins.get(what).map(|pin| pin.source.as_str()))
            .or(self.built_in(what).map(|_| BUILT_IN));
        let source = known.map_or_else(|| self.source_from(start, what), str::to_owned);

        let unusable = |error: anyhow::Error| {
            Failure::invalid(Diagnostic::error(format!(
                "cannot use `{what}` as a deployer: {error:#}"
            )))
        };
        let (bytes, artifact) = match self.built_in(what) {
            Some(bytes) => (bytes.to_vec(), None),
            None => self.fetch(&source, known.is_none()).map_err(unusable)?,
        };
        let manifest = Manifest::from_component(&bytes).map_err(unusable)?;

        let by_source = || {
            self.settings
                .deployers()
                .find(|(_, it)| it.source.is_some_and(|it| same_source(it, &source)))
        };
        let name = name
            .or(known.map(|_| what))
            .or_else(|| Some(by_source()?.0))
            .unwrap_or(&manifest.name)
            .to_owned();
        let (digest, review, pin) = (digest_of(&bytes), Review::of(&manifest), pins.get(&name));
        let approved = pin.and_then(|pin| Manifest::parse(pin.manifest.as_bytes()).ok());
        Ok(Candidate {
            changes: approved.map(|approved| review.changes_since(&Review::of(&approved))),
            is_pinned: pin.is_some_and(|pin| {
                pin.digest == digest
                    && pin.source == source
                    && same_lines(&pin.manifest, &manifest.text)
            }),
            name,
            source,
            version: manifest.version.clone(),
            digest,
            review,
            artifact,
            manifest,
            bytes,
        })
    }

    /// Whether it could be pinned under its name. Asked before the operator is.
    pub fn check_candidate(&self, candidate: &Candidate) -> Result<(), Failure> {
        let Candidate { name, source, .. } = candidate;
        let declared = self.settings.deployer(name);
        let error = match declared.and_then(|it| Some((it.source?, it.place))) {
            _ if self.built_in(name).is_some() || !is_name(name) => {
                Diagnostic::error(format!("a deployer cannot be added as `{name}`"))
                    .hint("give it a name of its own: `cofferdam deployer add NAME SOURCE`")
            }
            Some((declared, place)) if !same_source(declared, source) => {
                Diagnostic::error(format!("`{name}` comes from `{declared}`, not `{source}`"))
                    .at(place)
                    .hint("change it here first")
            }
            _ if let Err(refusal) = self.check_signer(name, &candidate.pin(), &candidate.bytes) => {
                return Err(Failure::new(Outcome::Refused, refusal));
            }
            _ => match self.compile(&candidate.bytes, Trust::ThirdParty) {
                Ok(_) => return Ok(()),
                Err(error) => {
                    Diagnostic::error(format!("cannot use `{source}` as a deployer: {error:#}"))
                }
            },
        };
        Err(Failure::invalid(error))
    }

    pub fn pin(&self, candidate: &Candidate) -> Result<(), Failure> {
        let Candidate { name, source, digest, bytes, .. } = candidate;
        if source.starts_with(SCHEME) {
            self.keep(digest, bytes)?;
        }
        let mut file = LockFile::read(&self.root).map_err(Failure::invalid)?;
        file.deployers.insert(name.clone(), candidate.pin());
        Ok(file.write(&self.root)?)
    }

    /// Publishes a deployer's file. Gives a reference to exactly that artifact.
    pub fn push(&self, file: &Path, to: &str) -> Result<String, Failure> {
        let push = || {
            ensure!(to.starts_with(SCHEME), "an OCI reference is `oci://HOST/REPOSITORY:TAG`");
            let bytes = fs_err::read(file)?;
            let manifest = Manifest::from_component(&bytes)?;
            self.compile(&bytes, Trust::ThirdParty)?;
            let has_tag = to.rsplit('/').next().is_some_and(|name| name.contains(':'));
            let tagged = match (has_tag, &manifest.version) {
                (true, _) => to.to_owned(),
                (false, Some(version)) => format!("{to}:{}", version.replace('+', "_")),
                (false, None) => bail!("give a tag, or a `version` in the manifest"),
            };
            let artifact = self.reference(&tagged, true)?.push(&bytes, &manifest)?;
            Ok(format!("{tagged}@{artifact}"))
        };
        push().map_err(|error| {
            Failure::invalid(Diagnostic::error(format!("cannot push to `{to}`: {error:#}")))
        })
    }

    fn check_signer(&self, name: &str, pin: &Pin, bytes: &[u8]) -> Result<(), Diagnostic> {
        let Some(key) = self.settings.deployer(name).and_then(|it| it.signer) else {
            return Ok(());
        };
        paths::require_inside(&self.root, key)?;
        self.verify(pin, bytes, &self.root.join(key)).map_err(|error| {
            Diagnostic::error(format!("the deployer `{name}` is not signed by `{key}`"))
                .hint(format!("{error:#}"))
        })
    }

    /// Its bytes, if the limits name them or one of their signers.
    fn admitted_bytes(&self, name: &str, pin: &Pin) -> Result<Vec<u8>, Diagnostic> {
        let fetch = || {
            self.fetch_pinned(pin).map_err(|error| {
                Diagnostic::error(format!("cannot get the deployer `{name}`: {error:#}"))
            })
        };
        let Some(limits) = &self.host.limits else { return fetch() };
        let refusal =
            || limits.refusal(&format!("the deployer `{name}`"), "deployers", &pin.digest);
        let is_listed = limits.lists("deployers", &pin.digest);
        if !is_listed && limits.signers().next().is_none() {
            return Err(refusal());
        }
        let beyond = Manifest::parse(pin.manifest.as_bytes())
            .ok()
            .and_then(|it| limits.refuse_manifest(&it));
        let outside = limits.refuse_file(&pin.source, &Place::on_line("cofferdam.lock", 1));
        if let Some(refusal) = beyond.or(outside.filter(|_| !pin.source.starts_with(SCHEME))) {
            return Err(refusal);
        }
        let bytes = fetch()?;
        let mut failures = Vec::new();
        let mut is_signed_by = |key: PathBuf| {
            self.verify(pin, &bytes, &key).map_err(|it| failures.push(format!("{it:#}"))).is_ok()
        };
        match is_listed
            || (digest_of(&bytes) == pin.digest && limits.signers().any(&mut is_signed_by))
        {
            true => Ok(bytes),
            false => Err(refusal()
                .hint(format!("none of their keys has signed it: {}", failures.join("\n")))),
        }
    }

    pub(super) fn reference(&self, source: &str, is_typed: bool) -> anyhow::Result<Reference> {
        Reference::parse(source, &self.host.ambient, self.host.network(), is_typed)
    }

    /// The very bytes that were approved, or why not.
    pub(super) fn approved_bytes(
        &self,
        name: &str,
        pin: Option<&Pin>,
    ) -> Result<Vec<u8>, Diagnostic> {
        let refusal = |why: &str| {
            Diagnostic::error(format!("the deployer `{name}` {why}"))
                .hint(format!("review it with `cofferdam deployer add {name}`"))
        };
        let pin = pin.ok_or_else(|| refusal("has not been approved"))?;
        let declared = self.settings.deployer(name).and_then(|it| it.source);
        if declared.is_some_and(|declared| !same_source(declared, &pin.source)) {
            return Err(refusal("has another source than the one approved"));
        }
        let bytes = self.admitted_bytes(name, pin)?;
        if digest_of(&bytes) != pin.digest {
            return Err(refusal("has changed since it was approved"));
        }
        self.check_signer(name, pin, &bytes)?;
        // Whoever reviewed the lock file read this text, so it must be the one that is enforced.
        match Manifest::from_component(&bytes) {
            Ok(manifest) if same_lines(&manifest.text, &pin.manifest) => Ok(bytes),
            _ => Err(refusal("has another manifest than `cofferdam.lock` shows")),
        }
    }

    /// A path is kept relative to the root, so that other checkouts find it.
    fn source_from(&self, start: &Path, given: &str) -> String {
        match start.join(given).canonicalize() {
            Ok(path) if !given.starts_with(SCHEME) => {
                path.strip_prefix(&self.root).unwrap_or(&path).display().to_string()
            }
            _ => given.to_owned(),
        }
    }

    /// With the digest of its artifact, if it comes from a registry.
    fn fetch(&self, source: &str, is_typed: bool) -> anyhow::Result<(Vec<u8>, Option<String>)> {
        if source.starts_with(SCHEME) {
            return self.reference(source, is_typed)?.pull().map(|(bytes, it)| (bytes, Some(it)));
        }
        let mut bytes = Vec::new();
        fs_err::File::open(self.root.join(source))?
            .take(COMPONENT_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok((bytes, None))
    }

    fn fetch_pinned(&self, pin: &Pin) -> anyhow::Result<Vec<u8>> {
        if !pin.source.starts_with(SCHEME) {
            return Ok(self.fetch(&pin.source, false)?.0);
        }
        if let Some(kept) =
            fs_err::read(self.kept(&pin.digest)).ok().filter(|bytes| digest_of(bytes) == pin.digest)
        {
            return Ok(kept);
        }
        let bytes = self
            .reference(&pin.source, false)?
            .pull_pinned(&pin.digest)
            .context(pin.source.clone())?;
        self.keep(&pin.digest, &bytes)?;
        Ok(bytes)
    }

    /// Where a pulled component is kept, so that it works offline.
    fn kept(&self, digest: &str) -> PathBuf {
        let name = digest.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.host
            .layout
            .code_cache
            .clone()
            .unwrap_or_else(|| self.host.layout.own())
            .join("pulled")
            .join(name + ".wasm")
    }

    fn keep(&self, digest: &str, bytes: &[u8]) -> std::io::Result<()> {
        let path = self.kept(digest);
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        replace_file(&path, bytes)
    }
}

fn same_source(first: &str, second: &str) -> bool {
    first.trim_start_matches("./") == second.trim_start_matches("./")
}

/// A checkout may have changed the lock file's line ends.
fn same_lines(first: &str, second: &str) -> bool {
    first.trim_end().lines().eq(second.trim_end().lines())
}
