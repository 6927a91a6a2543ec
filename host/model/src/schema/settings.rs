//! The keys of `cofferdam.yaml`.

use super::Shape::{self, Count, Either, Flag, Map, OneOf, Record, Text};
use super::common::{NAMES, SECONDS};
use super::{Key, key, required};

const NETWORK: Key = key("network", Either(&[Flag, NAMES]))
    .about("Whether the tools may use the network, or which hosts");

const GRANT: Shape = Record(&[
    key("presets", NAMES).about("Named sets of variables, files and sockets"),
    key("env", NAMES).about("Environment variables; `*` stands for anything"),
    key("read", NAMES).about("Paths that the tools may read"),
    key("write", NAMES).about("Paths that the tools may write"),
    NETWORK,
    key("secrets", NAMES).about("The secrets that a third party's deployer may have"),
]);

const TOOLS: Key = key("tools", Map(&Text)).about("For each tool, a name on `PATH` or a path");
const ACCESS: Key = key("access", Map(&GRANT)).about("Grants, by provisioner");
const SET_ENV: Key = key("set_env", Map(&Text)).about("Environment variables for the tools");
const STATE: Key = key("state", OneOf(&["local"])).about("Local state may be created under CI");

const RETRY: Key = key(
    "retry",
    Record(&[
        required("attempts", Count(1, 100)).about("How often to try in all"),
        key("delay", Count(0, 3600)).about("Seconds before the second try; it then doubles"),
        key("on", NAMES).about("Regular expressions, one of which the error must match"),
    ]),
)
.about("Try a failed stage again");
const LEDGER: Key =
    key("ledger", Text).about("Where the team's ledger is: `s3://`, `gs://`, `az://` or a folder");

const STAGE: Shape = Record(&[
    TOOLS,
    RETRY,
    key("access", GRANT).about("What this stage's tools may reach"),
    SET_ENV,
    STATE,
    key("always", Flag).about("Run it even after a failure or an interrupt"),
]);
const DEPLOYMENT: Shape = Record(&[
    TOOLS,
    ACCESS,
    SET_ENV,
    STATE,
    RETRY,
    key("protect", Flag).about("No command may destroy it"),
    key("stages", Map(&STAGE)).about("Settings by stage"),
]);

const STDIN: Key =
    key("stdin", Either(&[Text, Map(&Text)])).about("Its input; a map is sent as JSON");
const JSON: Key = key(
    "json",
    Record(&[
        required("pick", Text).about("A JSON pointer to the value"),
        key("list", Text).about("A JSON pointer to a list, in one of whose items the value is"),
        key("where", Map(&Text)).about("The members that this item has"),
        key("hidden", Text).about("A JSON pointer to what is true if the value is only a stand-in"),
    ]),
)
.about("Where the value is, if the output is JSON");
const TIMEOUT: Key = key("timeout", SECONDS).about("In seconds");

const STORE_VARIABLE: Shape = Record(&[
    key("from", Text).about("The key of the store's integration that has the value"),
    key("named_by", Text).about("The key of the store's integration that names another variable"),
    key("default", Text),
    key("secret", Flag).about("Keep it out of arguments and messages"),
    key("login", Record(&[required("command", NAMES), STDIN, JSON, TIMEOUT]))
        .about("A command that gives the value if nothing else does"),
]);

const STORE: Shape = Record(&[
    required("command", NAMES).about("The program and its arguments, with `{value}`"),
    key("default_field", Text).about("The `{field}` of a value that has no `#`"),
    key("exact", Flag).about("Keep a line end, and accept empty output"),
    key("env", Map(&STORE_VARIABLE)).about("The variables that it needs, each also a placeholder"),
    STDIN,
    JSON,
    TIMEOUT,
]);

const DEPLOYER: Shape = Record(&[
    key("source", Text),
    key("signer", Text).about("The file of a cosign public key that must have signed it"),
    key("confinement", OneOf(&["none"])),
]);

pub const SETTINGS: Shape = Record(&[
    TOOLS,
    ACCESS,
    STATE,
    RETRY,
    LEDGER,
    key("deployments", Map(&DEPLOYMENT)).about("Settings by deployment"),
    key("deployers", Map(&DEPLOYER)).about("Third parties' deployers, by name"),
    key("stores", Map(&STORE)).about("Stores that are a command, by name"),
    key("policy", NAMES).about("Files and folders of policies"),
]);

/// What a front end that generates documents may add.
pub const GENERATED_SETTINGS: Shape = Record(&[ACCESS]);

pub const LIMITS: Shape = Record(&[
    key("tools", NAMES).about("Programs, by their names on `PATH`"),
    key("presets", NAMES),
    key("env", NAMES).about("Environment variables, for grants, `set_env` and stores alike"),
    key("read", NAMES),
    key("write", NAMES),
    NETWORK,
    LEDGER,
    key("stores", Map(&Either(&[STORE, OneOf(&["shipped"])]))).about("Stores that are a command"),
    key("deployers", NAMES).about("Built-in names, digests, and the files of signers' keys"),
    key("policy", NAMES).about("Files and folders of policies"),
]);
