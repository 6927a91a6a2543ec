//! Both tools build the same project, and every file is compared by its parsed value.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value as Json;

use super::{EARLY, Release, V1, V2, parse};

/// Every allowed difference: its name in `docs/from-strata.md`, and where it shows, as globs for
/// `RELEASE FILE#POINTER`.
#[rustfmt::skip]
const ALLOWED: &[(&str, &str)] = &[
    ("strata's own records", "* platform.json#, * platform.yaml#, * manifest.json#, * sbom.json#, * tenant.json#, * tenant.yaml#, * resolved.yaml#, */tf_required_*.json#"),
    ("Further files", "* .cofferdam-build.json#, */.env#, 2.* strata.auto.json#, 2.*/meta.yaml#/chartRepository"),
    ("What later releases write", "0.1.1 terraform/custom.*, 0.1.1 terraform/flags.*, 0.1.1 terraform/properties.*, 0.1.1 terraform/variables.*, 0.1.1 site/local_chart/Chart.yaml#, 0.1.1 site/local_chart/templates/*"),
    ("The files that declare `var.strata`", "2.*/strata_variables.tf#, 2.*/strata_secrets.tf#, 2.*/strata_locals.tf#, 2.*/strata_locals_override.tf#"),
    ("Secrets in `strata.auto.json`", "2.*/strata.auto.json#/properties/hidden"),
    ("Several types of resource", "*/resx_object-store.auto.*/big_server, */resx_server.auto.*/plain_bucket"),
    ("A resource's entry and overrides", "1.*/big_server/configuration/added, 1.*/big_server/configuration/cpu/cores, 1.*/big_server/labels/zone, 1.*/big_server/labels/tier, 1.*/big_server/tags, 1.*/big_server/count, 1.*/big_server/role, 1.*/firewall"),
    ("A module's entry and overrides", "1.*/web-worker/image, 1.*/remote_chart/meta.yaml#/chartVersion, 1.*/remote_chart/values.yaml#/size, 2.*/nested/b, 2.*/modules/web/configuration/other"),
    ("`enabled: false`", "1.*/spare_server, 2.*#/strata/modules/agent, 2.*#/strata/namespaces/site/modules"),
    ("A module's `configuration` and `files`", "*/docker-compose.yml#/networks, 0.1.1 *values.yaml#/cached, 0.1.1 *values.yaml#/nested, 0.1.1 *values.yaml#/replicas, 0.1.1 *values.yaml#/size, 0.1.1 *values.yaml#/token, 2.*/extra.conf#, 2.*/copied.conf#, 2.*/html/a.html#, 2.*/conf/tool.conf#"),
    ("A mount with no source", "*/web-probe/volumes, *#/volumes/site_web_scratch"),
    ("A mount from a bare path", "*/services/database/volumes/0"),
    ("A service's health check", "*/web-probe/healthcheck, */web-worker/healthcheck/test/1"),
    ("A local chart's `values.yaml`", "*/values.yaml#/default"),
    ("`var` and `feature` in a Helm service", "*/values.yaml#/local_chart-api/env/USE_CACHE, */values.yaml#/local_chart-api/env/WORKERS"),
    ("Names with `_` or `-`", "1.*/meta.yaml#/releaseName, 1.*#/strata_object-store, 1.*#/strata_object_store"),
    ("Firewalls and networks for Ansible", "1.*/strata_firewalls.yml#*/direction, 1.*/strata_firewalls.yml#*/proto, 1.*/strata_firewalls.yml#*/permission, 1.*/strata_networks.yml#*/address_space, 1.*/strata_networks.yml#*/b/cidr"),
];

/// Where two builds differ, as `FILE#POINTER`, with what each has there.
fn differences(theirs: &Path, ours: &Path) -> Vec<(String, String)> {
    let files = [theirs, ours].into_iter().flat_map(|folder| {
        let files = walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file());
        files
            .map(move |file| file.path().strip_prefix(folder).unwrap().to_str().unwrap().to_owned())
    });
    let mut found = Vec::new();
    for file in BTreeSet::from_iter(files) {
        let [theirs, ours] = [theirs, ours].map(|folder| {
            let text = std::fs::read_to_string(folder.join(&file)).ok()?;
            let is_data = [".json", ".yml", ".yaml"].iter().any(|end| file.ends_with(end));
            Some(parse(&text).filter(|_| is_data).unwrap_or(text.into()))
        });
        compare(&format!("{file}#"), theirs.as_ref(), ours.as_ref(), &mut found);
    }
    found
}

fn compare(
    at: &str,
    theirs: Option<&Json>,
    ours: Option<&Json>,
    found: &mut Vec<(String, String)>,
) {
    match (theirs, ours) {
        (Some(Json::Object(theirs)), Some(Json::Object(ours))) => {
            for key in BTreeSet::from_iter(theirs.keys().chain(ours.keys())) {
                compare(&format!("{at}/{key}"), theirs.get(key), ours.get(key), found);
            }
        }
        (Some(Json::Array(theirs)), Some(Json::Array(ours))) if theirs.len() == ours.len() => {
            for (index, (theirs, ours)) in theirs.iter().zip(ours).enumerate() {
                compare(&format!("{at}/{index}"), Some(theirs), Some(ours), found);
            }
        }
        (Some(Json::Number(theirs)), Some(Json::Number(ours)))
            if theirs.as_f64() == ours.as_f64() => {}
        (Some(Json::String(theirs)), Some(ours)) if is_filled(theirs, ours, at) => {}
        _ if theirs == ours => {}
        _ => found.push((at.to_owned(), format!("strata: {theirs:?}\n  ours: {ours:?}"))),
    }
}

/// Whether ours is strata's text as its deploy fills it, but for the type of a whole token.
fn is_filled(theirs: &str, ours: &Json, at: &str) -> bool {
    const VALUES: [(&str, &str); 7] = [
        ("${var:SIZE}", "3"),
        ("${var:ADDRESS}", "10.0.0.2"),
        ("${var:RANGE}", "10.2.0.0/16"),
        ("${feature:CACHE}", "false"),
        ("${value:tenant.acme.meta.name}", "acme"),
        ("${secret:DB_PASSWORD}", "${DB_PASSWORD}"),
        ("${secret:API_TOKEN}", "${API_TOKEN}"),
    ];
    let filled =
        VALUES.iter().fold(theirs.to_owned(), |text, (token, value)| text.replace(token, value));
    match ours {
        _ if filled == theirs => false,
        Json::String(ours) if theirs.starts_with("${secret:") && at.contains("tfvars") => {
            ours.starts_with("__strata_secret__:")
        }
        Json::String(ours) => *ours == filled,
        typed => serde_json::from_str::<Json>(&filled).is_ok_and(|parsed| parsed == *typed),
    }
}

/// `*` stands for anything.
fn matches(glob: &str, text: &str) -> bool {
    match glob.split_once('*') {
        None => glob == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len())
                .any(|skipped| text.get(skipped..).is_some_and(|end| matches(rest, end)))
        }),
    }
}

fn build_with_both(release: Release) -> Vec<(String, String)> {
    let project = release.project();
    project.ok(&format!("validate {}", release.deployment));
    project.ok(&format!("build {} --out ../ours", release.deployment));
    let flag = if release == V2 { "" } else { "--file" };
    release.run(&project, &format!("build run {flag} {}", release.deployment));
    let theirs = std::fs::read_dir(project.root.join("build")).unwrap().next().unwrap().unwrap();
    let found = differences(&theirs.path(), &project.outside.join("ours"));
    found.into_iter().map(|(at, what)| (format!("{} {at}", release.version), what)).collect()
}

#[test]
fn builds_differ_only_as_the_manual_says() {
    let found: Vec<_> = [EARLY, V1, V2].into_iter().flat_map(build_with_both).collect();
    let globs = || ALLOWED.iter().flat_map(|(_, globs)| globs.split(", "));

    let unexpected = found.iter().filter(|(at, _)| !globs().any(|glob| matches(glob, at)));
    let unexpected: Vec<_> = unexpected.map(|(at, what)| format!("{at}\n{what}")).collect();
    assert!(unexpected.is_empty(), "{}", unexpected.join("\n"));

    let outdated: Vec<_> =
        globs().filter(|glob| !found.iter().any(|(at, _)| matches(glob, at))).collect();
    assert!(outdated.is_empty(), "these no longer differ: {outdated:#?}");

    let manual =
        std::fs::read_to_string(crate::support::repository().join("docs/from-strata.md")).unwrap();
    for (name, _) in ALLOWED {
        assert!(manual.contains(&format!("| {name} |")), "the manual has no row for `{name}`");
    }
}
