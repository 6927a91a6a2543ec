//! What the project's files are now, as far as a stage's use of them could tell.

use std::fmt::Write;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use cofferdam_exec::Use;
use serde_json::{Value as Json, json};

use crate::broker::Broker;
use crate::folder::hash_of;
use crate::sources::{Extent, is_plain, walk};
use crate::{Fact, Purpose};

fn changed_at(found: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(found.ctime().max(0) as u64, found.ctime_nsec() as u32)
}

/// Which file a program is, which stands for its version without starting it.
pub(super) fn identity(program: &Path) -> Option<Json> {
    let path = program.canonicalize().ok()?;
    let file = path.metadata().ok()?;
    Some(json!([path.to_string_lossy(), file.len(), file.mtime(), file.mtime_nsec()]))
}

impl Broker {
    /// The earlier stage that writes this file, and may yet write it anew.
    pub(super) fn awaited_writer(&self, path: &str) -> Option<&str> {
        let has_kept = |stage: &str| {
            Path::new(path).is_relative()
                && self.layers.iter().any(|it| it.stage == stage && it.folder.join(path).is_file())
        };
        let mut unsettled = self.inputs.upstream.all().iter().filter(|it| it.may_be_applied);
        unsettled.find(|it| it.wrote.contains(path) || has_kept(&it.stage)).map(|it| &*it.stage)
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
        if is_edited || self.awaited_writer(path).is_some() {
            Fact::Unknown
        } else {
            fact.unwrap_or(Fact::Unknown)
        }
    }

    pub(super) fn outside_fact(&self, name: &str, how: Use, since: SystemTime) -> Fact {
        let facts = self.grant.outside.find(name).map(|path| {
            match self.file_fact(path.to_str()?, how, Purpose::Deploy, since) {
                Fact::Known(fact) => Some(fact),
                Fact::Unknown => None,
            }
        });
        facts.collect::<Option<_>>().map_or(Fact::Unknown, Fact::Known)
    }

    pub(super) fn program_fact(&self, name: &str) -> Option<Json> {
        std::env::split_paths(self.grant.search_path()).find_map(|it| identity(&it.join(name)))
    }

    fn local_fact(&self, path: &str, origin: &Path, how: Use) -> io::Result<Fact> {
        let link = origin.read_link().unwrap_or_default();
        let fact = match origin.metadata() {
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
                format!("{:o} {}", found.mode(), hash_of(origin)?)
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
