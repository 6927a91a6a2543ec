//! Keys every stored hash, so that one cannot be used to test guesses at a secret.

use cofferdam_model::{Secret, Value};

/// Between a digest and the id of its key.
const MADE_WITH: char = '@';

/// The two halves differ only for a team's ledger.
#[derive(Clone, Copy)]
pub struct Key {
    /// For what may hold a secret. It is never in a team's ledger.
    pub secret: [u8; 32],
    /// For the rest, so that every checkout comes to the same hash.
    pub open: [u8; 32],
}

impl Key {
    pub const fn new(secret: [u8; 32]) -> Self {
        Self { secret, open: secret }
    }

    /// For work that stores no hash. None that it makes can pass for a stored one.
    pub fn random() -> Self {
        let mut key = [0; 32];
        getrandom::fill(&mut key).expect("the system gives random bytes, as for every hash map");
        Self::new(key)
    }

    /// Whether other machines compare its hashes with their own.
    pub fn is_shared(self) -> bool {
        self.secret != self.open
    }

    pub fn hash(self, text: &str) -> String {
        blake3::keyed_hash(&self.secret, text.as_bytes()).to_hex()[..32].to_owned()
    }

    /// For text that holds no secret.
    pub fn hash_openly(self, text: &str) -> String {
        Self::new(self.open).hash(text)
    }

    pub fn digest(self, value: &Value) -> String {
        let json = Secret::expose_all(value).to_json();
        match self.is_shared() && value.has_secret() {
            true => format!("{}{MADE_WITH}{}", self.hash(&json), self.id()),
            false => blake3::keyed_hash(&self.open, json.as_bytes()).to_string(),
        }
    }

    /// Whether this key would give that digest again, for the same value.
    pub fn can_check(self, digest: &str) -> bool {
        digest.split_once(MADE_WITH).is_none_or(|(_, id)| id == self.id())
    }

    fn id(self) -> String {
        self.hash("")[..8].to_owned()
    }
}
