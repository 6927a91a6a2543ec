//! Turns Ctrl-C and its kin into an orderly stop.

use std::sync::Arc;

use cofferdam_exec::Runner;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::terminal::Terminal;

/// Tools are in sessions of their own, so a signal reaches them only through the runner, once.
pub fn forward(runner: Arc<Runner>, terminal: Arc<Terminal>) -> std::io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            let is_first = !runner.is_interrupted();
            // A closing terminal hangs up more than once, and nobody meant "kill" by that.
            if is_first || signal != SIGHUP {
                runner.interrupt();
                terminal.interrupted(is_first);
            }
        }
    });
    Ok(())
}
