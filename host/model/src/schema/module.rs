//! The keys of a namespace and of a module.

use super::Shape::{self, Any, Flag, Folder, List, ListBy, OneOf, Record, Scalar, Text};
use super::common::*;
use super::{Key, key, required};
use crate::tokens::Tokens;

const DEFAULT_LABELS: Key = key("default_labels", FREE_MAP).v2();
const CUSTOM_LABELS: Key = key("custom_labels", FREE_MAP).v2();

pub const MODULE_REFERENCE: Shape = Record(&[
    required("name", Folder),
    required("module", Text),
    key("enabled", Flag),
    key("slot_type", Text),
    CONFIGURATION,
    DESCRIPTION,
]);

pub const NAMESPACE: Shape = Record(&[
    key("type", OneOf(&["dedicated", "shared"])),
    key("modules", FILE_REFERENCES).v1(),
    key("modules", ListBy("name", &MODULE_REFERENCE)).v2(),
    LIFECYCLE,
    REFERENCES.v1(),
    CONFIGURATION.v2(),
    CUSTOM.v2(),
    DEFAULT_LABELS,
    CUSTOM_LABELS,
]);

const ENVIRONMENT_ENTRY: Shape = Record(&[
    required("key", Text),
    key("value", Scalar(Tokens::Everything)).v1(),
    key("var", Text).v1(),
    key("secret", Text).v1(),
    key("feature", Text).v1(),
    required("value", VALUE).v2(),
    DESCRIPTION,
]);

const MOUNT: Shape = Record(&[
    key("name", VALUE),
    key("type", VALUE),
    key("chmod", VALUE),
    key("source_path", VALUE),
    key("target_path", VALUE),
    key("volume_ref", VALUE),
    key("storage_class", VALUE),
    key("access_mode", VALUE),
    key("storage_size", VALUE),
    DESCRIPTION,
]);

const HEALTHCHECK: Shape = Record(&[
    required("name", VALUE),
    key("label", Any),
    key("type", VALUE),
    key("command", VALUES),
    key("target", VALUE),
    key("endpoint", VALUE),
    key("interval", VALUE),
    key("timeout", VALUE),
    key("retries", VALUE),
    DESCRIPTION,
]);

const SERVICE: Shape = Record(&[
    required("name", Text),
    key("image", VALUE),
    key("artifact", Text).v2(),
    key("command", VALUES),
    key("restart", VALUE),
    key("ports", VALUES),
    key("depends_on", NAMES),
    key("environment", ListBy("key", &ENVIRONMENT_ENTRY)),
    key("mounts", List(&MOUNT)),
    key("healthcheck", HEALTHCHECK),
    key("configuration", TOOL_MAP),
    DESCRIPTION,
]);

const MOUNTS: Key = key("mounts", List(&DATA));
const CHECKS: Key = key("checks", List(&DATA));
const ENDPOINTS: Key = key("endpoints", List(&DATA));

pub const MODULE: Shape = Record(&[
    SOURCE,
    key("type", Text),
    key("services", ListBy("name", &SERVICE)),
    key("compose_file", Text),
    key("files", List(&Record(&[required("source", Text), required("target", Text)]))),
    key("release_name", VALUE),
    key("kubernetes_namespace", VALUE),
    key("configuration", TOOL_MAP),
    key("properties", Record(&[MOUNTS, CHECKS, ENDPOINTS])),
    MOUNTS.v2(),
    CHECKS.v2(),
    ENDPOINTS.v2(),
    LIFECYCLE,
    REFERENCES.v1(),
    CUSTOM.v2(),
    DEFAULT_LABELS,
    CUSTOM_LABELS,
]);
