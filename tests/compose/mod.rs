//! The compose deployer.
