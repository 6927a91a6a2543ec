//! One revision of a release, stored or proposed, as far as a deployer may see it.

use std::collections::BTreeMap;

use cofferdam_sdk::{Action, Change, Result, Value, memo, same};

use crate::names::Id;

/// What Helm prints as JSON. Values and the bodies of objects are secrets, which can be compared.
#[derive(Clone, Default)]
pub struct Revision(pub Value);

impl Revision {
    /// From `helm template`, which gives the objects alone.
    pub fn of_objects(objects: Value) -> Self {
        Self(Value::map([("manifest", objects)]))
    }

    pub fn part(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    pub fn values(&self) -> &Value {
        self.part("config")
    }

    /// `NAME-VERSION`, as `helm list` has it.
    pub fn chart(&self) -> Option<String> {
        let text = |key| self.0.at("/chart/metadata")?.get(key)?.as_str();
        Some(format!("{}-{}", text("name")?, text("version")?))
    }

    /// Only Helm 4 has one.
    pub fn apply_method(&self) -> Option<&str> {
        self.part("apply_method").as_str()
    }

    pub fn deployed_at(&self) -> &str {
        self.0.at("/info/last_deployed").and_then(Value::as_str).unwrap_or_default()
    }

    /// The objects and hooks by kind and name. Two share a name only if a secret hides it.
    fn objects(&self) -> BTreeMap<(String, String), Vec<Value>> {
        let text = |it: &Value, at| it.at(at).map(|found| found.masked().to_text());
        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for object in self.part("manifest").items().iter().chain(self.part("hooks").items()) {
            let name =
                ["/metadata/namespace", "/metadata/name", "/name"].map(|at| text(object, at));
            let name = name.into_iter().flatten().collect::<Vec<_>>().join("/");
            let kind = text(object, "/kind").unwrap_or_default();
            objects.entry((kind, name)).or_default().push(object.clone());
        }
        objects
    }

    /// All that a comparison looks at.
    pub fn contents(&self) -> Value {
        let objects = self.objects().into_values().flatten().collect();
        Value::List(vec![self.values().clone(), objects])
    }

    /// What becomes of each object on the way to `next`.
    pub fn changes(&self, next: &Self, id: &Id) -> Vec<Change> {
        let change = |(kind, name): (String, String), action| Change {
            address: format!("{id}/{kind}/{name}"),
            type_: kind,
            action,
        };
        let (mut before, mut changes) = (self.objects(), Vec::new());
        for (key, after) in next.objects() {
            match before.remove(&key).map(|it| same(&Value::List(it), &Value::List(after))) {
                None => changes.push(change(key, Action::Create)),
                Some(false) => changes.push(change(key, Action::Update)),
                Some(true) => {}
            }
        }
        changes.extend(before.into_keys().map(|key| change(key, Action::Delete)));
        changes
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let theirs = other.objects();
        self.objects().keys().any(|key| theirs.contains_key(key))
    }

    fn texts<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.part("manifest").items().iter().filter_map(move |it| it.get(key)?.as_str())
    }

    pub fn defines_kinds(&self) -> bool {
        self.texts("kind").any(|kind| kind == "CustomResourceDefinition")
    }

    /// Whether it has an object of a kind that some other release may have to define.
    pub fn uses_custom_kinds(&self) -> bool {
        let mut groups = self.texts("apiVersion").filter_map(|it| Some(it.split_once('/')?.0));
        groups.any(|group| group.contains('.') && !BUILT_IN_GROUPS.contains(&group))
    }

    /// Whether it has a hook for anything but `helm test`.
    pub fn has_hooks(&self) -> bool {
        let events = self.part("hooks").items().iter().filter_map(|hook| hook.get("events"));
        events.flat_map(Value::items).any(|event| event.as_str() != Some("test"))
    }

    /// Notes that these are the contents of the revision made at this time. A revision never
    /// changes, so while it is the latest it need not be read again.
    pub fn remember(&self, id: &Id, time: &str) -> Result {
        memo::remember(&id.to_string(), &self.stamped(time))
    }

    pub fn is_remembered(&self, id: &Id, time: &str) -> Result<bool> {
        Ok(!time.is_empty() && memo::matches(&id.to_string(), &self.stamped(time))?)
    }

    /// Helm writes a time in two ways, whose digits agree up to the zone.
    fn stamped(&self, time: &str) -> Value {
        let (date, clock) = time.split_once(['T', ' ']).unwrap_or_default();
        let clock = clock.split(['Z', '+', '-', ' ']).next().unwrap_or_default();
        Value::List(vec![date.into(), clock.into(), self.contents()])
    }
}

/// The common ones among those that have a dot. Taking another for custom only makes a release wait.
const BUILT_IN_GROUPS: [&str; 6] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "networking.k8s.io",
    "rbac.authorization.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];
