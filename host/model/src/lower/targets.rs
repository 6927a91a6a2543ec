//! What a v2 step says that it works on.

use std::collections::{BTreeSet, HashMap};

use super::loader::Loader;
use super::order::Upstream;
use super::outline::Draft;
use super::workspace::{self, Entries, Workspace};
use crate::{Diagnostic, Node};

/// Each by what it is and its name. A topology brings its resources and namespaces.
#[derive(Default)]
pub struct Targets(BTreeSet<(&'static str, String)>);

impl Targets {
    pub fn read(loader: &mut Loader, workspace: &Workspace, step: &Node) -> Self {
        let lists = [
            ("resources", &workspace.resources),
            ("namespaces", &workspace.namespaces),
            ("topologies", &workspace.topologies),
            ("dns_zones", &workspace.dns_zones),
            ("firewalls", &workspace.firewalls),
            ("networks", &workspace.networks),
        ];
        let mut targets = Self::default();
        for (key, entries) in lists {
            step.items_at(key)
                .iter()
                .for_each(|name| targets.add(loader, workspace, entries, name));
        }
        // The alpha has one list for every kind.
        for name in step.items_at("targets") {
            let word = name.as_str().unwrap_or_default();
            let mut having =
                lists.iter().filter(|(_, entries)| entries.get(word).is_some()).peekable();
            if having.peek().is_none() {
                let error = Diagnostic::error(format!("the workspace has nothing named `{word}`"))
                    .at(&name.place);
                loader.problems.add_unknown(
                    error,
                    word,
                    lists.iter().flat_map(|(_, entries)| entries.names()),
                );
            }
            having.for_each(|(_, entries)| targets.add(loader, workspace, entries, name));
        }
        targets
    }

    fn add(&mut self, loader: &mut Loader, workspace: &Workspace, entries: &Entries, name: &Node) {
        let Some(entry) = entries.find(loader, name) else { return };
        self.0.insert((entries.what, workspace::name_of(entry).to_owned()));
        if entries.what == workspace.topologies.what {
            workspace::components(entry)
                .for_each(|name| self.add(loader, workspace, &workspace.resources, name));
            workspace::namespaces(entry)
                .for_each(|name| self.add(loader, workspace, &workspace.namespaces, name));
        }
    }

    /// A stage with none has every namespace.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names of those from one of the workspace's lists, sorted.
    pub fn among(&self, entries: &Entries) -> impl Iterator<Item = &str> + use<'_> {
        let wanted = entries.what;
        self.0.iter().filter(move |(what, _)| *what == wanted).map(|(_, name)| name.as_str())
    }

    /// The namespaces whose modules the stage deploys. `None` stands for all of them.
    pub fn module_scopes(
        &self,
        workspace: &Workspace,
    ) -> impl Iterator<Item = Option<&str>> + use<'_> {
        self.among(&workspace.namespaces).map(Some).chain(self.is_empty().then_some(None))
    }
}

/// Two steps with one target must not run at once.
pub fn check_shared(loader: &mut Loader, stages: &[Draft], upstream: &Upstream) {
    let mut last_user = HashMap::new();
    for (later, stage) in stages.iter().enumerate() {
        for target @ (what, name) in &stage.targets.0 {
            if let Some(earlier) = last_user
                .insert(target, later)
                .filter(|earlier| !upstream.precedes(*earlier, later))
            {
                let (first, second) = (&stages[earlier].name, &stage.name);
                let message = format!(
                    "`{first}` and `{second}` both work on the {what} `{name}`, in no fixed order"
                );
                loader.error(
                    &stage.entry.place,
                    message,
                    format!("add `{first}` to the `depends_on` of `{second}`"),
                );
            }
        }
    }
}
