//! The misbehaving deployer, compiled for the tests.

/// It has no manifest: each test attaches one.
pub const MISBEHAVING: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/misbehaving.wasm"));
