//! The keys of `app.yaml`.

use cofferdam_model::Version;
use cofferdam_model::schema::Shape::{
    self, Any, Count, Either, Flag, List, ListBy, Map, OneOf, Record, Text,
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
    key("vmid", Count(100, 999_999_999))
        .about("Without it, the container must exist, and is found by name"),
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

const KIND: Key = key("kind", OneOf(&["package", "repo", "toolchain"]));
const TEXTS: Shape = Either(&[Text, List(&Text)]);
const REF: Key = key("ref", Text).about("A tag, a branch or a commit");
const PYTHON: Key = key("python", Text).about("The interpreter that builds it");
const OUTPUT: Key = key("output", Text).about("Where the build is kept");
const BUILD: Key = key(
    "build",
    Record(&[
        key("python_version", Text).about("The oldest Python that the lock is for"),
        key("lock_requirement", Text)
            .about("A requirement to lock beside the wheel, or a file of them in its place"),
        REF,
        key("fetch", Flag).about("Take `ref` from the checkout's `origin`"),
        key("verify_lock", Flag).about("Install the lock once, to check its hashes"),
    ]),
);
const WEBUI: Key = key(
    "webui",
    Record(&[
        required("path", Text).about("The folder with `package.json`, in the checkout"),
        key("out", Text).about("A folder that the build must make, in the checkout"),
        key("package_manager", OneOf(&["auto", "bun", "npm"])),
        key("build_command", Text).about("The script in `package.json`"),
        key("install_command", Text).about("The package manager's arguments"),
    ]),
)
.about("A front end, built before the wheel");

/// The keys that a source of this kind may have.
pub fn source(kind: &str) -> Shape {
    const PACKAGE: Shape = Record(&[KIND, required("package", Text)]);
    const REPO: Shape = Record(&[KIND, required("repo", Text), REF, PYTHON, OUTPUT, BUILD, WEBUI]);
    const TOOLCHAIN: Shape = Record(&[KIND]);
    match kind {
        "package" => PACKAGE,
        "repo" => REPO,
        _ => TOOLCHAIN,
    }
}

const APPLICATION: Shape = Record(&[
    key("name", Text).about("Only a description: the key names the application"),
    key("description", Text),
    required("target", Record(&[required("kind", Text), key("options", Map(&Any))])),
    required(
        "source",
        Record(&[KIND, key("package", Text), key("repo", Text), REF, PYTHON, OUTPUT, BUILD, WEBUI]),
    ),
    BUILD,
    key(
        "config",
        Record(&[
            key("target", Text).about("The rendered file's path on the machine"),
            key("files", TEXTS).about("YAML or JSON files, merged in order"),
            key("mode", Text),
            key("vars", Map(&Any)).about("Values for `{{ name }}`, and for the role"),
        ]),
    ),
    key("secrets", Either(&[Text, ListBy("key", &Text)]))
        .about("Names in the environment or `.env`"),
    key("state", Record(&[key("built", Any), key("installed", Any)]))
        .about("Rewritten after each build and install"),
]);

const SHARED_DISK: Shape = Record(&[
    required("volume", Text),
    required("idmap", Text),
    key("storage", Text),
    key("size_gb", SIZE),
    key("filesystem", OneOf(&["btrfs"])),
    key("host_uid", Count(0, u32::MAX as u64)),
    key("trees", TEXTS),
]);

pub const WHOLE: Shape = Record(&[
    key("version", Count(1, 1)),
    key("defaults", Record(&DEFAULTS)),
    key("applications", Map(&APPLICATION)),
    key("shared_disks", Map(&SHARED_DISK)).about("Volumes for the project's own playbook to make"),
]);

/// The same as JSON Schema, for editors.
pub fn schema() -> serde_json::Value {
    let mut json = schema::schema(&WHOLE, Version::V2);
    json["$schema"] = schema::DRAFT.into();
    json["title"] = "Cofferdam applications".into();
    json
}
