//! One document: its version, kind and name, before and after it is checked.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{Diagnostic, Diagnostics, Node, Place, nearest};

pub const API_VERSIONS: [&str; 4] = [
    "strata.huybrechts.xyz/v1",
    "strata.huybrechts.xyz/v2",
    "strata.omp.com/v1",
    "strata.omp.com/v2",
];
pub const API_PREFIX: &str = "strata.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V1,
    V2,
}

impl Version {
    pub fn of(api_version: &str) -> Self {
        if api_version.ends_with("v1") { Self::V1 } else { Self::V2 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Solution,
    Deployment,
    Workspace,
    Environment,
    Tenant,
    Namespace,
    Module,
    Provider,
    Resource,
    Firewall,
    Dns,
    Network,
    Configuration,
    Integration,
    Version,
    Artifact,
    Asset,
    /// One that we only read through `${value:}`.
    Other(&'static str),
}

impl Kind {
    pub const ALL: [Self; 20] = [
        Self::Solution,
        Self::Deployment,
        Self::Workspace,
        Self::Environment,
        Self::Tenant,
        Self::Namespace,
        Self::Module,
        Self::Provider,
        Self::Resource,
        Self::Firewall,
        Self::Dns,
        Self::Network,
        Self::Configuration,
        Self::Integration,
        Self::Other("providerconfig"),
        Self::Other("topologyconfig"),
        Self::Other("attributeconfig"),
        Self::Version,
        Self::Artifact,
        Self::Asset,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Solution => "solution",
            Self::Deployment => "deployment",
            Self::Workspace => "workspace",
            Self::Environment => "environment",
            Self::Tenant => "tenant",
            Self::Namespace => "namespace",
            Self::Module => "module",
            Self::Provider => "provider",
            Self::Resource => "resource",
            Self::Firewall => "firewall",
            Self::Dns => "dns",
            Self::Network => "network",
            Self::Configuration => "configuration",
            Self::Integration => "integration",
            Self::Version => "version",
            Self::Artifact => "artifact",
            Self::Asset => "asset",
            Self::Other(name) => name,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A document as it was written.
pub struct Found {
    pub api_version: &'static str,
    pub version: Version,
    pub kind: Kind,
    pub name: String,
    /// Where the name is.
    pub place: Place,
    pub root: Node,
    /// It lies under a hidden folder, and so counts only where a document names it.
    pub is_set_aside: bool,
    pub checked: OnceLock<Arc<Document>>,
}

/// A document after its check: whatever was wrong in it is left out, `null` counts as absent, and
/// text with tokens is a template.
pub struct Document {
    pub api_version: &'static str,
    pub version: Version,
    pub kind: Kind,
    pub name: String,
    pub place: Place,
    /// Where the document starts.
    pub start: Place,
    pub meta: Node,
    pub spec: Node,
    pub problems: Diagnostics,
}

impl Found {
    /// Whether a document says that it is ours, though it may misspell the key.
    pub fn is_ours(root: &Node) -> bool {
        root.members().any(|(key, member)| {
            member.as_str().is_some_and(|text| text.starts_with(API_PREFIX))
                && nearest(key, ["apiVersion"]).is_some()
        })
    }

    /// A v1 reference says what it `expects`, so its document may leave `apiVersion` and `kind` out.
    pub fn identify(root: Node, expects: Option<Kind>) -> Result<Self, Diagnostic> {
        let api_version = match expects {
            Some(_) if root.get("apiVersion").is_none() => API_VERSIONS[0],
            _ => choice(&root, "apiVersion", API_VERSIONS, |text| text)?,
        };
        let version = Version::of(api_version);
        let kind = match expects {
            Some(kind) if root.get("kind").is_none() => kind,
            _ => choice(&root, "kind", Kind::ALL, Kind::name)?,
        };
        let name = required(required(&root, "meta")?, "name")?;
        let (name, place) = (name.spelling().unwrap_or_default().to_owned(), name.place.clone());
        let checked = OnceLock::new();
        Ok(Self { api_version, version, kind, name, place, root, is_set_aside: false, checked })
    }

    /// v1 has further kinds, which record what was done and which no deployment refers to.
    pub fn is_v1_record(root: &Node) -> bool {
        root.str_at("apiVersion").is_some_and(|text| text.ends_with("/v1"))
            && root
                .str_at("kind")
                .is_some_and(|kind| nearest(kind, Kind::ALL.map(Kind::name)).is_none())
    }

    pub fn is_runnable(&self) -> bool {
        self.kind == Kind::Deployment && self.root.flag_at("spec.partial") != Some(true)
    }
}

fn required<'a>(map: &'a Node, key: &str) -> Result<&'a Node, Diagnostic> {
    map.get(key).filter(|member| !member.is_null()).ok_or_else(|| {
        match map.members().find(|(other, _)| *other != key && nearest(other, [key]).is_some()) {
            Some((other, member)) => Diagnostic::error(format!("unknown key `{other}`"))
                .at(&member.place)
                .suggest(other, [key]),
            None => Diagnostic::error(format!("the key `{key}` is missing"))
                .at(&map.place)
                .hint("a document has `apiVersion`, `kind`, `meta: {name: NAME}` and `spec`"),
        }
    })
}

fn choice<T: Copy, const N: usize>(
    root: &Node,
    key: &str,
    choices: [T; N],
    name: impl Fn(T) -> &'static str,
) -> Result<T, Diagnostic> {
    let member = required(root, key)?;
    let text = member.spelling().unwrap_or_default();
    choices.into_iter().find(|choice| name(*choice) == text).ok_or_else(|| {
        Diagnostic::error(format!("unknown `{key}` `{text}`"))
            .at(&member.place)
            .suggest(text, choices.map(&name))
    })
}

impl Document {
    /// Whether one of our annotations is switched on.
    pub fn is_annotated(&self, annotation: &str) -> bool {
        self.meta.get("annotations").and_then(|all| all.get(annotation)?.spelling()) == Some("true")
    }
}
