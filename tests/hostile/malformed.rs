//! A bad component or manifest is refused with a message, and pins nothing.

use cofferdam_test_guests::MISBEHAVING;

use super::{MANIFEST, installed_with, offered, with_manifest};

const HEAD: &str = "format: 1\nname: stranger\nsteps: [apply]\n";

#[track_caller]
fn is_refused(component: &[u8], reason: &str) {
    let project = offered(MANIFEST);
    let ran =
        project.write("stranger.wasm", component).run("deployer add stranger stranger.wasm --yes");
    assert!(!ran.exits(3).says(reason).stderr.contains('\x1b'));
    assert!(!project.exists("cofferdam.lock"));
}

#[test]
fn a_malformed_component_is_refused() {
    let whole = with_manifest(MISBEHAVING, MANIFEST);
    is_refused(b"#!/bin/sh", "it is not WebAssembly");
    is_refused(&whole[..whole.len() / 2], "it is not WebAssembly");
    is_refused(MISBEHAVING, "it has 0 `cofferdam:manifest` sections");
    is_refused(&with_manifest(&whole, HEAD), "it has 2 `cofferdam:manifest` sections");
    for empty in [b"\0asm\x01\0\0\0", b"\0asm\x0d\0\x01\0"] {
        is_refused(
            &with_manifest(empty, MANIFEST),
            "not a component of the `cofferdam:deployer` world",
        );
    }
}

#[test]
fn a_component_that_imports_anything_else_is_refused() {
    let (known, unknown) = (b"deployer/memo", b"deployer/exec");
    let mut component = MISBEHAVING.to_vec();
    for at in (0..MISBEHAVING.len()).filter(|&at| MISBEHAVING[at..].starts_with(known)) {
        component[at..at + known.len()].copy_from_slice(unknown);
    }
    is_refused(&with_manifest(&component, MANIFEST), "cofferdam:deployer/exec");
}

#[test]
fn a_malformed_manifest_is_refused() {
    let aliases: String =
        (1..40).map(|n| format!("  a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (rest, reason) in [
        ("\"\\e[2Jshell\": true".to_owned(), "unknown field"),
        ("name: again".to_owned(), "duplicate"),
        ("tools: {t: [/bin/sh]}".to_owned(), "is not a name"),
        ("access: {presets: [always]}".to_owned(), "is not a preset"),
        ("access: {write: [/]}".to_owned(), "unknown field"),
        (format!("#{}", "x".repeat(300_000)), "larger than 256 KiB"),
        (format!("settings: {}", "[".repeat(100_000)), "manifest is not valid"),
        (format!("settings:\n  a0: &a0 x\n{aliases}"), "manifest is not valid"),
        (format!("writes: ['{}{}']", "{".repeat(50_000), "}".repeat(50_000)), "at most 100 globs"),
    ] {
        is_refused(&with_manifest(MISBEHAVING, &format!("{HEAD}{rest}")), reason);
    }
}

#[test]
fn a_settings_schema_reads_no_file_and_takes_little_time() {
    let doubling = (1..25).map(|n| {
        format!("d{n}: {{allOf: [{{$ref: '#/$defs/d{0}'}}, {{$ref: '#/$defs/d{0}'}}]}}, ", n - 1)
    });
    let doubling =
        format!("{{$ref: '#/$defs/d24', $defs: {{{} d0: {{}}}}}}", doubling.collect::<String>());
    let validating =
        |schema: &str| installed_with(&format!("{HEAD}settings: {schema}")).run("validate");
    for (schema, reason) in [
        ("{$ref: 'private.yaml'}", "not a pointer into itself"),
        ("{allOf: [{$ref: '#'}]}", "refers to itself"),
        (&doubling, "is too large"),
        ("{properties: {target: {pattern: '(a{1000}){1000}'}}}", "is not valid"),
    ] {
        validating(schema).exits(3).says(reason);
    }
    validating("{properties: {target: {$ref: '#/$defs/a'}}, $defs: {a: {pattern: ^pl}}}").exits(0);
}
