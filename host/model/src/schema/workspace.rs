//! The keys of a workspace and of the solution manifest.

use super::Shape::{self, Any, Count, Either, Flag, Folder, List, ListBy, OneOf, Record, Text};
use super::common::*;
use super::module::MODULE_REFERENCE;
use super::release::ASSET_SLOT;
use super::{key, required};

const REMOTE: Shape = Record(&[
    required("name", Text),
    required("type", OneOf(&["git", "oci", "helm", "local"])),
    required("url", Text),
    key("reference", Text).about("A tag, a branch or a commit"),
    key("fetch", OneOf(&["strata", "external"]))
        .about("With `external`, you put the files in place"),
    key("integration", Any),
    DESCRIPTION,
]);

pub const SOLUTION: Shape = Record(&[
    key(
        "discovery",
        Record(&[key("exclude", NAMES).about("Paths that are not searched for documents")]),
    ),
    key("remotes", ListBy("name", &REMOTE)),
    key("configuration", Any),
    DESCRIPTION,
]);

/// `flags` is another name for `features`, and `strata` is v2's one object.
const EMITTED: &[&str] = &[
    "workspace",
    "providers",
    "topologies",
    "resources",
    "firewalls",
    "namespaces",
    "modules",
    "dns",
    "networks",
    "tenant",
    "properties",
    "custom",
    "variables",
    "features",
    "flags",
    "strata",
];

const OUTPUT: Shape = Record(&[
    key("format", OneOf(&["strata", "custom", "script", "none"])),
    key("emits", List(&OneOf(EMITTED))),
    key("files", Any),
    key("script", Any).v1(),
    key("template", Any).v2(),
]);

const PROVISIONER: Shape = Record(&[
    required("name", Text),
    required("provisioner", Text).v1(),
    required("tool", Text).about("The deployer").v2(),
    SOURCE,
    key("backend", Record(&[required("type", Text), key("configuration", TOOL_MAP)]))
        .about("Where the tool keeps its state"),
    key("configuration", TOOL_MAP),
    key("properties", TOOL_MAP),
    key("script", Record(&[required("file", Text), key("args", VALUES)])).v2(),
    key("output", OUTPUT),
    key("integration", Text),
    key("version", Any).v1(),
    key("inputs_from", Any).v1(),
    REFERENCES.v1(),
    key("gitops", Any).v2(),
    key("depends_on", NAMES).v2(),
    DESCRIPTION,
]);

const VOLUME: Shape = Record(&[
    required("name", Text),
    key("type", VALUE),
    key("size", VALUE),
    key("mount_path", VALUE),
    key("access_mode", VALUE),
    key("mode", VALUE),
    key("driver", VALUE),
    CONFIGURATION,
]);

const TOPOLOGY: Shape = Record(&[
    required("name", Text),
    key("provider", Text).v1(),
    key("provisioner", Text).v1(),
    required("type", VALUE),
    key(
        "components",
        List(&Record(&[required("resource", Text), key("modules", List(&MODULE_REFERENCE)).v2()])),
    ),
    key("namespaces", List(&Either(&[Text, Record(&[required("namespace", Text)])]))),
    key("volumes", ListBy("name", &VOLUME)),
    DESCRIPTION,
]);

const RESOURCE_MODULE: Shape = Record(&[
    required("name", Text),
    required("file", Text),
    key("slot_type", Text),
    key("enabled", Flag),
    key("configuration", TOOL_MAP),
    DESCRIPTION,
]);

const RESOURCE: Shape = Record(&[
    required("name", Text),
    key("file", Text).v1(),
    key("resource", Text).v2(),
    key("managed_by", OneOf(&["provisioner"])),
    key("condition", Any).v1(),
    REFERENCES.v1(),
    key("enabled", Flag),
    key("role", VALUE),
    key("count", Count(1, 100)),
    key("depends_on", Either(&[Text, NAMES])),
    key("firewalls", NAMES),
    key("dns_zones", NAMES).v2(),
    key("subnet", VALUE).v1(),
    key("subnet", Record(&[required("network", Text), required("subnet", Text)])).v2(),
    key("modules", ListBy("name", &RESOURCE_MODULE)).v1(),
    CONFIGURATION,
    CUSTOM,
    DEFAULT_TAGS.v2(),
    CUSTOM_TAGS.v2(),
    LABELS,
    TAGS,
    DESCRIPTION,
]);

const STEP: Shape = Record(&[
    required("name", Folder),
    required("provisioner", Text),
    key("depends_on", NAMES),
    key("resources", NAMES),
    key("namespaces", NAMES),
    key("topologies", NAMES),
    key("dns_zones", NAMES),
    key("firewalls", NAMES),
    key("networks", NAMES),
    key("targets", NAMES),
    key("scope", Text),
    key("assets", NAMES).about("The workspace's assets that it needs"),
    DESCRIPTION,
]);

const PROVIDER_SLOT: Shape =
    Either(&[Text, Record(&[required("slot", Text), key("provider", Text)])]);

pub const WORKSPACE: Shape = Record(&[
    key("providers", FILE_REFERENCES).v1(),
    key("providers", ListBy("slot", &PROVIDER_SLOT)).v2(),
    key("provisioners", ListBy("name", &PROVISIONER)).about("The tools and their sources"),
    key("execution", ListBy("name", &STEP)).about("The stages").v2(),
    key("topology", ListBy("name", &TOPOLOGY)),
    key("resources", ListBy("name", &RESOURCE)),
    key("namespaces", FILE_REFERENCES).v1(),
    key("firewalls", FILE_REFERENCES).v1(),
    key("dns_zones", FILE_REFERENCES).v1(),
    key("networks", FILE_REFERENCES).v1(),
    key("namespaces", NAME_REFERENCES).v2(),
    key("firewalls", NAME_REFERENCES).v2(),
    key("dns_zones", NAME_REFERENCES).v2(),
    key("networks", NAME_REFERENCES).v2(),
    PROPERTIES,
    CUSTOM,
    CONFIGURATION.v2(),
    DEFAULT_TAGS.v2(),
    LIFECYCLE,
    key("assets", ListBy("slot", &Either(&[Folder, ASSET_SLOT]))).v2(),
    key("output_store", Any).v2(),
    key("output_store_integration", Any).v2(),
    key("output_store_max_age", Any).v2(),
    key("cve_policy", Any).v2(),
    key("checkov_policy", Any).v2(),
]);
