//! Paths as the host takes them: relative to the project's root, with `/`, and without `..`.

/// `name` in `folder`.
pub fn join(folder: &str, name: &str) -> String {
    if folder == "." { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Where `relative` leads from `folder`, or `None` if that is outside the project.
pub fn resolve(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop()?,
            name => segments.push(name),
        }
    }
    Some(if segments.is_empty() { ".".to_owned() } else { segments.join("/") })
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn resolves_within_the_project_only() {
        assert_eq!(resolve("tf/app", "../modules/./x/").as_deref(), Some("tf/modules/x"));
        assert_eq!(resolve("tf", "..").as_deref(), Some("."));
        assert_eq!(resolve("tf", "../../x"), None);
        assert_eq!(resolve(".", "/etc"), None);
    }
}
