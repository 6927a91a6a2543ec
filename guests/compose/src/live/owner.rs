//! The labels that say whose a service is, and which.

use std::fmt;

use cofferdam_sdk::{Result, Value, inputs};

use crate::tree::text;

const DEPLOYMENT: &str = "cofferdam.deployment";
const STAGE: &str = "cofferdam.stage";
const ADDRESS: &str = "cofferdam.address.v1";

#[derive(Clone, Default)]
pub struct Owner {
    pub deployment: String,
    pub stage: String,
}

#[derive(Clone, PartialEq)]
pub struct Address {
    pub stack: String,
    pub service: String,
}

impl Owner {
    pub fn read() -> Result<Self> {
        Ok(Self {
            deployment: inputs::parse("/run/owner/deployment")?,
            stage: inputs::parse("/run/owner/stage")?,
        })
    }

    pub fn of(labels: &Value) -> Option<Self> {
        let deployment = text(labels.get(DEPLOYMENT)?, "");
        Some(Self { deployment, stage: text(labels, &format!("/{STAGE}")) })
    }

    pub fn filter(&self) -> Vec<(&str, &str)> {
        vec![(DEPLOYMENT, &self.deployment), (STAGE, &self.stage)]
    }

    pub fn labels(&self, address: &Address) -> [(&'static str, String); 3] {
        [
            (DEPLOYMENT, self.deployment.clone()),
            (STAGE, self.stage.clone()),
            (ADDRESS, address.to_label()),
        ]
    }
}

impl Address {
    pub fn new(stack: &str, service: &str) -> Self {
        Self { stack: stack.to_owned(), service: service.to_owned() }
    }

    /// Two letters for each byte. Docker's own names do not come back when a secret is part of
    /// them, as with a service `postgres` whose password is `postgres`.
    fn to_label(&self) -> String {
        let halves = self.to_string().into_bytes().into_iter().flat_map(|it| [it >> 4, it & 15]);
        halves.map(|half| char::from(b'a' + half)).collect()
    }

    pub fn of(labels: &Value) -> Option<Self> {
        let half = |letter: u8| letter.wrapping_sub(b'a') & 15;
        let pairs = labels.get(ADDRESS)?.as_str()?.as_bytes().chunks_exact(2);
        let address = String::from_utf8(pairs.map(|it| half(it[0]) << 4 | half(it[1])).collect());
        address.ok()?.split_once('/').map(|(stack, service)| Self::new(stack, service))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.stack, self.service)
    }
}
