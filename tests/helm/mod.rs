//! The helm deployer.
