//! The host's own HTTP client. It trusts the system's certificates, and honours proxy variables.

use std::sync::LazyLock;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

#[expect(deprecated, reason = "the other provider takes minutes to build, for post-quantum TLS")]
pub fn agent() -> &'static Agent {
    static AGENT: LazyLock<Agent> = LazyLock::new(|| {
        _ = rustls::crypto::ring::default_provider().install_default();
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let config = Agent::config_builder().tls_config(tls).http_status_as_error(false);
        config.timeout_global(Some(Duration::from_secs(300))).build().into()
    });
    &AGENT
}
