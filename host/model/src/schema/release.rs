//! The keys of the v2 kinds that say what is released: version, artifact and asset.

use super::Shape::{self, Any, Folder, Map, OneOf, Record, Text};
use super::common::DESCRIPTION;
use super::{key, required};

const PINS: Shape = Record(&[
    key("images", Map(&Text)).about("Whole image references, by the name of a service"),
    key("charts", Map(&Text)).about("Chart versions, by the name of a module's document"),
    key("remotes", Map(&Text)).about("Git references, by the name of a remote"),
    key("artifacts", Map(&Text)).about("Image tags, by the name of an artifact"),
    key("assets", Map(&Text)).about("Git references, by the name of an asset"),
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
    key("type", OneOf(&["git"])),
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
