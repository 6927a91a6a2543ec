//! WASI 0.2 with nothing in it, for components from languages whose runtimes import it.
//!
//! There are no files, sockets, arguments, environment or input. Clocks and random numbers work,
//! and stdout and stderr go to the masked log.

use std::time::Duration;

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime::{Result, ensure};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::broker::Broker;
use crate::{Level, quotas};

pub struct Wasi {
    context: WasiCtx,
    printed: MemoryOutputPipe,
    /// How much of that has gone to the log.
    logged: usize,
}

impl Wasi {
    pub fn empty() -> Self {
        let printed = MemoryOutputPipe::new(quotas::PRINTED_BYTES);
        let context = WasiCtx::builder()
            .stdout(printed.clone())
            .stderr(printed.clone())
            .allow_tcp(false)
            .allow_udp(false)
            .max_random_size(1 << 20)
            .build();
        Self { context, printed, logged: 0 }
    }
}

pub fn add_to_linker(linker: &mut Linker<Broker>) -> Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker.allow_shadowing(true), |broker| broker)
}

impl WasiView for Broker {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.held.handles }
    }
}

impl Broker {
    /// Logs what the deployer has printed since the last call.
    pub fn log_printed(&mut self) {
        let printed = self.wasi.printed.contents();
        let fresh = &printed[std::mem::replace(&mut self.wasi.logged, printed.len())..];
        if !fresh.is_empty() {
            self.journal.say(Level::Info, String::from_utf8_lossy(fresh).trim_end());
        }
    }
}

/// A sleeping deployer cannot be interrupted, so it may not sleep for long.
impl monotonic_clock::Host for Broker {
    fn now(&mut self) -> Result<u64> {
        self.clocks().now()
    }

    fn resolution(&mut self) -> Result<u64> {
        self.clocks().resolution()
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        let now = self.now()?;
        self.subscribe_duration(when.saturating_sub(now))
    }

    fn subscribe_duration(&mut self, nanoseconds: u64) -> Result<Resource<DynPollable>> {
        let most = quotas::SLEEP.as_secs();
        ensure!(
            Duration::from_nanos(nanoseconds) <= quotas::SLEEP,
            "it slept for over {most} s; `process.pause` waits longer"
        );
        self.clocks().subscribe_duration(nanoseconds)
    }
}
