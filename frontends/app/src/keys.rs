//! The keys of `app.yaml`.

use cofferdam_model::Version;
use cofferdam_model::schema::Shape::{
    self, Any, Count, Flag, List, ListBy, Map, OneOf, Record, Text,
};
use cofferdam_model::schema::{self, Key, key, required};

const SIZE: Shape = Count(1, u32::MAX as u64);

/// Those of `defaults` that describe a machine come first.
const CONTAINER_KEYS: [Key; 15] = [
    key("template", Text).about("A file in the node's `local:vztmpl`, or a whole volume's name"),
    key("storage", Text),
    key("rootfs_gb", SIZE),
    key("cores", SIZE),
    key("memory_mb", SIZE),
    key("swap_mb", Count(0, u32::MAX as u64)),
    key("features", Text),
    key("onboot", Count(0, 1)),
    key("bridge", Text),
    key("node", Text).about("`[USER@]HOST[:PORT]`; without it, the inventory's `proxmox` group"),
    key("public_key", Text).about("The text of the key that a new container lets in"),
    key("lease_seconds", SIZE).about("How long to wait for an address"),
    required("hostname", Text),
    required("vmid", Count(100, 999_999_999)),
    BIND_HOST,
];
const MACHINE_KEYS: usize = 12;
const BIND_HOST: Key = key("bind_host", Text).about("The address that the service listens on");

const DEFAULTS: [Key; MACHINE_KEYS + 1] = {
    let mut keys = [key("python_version", Text); MACHINE_KEYS + 1];
    keys.split_at_mut(MACHINE_KEYS).0.copy_from_slice(CONTAINER_KEYS.split_at(MACHINE_KEYS).0);
    keys
};

pub const CONTAINER_OPTIONS: Shape = Record(&CONTAINER_KEYS);
pub const SSH_OPTIONS: Shape =
    Record(&[required("host", Text), key("port", Count(1, 65535)), key("user", Text), BIND_HOST]);

const KIND: Key = required("kind", OneOf(&["package", "repo", "toolchain"]));
const REF: Key = key("ref", Text).about("A tag, a branch or a commit");
const PYTHON: Key = key("python", Text).about("The interpreter that builds it");
const OUTPUT: Key = key("output", Text).about("Where the build is kept");
const BUILD: Key = key(
    "build",
    Record(&[
        key("python_version", Text).about("The oldest Python that the lock is for"),
        key("lock_requirement", Text).about("What to lock beside the wheel, such as `NAME[extra]`"),
        REF,
        key("fetch", Flag).about("Take `ref` from the checkout's `origin`"),
        key("verify_lock", Flag).about("Install the lock once, to check its hashes"),
    ]),
);

/// The keys that a source of this kind may have.
pub fn source(kind: &str) -> Shape {
    const PACKAGE: Shape = Record(&[KIND, required("package", Text)]);
    const REPO: Shape = Record(&[KIND, required("repo", Text), REF, PYTHON, OUTPUT, BUILD]);
    const TOOLCHAIN: Shape = Record(&[KIND]);
    match kind {
        "package" => PACKAGE,
        "repo" => REPO,
        _ => TOOLCHAIN,
    }
}

const APPLICATION: Shape = Record(&[
    key("description", Text),
    required("target", Record(&[required("kind", Text), key("options", Map(&Any))])),
    required(
        "source",
        Record(&[KIND, key("package", Text), key("repo", Text), REF, PYTHON, OUTPUT, BUILD]),
    ),
    key(
        "config",
        Record(&[
            key("target", Text).about("The rendered file's path on the machine"),
            key("files", List(&Text)).about("YAML or JSON files, merged in order"),
            key("mode", Text),
            key("vars", Map(&Any)).about("Values for `{{ name }}`, and for the role"),
        ]),
    ),
    key("secrets", ListBy("key", &Text)).about("Names in the environment or `.env`"),
    key("state", Record(&[key("built", Any), key("installed", Any)]))
        .about("Rewritten after each build and install"),
]);

pub const WHOLE: Shape = Record(&[
    required("version", Count(1, 1)),
    key("defaults", Record(&DEFAULTS)),
    key("applications", Map(&APPLICATION)),
]);

/// The same as JSON Schema, for editors.
pub fn schema() -> serde_json::Value {
    let mut json = schema::schema(&WHOLE, Version::V2);
    json["$schema"] = schema::DRAFT.into();
    json["title"] = "Cofferdam applications".into();
    json
}
