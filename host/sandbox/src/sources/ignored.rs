//! Which of the project's files git is told to ignore.

use std::path::Path;

use ignore::gitignore::Gitignore;

/// The `.gitignore` files that bear on one folder, the outermost first.
#[derive(Clone, Default)]
pub struct Ignored(Vec<Gitignore>);

impl Ignored {
    /// A folder that is itself ignored was asked for all the same, so only its own rules count.
    pub fn in_folder(root: &Path, folder: &Path) -> Self {
        let top = root.ancestors().find(|it| it.join(".git").exists()).unwrap_or(root);
        let way: Vec<_> = folder.ancestors().take_while(|it| it.starts_with(top)).collect();
        way.iter().rev().fold(Self::default(), |above, folder| match above.covers(folder, true) {
            true => Self::default().within(folder),
            false => above.within(folder),
        })
    }

    pub fn within(&self, folder: &Path) -> Self {
        let file = Some(folder.join(".gitignore")).filter(|file| file.is_file());
        Self(self.0.iter().cloned().chain(file.map(|file| Gitignore::new(file).0)).collect())
    }

    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Whether git ignores the file, or a folder above it.
pub fn is_ignored(root: &Path, file: &Path) -> bool {
    let mut way = file.ancestors().take_while(|it| *it != root && it.starts_with(root));
    way.any(|it| Ignored::in_folder(root, it.parent().unwrap_or(root)).covers(it, it != file))
}
