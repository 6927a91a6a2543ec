//! What the project's files are now, as far as a stage's use of them could tell.

use std::ffi::OsStr;
use std::fmt::Write;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use cofferdam_exec::Use;
use serde_json::Value as Json;

use crate::broker::Broker;
use crate::folder::hash_of;
use crate::sources::{Extent, Left, child, is_ignored, is_plain, left_at, walk};
use crate::{Fact, Purpose};

fn changed_at(found: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32)
}

impl Broker {
    /// The earlier stage that is yet to be applied, and may then change what this use finds.
    pub(super) fn awaited_writer(&self, path: &str, how: Use) -> Option<&str> {
        let has_kept = |stage: &str| {
            let layers = self.layers.iter().filter(|it| it.stage == stage);
            let mut left = layers.filter_map(|it| left_at(&it.folder, Path::new(path)));
            left.any(|it| it != Left::Folder || (how == Use::Listed && !self.is_own_source(path)))
        };
        let mut unsettled = self.inputs.upstream.all().iter().filter(|it| it.may_be_applied);
        unsettled.find(|it| it.wrote.contains(path) || has_kept(&it.stage)).map(|it| &*it.stage)
    }

    /// The same for what no stage has written yet, but one may: a new one, or one that writes files.
    pub(super) fn possible_writer(&self, path: &str, how: Use) -> Option<&str> {
        let writes = |stage: &str| self.layers.iter().any(|it| it.stage == stage);
        let mut unsettled = self.inputs.upstream.all().iter().filter(|it| it.may_be_applied);
        let writer = unsettled
            .find(|it| !it.has_shown_its_files || !it.wrote.is_empty() || writes(&it.stage))?;
        self.is_still_to_come(path, how).then_some(&writer.stage)
    }

    fn is_own_source(&self, path: &str) -> bool {
        self.held.mirrored.iter().any(|source| source == "." || Path::new(path).starts_with(source))
    }

    /// Whether the stage found nothing where it looked, outside its own sources. That is how it
    /// finds a file that no stage has written before. A search for a tool's settings is no sign.
    fn is_still_to_come(&self, path: &str, how: Use) -> bool {
        let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
        let is_search = || {
            let (source, name) = (self.working_folder(), path.rsplit('/').next().unwrap_or(path));
            self.held.observed.used.iter().any(|(it, _)| *it == child(source, name))
        };
        let is_empty = || match how {
            Use::Listed => self.sources.names(path).keys().all(|name| is_hidden(name)),
            _ => !self.sources.origin(path).exists() && !self.held.placed.contains(path),
        };
        !self.is_own_source(path)
            && !Path::new(path).iter().any(is_hidden)
            && is_empty()
            && !is_search()
    }

    /// One that has changed `since` may have been read either way.
    pub(super) fn file_fact(
        &self,
        path: &str,
        how: Use,
        purpose: Purpose,
        since: SystemTime,
    ) -> Fact {
        if purpose == Purpose::Review {
            return match self.inputs.upstream.all().iter().any(|it| it.wrote.contains(path)) {
                true => Fact::Unknown,
                false => self.reviewed_fact(path, how).unwrap_or(Fact::Unknown),
            };
        }
        let origin = self.sources.origin(path);
        let nearest = origin.ancestors().find_map(|it| it.metadata().ok());
        let fact = self.local_fact(path, &origin, how);
        // A folder that is only passed through may well gain an entry meanwhile.
        let is_passed = how == Use::Probed && origin.is_dir();
        let is_edited = !is_passed && nearest.is_some_and(|it| changed_at(&it) >= since);
        if is_edited || self.awaited_writer(path, how).or(self.possible_writer(path, how)).is_some()
        {
            Fact::Unknown
        } else {
            fact.unwrap_or(Fact::Unknown)
                .secret_if(|_| how == Use::Read && self.is_private(path, &origin))
        }
    }

    /// Whether a file is one that git does not show the team, and so may well hold a secret.
    fn is_private(&self, path: &str, origin: &Path) -> bool {
        let root = &self.host.layout.root;
        self.host.key.is_shared()
            && origin.is_file()
            && (!is_plain(path) || is_ignored(root, origin))
    }

    pub(super) fn outside_fact(&self, name: &str, how: Use, since: SystemTime) -> Fact {
        let facts = self.grant.outside.find(name).map(|path| {
            self.file_fact(path.to_str()?, how, Purpose::Deploy, since).text().map(str::to_owned)
        });
        let all = facts.collect::<Option<_>>().map_or(Fact::Unknown, Fact::Known);
        all.secret_if(|_| how == Use::Read)
    }

    pub(super) fn program_fact(&self, name: &str) -> Option<Json> {
        std::env::split_paths(self.grant.search_path())
            .find_map(|it| self.host.identity_of(&it.join(name)))
    }

    fn local_fact(&self, path: &str, origin: &Path, how: Use) -> io::Result<Fact> {
        let link = origin.read_link().unwrap_or_default();
        let fact = match origin.metadata() {
            _ if matches!(self.sources.left_at(path), Some((_, Left::Link(_) | Left::Removed))) => {
                "left".to_owned()
            }
            _ if how == Use::Listed => {
                let copied = self
                    .held
                    .mirror
                    .keys()
                    .map(Path::new)
                    .filter(|it| it.parent() == Some(Path::new(path)));
                let copied = copied.filter_map(|it| Some((it.file_name()?.to_owned(), 0)));
                let names: std::collections::BTreeMap<_, _> =
                    copied.chain(self.sources.names(path)).collect();
                names
                    .iter()
                    .map(|(name, folders)| format!("{} {}/", name.display(), *folders > 0))
                    .collect()
            }
            Err(_) => "absent".to_owned(),
            Ok(found) if found.is_dir() => "folder".to_owned(),
            Ok(found) if how == Use::Read && found.is_file() => {
                // Checkouts differ in who else may write.
                format!("{:o} {}", found.mode() & !0o022, hash_of(origin)?)
            }
            Ok(_) => "file".to_owned(),
        };
        Ok(Fact::Known(format!("{fact} {}", link.display())))
    }

    /// The plan's own list of the project's files stands for which are there.
    fn reviewed_fact(&self, path: &str, how: Use) -> io::Result<Fact> {
        let file = self.host.layout.root.join(path);
        Ok(Fact::Known(match file.canonicalize().and_then(|real| Ok((real.metadata()?, real))) {
            _ if how != Use::Read => String::new(),
            Ok((found, real))
                if is_plain(path)
                    && found.is_file()
                    && !self.sources.is_protected(&real, &found) =>
            {
                format!("{:o} {}", found.mode() & 0o100, hash_of(&real)?)
            }
            _ => "absent".to_owned(),
        }))
    }

    /// Goes by each file's time, which any change to it sets.
    pub(super) fn project_fact(&self, since: SystemTime) -> Fact {
        let (mut lines, mut is_edited) = (Vec::new(), false);
        let walked = walk(&self.host.layout, Extent::Everything, &mut |path, entry| {
            if let Some(found) = entry.metadata().ok().filter(|found| !found.is_dir()) {
                is_edited |= changed_at(&found) >= since;
                lines.push(format!(
                    "{} {} {} {}",
                    path.display(),
                    found.size(),
                    found.ctime(),
                    found.ctime_nsec()
                ));
            }
            !self.sources.is_left_out(&entry.file_name().to_string_lossy())
        });
        lines.sort();
        let mut text = lines.join("\n");
        for layer in &self.layers {
            let index = layer.folder.with_file_name("index.json").metadata();
            _ = write!(
                text,
                "\n{} {}",
                layer.stage,
                index.map_or(0, |it| it.ctime() * 1_000_000_000 + it.ctime_nsec())
            );
        }
        let may_be_written = self.inputs.upstream.all().iter().any(|it| it.may_be_applied);
        let reaches_outside = self.grant.outside.paths().next().is_some();
        if walked.is_err() || is_edited || may_be_written || reaches_outside {
            Fact::Unknown
        } else {
            Fact::Known(text)
        }
    }
}
