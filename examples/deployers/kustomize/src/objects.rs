//! Kubernetes objects as kubectl prints them, and the changes between two sets.

use cofferdam_sdk::{Action, Change, Plan, Value, same};

pub struct Objects(Vec<Object>);

struct Object {
    kind: String,
    /// `KIND/NAMESPACE/NAME`, or `KIND/NAME`.
    address: String,
    /// Without what the cluster changes by itself.
    content: Value,
}

impl Object {
    fn read(object: &Value) -> Self {
        let text = |pointer| match object.at(pointer)? {
            Value::Text(text) => Some(text.as_str()),
            // A name that has one of the run's secrets in it.
            _ => Some("***"),
        };
        let names = ["/kind", "/metadata/namespace", "/metadata/name"].map(text);
        let body = object.members().filter(|(key, _)| !["metadata", "status"].contains(key));
        let metadata = object.get("metadata").into_iter().flat_map(Value::members);
        let marks = metadata.filter(|(key, _)| ["name", "labels", "annotations"].contains(key));
        Self {
            kind: text("/kind").unwrap_or_default().to_owned(),
            address: names.into_iter().flatten().collect::<Vec<_>>().join("/"),
            content: Value::map(body.chain(marks).map(|(key, value)| (key, value.clone()))),
        }
    }

    fn change(&self, action: Action) -> Change {
        Change { address: self.address.clone(), type_: self.kind.clone(), action }
    }
}

impl Objects {
    /// kubectl prints one object, a `List`, or several objects in a row.
    pub fn read(captured: &Value) -> Self {
        let objects = captured.items().iter().flat_map(|printed| match printed.get("items") {
            Some(list) => list.items(),
            None => std::slice::from_ref(printed),
        });
        Self(objects.map(Object::read).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn at<'a>(&'a self, address: &'a str) -> impl Iterator<Item = &'a Object> {
        self.0.iter().filter(move |object| object.address == address)
    }

    pub fn adds_namespace_to(&self, live: &Self) -> bool {
        self.0.iter().any(|it| it.kind == "Namespace" && live.at(&it.address).next().is_none())
    }

    pub fn plan_to(&self, wanted: Self) -> Plan {
        let changes = wanted.0.into_iter().filter_map(|object| {
            let is_live = self.at(&object.address).next().is_some();
            let is_same = self.at(&object.address).any(|live| same(&live.content, &object.content));
            let action = if is_live { Action::Update } else { Action::Create };
            (!is_same).then(|| (object.change(action), object.content))
        });
        let (changes, planned) = changes.unzip();
        Plan::of(changes, Value::List(planned))
    }

    pub fn plan_removal(&self) -> Plan {
        Plan::of(self.0.iter().map(|object| object.change(Action::Delete)).collect(), Value::Null)
    }
}
