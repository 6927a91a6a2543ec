//! The Proxmox node, from the `proxmox` group of the project's Ansible inventory.

use std::path::Path;

use cofferdam_model::{Diagnostic, Diagnostics, Node, Place, text_file};

use crate::files;

const GROUP: &str = "proxmox";
const FILES: [&str; 8] = [
    "inventory.yml",
    "inventory.yaml",
    "hosts.yml",
    "inventory/hosts.yml",
    "inventory.ini",
    "inventory",
    "hosts",
    "inventory/hosts",
];

/// As `[USER@]HOST[:PORT]`. `asked` is the target that needs it.
pub fn node(root: &Path, asked: &Place) -> Result<Node, Diagnostics> {
    let groups = match FILES.into_iter().find(|file| root.join(file).is_file()) {
        Some(file) if file.ends_with("ml") => files::parse(file, &text_file::read(root, file)?)?,
        Some(file) => from_ini(file, &text_file::read(root, file)?),
        None => Node::empty_map(asked),
    };
    let empty = Node::empty_map(asked);
    let group = find_group(&groups).unwrap_or(&empty);
    let hosts: Vec<_> = group.members_at("hosts").collect();
    let [(name, host)] = hosts[..] else {
        let message = format!("the inventory's `{GROUP}` group has {} hosts, not one", hosts.len());
        return Err(Diagnostic::error(message)
            .at(asked)
            .hint("add `node: HOST` to `options`")
            .into());
    };
    let layers = [Some(host), group.get("vars"), groups.at("all.vars")];
    let variable = |name| layers.into_iter().flatten().find_map(|it| it.get(name)?.spelling());
    let user = variable("ansible_user").map(|user| format!("{user}@")).unwrap_or_default();
    let port = variable("ansible_port").map(|port| format!(":{port}")).unwrap_or_default();
    Ok(Node::text(user + variable("ansible_host").unwrap_or(name) + &port, &host.place))
}

fn find_group(groups: &Node) -> Option<&Node> {
    let nested = || groups.members().find_map(|(_, group)| find_group(group.get("children")?));
    groups.get(GROUP).filter(|group| group.get("hosts").is_some()).or_else(nested)
}

/// The tree that the same inventory would be in YAML.
fn from_ini(file: &str, text: &str) -> Node {
    let start = Place::on_line(file, 1);
    let [mut hosts, mut own, mut shared] = [(); 3].map(|()| Node::empty_map(&start));
    let mut section = "";
    for (index, line) in text.lines().enumerate() {
        let place = Place::on_line(file, index + 1);
        let line = line.split(['#', ';']).next().unwrap_or_default().trim();
        let assign = |variables: &mut Node, word: &str| {
            if let Some((name, value)) = word.split_once('=') {
                variables
                    .set(name.trim(), Node::text(value.trim_matches([' ', '"', '\'']), &place));
            }
        };
        let mut words = line.split_whitespace();
        match (section.split_once(':').unwrap_or((section, "hosts")), words.next()) {
            _ if line.starts_with('[') => section = line.trim_matches(['[', ']']),
            ((GROUP, "hosts"), Some(name)) => {
                let mut host = Node::empty_map(&place);
                words.for_each(|word| assign(&mut host, word));
                hosts.set(name, host);
            }
            ((GROUP, "vars"), _) => assign(&mut own, line),
            (("all", "vars"), _) => assign(&mut shared, line),
            _ => {}
        }
    }
    let group = Node::map([("hosts", hosts), ("vars", own)], &start);
    Node::map([(GROUP, group), ("all", Node::map([("vars", shared)], &start))], &start)
}
