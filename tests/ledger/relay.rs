//! A stand-in for the network between a checkout and its bucket, which can be cut or slowed.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

#[derive(Default)]
struct Line {
    is_cut: AtomicBool,
    latency: Duration,
    /// When each request arrived.
    requests: Mutex<Vec<Instant>>,
}

pub struct Relay {
    pub address: String,
    line: Arc<Line>,
}

impl Relay {
    pub fn to(server: String, latency: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let line = Arc::new(Line { latency, ..Line::default() });
        let relay =
            Self { address: listener.local_addr().unwrap().to_string(), line: line.clone() };
        std::thread::spawn(move || {
            for near in listener.incoming().flatten().take_while(|_| Arc::strong_count(&line) > 1) {
                let far = TcpStream::connect(&server).unwrap();
                for (from, to) in
                    [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)]
                {
                    let line = line.clone();
                    std::thread::spawn(move || line.carry(&from, &to));
                }
            }
        });
        relay
    }

    pub fn cut(&self, is_cut: bool) {
        self.line.is_cut.store(is_cut, Ordering::SeqCst);
    }

    /// Of the requests since this was last called: how many there were, and the most that can have
    /// waited for one another.
    pub fn count(&self) -> (usize, usize) {
        let requests = std::mem::take(&mut *self.line.requests.lock().unwrap());
        let mut in_a_row = requests.clone();
        in_a_row.dedup_by(|next, last| next.duration_since(*last) < self.line.latency);
        (requests.len(), in_a_row.len())
    }
}

/// Wakes the listener, which then ends.
impl Drop for Relay {
    fn drop(&mut self) {
        self.line = Arc::default();
        _ = TcpStream::connect(&self.address);
    }
}

impl Line {
    fn carry(&self, mut from: &TcpStream, mut to: &TcpStream) {
        let mut bytes = vec![0; 64 << 10];
        to.set_nodelay(true).unwrap();
        while let Ok(count @ 1..) = from.read(&mut bytes) {
            if [&b"GET /"[..], b"PUT /"].iter().any(|start| bytes.starts_with(start)) {
                self.requests.lock().unwrap().push(Instant::now());
                std::thread::sleep(self.latency);
            }
            if self.is_cut.load(Ordering::SeqCst) || to.write_all(&bytes[..count]).is_err() {
                break;
            }
        }
        _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    }
}
