//! The calls that cross to the host, in the SDK's own types.

mod component;

pub(crate) use component::*;
