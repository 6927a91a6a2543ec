//! Documents in, one resolved deployment out.
//!
//! Both API versions are lowered to one [`Deployment`], and nothing past this crate knows which
//! was used. Loading starts no process and reads no secret: [`Values`] does that, later.

mod ambient;
mod deployment;
mod diagnostic;
mod node;
mod project;
mod secret;
mod settings;
mod values;

pub use ambient::Ambient;
pub use deployment::{Declared, Deployment, SecretGrant, Stage, Step, Store};
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity, nearest};
pub use node::{Node, NodeKind, Part, Token};
pub use project::{Listing, Project};
pub use secret::{Secret, Value};
pub use settings::{Access, Settings, StageSettings};
pub use values::Values;
