//! A stage's `health_checks`.

use std::time::Duration;

use super::loader::Loader;
use super::workspace::name_of;
use crate::{HealthCheck, Node, NodeKind, Part, Probe, Token};

const DEFAULT_STATUS: u16 = 200;
const DEFAULT_SECONDS: u64 = 10;

pub fn check(loader: &mut Loader, stage: &str, entry: &Node) -> Option<HealthCheck> {
    let kind = entry.str_at("type")?;
    let (probe, address, unused): (_, _, &[_]) = match kind {
        "http" => {
            let expect_status = entry.number_at("expect_status").unwrap_or(DEFAULT_STATUS);
            (Probe::Http { expect_status }, "url", &["host", "port"])
        }
        _ => (Probe::Tcp, "host", &["url", "expect_status"]),
    };
    for (key, member) in entry.members().filter(|(key, _)| unused.contains(key)) {
        let message = format!("a health check of type `{kind}` has no `{key}`");
        loader.error(&member.place, message, "remove it, or change the `type`");
    }

    let (form, node) = loader.required_choice(entry, &[address, "output_key"])?;
    let mut parts = match form {
        "output_key" => {
            let (stage, key) = (stage.to_owned(), node.as_str()?.to_owned());
            vec![Part::Token(Token::Output { stage, key })]
        }
        _ => parts_of(node),
    };
    if form == "host" {
        loader.required_choice(entry, &["port"]);
    }
    if let Some(port) = entry.get("port") {
        parts.push(Part::Text(":".to_owned()));
        parts.extend(parts_of(port));
    }
    let target = Node::new(NodeKind::Template(parts), &node.place);
    for (token, place) in target.tokens() {
        if matches!(token, Token::Secret(_)) {
            let message = format!("`{token}` cannot be in a health check, whose address is shown");
            loader.error(place, message, "check an address that needs no secret");
        }
    }
    let has_tokens = !target.tokens().is_empty();
    Some(HealthCheck {
        name: name_of(entry).to_owned(),
        place: entry.place.clone(),
        probe,
        target: if has_tokens {
            target.to_text()
        } else {
            Node::text(target.as_written().to_text(), &node.place)
        },
        timeout: Duration::from_secs(entry.number_at("timeout").unwrap_or(DEFAULT_SECONDS)),
    })
}

fn parts_of(node: &Node) -> Vec<Part> {
    match &node.kind {
        NodeKind::Template(parts) => parts.clone(),
        _ => vec![Part::Text(node.spelling().unwrap_or_default().to_owned())],
    }
}
