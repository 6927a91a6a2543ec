//! Turns Ctrl-C and its kin, and an output that nobody reads any more, into an orderly stop.

use std::sync::{Arc, Once};

use cofferdam_engine::Stopper;
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::terminal::Terminal;

/// Tools are in sessions of their own, so a signal reaches them only through the stopper, once.
pub fn forward(stopper: Stopper, terminal: Arc<Terminal>) -> std::io::Result<()> {
    // A command may start several runs, and a second listener would double each signal.
    static LISTENING: Once = Once::new();
    if LISTENING.is_completed() {
        return Ok(());
    }
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    LISTENING.call_once(|| {
        std::thread::spawn(hang_up_when_unread);
        std::thread::spawn(move || {
            for signal in &mut signals {
                let is_first = !stopper.is_stopping();
                // A closing terminal hangs up more than once, and nobody meant "kill" by that.
                if is_first || signal != SIGHUP {
                    stopper.stop();
                    // Printing can block, and the next signal must still be heard.
                    let terminal = terminal.clone();
                    std::thread::spawn(move || terminal.interrupted(is_first));
                }
            }
        });
    });
    Ok(())
}

fn hang_up_when_unread() {
    let (stdout, stderr) = (std::io::stdout(), std::io::stderr());
    let mut outputs =
        [PollFd::new(&stdout, PollFlags::empty()), PollFd::new(&stderr, PollFlags::empty())];
    let is_closed = |output: &PollFd| output.revents().intersects(PollFlags::ERR | PollFlags::HUP);
    if rustix::io::retry_on_intr(|| poll(&mut outputs, None)).is_ok()
        && outputs.iter().any(is_closed)
    {
        _ = signal_hook::low_level::raise(SIGHUP);
    }
}
