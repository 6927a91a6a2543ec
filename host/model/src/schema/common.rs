//! Keys and shapes that several kinds share.

use super::Shape::{self, Any, Count, Data, Either, List, ListBy, Map, Name, Record, Scalar, Text};
use super::{Key, key, required};
use crate::tokens::Tokens;

/// The annotations that we act on.
pub const EXCLUSIVE: &str = "cofferdam/exclusive";
pub const PARALLEL: &str = "cofferdam/parallel";

pub const VALUE: Shape = Scalar(Tokens::General);
pub const VALUES: Shape = List(&VALUE);
pub const DATA: Shape = Data(Tokens::General);
pub const FREE_MAP: Shape = Map(&DATA);
/// A map that configures a tool, where v1 too has every kind of token.
pub const TOOL_MAP: Shape = Map(&Data(Tokens::Everything));
pub const NAMES: Shape = List(&Text);
pub const SECONDS: Shape = Count(1, u32::MAX as u64);

pub const DESCRIPTION: Key = key("description", Any);
pub const REFERENCES: Key = key("references", Any);
pub const PROPERTIES: Key =
    key("properties", FREE_MAP).about("Free-form values, merged at any depth");
pub const CONFIGURATION: Key = key("configuration", FREE_MAP);
pub const CUSTOM: Key = key("custom", FREE_MAP);
pub const DEFAULT_TAGS: Key = key("default_tags", FREE_MAP);
pub const CUSTOM_TAGS: Key = key("custom_tags", FREE_MAP);
pub const LABELS: Key = key("labels", Map(&Any));
pub const TAGS: Key = key("tags", List(&Any));

pub const META: Shape =
    Record(&[required("name", Name), key("annotations", Map(&Any)), LABELS, TAGS]);

/// How v1 refers to another document.
pub const FILE_REFERENCE: Shape =
    Record(&[required("name", Text), required("file", Text), DESCRIPTION]);
pub const FILE_REFERENCES: Shape = ListBy("name", &FILE_REFERENCE);
/// How v2 does.
pub const NAME_REFERENCES: Shape = ListBy("name", &Text);

pub const SOURCE: Key = key(
    "source",
    Record(&[
        key("source_path", Text).about("A folder, from the root or the repository"),
        key("target_path", Text),
        key("chart_name", VALUE),
        key("chart_version", VALUE),
        key("chart_repository", VALUE),
        key("repository", Text).v1(),
        key("reference", Text).v1(),
        key("remote", Text).v2(),
        DESCRIPTION,
    ]),
);

const SCRIPT: Shape = Either(&[
    Text,
    Record(&[
        required("file", Text),
        key("scope", Any),
        key("priority", Any),
        key("target", Any),
        DESCRIPTION,
    ]),
]);

pub const LIFECYCLE: Key =
    key("lifecycle", Map(&Record(&[DESCRIPTION, key("scripts", List(&SCRIPT))])))
        .about("Scripts, by phase");
