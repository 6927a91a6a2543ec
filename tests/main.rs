//! The real binary, with real tools, on projects in temporary folders. `scripts/test` installs
//! the tools; a module that needs one is a suite there.
#![expect(clippy::disallowed_methods, reason = "tests start processes and read their environment")]
#![expect(clippy::unwrap_used, reason = "a helper that cannot do its job should fail the test")]

mod ansible;
mod apps;
mod authoring;
mod carrying_on;
mod commands;
mod compose;
mod confinement;
mod containment;
mod editors;
mod errors;
mod files;
mod governance;
mod helm;
mod hostile;
mod ledger;
mod manual;
mod onboarding;
mod ordering;
mod placeholders;
mod powershell;
mod retry;
mod script;
mod secrets;
mod secrets_set;
mod sources;
mod stopping;
mod stores;
mod strata;
mod support;
mod terraform;
mod together;
mod upgrading;
