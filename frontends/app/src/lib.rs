//! `app.yaml`: the short way to put an application on a machine.
//!
//! This crate runs nothing. It reads the file, and lowers each application to deployments of
//! ordinary stages, whose documents are only in memory.

mod application;
mod checkout;
mod documents;
mod files;
mod inventory;
mod keys;
mod lower;
mod record;
mod render;
mod scaffold;
mod target;

pub use application::{Application, Applications, FILE};
pub use keys::schema;
pub use lower::{Lowered, Purpose};
pub use record::Event;
pub use scaffold::{FIRST_STEPS, SCAFFOLD};
pub use target::Target;
