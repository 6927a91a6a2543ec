//! The stages that put an application on its machine: `verify`, `provision` and `install`.

use cofferdam_model::{Diagnostic, Node, Part, Token, merge};
use cofferdam_value::Plain;

use crate::chain::{Chain, Link, flag, template};
use crate::playbook::{self, OwnPlaybook};
use crate::target::Machine;
use crate::{Application, Purpose};

/// The stage that takes the operator's arguments.
pub const INSTALL_STAGE: &str = "install";
/// The folders in which a role is found by name.
pub const ROLE_FOLDERS: [&str; 2] = ["common", "apps"];
const PROVISION: &str = "provision";

impl Application {
    pub fn install_deployment(&self) -> String {
        format!("app-{}", self.name)
    }

    pub(crate) fn installing(&self, purpose: Purpose) -> Chain {
        let place = &self.entry.place;
        let mut chain = Chain::new(self.install_deployment(), place);
        chain.secrets = self.secrets().map(|(_, key)| key.clone()).collect();
        chain.problems.take(self.require_role());
        let mut variables = self.appctl_variables();
        if self.has_build_to_verify() {
            merge::shallow(&mut variables, &self.build_variables());
            chain.stages.push(self.verifying("verify"));
        }

        let verifies = matches!(purpose, Purpose::Install { verify_idempotent: true, .. });
        let settings = [
            ("roles_path", Node::list(ROLE_FOLDERS.map(|it| Node::text(it, place)), place)),
            ("verify_idempotent", flag(verifies, place)),
            ("extra_vars", variables),
            ("extra_templates", Node::empty_map(place)),
        ];
        let link =
            Link::new(INSTALL_STAGE, Node::text("ansible", place), Node::map(settings, place));
        let mut link = Link { has_secrets: true, ..link };
        let playbook_dir = match self.own_playbook() {
            Some(playbook) => {
                self.through_playbook(playbook, &mut link, &mut chain);
                "{{ playbook_dir | dirname }}"
            }
            None => {
                self.through_role(&mut link, &mut chain);
                "{{ playbook_dir }}"
            }
        };
        self.add_configuration(playbook_dir, &mut link, &mut chain);
        chain.stages.push(link);
        chain
    }

    fn require_role(&self) -> Result<(), Diagnostic> {
        let folder = self.role_folder();
        if ["tasks", "meta"].iter().any(|part| self.root.join(&folder).join(part).exists()) {
            return Ok(());
        }
        Err(Diagnostic::error(format!("there is no role in `{folder}`"))
            .at(&self.entry.place)
            .hint(format!("write `{folder}/tasks/main.yml` or `{folder}/meta/main.yml`")))
    }

    /// `root` is the template that gives the project's root as Ansible sees it.
    fn add_configuration(&self, root: &str, link: &mut Link, chain: &mut Chain) {
        let (file, text) = match self.rendered() {
            Ok(Some(rendered)) => rendered,
            Ok(None) => return,
            Err(problems) => return chain.problems.0.extend(problems.0),
        };
        let place = &self.entry.place;
        let path = Node::map([(&self.name, Node::text(format!("{root}/{file}"), place))], place);
        // The file is rendered only before a run, so an earlier commit's may be stale.
        let digest = blake3::hash(text.as_bytes()).to_string();
        let templates = Node::map([("appctl_rendered_configs", path)], place);
        let settings = [
            ("mirror", Node::list([Node::text(file, place)], place)),
            ("extra_vars", Node::map([("app_config_digest", Node::text(digest, place))], place)),
            ("extra_templates", templates),
        ];
        merge::deep(&mut link.settings, &Node::map(settings, place));
    }

    /// As appctl runs it: the playbook makes the machines, and the inventory describes them.
    fn through_playbook(&self, playbook: &OwnPlaybook, link: &mut Link, chain: &mut Chain) {
        if let Err(lack) = playbook.require_wired(&self.name, &self.entry.place) {
            chain.lacks.push(lack);
            chain.runs_only_by_name = true;
        }
        chain.problems.0.extend(playbook.problems.0.iter().cloned());
        self.refuse_options_of_our_own(&mut chain.problems);
        if let Ok(names) = self.names() {
            chain.problems.take(self.config_target(&names));
        }

        let place = &self.entry.place;
        let settings = [
            ("inventory", format!("../{}", playbook::INVENTORY)),
            ("config_folder", ".".to_owned()),
            ("tags", format!("lxc,{}", self.name)),
        ];
        for (name, value) in settings {
            link.settings.set(name, Node::text(value, place));
        }
        let roles = playbook::with_dependencies(&self.root, &self.name);
        link.settings.set(
            "must_run_role",
            Node::list(roles.iter().map(|role| Node::text(role, place)), place),
        );
        link.source = Some(playbook::FOLDER.to_owned());
        // appctl leaves it to the operator to install the collections that its roles use.
        link.grant = Some(Plain::map([("read", ["~/.ansible/collections"].into_iter().collect())]));
    }

    fn through_role(&self, link: &mut Link, chain: &mut Chain) {
        let place = &self.entry.place;
        link.source = Some(self.role_folder());
        link.settings.set("role", flag(true, place));
        if let Some(variables) = chain.problems.take(self.role_variables()) {
            merge::deep(&mut link.settings, &variables);
        }

        let mut login = Node::empty_map(place);
        let inventory = match self.machine(&mut chain.lacks) {
            Machine::Existing { options } => {
                for (option, variable) in [("port", "ansible_port"), ("user", "ansible_user")] {
                    if let Some(value) = options.get(option) {
                        login.set(variable, value.clone());
                    }
                }
                let host = options.get("host").unwrap_or(&options);
                Node::text(format!("{},", host.as_str().unwrap_or_default()), &host.place)
            }
            Machine::Provisioned { deployer, settings } => {
                let output = |key: &str| {
                    Part::Token(Token::Output { stage: PROVISION.into(), key: key.into() })
                };
                let at = deployer.place.clone();
                login.set("ansible_user", template(vec![output("target_user")], &at));
                chain.stages.push(Link::new(PROVISION, deployer, settings));
                template(vec![output("target_address"), Part::Text(",".into())], &at)
            }
        };
        let settings = Node::map([("inventory", inventory), ("extra_vars", login)], place);
        merge::deep(&mut link.settings, &settings);
    }
}
