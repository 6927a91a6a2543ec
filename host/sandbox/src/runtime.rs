//! Turns a component's bytes into a deployer that is ready to instantiate.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Config, Engine};

use crate::bindings::{self, DeployerPre};
use crate::broker::Broker;
use crate::{Manifest, code_cache};

/// How often running guests are checked against their time limits.
const TICK: Duration = Duration::from_millis(100);

pub struct Runtime {
    engine: Engine,
    linker: Linker<Broker>,
    code_cache: Option<PathBuf>,
}

/// Decides only what a deployer is granted by default. Both kinds meet the same broker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Trust {
    BuiltIn,
    #[default]
    ThirdParty,
}

pub struct Deployer {
    pub manifest: Manifest,
    pub trust: Trust,
    /// Of the component's bytes.
    pub digest: String,
    pub(crate) component: DeployerPre<Broker>,
}

impl Runtime {
    pub fn new(code_cache: Option<PathBuf>) -> anyhow::Result<Self> {
        let mut config = Config::new();
        // Each instance otherwise reserves 4 GiB of addresses, which spares its code a check.
        if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
            config
                .memory_reservation(0)
                .memory_reservation_for_growth(16 << 20)
                .memory_guard_size(0);
        }
        let engine = Engine::new(config.epoch_interruption(true)).map_err(plain)?;
        let mut linker = Linker::new(&engine);
        bindings::Deployer::add_to_linker::<_, HasSelf<_>>(&mut linker, |broker| broker)
            .map_err(plain)?;

        crate::wasi::add_to_linker(&mut linker).map_err(plain)?;

        let ticking = engine.weak();
        std::thread::spawn(move || {
            while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Ok(Self { engine, linker, code_cache })
    }

    pub fn load(&self, bytes: &[u8], trust: Trust) -> anyhow::Result<Deployer> {
        let manifest = Manifest::from_component(bytes)?;
        let digest = digest_of(bytes);
        let component = code_cache::load(&self.engine, self.code_cache.as_deref(), bytes, &digest)
            .and_then(|component| DeployerPre::new(self.linker.instantiate_pre(&component)?))
            .map_err(plain)
            .context("it is not a component of the `cofferdam:deployer` world")?;
        Ok(Deployer { manifest, trust, digest, component })
    }
}

fn plain(error: wasmtime::Error) -> anyhow::Error {
    anyhow::anyhow!("{error:#}")
}

/// As registries and `sha256sum` give it.
pub fn digest_of(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}
