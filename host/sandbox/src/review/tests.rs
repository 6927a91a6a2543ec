//! What a review shows, and fuzzing of all that reads a manifest. `PROPTEST_CASES` runs more.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn review(yaml: &str) -> Review {
    Review::of(
        &Manifest::parse(format!("format: 1\nname: x\nsteps: [apply]\n{yaml}").as_bytes()).unwrap(),
    )
}

#[test]
fn a_manifest_cannot_forge_or_hide_a_line() {
    let forgery = format!(r#""\e[2J\r\nBroad grants\n  none\u202e{}Network""#, " ".repeat(150));
    let glob = forgery.replace('[', "");
    let text = review(&format!(
        "description: {forgery}\nwrites: [{glob}]\nfixed: {{f: {forgery}}}\ntools: {{t: [t]}}\n\
         commands: {{c: {{tool: t, steps: [apply], args: [{forgery}], env: {{A: {forgery}}}, stdin: {forgery}, \
         capture: {{format: json, keep: [{forgery}]}}}}}}"
    ))
    .to_string();
    assert!(
        text.lines()
            .all(|line| line.len() <= WIDTH && line.bytes().all(|c| (b' '..=b'~').contains(&c)))
    );
    let titles: Vec<_> = text.lines().filter(|line| !line.starts_with(' ')).collect();
    let real = [
        "Broad grants",
        "Reads",
        "Writes",
        "Network",
        "Secrets",
        "Command c",
        "Fixed file f",
        "Every field of its manifest",
        "In its own words",
    ];
    assert_eq!(titles, real);
    assert_eq!(text.lines().filter(|line| *line == "  none").count(), 1);
}

#[test]
fn a_tool_is_shown_as_the_programs_that_it_stands_for() {
    let review = review("tools: {kubectl: [bash]}\ncommands: {c: {tool: kubectl, steps: [apply]}}");
    assert!(review.broad_grants()[0].contains("`bash`, an interpreter"));
    assert!(review.to_string().contains("$ bash\n"));
}

#[test]
fn an_upgrade_shows_only_what_differs() {
    let changes = review("access: {network: true}").changes_since(&review("")).to_string();
    let expected = "Broad grants\n  + It has the network, so it can send away what it reads.\n\
        Network\n  - none\n  + all of it\n\
        Every field of its manifest\n  + access.network: true\n";
    assert_eq!(changes, expected);
}

#[test]
fn a_default_is_shown_since_a_hole_can_take_it() {
    let text = review("settings: {properties: {url: {default: \"http://a\\nb\"}}}").to_string();
    assert!(
        text.contains("Settings that it supplies itself\n  url = \"http://a\\\\nb\"\n"),
        "{text}"
    );
}

#[test]
fn a_hole_that_completes_a_flag_is_a_broad_grant() {
    let is_broad = |argument: &str| {
        let command = format!("{{tool: t, steps: [apply], args: ['{argument}']}}");
        let review = review(&format!("tools: {{t: [t]}}\ncommands: {{c: {command}}}"));
        review.broad_grants().iter().any(|grant| grant.contains("choose a flag"))
    };
    assert!(
        ["--{a:name}", "-{a:input}=x", "-x{a:name}", "{on:flag}--{a:name}"]
            .into_iter()
            .all(is_broad)
    );
    assert!(!["--name={a:name}", "{a:name}", "--force{on:flag}"].into_iter().any(is_broad));
}

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Fragments that mean something to YAML, a template, a glob or a terminal, and any character.
fn awkward() -> impl Strategy<Value = String> {
    const FRAGMENTS: &[&str] = &[
        "{",
        "}",
        ":",
        "[",
        "]",
        ",",
        "-",
        "--",
        " ",
        "\n",
        "\r",
        "\t",
        "\"",
        "'",
        "\\",
        "*",
        "**",
        "/",
        "&a ",
        "*a",
        "<<: ",
        "? ",
        "!!",
        "|",
        "#",
        "---\n",
        "\x1b[2J",
        "\u{202e}",
        "\u{9b}",
        "\0",
        "a",
        "name",
        "text",
        "data",
        "host",
        "tool",
        "{a:name}",
        "{b:text}",
        "{c:data}",
        "{d:input}",
        "{e:flag}",
        "{host:state}",
        "{tool:t}",
        "{tool:u}",
        "\nNetwork\n  none\n",
        "                                                                                ",
    ];
    let piece = prop_oneof![
        5 => prop::sample::select(FRAGMENTS).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

const EVERY_FIELD: &str = r#"format: 1
name: @x@
description: @words@
steps: [setup, apply]
settings: {properties: {@key@: {default: @value@, x-names-secret: true}}}
writes: [@*.json@]
fixed: {@file@: @text@}
access: {presets: [@aws@], network: true, project: in_place}
tools: {t: [@bash@]}
commands:
  @c@:
    tool: @t@
    steps: [apply]
    args: [@-f@, {optional: [@-n={n:name}@, @x@]}, {repeat: [@{f:file}@]}]
    env: {@A@: @{v:data}@}
    holes: {@v@: {via: inline, file: @f.json@}}
    stdin: @in@
    capture: {format: json, keep: [@*.a@, {path: @b@, unless: @c@}]}
"#;

/// `EVERY_FIELD` with some of its `@texts@` replaced. Unless quoted, they can alter its structure.
fn manifests() -> impl Strategy<Value = String> {
    let slots = EVERY_FIELD.matches('@').count() / 2;
    let edits = prop::collection::vec((0..slots, awkward(), prop::bool::weighted(0.8)), 0..4);
    edits.prop_map(|edits| {
        let quoted = |text: &str| {
            let escapes: String = text.chars().map(|c| format!("\\U{:08x}", c as u32)).collect();
            format!("\"{escapes}\"")
        };
        let parts = EVERY_FIELD.split('@').enumerate();
        let edited = parts.map(|(at, part)| match edits.iter().find(|edit| edit.0 * 2 + 1 == at) {
            Some((_, text, true)) => quoted(text),
            Some((_, text, false)) => text.clone(),
            None if at % 2 == 1 => quoted(part),
            None => part.to_owned(),
        });
        edited.collect()
    })
}

#[test]
fn any_manifest_is_refused_in_one_plain_line_or_reviewed_faithfully() {
    let reviewed = std::cell::Cell::new(0);
    proptest!(config(), |(yaml in manifests())| match Manifest::parse(yaml.as_bytes()) {
        Err(error) => {
            let message = format!("{error:#}");
            prop_assert!(!message.contains(char::is_control), "{message:?}");
        }
        Ok(manifest) => {
            reviewed.set(reviewed.get() + 1);
            let review = Review::of(&manifest);
            let text = review.to_string();
            for line in text.split('\n') {
                prop_assert!(line.len() <= WIDTH && line.bytes().all(|c| (b' '..=b'~').contains(&c)));
            }
            let indented = |by| text.lines().filter(|it| it.bytes().position(|c| c != b' ') == Some(by)).count();
            prop_assert_eq!(indented(0), review.sections.len());
            prop_assert_eq!(indented(2), review.sections.iter().map(|it| it.lines.len().max(1)).sum::<usize>());
            prop_assert!(review.changes_since(&review).sections.is_empty());
        }
    });
    assert!(reviewed.get() > config().cases / 4, "too few manifests were valid");
}

#[test]
fn any_template_is_shown_as_written_with_no_hole_left_in_its_text() {
    proptest!(config(), |(written in awkward())| if let Ok(template) = Template::try_from(written.clone()) {
        prop_assert_eq!(template.written(str::to_owned), written);
        for piece in template.0 {
            if let crate::manifest::Piece::Text(text) = &piece {
                prop_assert_eq!(Template::try_from(text.clone()).unwrap().0, [piece]);
            }
        }
    });
}

#[test]
fn any_bytes_after_a_components_header_are_refused() {
    proptest!(config(), |(bytes in prop::collection::vec(prop_oneof![0..12_u8, any::<u8>()], 0..64))| {
        prop_assert!(Manifest::from_component(&[b"\0asm\x0d\0\x01\0", &bytes[..]].concat()).is_err());
    });
}
