//! The keys of an environment.

use super::Shape::{self, Any, Count, Flag, List, ListBy, Record, Text};
use super::common::*;
use super::entries::{FEATURE, SECRET, VARIABLE};
use super::{key, required};

const RESOURCE_OVERRIDE: Shape = Record(&[
    required("resource", Text),
    key("enabled", Flag),
    key("role", VALUE),
    key("count", Count(1, 100)),
    key("firewalls", NAMES),
    key("depends_on", NAMES),
    key("condition", Any),
    key("includes", Any),
    REFERENCES,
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
