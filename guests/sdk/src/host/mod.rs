//! The calls that cross to the host, in the SDK's own types. Outside WebAssembly there is no host,
//! so they go to a fake one.

#[cfg(target_arch = "wasm32")]
mod component;
#[cfg(not(target_arch = "wasm32"))]
mod fake;

#[cfg(target_arch = "wasm32")]
pub(crate) use component::*;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use fake::*;
