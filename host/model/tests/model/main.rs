//! The crate as its callers see it, on projects written to temporary folders.

mod discovery;
mod dotenv;
mod errors;
mod fixture;
mod merge;
mod operation;
mod scale;
mod secrecy;
mod settings;
mod stages;
mod stores;
mod v1;
mod v2;
mod values;
mod yaml;
