//! Lets `setup` and `check` be skipped while nothing that they depend on has changed.

use std::io;

use cofferdam_model::Step;

use super::Instance;
use crate::folder::Cached;
use crate::{Facts, MadeFrom, Purpose};

impl Instance {
    /// Whether this step has succeeded before, on everything as it is now. If so, the stage has
    /// used the files that it read then.
    pub fn use_cached(&mut self, step: Step) -> bool {
        let (broker, Some((folder, _))) = (self.store.data(), &self.built) else { return false };
        let Some(Cached { steps, made_from, left, noted }) = folder.cached() else { return false };
        let holds = steps.contains(&step)
            && broker.held.cache.as_ref().is_none_or(|cache| cache.exists())
            && left.iter().all(|path| folder.has(path))
            && made_from
                .now(self, Purpose::Setup, broker.host.key)
                .changes_since(made_from)
                .is_empty();
        if holds {
            let broker = self.store.data_mut();
            made_from.parts().for_each(|part| broker.note_part(part.clone()));
            broker.memo.extend(noted);
            broker.held.noted.extend(noted);
        }
        holds
    }

    /// Notes that these steps have now succeeded. With none, forgets any that had.
    pub fn set_cached(&mut self, steps: &[Step]) -> io::Result<()> {
        let broker = self.store.data();
        let mut steps = steps.to_vec();
        steps.retain(|step| broker.deployer.manifest.cacheable.contains(step));
        let made_from = (!steps.is_empty())
            .then(|| MadeFrom::of(self.used(), self, Purpose::Setup, broker.host.key));
        let (left, noted) = (std::mem::take(&mut self.downloaded), broker.held.noted.clone());
        let cached = made_from.map(|made_from| Cached { steps, made_from, left, noted });
        self.built.as_mut().map_or(Ok(()), |(folder, _)| folder.set_cached(cached))
    }

    /// After a step, whether or not it succeeded.
    pub(super) fn note_downloaded(&mut self, step: Step) -> io::Result<()> {
        let broker = self.store.data();
        if let Some((folder, _)) =
            self.built.as_mut().filter(|_| broker.deployer.manifest.cacheable.contains(&step))
        {
            self.downloaded = folder.note_downloaded(&|name| broker.sources.is_left_out(name))?;
        }
        Ok(())
    }
}
