//! Deployers and tools that misbehave.
