//! The keys of an environment's variables, features and secrets.

use super::Shape::{self, Any, Count, Data, OneOf, Private, Record, Store, Text};
use super::common::DESCRIPTION;
use super::{Key, key, required};
use crate::ValueType;
use crate::tokens::Tokens::{Literal, Outputs};

const KEY: Key = required("key", Text).about("What tokens and tools call it");
const DEFAULT: Key = key("default", Data(Literal)).about("For when the store has no value");
const ABOUT_VALUE: &str = "The value, or what its store knows it by";

pub const VARIABLE: Shape = Record(&[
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

pub const FEATURE: Shape = Record(&[
    KEY,
    required("store", Store(&["constant", "environment", "azure-appconfig", "flagsmith"])),
    required("value", Data(Literal)).about(ABOUT_VALUE),
    DEFAULT,
    key("version", Any),
    DESCRIPTION,
]);

pub const SECRET: Shape = Private(&Record(&[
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
