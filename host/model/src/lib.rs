//! Documents in, one resolved deployment out.
//!
//! Both API versions are lowered to one [`Deployment`], and nothing past this crate knows which
//! was used. Loading starts no process and reads no secret: [`Values`] does that, later.
//!
//! A file goes through `discovery` and `yaml` into the `library`. A document is checked against
//! its `schema` when it is first used, and `lower` makes a deployment of the checked documents.

mod ambient;
mod builder;
mod command_store;
mod deployment;
mod diagnostic;
mod discovery;
mod document;
mod dotenv;
mod enabled;
pub mod env_file;
mod explain;
mod front_end;
mod library;
mod limits_file;
mod lower;
pub mod merge;
mod node;
pub mod paths;
mod placeholders;
mod project;
mod protected;
mod render;
mod retry;
pub mod schema;
mod secret;
mod settings;
mod stage;
pub mod text_file;
mod tokens;
mod unsupported;
mod value_type;
mod values;
pub mod yaml;

pub use ambient::Ambient;
pub use builder::DeploymentBuilder;
pub use command_store::{Call, Invocation, Lookup, Reply, StoreEnv, Variable};
pub use deployment::{Declared, Deployment, Recipe, Step, Store};
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity, nearest};
pub use discovery::find_root;
pub use document::Version;
pub use dotenv::Dotenv;
pub use explain::{Explained, Overridden};
pub use front_end::{DeployResult, FrontEnd, Generated, RunContext};
pub use limits_file::LimitsFile;
pub use node::{Node, NodeKind, Part, Token};
pub use placeholders::Placeholders;
pub use project::{Listing, Project};
pub use retry::Retry;
pub use schema::{documents_schema, settings_schema};
pub use secret::{Secret, Value};
pub use settings::{Access, DeployerSettings, Settings, StageSettings};
pub use stage::{Asset, Beyond, Copied, HealthCheck, Hook, Probe, Remote, SecretGrant, Stage};
pub use value_type::ValueType;
pub use values::{Origin, Values};
