//! Interrupts a run from another thread.

use std::sync::Arc;

use cofferdam_exec::Runner;

#[derive(Clone)]
pub struct Stopper {
    pub(crate) runner: Arc<Runner>,
    /// For the stages marked `always`, which clean up after a first interrupt.
    pub(crate) cleanup_runner: Arc<Runner>,
}

impl Stopper {
    pub fn is_stopping(&self) -> bool {
        self.runner.is_interrupted()
    }

    /// The first call interrupts each tool once, and lets nothing new start. The second kills them.
    pub fn stop(&self) {
        if self.is_stopping() {
            self.cleanup_runner.interrupt();
        }
        self.runner.interrupt();
    }
}
