//! A ledger on a real S3 server. `COFFERDAM_TEST_ROUNDS` sets how long the races are.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::relay::Relay;
use super::{name_ledger, two_scripts};
use crate::support::{Documents, Project};

fn server() -> String {
    std::env::var("COFFERDAM_TEST_SEAWEEDFS").unwrap()
}

fn rounds(usual: u32) -> u32 {
    std::env::var("COFFERDAM_TEST_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

/// Gives the project a ledger of its own in the bucket, and that one's prefix.
fn in_bucket(project: &mut Project) -> String {
    let prefix = project.outside.file_name().unwrap().to_string_lossy().replace('.', "");
    name_ledger(project, &format!("s3://ledgers/{prefix}"));
    project.env("AWS_ACCESS_KEY_ID", "test-key-id").env("AWS_SECRET_ACCESS_KEY", "test-secret-key");
    project
        .env("AWS_EC2_METADATA_DISABLED", "true")
        .env("AWS_ENDPOINT_URL", &format!("http://{}", server()));
    prefix
}

fn through_relay(project: &mut Project, latency: Duration) -> Relay {
    let relay = Relay::to(server(), latency);
    project.env("AWS_ENDPOINT_URL", &format!("http://{}", relay.address));
    relay
}

/// All that the bucket holds below the prefix, as curl gets it.
fn contents(project: &Project, prefix: &str) -> String {
    let get = |paths: Vec<String>| {
        let login = "-sf --aws-sigv4 aws:amz:us-east-1:s3 --user test-key-id:test-secret-key -H x-amz-content-sha256:UNSIGNED-PAYLOAD";
        let urls = paths.iter().map(|path| format!("http://{}/ledgers{path}", server()));
        String::from_utf8(
            project.program("curl").args(login.split(' ')).args(urls).output().unwrap().stdout,
        )
        .unwrap()
    };
    let listing = get(vec![format!("?list-type=2&prefix={prefix}")]);
    get(listing
        .split("<Key>")
        .skip(1)
        .map(|rest| format!("/{}", rest.split('<').next().unwrap()))
        .collect())
}

#[test]
fn of_eight_checkouts_that_race_never_two_hold_the_lease() {
    let step = "mkdir $WORLD/held; echo \"$WORK_PATH\" >>$WORLD/turns; sleep 0.02";
    let mut project = two_scripts(&format!("set -e; {step}"), "rmdir $WORLD/held");
    in_bucket(&mut project);
    let (checkouts, mut winners) = ([(); 8].map(|()| project.checkout()), Vec::new());
    for round in 0..rounds(4) {
        let racing = checkouts.each_ref().map(|it| it.start("--json deploy --yes"));
        let (won, lost): (Vec<_>, Vec<_>) =
            racing.map(|it| it.finish()).into_iter().partition(|it| it.code == Some(0));
        lost.into_iter().for_each(|ran| _ = ran.exits(4));
        assert!(!won.is_empty(), "round {round}");
        winners.extend(won.iter().map(|ran| ran.json()["run"].clone()));
    }
    assert_eq!(project.read("../world/turns").lines().count(), winners.len());
    let runs = project.ok("runs").json()["runs"].as_array().unwrap().clone();
    assert!(
        runs.len() == winners.len()
            && runs.iter().all(|it| winners.contains(&it["run"]) && it["outcome"] == "done")
    );
}

#[test]
fn a_bucket_that_cannot_be_reached_stops_the_run_with_the_cause() {
    let mut project = two_scripts("echo a ran", "true");
    let prefix = in_bucket(&mut project);
    project.ok("deploy --yes");
    let stops = |project: &Project, cause: &str| {
        project
            .run("deploy --yes")
            .exits(1)
            .says("cannot use the ledger `s3://")
            .says(cause)
            .never_says("a ran");
    };
    stops(project.checkout().env("AWS_SECRET_ACCESS_KEY", "another"), "SignatureDoesNotMatch");
    stops(project.checkout().env("AWS_ACCESS_KEY_ID", ""), "there is no login");
    let mut other = project.checkout();
    let relay = through_relay(&mut other, Duration::ZERO);
    relay.cut(true);
    stops(&other, "error sending request");
    relay.cut(false);
    name_ledger(&mut other, &format!("s3://ledgres/{prefix}"));
    stops(&other, "NoSuchBucket");
}

#[test]
fn a_profile_logs_in_through_a_stand_in_for_the_aws_program() {
    let mut project = two_scripts("true", "true");
    let prefix = in_bucket(&mut project);
    name_ledger(&mut project, &format!("s3://ledgers/{prefix}?profile=team"));
    let login = r#"{"Version": 1, "AccessKeyId": "test-key-id", "SecretAccessKey": "test-secret-key", "Expiration": "2999-01-01T00:00:00+00:00"}"#;
    project.write("../bin/aws", format!("#!/bin/sh\necho \"$*\" >>$WORLD/calls; echo '{login}'"));
    std::fs::set_permissions(project.outside.join("bin/aws"), PermissionsExt::from_mode(0o755))
        .unwrap();
    project.env("PATH", &format!("{}/bin:/usr/bin:/bin", project.outside.display()));
    project.env("AWS_SECRET_ACCESS_KEY", "another").ok("deploy --yes");
    assert_eq!(
        project.read("../world/calls"),
        "configure export-credentials --format=process --profile=team\n"
    );
}

mod s3 {
    use super::*;

    #[test]
    fn a_server_that_passes_over_conditions_is_refused() {
        let mut project = two_scripts("true", "true");
        in_bucket(&mut project);
        name_ledger(
            &mut project,
            &format!("s3://state/ledger?endpoint={}", std::env::var("COFFERDAM_TEST_S3").unwrap()),
        );
        project.run("deploy --yes").exits(1).says("does not honour conditional writes");
    }
}

mod terraform {
    use super::*;
    use crate::ledger::KEY;
    use crate::support::{CANARY, HttpBackend};
    use crate::terraform::{module, using};

    const MODULE: &str = r#"variable "token" {}
        terraform {
          backend "http" {}
        }
        resource "terraform_data" "x" {
          count = 2
          input = var.token
          provisioner "local-exec" { command = "echo ${self.id} >> $WORLD/made" }
        }
        output "login" {
          value = "app:${var.token}"
          sensitive = true
        }"#;

    /// Gives the ledger's prefix too.
    fn two_stages(backend: &HttpBackend) -> (Project, String) {
        let mut project = using("tofu", Project::new());
        let mut documents = Documents::default()
            .environment("secrets: [{key: token, store: environment, value: TOKEN}]");
        for (name, after) in [("a", ""), ("b", "a")] {
            let at = format!("{}/{name}", backend.url);
            let keys = format!(
                "backend: {{type: http, configuration: {{address: '{at}', lock_address: '{at}.lock', unlock_address: '{at}.lock'}}}}"
            );
            documents = documents.terraform_with(name, after, &keys);
            project.write(&format!("{name}/main.tf"), MODULE);
        }
        documents.write(&project);
        let prefix = in_bucket(project.env("TOKEN", CANARY).env("COFFERDAM_LEDGER_KEY", KEY));
        project
            .write("cofferdam.yaml", project.read("cofferdam.yaml") + "tools: {terraform: tofu}");
        (project, prefix)
    }

    /// Stops one deploy at a moment that its number decides, and has another checkout finish the work.
    /// Gives how long the first took.
    fn round(number: u32, whole_run: Option<Duration>) -> Duration {
        let backend = HttpBackend::start();
        let (mut first, prefix) = two_stages(&backend);
        let second = first.checkout();
        let relay = through_relay(&mut first, Duration::ZERO);
        whole_run.iter().for_each(|_| _ = first.env("COFFERDAM_LEASE_SECONDS", "3"));
        let (started, running) = (Instant::now(), first.start("deploy --yes"));
        if let Some(whole_run) = whole_run {
            // Multiples of the golden ratio spread evenly over the run, however many there are.
            std::thread::sleep(whole_run.mul_f64((f64::from(number) * 0.618_033_988_75).fract()));
            match [
                Some(Signal::KILL),
                Some(Signal::STOP),
                None,
                Some(Signal::INT),
                Some(Signal::KILL),
            ][number as usize % 5]
            {
                Some(signal) => running.signal(signal),
                None => relay.cut(true),
            }
        } else {
            running.finish().exits(0);
            return started.elapsed();
        }
        // A tool that outlasts its run may save its state between this one's plan and its apply.
        let finish = "deploy --yes --lock-timeout 5m";
        let ran = second.run(finish).hides_canary();
        if ran.code != Some(0) {
            ran.says("Saved plan is stale");
            second.ok(finish);
        }
        relay.cut(false);
        running.signal(Signal::CONT);
        running.finish().hides_canary();

        let status = second.ok("status");
        for stage in ["a", "b"] {
            let (state, history) = (
                backend.state(&format!("/{stage}")).unwrap(),
                backend.history(&format!("/{stage}")),
            );
            assert!(
                state.matches("index_key").count() == 2 && !state.contains("tainted"),
                "round {number}: {state}"
            );
            let lineage =
                serde_json::from_str::<serde_json::Value>(&state).unwrap()["lineage"].to_string();
            assert_eq!(
                history.matches("\"lineage\"").count(),
                history.matches(&lineage).count(),
                "round {number}"
            );
            assert_ne!(status.stage(stage)["state"], "not deployed", "round {number}");
        }
        let (made, history) =
            (first.read("../world/made"), backend.history("/a") + &backend.history("/b"));
        assert!(
            made.lines().count() >= 4 && made.lines().all(|id| history.contains(id)),
            "round {number} lost a resource"
        );
        let stored = contents(&second, &prefix);
        assert!(
            stored.contains("\"sealed\"") && !stored.contains("canary") && !stored.contains(KEY),
            "round {number}"
        );
        started.elapsed()
    }

    #[test]
    fn a_holder_that_is_killed_paused_or_cut_off_loses_and_duplicates_nothing() {
        const LANES: u32 = 5;
        std::thread::scope(|scope| {
            for lane in 0..LANES {
                scope.spawn(move || {
                    let whole_run = round(lane, None);
                    for number in (lane + 1..=rounds(LANES)).step_by(LANES as usize) {
                        round(number, Some(whole_run));
                    }
                });
            }
        });
    }

    /// With `COFFERDAM_TEST_ROUNDS=50` and `--nocapture`, it gives the figures in the manual.
    #[test]
    #[expect(clippy::print_stdout, reason = "it measures too")]
    fn an_unchanged_deploy_reads_each_record_once_and_writes_none() {
        let (mut project, backend) = (using("tofu", Project::new()), HttpBackend::start());
        let names = ["a".to_owned(), "b".to_owned()]
            .into_iter()
            .chain((2..rounds(16)).map(|it| format!("s{it}")));
        let names = names.inspect(|name| module(&project, name, Some(&backend)));
        names.fold(Documents::default(), |all, name| all.terraform(&name, "")).write(&project);
        in_bucket(&mut project);
        project
            .write("cofferdam.yaml", project.read("cofferdam.yaml") + "tools: {terraform: tofu}")
            .ok("deploy --yes");
        for latency in [0, 50, 0, 50].map(Duration::from_millis) {
            let relay = through_relay(&mut project, latency);
            let started = Instant::now();
            project.ok("deploy --yes");
            let (took, (requests, in_a_row)) = (started.elapsed(), relay.count());
            println!("{latency:?}: {took:?}, {requests} requests, {in_a_row} in a row");
            // One request for each record; and in the background, one for each second of the audit log.
            assert!(
                requests as u64 <= u64::from(rounds(16)) + 10 + 2 * took.as_secs(),
                "{requests}"
            );
        }
    }
}
