//! The keys of every kind of document and of `cofferdam.yaml`, as tables that one checker walks.
//!
//! A key that is known but not acted on has its shape here, and its refusal in `unsupported`.

mod check;
mod common;
mod deployment;
mod entries;
mod environment;
mod infrastructure;
mod json;
mod module;
mod release;
mod settings;
mod workspace;

pub(crate) use check::check_document;
pub use check::check_tree;
pub(crate) use common::{EXCLUSIVE, PARALLEL};
pub use json::{DRAFT, documents_schema, schema, settings_schema};
pub(crate) use settings::{GENERATED_SETTINGS, LIMITS, SETTINGS};

use crate::diagnostic::one_of;
use crate::document::{Kind, Version};
use crate::tokens::Tokens;
use crate::{Node, NodeKind};

#[derive(Clone, Copy)]
pub enum Shape {
    /// It only describes, or is refused whole: nothing in it is checked, and it has no tokens.
    Any,
    /// A scalar, taken as text, that loading needs and so holds no token.
    Text,
    /// A document's name.
    Name,
    /// Text that becomes the name of a folder.
    Folder,
    Flag,
    /// A whole number within these bounds.
    Count(u64, u64),
    OneOf(&'static [&'static str]),
    /// One of these, or a store that is defined as a command.
    Store(&'static [&'static str]),
    /// A scalar that a deployer gets.
    Scalar(Tokens),
    /// Any tree that a deployer gets. Here `null` is a value.
    Data(Tokens),
    List(&'static Shape),
    /// A list in which no two items have the same text, or the same value at this key.
    ListBy(&'static str, &'static Shape),
    /// A map whose keys the operator chooses.
    Map(&'static Shape),
    /// The first required key is the one that names it.
    Record(&'static [Key]),
    /// The first of these that is a map, a list or a scalar as the value is.
    Either(&'static [Shape]),
    /// It may hold a secret, so no message repeats any of it.
    Private(&'static Shape),
}

impl Shape {
    /// Whether the node is a map, a list or a scalar as this shape is.
    fn has_form_of(&self, node: &Node) -> bool {
        match self {
            Self::Any | Self::Data(_) => true,
            Self::Map(_) | Self::Record(_) => node.is_map(),
            Self::List(_) | Self::ListBy(..) => matches!(node.kind, NodeKind::List(_)),
            Self::Either(shapes) => shapes.iter().any(|shape| shape.has_form_of(node)),
            Self::Private(shape) => shape.has_form_of(node),
            _ => node.spelling().is_some(),
        }
    }

    fn described(&self) -> String {
        match self {
            Self::Any | Self::Data(_) => "any value".to_owned(),
            Self::Text | Self::Name | Self::Folder | Self::Scalar(_) => "text".to_owned(),
            Self::Flag => one_of(["true", "false"]),
            Self::Count(least, most) => format!("a whole number from {least} to {most}"),
            Self::OneOf(words) | Self::Store(words) => one_of(words.iter().copied()),
            Self::List(_) | Self::ListBy(..) => "a list".to_owned(),
            Self::Map(_) | Self::Record(_) => "a map".to_owned(),
            Self::Either(shapes) => {
                shapes.iter().map(Self::described).collect::<Vec<_>>().join(" or ")
            }
            Self::Private(shape) => shape.described(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Key {
    name: &'static str,
    shape: Shape,
    is_required: bool,
    only_in: Option<Version>,
    /// What an editor shows beside it.
    about: Option<&'static str>,
}

pub const fn key(name: &'static str, shape: Shape) -> Key {
    Key { name, shape, is_required: false, only_in: None, about: None }
}

pub const fn required(name: &'static str, shape: Shape) -> Key {
    Key { is_required: true, ..key(name, shape) }
}

impl Key {
    fn is_in(&self, version: Version) -> bool {
        self.only_in.is_none_or(|only| only == version)
    }

    pub const fn about(self, text: &'static str) -> Self {
        Self { about: Some(text), ..self }
    }

    const fn v1(self) -> Self {
        Self { only_in: Some(Version::V1), ..self }
    }

    const fn v2(self) -> Self {
        Self { only_in: Some(Version::V2), ..self }
    }
}

fn spec_of(kind: Kind, version: Version) -> Shape {
    match kind {
        Kind::Solution => workspace::SOLUTION,
        Kind::Deployment => deployment::DEPLOYMENT,
        Kind::Workspace => workspace::WORKSPACE,
        Kind::Environment => environment::ENVIRONMENT,
        Kind::Tenant => deployment::TENANT,
        Kind::Namespace => module::NAMESPACE,
        Kind::Module => module::MODULE,
        Kind::Provider => infrastructure::PROVIDER,
        Kind::Resource => infrastructure::RESOURCE,
        Kind::Firewall => infrastructure::FIREWALL,
        Kind::Dns => infrastructure::DNS,
        Kind::Network => infrastructure::NETWORK,
        Kind::Version if version == Version::V2 => release::VERSION,
        Kind::Artifact => release::ARTIFACT,
        Kind::Asset => release::ASSET,
        Kind::Version | Kind::Configuration | Kind::Integration | Kind::Other(_) => Shape::Any,
    }
}
