//! The keys of the kinds that pass through to deployers: provider, resource, firewall, dns, network.

use super::Shape::{self, Any, Either, Flag, List, ListBy, OneOf, Record, Text};
use super::common::*;
use super::{Key, key, required};

const PROVIDER_PROPERTIES: Shape = Record(&[
    required("type", VALUE),
    required("region", VALUE),
    key("display_name", VALUE).v2(),
    key("location", VALUE),
    key("organization", VALUE),
    key("version", VALUE),
    key("engine", VALUE).v1(),
]);

/// v2 moved `properties` up into the spec after its alpha, so either form is accepted there.
pub const PROVIDER: Shape = Record(&[
    required("properties", PROVIDER_PROPERTIES).v1(),
    key("properties", PROVIDER_PROPERTIES).v2(),
    key("type", VALUE).v2(),
    key("region", VALUE).v2(),
    key("display_name", VALUE).v2(),
    CONFIGURATION,
    CUSTOM,
    DEFAULT_TAGS,
    LIFECYCLE,
    REFERENCES,
    key("authentication", Any),
]);

const RESOURCE_PROPERTIES: Shape = Record(&[
    required("provider_type", VALUE),
    required("resource_type", VALUE),
    key("unit_cost", VALUE),
    key("category", VALUE),
    key("subcategory", VALUE),
]);

const STORAGE: Shape = Record(&[
    key("install_path", VALUE),
    key("disks", DATA),
    key("volumes", DATA),
    key("parameters", DATA),
]);

pub const RESOURCE: Shape = Record(&[
    required("properties", RESOURCE_PROPERTIES).v1(),
    key("properties", RESOURCE_PROPERTIES).v2(),
    key("provider_type", VALUE).v2(),
    key("resource_type", VALUE).v2(),
    key("unit_cost", VALUE).v2(),
    key("category", VALUE).v2(),
    key("subcategory", VALUE).v2(),
    key("storage", STORAGE),
    key("dependencies", Any),
    CONFIGURATION,
    CUSTOM,
    DEFAULT_TAGS.v2(),
    CUSTOM_TAGS.v2(),
    LIFECYCLE,
    REFERENCES,
]);

const DIRECTION: Key = required("direction", OneOf(&["in", "out"]));
const VALUE_OR_LIST: Shape = Either(&[VALUE, VALUES]);

const RULES: Shape = List(&Record(&[
    DIRECTION,
    key("proto", VALUE),
    key("port", VALUE_OR_LIST),
    key("from", VALUE_OR_LIST),
    key("to", VALUE_OR_LIST),
    key("interface", VALUE),
    key("comment", Any),
    key("name", VALUE).v2(),
    key("priority", VALUE).v2(),
    CUSTOM.v2(),
]));

pub const FIREWALL: Shape = Record(&[
    key("reset", Flag),
    key("defaults", List(&Record(&[DIRECTION, key("permission", VALUE), key("comment", Any)]))),
    key("allow", RULES),
    key("deny", RULES),
    CONFIGURATION.v2(),
    CUSTOM.v2(),
    DEFAULT_TAGS.v2(),
    CUSTOM_TAGS.v2(),
]);

const RECORD: Shape = Record(&[
    required("name", VALUE),
    required("type", VALUE),
    key("value", VALUE).v1(),
    key("var", Text).v1(),
    key("secret", Text).v1(),
    key("output_key", Text).v1(),
    required("value", VALUE).v2(),
    key("ttl", VALUE),
    key("priority", VALUE),
    CUSTOM.v2(),
    key("notes", Any).v2(),
    DESCRIPTION,
]);

const ZONE: Shape = Record(&[
    required("name", Text),
    key("ttl", VALUE),
    key("records", List(&RECORD)),
    CONFIGURATION.v2(),
    CUSTOM.v2(),
    DEFAULT_TAGS.v2(),
    CUSTOM_TAGS.v2(),
    DESCRIPTION,
]);

pub const DNS: Shape =
    Record(&[key("provider", VALUE), required("zones", ListBy("name", &ZONE)), REFERENCES.v1()]);

const V1_CIDR: Shape =
    Either(&[VALUE, Record(&[key("value", VALUE), key("var", Text), key("secret", Text)])]);

const SUBNET: Shape = Record(&[
    required("name", Text),
    required("cidr", V1_CIDR).v1(),
    required("cidr", VALUE).v2(),
    CONFIGURATION.v2(),
    CUSTOM.v2(),
    DESCRIPTION,
]);

const ONE_NETWORK: Shape = Record(&[
    required("name", Text),
    required("address_space", List(&V1_CIDR)).v1(),
    required("address_space", VALUES).v2(),
    required("subnets", ListBy("name", &SUBNET)),
    key(
        "peerings",
        ListBy("name", &Record(&[required("name", Text), key("target", VALUE), DESCRIPTION])),
    ),
    CONFIGURATION.v2(),
    CUSTOM.v2(),
    DEFAULT_TAGS.v2(),
    CUSTOM_TAGS.v2(),
    DESCRIPTION,
]);

pub const NETWORK: Shape =
    Record(&[required("networks", ListBy("name", &ONE_NETWORK)), REFERENCES.v1()]);
