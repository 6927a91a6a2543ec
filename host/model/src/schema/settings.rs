//! The keys of `cofferdam.yaml`.

use super::Shape::{self, Flag, Map, OneOf, Record, Text};
use super::common::NAMES;
use super::{Key, key};

const GRANT: Shape = Record(&[
    key("presets", NAMES),
    key("env", NAMES),
    key("read", NAMES),
    key("write", NAMES),
    key("network", Flag),
    key("secrets", NAMES),
]);

const TOOLS: Key = key("tools", Map(&Text));
const ACCESS: Key = key("access", Map(&GRANT));
const SET_ENV: Key = key("set_env", Map(&Text));
const STATE: Key = key("state", OneOf(&["local"]));

const STAGE: Shape = Record(&[TOOLS, key("access", GRANT), SET_ENV, STATE, key("always", Flag)]);
const DEPLOYMENT: Shape = Record(&[TOOLS, ACCESS, SET_ENV, STATE, key("stages", Map(&STAGE))]);

pub const SETTINGS: Shape = Record(&[
    TOOLS,
    ACCESS,
    STATE,
    key("deployments", Map(&DEPLOYMENT)),
    key("deployers", Map(&Record(&[key("source", Text), key("confinement", OneOf(&["none"]))]))),
    key("policy", NAMES),
]);

/// What a front end that generates documents may add.
pub const GENERATED_SETTINGS: Shape = Record(&[ACCESS]);
