//! Which deployers there are: the built-in ones, and those that the operator has approved.

mod catalog;
mod install;
mod lock_file;
mod registry;
mod signature;

pub use catalog::{BuiltIn, Deployers};
pub use install::{Candidate, Listed};
