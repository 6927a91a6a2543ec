//! The ansible deployer.
