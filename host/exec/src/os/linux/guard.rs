//! The calls that the supervisor decides, because this kernel's Landlock does not.

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::thread;

use libc::c_long;

use super::notification::{self, Answer};
use super::{attributes, connections, signals};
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
pub fn start(writable: Vec<PathBuf>) -> io::Result<Sender<OwnedFd>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        if let Ok(listener) = receiver.recv() {
            notification::serve(&listener, |call| match call.number() {
                libc::SYS_connect => connections::make(call, &writable).map(|()| Answer::Done),
                number if signals::CALLS.contains(&number) => {
                    signals::check(call).map(|()| Answer::Proceed)
                }
                _ => attributes::carry_out(call, &writable).map(|()| Answer::Done),
            });
        }
    })?;
    Ok(sender)
}
