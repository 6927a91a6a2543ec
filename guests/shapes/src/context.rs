//! The Docker or Kubernetes context that a stage deploys to.

use cofferdam_sdk::{inputs, pointer};

/// The input that names it: the provisioner's setting `key`, or else the deployment's.
pub fn input(key: &str) -> Option<String> {
    let has_key =
        |parent: &&str| inputs::keys(parent).is_ok_and(|keys| keys.iter().any(|it| it == key));
    ["/settings", "/platform/deployment"]
        .into_iter()
        .find(has_key)
        .map(|parent| pointer::child(parent, key))
}
