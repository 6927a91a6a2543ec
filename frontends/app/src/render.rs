//! An application's configuration: its files merged, with each `{{ name }}` filled.

use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, Place, text_file};

use crate::application::as_list;
use crate::{Application, files};

/// The names that follow from an application's.
pub fn own_names(name: &str, place: &Place) -> Node {
    let names = [
        ("app_name", name.to_owned()),
        ("app_home", format!("/opt/{name}")),
        ("app_dir", format!("/opt/{name}/app")),
        ("app_state_dir", format!("/opt/{name}/state")),
    ];
    Node::map(names.map(|(name, text)| (name, Node::text(text, place))), place)
}

impl Application {
    /// The map of what a placeholder can name. Each of `config.vars` may use those before it.
    pub(crate) fn names(&self) -> Result<Node, Diagnostic> {
        let mut names = own_names(&self.name, &self.entry.place);
        for (name, value) in self.entry.members_at("config.vars") {
            let value = fill(value, &names)?;
            names.set(name, value);
        }
        Ok(names)
    }

    /// Where `render` writes, from the root; `None` if there is nothing to render.
    pub(crate) fn rendered_file(&self) -> Option<String> {
        as_list(self.entry.at("config.files")).first()?;
        Some(match self.own_playbook() {
            Some(_) => format!("tmp/rendered/{}/config.json", self.name),
            None => format!("{}/config.json", self.files_folder()),
        })
    }

    /// `config.target` as a template for Ansible, which knows the role's own name and folders.
    pub(crate) fn config_target(&self, names: &Node) -> Result<Option<Node>, Diagnostic> {
        let Some(target) = self.entry.at("config.target") else { return Ok(None) };
        let mut names = names.clone();
        for (name, _) in own_names(&self.name, &target.place).members() {
            names.set(name, Node::text(format!("{{{{ {name} }}}}"), &target.place));
        }
        fill(target, &names).map(Some)
    }

    /// The file's path and its text, if the application has any configuration.
    pub(crate) fn rendered(&self) -> Result<Option<(String, String)>, Diagnostics> {
        let names = self.names()?;
        let Some(file) = self.rendered_file() else { return Ok(None) };
        let (mut merged, mut problems) =
            (Node::empty_map(&self.entry.place), Diagnostics::default());
        for item in as_list(self.entry.at("config.files")) {
            match self.layer(item, &names) {
                Ok(layer) => lay(&mut merged, &layer),
                Err(errors) => problems.0.extend(errors.0),
            }
        }
        problems.or(Some((file, merged.as_written().to_json_pretty())))
    }

    /// One of `config.files`, filled.
    fn layer(&self, item: &Node, names: &Node) -> Result<Node, Diagnostics> {
        let file = item.as_str().unwrap_or_default();
        let text = text_file::read(&self.root, file).map_err(|error| Diagnostic {
            place: error.place.or(Some(item.place.clone())),
            ..error
        })?;
        let layer = files::parse(file, &text)?;
        if !layer.is_map() {
            let error = Diagnostic::error(format!("`{file}` must hold a map"));
            return Err(error.at(&layer.place).into());
        }
        Ok(fill(&layer, names)?)
    }

    /// Gives the file that it wrote, if the application has any configuration.
    pub fn render(&self) -> Result<Option<String>, Diagnostics> {
        let Some((file, json)) = self.rendered()? else { return Ok(None) };
        files::replace(&self.root.join(&file), &json)
            .map_err(|error| Diagnostic::error(format!("cannot write `{file}`: {error}")))?;
        Ok(Some(file))
    }
}

/// Two maps merge, and anything else replaces. Unlike in documents, so does `{}`.
fn lay(base: &mut Node, over: &Node) {
    for (key, later) in over.members() {
        let mut member = later.clone();
        if let Some(earlier) = base.get(key).filter(|earlier| earlier.is_map() && later.is_map()) {
            member = earlier.clone();
            lay(&mut member, later);
        }
        base.set(key, member);
    }
}

pub fn fill(node: &Node, names: &Node) -> Result<Node, Diagnostic> {
    Ok(match &node.kind {
        NodeKind::Text(text) => fill_text(text, node, names)?,
        NodeKind::List(items) => {
            let items = items.iter().map(|item| fill(item, names));
            Node::list(items.collect::<Result<Vec<_>, _>>()?, &node.place)
        }
        NodeKind::Map(members) => {
            let members = members.iter().map(|(key, member)| {
                Ok((fill_text(key, member, names)?.as_written().to_text(), fill(member, names)?))
            });
            Node::map(members.collect::<Result<Vec<_>, Diagnostic>>()?, &node.place)
        }
        _ => node.clone(),
    })
}

/// Text that is one placeholder takes the value's type. What fills one is not searched for more,
/// and braces around anything but a name are some other program's template.
fn fill_text(text: &str, at: &Node, names: &Node) -> Result<Node, Diagnostic> {
    let mut filled = String::new();
    for piece in text.split_inclusive("}}") {
        let placeholder = piece.strip_suffix("}}").and_then(|it| it.rsplit_once("{{"));
        let Some((before, inside)) = placeholder else {
            filled += piece;
            continue;
        };
        let name = inside.trim();
        match names.get(name) {
            Some(value) if text.trim() == &piece[before.len()..] => {
                return Ok(Node::new(value.kind.clone(), &at.place));
            }
            Some(value) => filled.extend([before, &value.as_written().to_text()]),
            None if crate::application::is_variable(name) => {
                let error = Diagnostic::error(format!("`{name}` is not among `config.vars`"));
                return Err(error.at(&at.place).suggest(name, names.members().map(|it| it.0)));
            }
            None => filled += piece,
        }
    }
    Ok(Node::text(filled, &at.place))
}
