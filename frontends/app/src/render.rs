//! An application's configuration: its files merged, with each `{{ name }}` filled.

use cofferdam_model::{Diagnostic, Diagnostics, Node, NodeKind, merge, text_file};

use crate::{Application, files};

const DEFAULT_TARGET: &str = "{{ app_state_dir }}/config.json";

impl Application {
    /// The map of what a placeholder can name. Each of `config.vars` may use those before it.
    pub(crate) fn names(&self) -> Result<Node, Diagnostic> {
        let (place, home) = (&self.entry.place, format!("/opt/{}", self.name));
        let given = [
            ("app_name", self.name.clone()),
            ("app_dir", format!("{home}/app")),
            ("app_state_dir", format!("{home}/state")),
            ("app_home", home),
        ];
        let mut names = Node::map(given.map(|(name, text)| (name, Node::text(text, place))), place);
        for (name, value) in self.entry.members_at("config.vars") {
            if names.get(name).is_some() {
                let error =
                    Diagnostic::error(format!("`{name}` follows from the application's name"));
                return Err(error.at(&value.place).hint("remove it from `vars`"));
            }
            let value = fill(value, &names)?;
            names.set(name, value);
        }
        Ok(names)
    }

    /// Where `render` writes, from the root; `None` if there is nothing to render.
    pub(crate) fn rendered_file(&self) -> Option<String> {
        self.entry.items_at("config.files").first()?;
        Some(format!("{}/files/config.json", self.role_folder()))
    }

    /// Where the rendered file goes on the machine.
    pub(crate) fn config_target(&self, names: &Node) -> Result<Node, Diagnostic> {
        let default = Node::text(DEFAULT_TARGET, &self.entry.place);
        fill(self.entry.at("config.target").unwrap_or(&default), names)
    }

    /// Gives the file that it wrote, if the application has any configuration.
    pub fn render(&self) -> Result<Option<String>, Diagnostics> {
        let names = self.names()?;
        let Some(rendered) = self.rendered_file() else { return Ok(None) };
        let mut merged = Node::empty_map(&self.entry.place);
        for item in self.entry.items_at("config.files") {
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
            merge::deep(&mut merged, &layer);
        }
        let json = fill(&merged, &names)?.as_written().to_json_pretty();
        files::replace(&self.root.join(&rendered), &json)
            .map_err(|error| Diagnostic::error(format!("cannot write `{rendered}`: {error}")))?;
        Ok(Some(rendered))
    }
}

fn fill(node: &Node, names: &Node) -> Result<Node, Diagnostic> {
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

/// Text that is one placeholder takes the value's type. What fills one is not searched for more.
fn fill_text(text: &str, at: &Node, names: &Node) -> Result<Node, Diagnostic> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once("{{")
        && let Some((name, after)) = inside.split_once("}}")
    {
        let name = name.trim();
        let value = names.get(name).ok_or_else(|| {
            let error = Diagnostic::error(format!("`{name}` is not among `config.vars`"));
            error.at(&at.place).suggest(name, names.members().map(|(known, _)| known))
        })?;
        if rest.len() == text.len() && before.is_empty() && after.is_empty() {
            return Ok(Node::new(value.kind.clone(), &at.place));
        }
        filled.extend([before, &value.as_written().to_text()]);
        rest = after;
    }
    Ok(Node::text(filled + rest, &at.place))
}
