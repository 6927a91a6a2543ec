//! Which releases can be worked on side by side.

use crate::names::Id;
use crate::revision::Revision;

/// What decides a release's turn.
pub struct Place<'a> {
    pub id: &'a Id,
    pub needs: &'a [Id],
    pub revision: &'a Revision,
}

impl Place<'_> {
    /// Kubernetes retries most things until what they need is there, but not an object of an
    /// unknown kind, nor a hook. Those keep the listed order even if no document asks for it.
    fn waits_for(&self, earlier: &Self) -> bool {
        self.needs.contains(earlier.id)
            || self.revision.uses_custom_kinds()
            || (self.revision.has_hooks() && self.id.namespace == earlier.id.namespace)
    }
}

/// The indices of these releases, in rounds. Each waits only for some in earlier rounds.
pub fn rounds(places: &[Place]) -> Vec<Vec<usize>> {
    let mut rounds = Vec::<Vec<usize>>::new();
    for (index, place) in places.iter().enumerate() {
        let blocks = |round: &Vec<usize>| round.iter().any(|it| place.waits_for(&places[*it]));
        let turn = rounds.iter().rposition(blocks).map_or(0, |last| last + 1);
        rounds.resize(rounds.len().max(turn + 1), Vec::new());
        rounds[turn].push(index);
    }
    rounds
}
