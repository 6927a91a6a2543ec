//! The variables that an application's role gets.

use cofferdam_model::{Diagnostic, Node, Part, Token};

use crate::Application;
use crate::chain::template;
use crate::render::own_names;
use crate::target::BIND_HOST;

const DEFAULT_CONFIG_TARGET: &str = "{{ app_state_dir }}/config.json";

impl Application {
    /// What appctl hands to every role as extra variables, but for the rendered file and the secrets.
    pub(crate) fn appctl_variables(&self) -> Node {
        let mut variables = Node::empty_map(&self.entry.place);
        if let Some(package) = self.entry.at("source.package")
            && let Some((requirement, version)) =
                package.as_str().and_then(|it| it.split_once("=="))
            && !version.is_empty()
        {
            let name = requirement.split('[').next().unwrap_or_default();
            variables.set("appctl_source_package", Node::text(name.trim(), &package.place));
            variables.set("appctl_source_version", Node::text(version.trim(), &package.place));
        }
        if let Some(disks) = &self.shared_disks {
            variables.set("shared_disks", disks.clone());
        }
        variables
    }

    /// The Ansible deployer's settings that hold the rest. What `app.yaml` says in so many words
    /// outranks the role. What only follows from it, or is a default, yields to the role's own.
    pub(crate) fn role_variables(&self) -> Result<Node, Diagnostic> {
        let (place, names) = (&self.entry.place, self.names()?);
        let text = |text: &str| Node::text(text, place);
        let option = |name| self.entry.at("target.options")?.get(name).or(self.defaults.get(name));
        let secrets = self.secrets().map(|(key, item)| {
            (key, template(vec![Part::Token(Token::Secret(key.into()))], &item.place))
        });
        let config = self.rendered_file();
        let stated = [
            ("app_source_kind", Some(text(self.source_kind()))),
            ("app_package", self.entry.at("source.package").cloned()),
            ("app_build_dir", Some(text(&self.wheel_folder()))),
            ("app_python_version", self.written_python_version().cloned()),
            ("app_bind_host", option(BIND_HOST).cloned()),
            ("app_cores", option("cores").cloned()),
            ("app_memory_mb", option("memory_mb").cloned()),
            ("app_config_source", config.as_deref().map(text)),
            ("app_config_mode", self.entry.at("config.mode").cloned()),
            ("app_secrets", Some(Node::map(secrets, place))),
        ];
        let stated = stated.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let mut stated = Node::map(stated, place);

        let mut defaults = own_names("{{ app_name }}", place);
        defaults.set("app_name", text(&self.name));
        for (name, _) in self.entry.members_at("config.vars") {
            let tier = if defaults.get(name).is_some() { &mut defaults } else { &mut stated };
            tier.set(name, names.get(name).unwrap_or(&names).clone());
        }
        defaults.set("app_python_version", self.python_version());
        defaults.set("app_bind_host", text("127.0.0.1"));
        defaults.set("app_config_mode", text("0640"));

        let mut templates = Node::empty_map(place);
        match self.config_target(&names)? {
            _ if config.is_none() => {}
            Some(target) => templates.set("app_config_target", target),
            None => defaults.set("app_config_target", text(DEFAULT_CONFIG_TARGET)),
        }
        let settings =
            [("extra_vars", stated), ("extra_templates", templates), ("role_defaults", defaults)];
        Ok(Node::map(settings, place))
    }
}
