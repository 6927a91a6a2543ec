//! The keys of a deployment and of a tenant.

use super::Shape::{
    self, Any, Count, Either, Flag, Folder, List, ListBy, OneOf, Record, Scalar, Text,
};
use super::common::*;
use super::release::ASSET_SLOT;
use super::{key, required};
use crate::Step;
use crate::tokens::Tokens;

const STEP_NAMES: [&str; Step::NAMEABLE.len()] = {
    let mut names = [""; Step::NAMEABLE.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = Step::NAMEABLE[index].name();
        index += 1;
    }
    names
};

const TIMEOUTS: Shape = Record(&[
    key("setup", SECONDS),
    key("check", SECONDS),
    key("plan", SECONDS),
    key("apply", SECONDS),
    key("destroy", SECONDS),
]);

const ANY_TOKEN: Shape = Scalar(Tokens::Everything);

const HEALTH_CHECK: Shape = Record(&[
    required("name", Text),
    required("type", OneOf(&["http", "tcp"])),
    key("url", ANY_TOKEN),
    key("expect_status", Count(100, 599)),
    key("host", ANY_TOKEN),
    key("port", ANY_TOKEN),
    key("output_key", Text).about("The stage's output that holds the address"),
    key("timeout", SECONDS),
    DESCRIPTION,
]);

/// In v1 a stage; in v2, what tunes one of the workspace's steps.
const STAGE: Shape = Record(&[
    required("name", Folder).v1(),
    required("step", Text).about("The workspace's step that this tunes").v2(),
    DESCRIPTION,
    key("type", Text).v1(),
    key("provisioner", Text).v1(),
    key("topology", Text).v1(),
    key("depends_on", Either(&[Text, NAMES])).about("The stages that it waits for").v1(),
    key("steps", List(&OneOf(&STEP_NAMES))).about("Limits what `deploy` does").v1(),
    key("scope", Text).v1(),
    key("approval", Any).v1(),
    key("backend", Any).v1(),
    key("timeouts", TIMEOUTS).about("In seconds"),
    key("secrets", NAMES).about("More secrets that it gets; `*` for all"),
    key("helm_namespaces", NAMES),
    key("enabled", ANY_TOKEN).about("A flag, or a `${var:}` or `${feature:}` token"),
    key("on_failure", OneOf(&["stop", "rollback", "continue"]))
        .about("With `continue`, later stages run even so"),
    key("health_checks", ListBy("name", &HEALTH_CHECK))
        .about("Probes that must pass after the apply"),
    key("scripts", Any),
    key("namespace", Any),
]);

const LOCKING: Shape = Record(&[
    key("enabled", Flag),
    key("strategy", OneOf(&["wrap", "delegate"])),
    key("wait_timeout", Any),
    key("force_unlock_after", Any),
]);

const ENVIRONMENT_FILES: Shape =
    List(&Either(&[Text, Record(&[required("file", Text), key("scope", Any)])]));

/// `workspace` is required once `extends` is applied.
pub const DEPLOYMENT: Shape = Record(&[
    key("workspace", FILE_REFERENCE).about("What is deployed").v1(),
    key("workspace", Text).about("What is deployed").v2(),
    key("environments", ENVIRONMENT_FILES).about("The layers of values; later ones win").v1(),
    key("environments", NAME_REFERENCES).about("The layers of values; later ones win").v2(),
    key("configurations", FILE_REFERENCES).v1(),
    key("configurations", NAME_REFERENCES).v2(),
    key("stages", ListBy("name", &STAGE)).v1(),
    key("stages", ListBy("step", &STAGE)).v2(),
    key(
        "providers",
        ListBy("slot", &Record(&[required("slot", Text), required("provider", Text)])),
    )
    .v2(),
    key("tenant", Text),
    key("partial", Flag).about("It is only a base, and cannot be run"),
    key("extends", Text).about("The deployment that this one builds on"),
    PROPERTIES,
    CUSTOM,
    LIFECYCLE,
    DESCRIPTION,
    key("locking", LOCKING),
    key("layers", Any),
    key("layering", Any).v1(),
    key("approvals", Any).v1(),
    key("versions", Any).v1(),
    key("version", Text).about("The document that pins images, charts and remotes").v2(),
    key("assets", ListBy("slot", &ASSET_SLOT)).v2(),
    key("kube_context", VALUE).about("The Kubernetes context that its stages deploy to").v2(),
    key("docker_context", VALUE).about("The Docker context that its stages deploy to").v2(),
    key("promotion", Any),
    key("gates", Any),
]);

pub const TENANT: Shape = Record(&[
    required("code", Text).v1(),
    required("name", VALUE).v1(),
    required("zones", VALUES).v1(),
    REFERENCES.v1(),
    required("display_name", VALUE).v2(),
    key("geographies", VALUES).v2(),
    key("environments", ENVIRONMENT_FILES).about("The layers of values; later ones win").v1(),
    key("environments", NAME_REFERENCES).about("The layers of values; later ones win").v2(),
    key("onboarded", VALUE),
    PROPERTIES,
    CUSTOM,
    CONFIGURATION,
]);
