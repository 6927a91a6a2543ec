//! `app.yaml`: the short way to put an application on a machine.
//!
//! This crate runs nothing. It reads the file, and lowers each application to deployments of
//! ordinary stages, whose documents are only in memory.

mod application;
mod building;
mod chain;
mod checkout;
mod files;
mod installing;
mod inventory;
mod keys;
mod lower;
mod moved_state;
mod playbook;
mod record;
mod render;
mod role_variables;
mod scaffold;
mod secrets;
mod shared_disks;
mod target;

pub use application::{Application, Applications, FILE};
pub use installing::INSTALL_STAGE;
pub use keys::schema;
pub use lower::{AppFile, Purpose};
pub use scaffold::{FIRST_STEPS, SCAFFOLD};
pub use target::Target;
