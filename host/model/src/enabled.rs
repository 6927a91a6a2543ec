//! Whether a stage's `enabled` lets it run.

use indexmap::IndexMap;

use crate::{Deployment, Diagnostic, Node, Place, Stage, Store, Token, Value};

impl Deployment {
    /// The maps hold the values that were fetched from stores.
    pub fn is_enabled(
        &self,
        stage: &Stage,
        variables: &IndexMap<String, Value>,
        features: &IndexMap<String, Value>,
    ) -> Result<bool, Diagnostic> {
        let Some(enabled) = &stage.enabled else { return Ok(true) };
        let value = enabled.resolve(&mut |token, Node { place, .. }| {
            let (key, declared, fetched) = match token {
                Token::Variable(key) => (key, &self.variables, variables),
                Token::Feature(key) => (key, &self.features, features),
                _ => return Err(not_known(token, place)),
            };
            match declared.get(key).map(|declared| &declared.store) {
                Some(Store::Constant(node)) => node.resolve(&mut |it, _| Err(not_known(it, place))),
                _ => fetched.get(key).cloned().ok_or_else(|| not_known(token, place)),
            }
        })?;
        switch(&value.masked().to_text(), enabled)
    }
}

/// Any other word is refused, since `off` or a slip must not deploy a stage.
pub fn switch(text: &str, enabled: &Node) -> Result<bool, Diagnostic> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" | "" | "null" => Ok(false),
        _ => Err(Diagnostic::error(format!("`enabled` is `{text}`, which is neither on nor off"))
            .at(&enabled.place)
            .hint("make it `true` or `false`")),
    }
}

pub fn not_known(token: &Token, place: &Place) -> Diagnostic {
    Diagnostic::error(format!("`enabled` cannot depend on `{token}`"))
        .at(place)
        .hint("use a feature, or a variable that is known before any stage runs")
}
