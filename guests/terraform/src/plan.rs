//! Decodes a saved plan from `show -json`.

use cofferdam_sdk::{Action, Change, Error, Plan, Result, Value, Verdict};

/// A plan that Terraform said has changes, as the manifest's `show` commands capture it.
pub struct Saved(pub Value);

impl Saved {
    pub fn decode(&self) -> Result<Plan> {
        let mut items = Vec::new();
        let mut planned = Vec::new();
        for resource in self.resources() {
            let change = resource.get("change").cloned().unwrap_or_default();
            // An import or a move changes only the state.
            let rebinds = resource.get("previous_address").or(change.get("importing")).is_some();
            if let Some(action) = action(&change)?.or(rebinds.then_some(Action::Update)) {
                items.push(Change {
                    address: text(resource, "address"),
                    type_: text(resource, "type"),
                    action,
                });
                planned.push(change);
            }
        }
        let mut outputs = Vec::new();
        for (name, change) in self.outputs() {
            if let Some(action) = action(change)? {
                items.push(Change {
                    address: format!("output.{name}"),
                    type_: "output".into(),
                    action,
                });
                planned.push(change.clone());
                outputs.push(name.to_owned());
            }
        }
        let verdict = Verdict::Changes { items, planned: Value::List(planned) };
        Ok(Plan { verdict, changing_outputs: Some(outputs) })
    }

    /// Only the parts that change.
    pub fn changes(&self) -> Value {
        let changes =
            |change: Option<&Value>| change.is_some_and(|it| !matches!(action(it), Ok(None)));
        let resources = self.resources().iter().filter(|resource| changes(resource.get("change")));
        let outputs = self.outputs().filter(|(_, change)| changes(Some(change)));
        Value::map([
            ("resource_changes", resources.cloned().collect()),
            ("output_changes", Value::map(outputs.map(|(name, change)| (name, change.clone())))),
        ])
    }

    /// Whether the state has any resource.
    pub fn finds_resources(&self) -> bool {
        let is_new = |resource: &Value| {
            resource.at("/change/actions/0").and_then(Value::as_str).is_some_and(|it| it == "read")
                || resource
                    .at("/change/actions")
                    .is_some_and(|it| it.masked().to_json() == r#"["create"]"#)
        };
        !self.resources().iter().all(is_new)
    }

    /// From 1.10, `apply` takes the plan's variables again, and some need that. Before, it refuses them.
    pub fn wants_variables_again(&self) -> bool {
        let version = text(&self.0, "terraform_version");
        let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(major), Some(minor)) => (major, minor) >= (1, 10),
            _ => true,
        }
    }

    fn resources(&self) -> &[Value] {
        self.0.get("resource_changes").map_or(&[], Value::items)
    }

    fn outputs(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.get("output_changes").into_iter().flat_map(Value::members)
    }
}

fn text(parent: &Value, key: &str) -> String {
    parent.get(key).map(|value| value.masked().to_text()).unwrap_or_default()
}

fn action(change: &Value) -> Result<Option<Action>> {
    let actions = change.get("actions").map_or(&[][..], Value::items);
    let actions: Vec<_> = actions.iter().map(|action| action.as_str().unwrap_or("***")).collect();
    Ok(match actions[..] {
        ["no-op" | "read"] => None,
        ["create"] => Some(Action::Create),
        // Forgetting leaves the real thing in place.
        ["update" | "forget"] => Some(Action::Update),
        ["delete"] => Some(Action::Delete),
        ["create", "delete" | "forget"] | ["delete" | "forget", "create"] => Some(Action::Replace),
        _ => {
            return Err(Error::failed(format!(
                "the plan has an action that is not known: {actions:?}"
            )));
        }
    })
}
