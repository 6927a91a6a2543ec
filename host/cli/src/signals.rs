//! Turns Ctrl-C and its kin into an orderly stop.

use std::sync::Arc;

use cofferdam_engine::Stopper;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::terminal::Terminal;

/// Tools are in sessions of their own, so a signal reaches them only through the stopper, once.
pub fn forward(stopper: Stopper, terminal: Arc<Terminal>) -> std::io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        for signal in &mut signals {
            let is_first = !stopper.is_stopping();
            // A closing terminal hangs up more than once, and nobody meant "kill" by that.
            if is_first || signal != SIGHUP {
                stopper.stop();
                terminal.interrupted(is_first);
            }
        }
    });
    Ok(())
}
