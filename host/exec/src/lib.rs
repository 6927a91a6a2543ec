//! Starting, confining, masking and stopping a process.
//!
//! A tool never runs as a child of the host. It runs under a supervisor, our own binary
//! re-executed, which confines it, holds its pipes and outlives a killed host.
//!
//! | Module | Job |
//! |---|---|
//! | `runner` | the host's side: hands a job to a supervisor and masks what it relays |
//! | `link` | starts and ends a supervisor |
//! | `wire` | what the two say to each other |
//! | `supervisor` | starts, watches and stops one tool at a time |
//! | `access` | decides which paths a tool may reach |
//! | `os` | has the kernel enforce that |
//! | `view`, `observer` | note what a tool reads of the project, and fill in its folder as it does |
//! | `network` | is the proxy and name server of a tool that may reach only some hosts |
//! | `mask` | hides secrets and removes terminal controls |

mod access;
mod enforcement;
mod job;
mod link;
mod mask;
mod network;
#[cfg(target_os = "linux")]
mod observer;
mod os;
mod runner;
mod supervisor;
mod temp;
mod view;
mod wire;

pub use access::{
    Confinement, find_program, installation, installations_on, is_system_path, program_folders,
};
pub use enforcement::Enforcement;
pub use job::{CAPTURE_LIMIT, Capture, Finished, Job, MemoryFile, Stopped};
pub use mask::{Masker, Trace, credentials_in, is_credential, is_worth_hiding, printable};
pub use network::{Connection, Gateway, HostPattern, Network, Proxies};
pub use runner::Runner;
pub use supervisor::{SUPERVISE, supervise};
pub use temp::temp_dir;
pub use view::{Filled, LARGE_FILE, Layer, Objection, Observation, REMOVED, Stamp, Use, View};
