//! The keys of an environment.

use super::Shape::{
    self, Any, Count, Data, Flag, List, ListBy, OneOf, Private, Record, Store, Text,
};
use super::common::*;
use super::{Key, key, required};
use crate::ValueType;
use crate::tokens::Tokens::{Literal, Outputs};

const KEY: Key = required("key", Text).about("What tokens and tools call it");
const DEFAULT: Key = key("default", Data(Literal)).about("For when the store has no value");
const ABOUT_VALUE: &str = "The value, or what its store knows it by";

const VARIABLE: Shape = Record(&[
    KEY,
    required(
        "store",
        Store(&[
            "constant",
            "environment",
            "artifact",
            "azure-appconfig",
            "consul",
            "vault",
            "infisical",
            "etcd",
        ]),
    ),
    required("value", Data(Outputs)).about(ABOUT_VALUE),
    key("type", OneOf(ValueType::NAMES)),
    DEFAULT,
    key("field", Any).v2(),
    key("version", Any),
    DESCRIPTION,
]);

const FEATURE: Shape = Record(&[
    KEY,
    required("store", Store(&["constant", "environment", "azure-appconfig", "flagsmith"])),
    required("value", Data(Literal)).about(ABOUT_VALUE),
    DEFAULT,
    key("version", Any),
    DESCRIPTION,
]);

const SECRET: Shape = Private(&Record(&[
    KEY,
    required(
        "store",
        Store(&[
            "constant",
            "environment",
            "github",
            "file",
            "azure-keyvault",
            "bitwarden",
            "vault",
            "infisical",
        ]),
    ),
    required("value", Data(Literal)).about(ABOUT_VALUE),
    key("generate", Record(&[key("type", Text), key("length", Count(1, 4096))]))
        .about("How `secrets init` makes it up"),
    key("rotate", Any),
    key("version", Any),
    DESCRIPTION,
]));

const RESOURCE_OVERRIDE: Shape = Record(&[
    required("resource", Text),
    key("enabled", Flag),
    key("role", VALUE),
    key("count", Count(1, 100)),
    key("firewalls", NAMES),
    key("depends_on", NAMES),
    CONFIGURATION,
    CUSTOM,
    LABELS,
    TAGS,
    DESCRIPTION,
]);

const MODULE_OVERRIDE: Shape = Record(&[
    required("module", Text),
    key("resource", Text),
    key("namespace", Text),
    key("slot_type", Text),
    key("enabled", Flag),
    key("chart_version", VALUE),
    key("services", ListBy("name", &Record(&[required("name", Text), key("image", VALUE)]))),
    key("configuration", TOOL_MAP),
    DESCRIPTION,
]);

const PROVIDER_OVERRIDE: Shape =
    Record(&[required("provider", Text), key("file", Text), CONFIGURATION, DESCRIPTION]);

const OVERRIDES: Shape = Record(&[
    PROPERTIES,
    key("resources", ListBy("resource", &RESOURCE_OVERRIDE)),
    key("modules", List(&MODULE_OVERRIDE)),
    key("providers", ListBy("provider", &PROVIDER_OVERRIDE)),
    key("remotes", Any),
    key("includes", Any),
    key("output_files", Any),
]);

pub const ENVIRONMENT: Shape = Record(&[
    PROPERTIES,
    CUSTOM,
    key("variables", ListBy("key", &VARIABLE)),
    key("features", ListBy("key", &FEATURE)),
    key("secrets", ListBy("key", &SECRET)),
    key("overrides", OVERRIDES).v1(),
    key("promotion", Any).v1(),
    LIFECYCLE.v1(),
]);
