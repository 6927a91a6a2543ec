//! The calls that the supervisor decides, because this kernel's Landlock does not, and
//! those that it only observes.

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use libc::c_long;
use parking_lot::Mutex;

use super::notification::{self, Answer};
use super::observing::Sieve;
use super::{attributes, connections, routing, scheduling, signals};
use crate::Gateway;
use crate::enforcement::Guarded;

pub fn calls(guarded: Guarded) -> Vec<c_long> {
    let attributes = attributes::calls().filter(|&call| match call {
        libc::SYS_truncate => guarded.truncation,
        _ => guarded.attributes,
    });
    let signals = signals::CALLS.into_iter().filter(|_| guarded.signals);
    attributes.chain(signals).chain(guarded.connections.then_some(libc::SYS_connect)).collect()
}

/// Starts the thread that answers them, and returns where to send it the listener.
pub fn start(writable: Vec<PathBuf>, guarded: Guarded, sieve: Option<Sieve>, gateway: Option<Arc<Gateway>>) -> io::Result<Sender<OwnedFd>> {
    let (sender, receiver) = mpsc::channel();
    let (decided, sieve) = (calls(guarded), sieve.map(Mutex::new));
    thread::Builder::new().spawn(move || {
        if let Ok(listener) = receiver.recv() {
            notification::serve(&listener, |call| {
                if let Some(sieve) = &sieve {
                    sieve.lock().pass(call)?;
                }
                if let Some(answer) = gateway.as_ref().and_then(|_| routing::stand_in(call)) {
                    return answer;
                }
                match call.number() {
                    libc::SYS_listen => routing::listen(call).map(|()| Answer::Done),
                    _ if let Some(checked) = scheduling::check(call) => checked.map(|()| Answer::Proceed),
                    number if !decided.contains(&number) => Ok(Answer::Proceed),
                    libc::SYS_connect => connections::make(call, &writable, gateway.as_ref()).map(|()| Answer::Done),
                    number if signals::CALLS.contains(&number) => {
                        signals::check(call).map(|()| Answer::Proceed)
                    }
                    _ => attributes::carry_out(call, &writable).map(|()| Answer::Done),
                }
            });
        }
    })?;
    Ok(sender)
}
