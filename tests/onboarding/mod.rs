//! Bringing an existing setup in, with its credentials.
