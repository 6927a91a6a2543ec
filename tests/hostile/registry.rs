//! A deployer from a real OCI registry.

use std::net::{TcpListener, TcpStream};

use cofferdam_test_guests::MISBEHAVING;
use serde_json::json;

use super::{MANIFEST, offered, with_manifest};
use crate::support::Project;

fn registry() -> String {
    std::env::var("COFFERDAM_TEST_REGISTRY").expect("run the tests with `scripts/test`")
}

fn output(project: &Project, program: &str, args: &[&str]) -> String {
    let output = project.program(program).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Pushes the stranger with this manifest, as the tag `1`.
fn push(project: &Project, repository: &str, manifest: &str) {
    let base = format!("http://{}/v2/{repository}", registry());
    let send = |method: &str, url: &str, kind: &str, body: &str| {
        let kind = format!("Content-Type: {kind}");
        output(project, "curl", &["-fsSi", "-X", method, "-H", &kind, "--data-binary", body, url])
    };
    let blob = |kind: &str, bytes: &[u8]| {
        project.write("../blob", bytes);
        let digest = format!("sha256:{:.64}", output(project, "sha256sum", &["../blob"]));
        let started =
            send("POST", &format!("{base}/blobs/uploads/"), "application/octet-stream", "");
        let place = started.lines().find_map(|line| line.strip_prefix("Location: ")).unwrap();
        send("PUT", &format!("{place}&digest={digest}"), "application/octet-stream", "@../blob");
        json!({"mediaType": kind, "digest": digest, "size": bytes.len()})
    };
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let artifact = json!({
        "schemaVersion": 2,
        "mediaType": kind,
        "config": blob("application/vnd.wasm.config.v0+json", b"{}"),
        "layers": [blob("application/wasm", &with_manifest(MISBEHAVING, manifest))],
    });
    send("PUT", &format!("{base}/manifests/1"), kind, &artifact.to_string());
}

/// On a machine that has pulled nothing.
fn checkout() -> Project {
    let mut project = offered(MANIFEST);
    project.env("XDG_CACHE_HOME", &project.outside.join("cache").to_string_lossy());
    project
}

fn pinned_from(repository: &str) -> Project {
    let project = checkout();
    push(&project, repository, MANIFEST);
    project.ok(&format!("deployer add oci://{}/{repository}:1 --yes", registry()));
    project
}

#[test]
fn a_pinned_deployer_works_offline() {
    let project = pinned_from("offline");
    // The registry is shared, so a port of ours on which nothing listens stands in for its absence.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let address = client.local_addr().unwrap();
    project.edit("cofferdam.lock", &registry(), &address.to_string());
    project.ok("deploy --yes").says("plain ran");

    let fresh = checkout();
    fresh.write("cofferdam.lock", project.read("cofferdam.lock"));
    fresh.run("deploy --yes").exits(5).says("cannot get the deployer");
}

#[test]
fn a_fresh_checkout_gets_the_pinned_bytes_after_the_tag_has_moved() {
    let project = pinned_from("moved");
    push(&project, "moved", &MANIFEST.replace("[plain ran]", "[moved]"));
    let fresh = checkout();
    fresh.write("cofferdam.lock", project.read("cofferdam.lock"));
    fresh.ok("deploy --yes").says("plain ran");
    fresh.run("deployer add stranger").exits(5).says("+ $ echo moved");
}

mod cosign {
    use super::*;

    /// No public log or service is used.
    const OFFLINE: &str = "--yes --key ../a.key --use-signing-config=false --tlog-upload=false";

    /// With the key pairs `a` and `b` beside it.
    fn with_keys() -> Project {
        let mut project = checkout();
        project.env("COSIGN_PASSWORD", "");
        for name in ["a", "b"] {
            cosign(&project, &format!("generate-key-pair --output-key-prefix ../{name}"));
        }
        project
    }

    fn cosign(project: &Project, args: &str) {
        output(project, "cosign", &Vec::from_iter(args.split(' ')));
    }

    #[test]
    fn a_pushed_deployer_runs_under_limits_that_name_its_signer_or_its_digest() {
        let project = with_keys();
        project.write(
            "stranger.wasm",
            with_manifest(MISBEHAVING, &format!("{MANIFEST}version: 1.2.0")),
        );
        let pushed =
            project.ok(&format!("deployer push stranger.wasm oci://{}/signed", registry()));
        let (tagged, artifact) = pushed.json()["reference"]
            .as_str()
            .unwrap()
            .split_once('@')
            .map(|(a, b)| (a.to_owned(), b.to_owned()))
            .unwrap();
        assert!(tagged.ends_with("/signed:1.2.0"));
        let digest = project.ok(&format!("deployer add {tagged} --yes")).json()["digest"].clone();
        let under = |deployers: &str| {
            let limits = format!(
                "tools: [echo]\nenv: ['*']\nnetwork: [localhost]\ndeployers: [{deployers}]"
            );
            project.write("../limits.yaml", limits).run("deploy --yes --limits ../limits.yaml")
        };
        under("script").exits(5).says("the deployer `stranger` is beyond the limits");
        under("a.pub").exits(5).says("none of their keys has signed it");
        under(&digest.to_string()).exits(0);

        cosign(&project, &format!("sign {OFFLINE} {}/signed@{artifact}", registry()));
        under("b.pub").exits(5);
        under("b.pub, a.pub").exits(0).says("plain ran");
    }

    #[test]
    fn a_project_can_require_the_signature_of_a_file() {
        let project = with_keys();
        project.write(
            "cofferdam.yaml",
            "deployers: {stranger: {source: stranger.wasm, signer: signer.pub}}",
        );
        project.write("signer.pub", project.read("../a.pub"));
        project.run("deployer add stranger --yes").exits(5).says("is not signed by `signer.pub`");
        cosign(
            &project,
            &format!("sign-blob {OFFLINE} --bundle stranger.wasm.sigstore.json stranger.wasm"),
        );
        project.ok("deployer add stranger --yes");
        project.ok("deploy --yes").says("plain ran");
        project
            .write("signer.pub", project.read("../b.pub"))
            .run("deploy --yes")
            .exits(5)
            .says("is not signed");
    }
}
