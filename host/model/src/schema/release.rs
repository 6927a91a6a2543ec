//! The keys of the v2 kinds that say what is released: version, artifact and asset.

use super::Shape::{self, Any, Either, Folder, Map, OneOf, Record, Text};
use super::common::DESCRIPTION;
use super::{key, required};

const PIN: Shape = Either(&[
    Text,
    Record(&[
        required("version", Text),
        key("status", Any),
        key("available", Any),
        key("reason", Any),
        key("reviewed", Any),
    ]),
]);

const PINS: Shape = Record(&[
    key("images", Map(&PIN)).about("Whole image references, by the name of a service"),
    key("charts", Map(&PIN)).about("Chart versions, by the name of a module's document"),
    key("remotes", Map(&PIN)).about("Git references, by the name of a remote"),
    key("artifacts", Map(&PIN)).about("Image tags, by the name of an artifact"),
    key("assets", Map(&PIN)).about("Git references, by the name of an asset"),
]);

pub const VERSION: Shape = Record(&[
    key("workspace", Text).about("The only workspace that it may be used with"),
    key("pins", PINS),
    key("promotion", Any),
    DESCRIPTION,
]);

pub const ARTIFACT: Shape = Record(&[
    required("image_name", Text),
    key("image_tag", Text),
    key("registry", Any),
    key("integration", Any),
    key("properties", Any),
    key("configuration", Any),
    key("custom", Any),
    DESCRIPTION,
]);

const LOCATION: Shape = Record(&[
    required("url", Text),
    required("reference", Text),
    key("type", OneOf(&["git", "oci", "helm", "local"])),
    key("fetch", OneOf(&["strata", "external"])),
    key("integration", Any),
]);

pub const ASSET: Shape = Record(&[
    required("source_path", Text).about("A file, a folder or a glob; `{KEY}` is a property"),
    key("remote", Text),
    key("location", LOCATION),
    DESCRIPTION,
]);

pub const ASSET_SLOT: Shape = Record(&[required("slot", Folder), required("asset", Text)]);
