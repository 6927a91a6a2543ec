//! The host's own HTTP client. It trusts the system's certificates, and honours proxy variables.
//!
//! It follows no redirect, since each host must be judged first.

use std::sync::LazyLock;
use std::time::Duration;

use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

/// Called before any client is made.
#[expect(deprecated, reason = "the other provider takes minutes to build, for post-quantum TLS")]
pub fn choose_tls() {
    _ = rustls::crypto::ring::default_provider().install_default();
}

pub fn agent() -> &'static Agent {
    static AGENT: LazyLock<Agent> = LazyLock::new(|| {
        choose_tls();
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config =
            Agent::config_builder().tls_config(tls).http_status_as_error(false).max_redirects(0);
        config.timeout_global(Some(Duration::from_secs(300))).build().into()
    });
    &AGENT
}

/// The URL that a reply to a request for `url` points to.
pub fn location(response: &Response<Body>, url: &str) -> Option<String> {
    let location = response.headers().get("Location")?.to_str().ok()?;
    Some(url::Url::parse(url).ok()?.join(location).ok()?.into())
}
