//! Firewall, DNS and network documents, as the `/platform` input has them.

use super::loader::Loader;
use super::record::{Record, number, value_of};
use super::workspace::name_of;
use crate::document::Document;
use crate::{Node, NodeKind};

pub fn firewall(_: &mut Loader, document: &Document) -> Node {
    Record::of(&document.spec)
        .meta(document)
        .copy_or(&["reset"], &NodeKind::Bool(false))
        .copy_lists(&["defaults", "allow", "deny"])
        .extras()
        .build()
}

pub fn dns(loader: &mut Loader, document: &Document) -> Node {
    let zones = document.spec.items_at("zones").iter().map(|zone| {
        let records = zone.items_at("records").iter().map(|record| {
            let value = value_of(loader, record, &["value", "var", "secret", "output_key"]);
            Record::as_written(record)
                .without(&["var", "secret"])
                .set("value", value.filter(|_| record.get("output_key").is_none()))
                .set_some("secret_key", record.get("secret").cloned())
                .build()
        });
        (
            name_of(zone),
            Record::of(zone)
                .copy_or(&["ttl"], &number("3600"))
                .list("records", records)
                .extras()
                .build(),
        )
    });
    let record = Record::of(&document.spec).text("name", &*document.name).meta(document);
    record.copy(&["provider"]).map("zones", zones).build()
}

pub fn network(loader: &mut Loader, document: &Document) -> Node {
    let networks = document.spec.items_at("networks").iter().map(|network| {
        let record = Record::of(network).list(
            "address_space",
            network.items_at("address_space").iter().filter_map(|range| cidr(loader, range)),
        );
        let subnets = network.items_at("subnets").iter().map(|subnet| {
            let range = subnet.get("cidr").and_then(|range| cidr(loader, range));
            let record = Record::of(subnet).set("cidr", range).copy(&["description"]);
            (name_of(subnet), record.copy_maps(&["configuration", "custom"]).build())
        });
        let peerings = network.items_at("peerings").iter();
        let peerings = peerings
            .map(|peering| (name_of(peering), Record::of(peering).copy(&["target"]).build()));
        (
            name_of(network),
            record.map("subnets", subnets).map("peerings", peerings).extras().build(),
        )
    });
    let record = Record::of(&document.spec).text("name", &*document.name).meta(document);
    record.map("networks", networks).build()
}

fn cidr(loader: &mut Loader, range: &Node) -> Option<Node> {
    if range.is_map() {
        value_of(loader, range, &["value", "var", "secret"])
    } else {
        Some(range.clone())
    }
}
