//! Starting a project, bringing an existing one in, and giving its tools their logins.

mod starter;
