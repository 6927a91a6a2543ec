//! Refuses a `.cofferdam` that would lead the host out of the project. A commit can bring one along.

use std::path::Path;

use cofferdam_model::Diagnostic;
use cofferdam_sandbox::Layout;

/// Each part of it, with how deep the host's own entries go. Below that, tools write, and the host
/// follows no link.
const PARTS: [(&str, usize); 9] = [
    ("build", 2),
    ("state", 4),
    ("runs", 1),
    ("cache", 3),
    ("locks", 1),
    ("remotes", 2),
    ("outbox", 1),
    ("forgotten", 1),
    ("pulled", 1),
];

pub fn check(layout: &Layout) -> Result<(), Diagnostic> {
    let own = layout.own();
    let is_tools = |path: &Path| {
        path.parent().is_some_and(|it| it.ends_with("tool")) && path.starts_with(layout.states())
    };
    let folders =
        PARTS.map(|(name, depth)| (own.join(name), depth)).into_iter().chain([(own.clone(), 1)]);
    let entries = folders.flat_map(|(folder, depth)| {
        walkdir::WalkDir::new(folder).follow_root_links(false).max_depth(depth)
    });
    match entries.flatten().find(|entry| entry.path_is_symlink() && !is_tools(entry.path())) {
        Some(link) => {
            let path = link.path().strip_prefix(&layout.root).unwrap_or(link.path());
            let error = Diagnostic::error(format!(
                "`{}` is a link, and Cofferdam follows none in its own folder",
                path.display()
            ));
            Err(error.hint("remove it; to keep the folder on another disk, mount that there"))
        }
        None => Ok(()),
    }
}
