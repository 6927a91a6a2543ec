//! Pulls a component from an OCI registry, and pushes one there.

use anyhow::{Context, bail, ensure};
use base64::Engine;
use cofferdam_exec::{HostPattern, Network};
use cofferdam_model::Ambient;
use cofferdam_sandbox::{COMPONENT_BYTES, Manifest, digest_of};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use ureq::Body;
use ureq::http::{Method, Request, Response};

use crate::http;

pub const SCHEME: &str = "oci://";
/// `USER:PASSWORD`, for a registry that needs it.
const LOGIN: &str = "COFFERDAM_REGISTRY_LOGIN";
/// The registry that the login is for.
const LOGIN_HOST: &str = "COFFERDAM_REGISTRY";
const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const MANIFEST_BYTES: usize = 4 << 20;
const MOST_REDIRECTS: usize = 10;

pub struct Reference {
    /// With its scheme.
    origin: String,
    repository: String,
    /// A tag, or the digest of an OCI manifest.
    version: String,
    login: Option<String>,
    /// A registry can send us on to any host.
    network: Network,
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

impl Reference {
    /// A commit can name any registry. So the login goes only to the host that it is for, or to
    /// one that `is_typed` on the command line.
    pub fn parse(
        source: &str,
        ambient: &Ambient,
        network: Network,
        is_typed: bool,
    ) -> anyhow::Result<Self> {
        let parts = source.trim_start_matches(SCHEME).split_once('/');
        let (host, path) = parts.context("an OCI reference is `oci://HOST/REPOSITORY:TAG`")?;
        let (named, digest) =
            path.split_once('@').map_or((path, None), |(it, digest)| (it, Some(digest)));
        let (repository, tag) = named.split_once(':').unwrap_or((named, "latest"));
        let is_local =
            HostPattern::try_from(host.to_owned()).map_err(anyhow::Error::msg)?.is_loopback();
        let is_logins_own =
            ambient.get(LOGIN_HOST).map_or(is_typed, |own| own.eq_ignore_ascii_case(host));
        Ok(Self {
            origin: format!("{}://{host}", if is_local { "http" } else { "https" }),
            repository: repository.to_owned(),
            version: digest.unwrap_or(tag).to_owned(),
            login: ambient.get(LOGIN).filter(|_| is_logins_own).map(str::to_owned),
            network,
        })
    }

    pub fn login(&self) -> Option<&str> {
        self.login.as_deref()
    }

    /// As other tools spell one of the repository's artifacts.
    pub fn at(&self, artifact: &str) -> String {
        format!(
            "{}/{}@{artifact}",
            self.origin.rsplit('/').next().unwrap_or_default(),
            self.repository
        )
    }

    /// The component that the reference names now, and the digest of its artifact.
    pub fn pull(&self) -> anyhow::Result<(Vec<u8>, String)> {
        let manifest = self.manifest(&self.version)?;
        Ok((self.pull_pinned(&component_in(&manifest)?)?, digest_of(&manifest)))
    }

    /// The digest of the component in an artifact.
    pub fn layer_of(&self, artifact: &str) -> anyhow::Result<String> {
        ensure!(artifact.starts_with("sha256:"), "`{artifact}` is no digest");
        component_in(&self.manifest(artifact)?)
    }

    fn manifest(&self, version: &str) -> anyhow::Result<Vec<u8>> {
        let manifest = self.get(&format!("manifests/{version}"), MANIFEST_BYTES)?;
        ensure!(
            !version.contains(':') || digest_of(&manifest) == version,
            "the registry gave another manifest"
        );
        Ok(manifest)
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

    /// Gives the digest of the artifact.
    pub fn push(&self, component: &[u8], manifest: &Manifest) -> anyhow::Result<String> {
        let config =
            json!({"architecture": "wasm", "os": "wasip2", "layerDigests": [digest_of(component)]});
        let mut annotations = json!({"org.opencontainers.image.title": manifest.name});
        manifest
            .version
            .iter()
            .for_each(|it| annotations["org.opencontainers.image.version"] = json!(it));
        let artifact = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": self.upload("application/vnd.wasm.config.v0+json", config.to_string().as_bytes())?,
            "layers": [self.upload("application/wasm", component)?],
            "annotations": annotations,
        });
        let (artifact, url) =
            (artifact.to_string(), self.url(&format!("manifests/{}", self.version)));
        self.send(Method::PUT, &url, MANIFEST_TYPE, artifact.as_bytes())?;
        Ok(digest_of(artifact.as_bytes()))
    }

    /// Gives the blob's descriptor.
    fn upload(&self, media_type: &str, bytes: &[u8]) -> anyhow::Result<Json> {
        let (digest, binary) = (digest_of(bytes), "application/octet-stream");
        let started = self.send(Method::POST, &self.url("blobs/uploads/"), binary, &[])?;
        let place = http::location(&started, &self.origin)
            .context("the registry gave no place to upload to")?;
        let joint = if place.contains('?') { '&' } else { '?' };
        self.send(Method::PUT, &format!("{place}{joint}digest={digest}"), binary, bytes)?;
        Ok(json!({"mediaType": media_type, "digest": digest, "size": bytes.len()}))
    }

    fn url(&self, path: &str) -> String {
        format!("{}/v2/{}/{path}", self.origin, self.repository)
    }

    fn get(&self, path: &str, most: usize) -> anyhow::Result<Vec<u8>> {
        let mut url = self.url(path);
        for _ in 0..MOST_REDIRECTS {
            let mut response = self.send(Method::GET, &url, MANIFEST_TYPE, &[])?;
            match http::location(&response, &url).filter(|_| response.status().is_redirection()) {
                Some(next) => url = next,
                None => {
                    return Ok(response
                        .body_mut()
                        .with_config()
                        .limit(most as u64)
                        .read_to_vec()?);
                }
            }
        }
        bail!("the registry redirects without end")
    }

    /// Logs in if the registry itself asks for that.
    fn send(
        &self,
        method: Method,
        url: &str,
        media_type: &str,
        body: &[u8],
    ) -> anyhow::Result<Response<Body>> {
        let kind = if method == Method::GET { "Accept" } else { "Content-Type" };
        let request = || Request::builder().method(&method).uri(url).header(kind, media_type);
        let mut response = self.call(request().body(body)?)?;
        if let Some(challenge) = response.headers().get("WWW-Authenticate")
            && url.starts_with(&format!("{}/", self.origin))
        {
            let authorisation = self.authorisation(challenge.to_str()?)?;
            response = self.call(request().header("Authorization", authorisation).body(body)?)?;
        }
        let status = response.status();
        ensure!(
            ![401, 403].contains(&status.as_u16()),
            "the registry answered {status}; set `{LOGIN}` to `USER:PASSWORD`, and `{LOGIN_HOST}` to its host"
        );
        ensure!(status.is_success() || status.is_redirection(), "the registry answered {status}");
        Ok(response)
    }

    fn call(&self, request: Request<&[u8]>) -> anyhow::Result<Response<Body>> {
        let host = HostPattern::of_url(&request.uri().to_string())
            .context("the registry gave a bad address")?;
        ensure!(self.network.covers(&host), "the host `{host}` is beyond the limits");
        let has_body = request.method() != Method::GET;
        Ok(if has_body {
            http::agent().run(request)?
        } else {
            http::agent().run(request.map(drop))?
        })
    }

    fn authorisation(&self, challenge: &str) -> anyhow::Result<String> {
        #[derive(Deserialize)]
        struct Granted {
            token: Option<String>,
            access_token: Option<String>,
        }
        let login = self
            .login
            .as_ref()
            .map(|it| format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(it)));
        let field = |name: &str| challenge.split_once(&format!("{name}=\""))?.1.split('"').next();
        let Some(realm) = field("realm").filter(|_| challenge.starts_with("Bearer")) else {
            return Ok(login.unwrap_or_default());
        };
        ensure!(
            realm.starts_with("https://") || self.origin.starts_with("http://"),
            "the registry asks for a login without TLS"
        );
        let query = ["service", "scope"]
            .into_iter()
            .filter_map(|name| Some(format!("{name}={}", field(name)?.replace(' ', "%20"))));
        let url = format!(
            "{realm}{}{}",
            if realm.contains('?') { '&' } else { '?' },
            Vec::from_iter(query).join("&")
        );
        let request =
            login.iter().fold(Request::get(url), |it, login| it.header("Authorization", login));
        let granted =
            serde_json::from_str(&self.call(request.body(&[][..])?)?.body_mut().read_to_string()?)
                .ok();
        let token = granted.and_then(|it: Granted| it.token.or(it.access_token));
        let refusal =
            || format!("the registry refused the login; check `{LOGIN}` and `{LOGIN_HOST}`");
        Ok(format!("Bearer {}", token.with_context(refusal)?))
    }
}

fn component_in(manifest: &[u8]) -> anyhow::Result<String> {
    let Artifact { layers } =
        serde_json::from_slice(manifest).context("it is not a single artifact")?;
    let components = Vec::from_iter(
        layers.iter().filter(|it| layers.len() == 1 || it.media_type.contains("wasm")),
    );
    let [layer] = components[..] else { bail!("it needs exactly one WebAssembly layer") };
    Ok(layer.digest.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_registry_on_this_machine_is_reached_without_tls() {
        for (source, base, version) in [
            ("oci://registry.example/a/b:1.2", "https://registry.example/v2/a/b/", "1.2"),
            ("oci://127.0.0.1.example:5000/a", "https://127.0.0.1.example:5000/v2/a/", "latest"),
            ("oci://127.0.0.1:5000/a@sha256:00", "http://127.0.0.1:5000/v2/a/", "sha256:00"),
            ("oci://localhost/a:1@sha256:00", "http://localhost/v2/a/", "sha256:00"),
        ] {
            let reference =
                Reference::parse(source, &Ambient::default(), Network::ALL, true).unwrap();
            assert_eq!((&*reference.url(""), &*reference.version), (base, version));
        }
    }

    #[test]
    fn a_login_goes_only_to_its_own_host_or_to_one_that_was_typed() {
        let has_login = |own: Option<&str>, is_typed| {
            let ambient =
                [(LOGIN, "a:b")].into_iter().chain(own.map(|it| (LOGIN_HOST, it))).collect();
            Reference::parse("oci://a.example/b", &ambient, Network::ALL, is_typed)
                .unwrap()
                .login
                .is_some()
        };
        assert!(has_login(None, true) && has_login(Some("a.example"), false));
        assert!(!has_login(None, false) && !has_login(Some("b.example"), true));
    }
}
