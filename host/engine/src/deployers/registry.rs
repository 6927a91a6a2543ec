//! Pulls a component from an OCI registry.

use std::net::IpAddr;

use anyhow::{Context, bail, ensure};
use base64::Engine;
use cofferdam_model::Ambient;
use cofferdam_sandbox::{COMPONENT_BYTES, digest_of};
use serde::Deserialize;

use crate::http;

pub const SCHEME: &str = "oci://";
/// `USER:PASSWORD`, for a registry that needs it.
const LOGIN: &str = "COFFERDAM_REGISTRY_LOGIN";
const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const MANIFEST_BYTES: usize = 4 << 20;

pub struct Reference<'a> {
    /// The repository's URL.
    base: String,
    /// A tag, or the digest of an OCI manifest.
    version: &'a str,
    login: Option<String>,
}

#[derive(Deserialize)]
struct Artifact {
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

impl<'a> Reference<'a> {
    pub fn parse(source: &'a str, ambient: &Ambient) -> anyhow::Result<Self> {
        let parts = source.trim_start_matches(SCHEME).split_once('/');
        let (host, path) = parts.context("an OCI reference is `oci://HOST/REPOSITORY:TAG`")?;
        let (repository, tag) =
            path.split('@').next().and_then(|it| it.split_once(':')).unwrap_or((path, "latest"));
        let repository = repository.split('@').next().unwrap_or(repository);
        let version = path.split_once('@').map_or(tag, |(_, digest)| digest);

        let name = host.rsplit_once(':').map_or(host, |(name, _)| name).trim_matches(['[', ']']);
        let is_local =
            name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let login = ambient
            .get(LOGIN)
            .map(|it| format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(it)));
        Ok(Self {
            base: format!("{}://{host}/v2/{repository}", if is_local { "http" } else { "https" }),
            version,
            login,
        })
    }

    /// The component that the reference names now.
    pub fn pull(&self) -> anyhow::Result<Vec<u8>> {
        let manifest = self.get(&format!("manifests/{}", self.version), MANIFEST_BYTES)?;
        ensure!(
            !self.version.contains(':') || digest_of(&manifest) == self.version,
            "the registry gave another manifest"
        );
        let artifact: Artifact =
            serde_json::from_slice(&manifest).context("it is not a single artifact")?;
        let layers: Vec<_> = artifact
            .layers
            .iter()
            .filter(|it| artifact.layers.len() == 1 || it.media_type.contains("wasm"))
            .collect();
        let [layer] = layers[..] else { bail!("it needs exactly one WebAssembly layer") };
        self.pull_pinned(&layer.digest)
    }

    /// The component with this digest, wherever the tag has moved.
    pub fn pull_pinned(&self, digest: &str) -> anyhow::Result<Vec<u8>> {
        let bytes = self.get(&format!("blobs/{digest}"), COMPONENT_BYTES)?;
        ensure!(
            digest_of(&bytes) == digest,
            "the registry gave bytes that do not match their digest"
        );
        Ok(bytes)
    }

    fn get(&self, path: &str, most: usize) -> anyhow::Result<Vec<u8>> {
        let request =
            || http::agent().get(format!("{}/{path}", self.base)).header("Accept", MANIFEST_TYPE);
        let mut response = request().call()?;
        if let Some(challenge) = response.headers().get("WWW-Authenticate") {
            response = request()
                .header("Authorization", self.authorisation(challenge.to_str()?)?)
                .call()?;
        }
        let status = response.status();
        ensure!(
            ![401, 403].contains(&status.as_u16()),
            "the registry answered {status}; set `{LOGIN}` to `USER:PASSWORD`"
        );
        ensure!(status.is_success(), "the registry answered {status}");
        Ok(response.body_mut().with_config().limit(most as u64).read_to_vec()?)
    }

    fn authorisation(&self, challenge: &str) -> anyhow::Result<String> {
        #[derive(Deserialize)]
        struct Granted {
            token: Option<String>,
            access_token: Option<String>,
        }
        let field = |name: &str| challenge.split_once(&format!("{name}=\""))?.1.split('"').next();
        let Some(realm) = field("realm").filter(|_| challenge.starts_with("Bearer")) else {
            return Ok(self.login.clone().unwrap_or_default());
        };
        ensure!(
            realm.starts_with("https://") || self.base.starts_with("http://"),
            "the registry asks for a login without TLS"
        );
        let query = ["service", "scope"].into_iter().filter_map(|name| Some((name, field(name)?)));
        let request =
            self.login.iter().fold(http::agent().get(realm).query_pairs(query), |it, login| {
                it.header("Authorization", login)
            });
        let granted = serde_json::from_str(&request.call()?.body_mut().read_to_string()?).ok();
        let token = granted.and_then(|it: Granted| it.token.or(it.access_token));
        Ok(format!(
            "Bearer {}",
            token.with_context(|| format!("the registry refused the login; check `{LOGIN}`"))?
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_registry_on_this_machine_is_reached_without_tls() {
        for (source, base, version) in [
            ("oci://registry.example/a/b:1.2", "https://registry.example/v2/a/b", "1.2"),
            ("oci://127.0.0.1.example:5000/a", "https://127.0.0.1.example:5000/v2/a", "latest"),
            ("oci://127.0.0.1:5000/a@sha256:00", "http://127.0.0.1:5000/v2/a", "sha256:00"),
            ("oci://localhost/a:1@sha256:00", "http://localhost/v2/a", "sha256:00"),
        ] {
            let reference = Reference::parse(source, &Ambient::default()).unwrap();
            assert_eq!((reference.base.as_str(), reference.version), (base, version));
        }
    }
}
