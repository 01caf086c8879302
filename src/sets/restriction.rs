//! Which rows a restricted set has, and where their entries lead.

use super::rows::Rows;

/// Some of the rows of a set, with other names for their targets.
#[derive(Debug)]
pub struct Restriction {
    /// For each new state, the state whose rows it has.
    pub(super) sources: Vec<u32>,
    /// For each new state, a new target for each of those that its source lists.
    pub(super) targets: Rows<()>,
}

impl Restriction {
    /// `target(state, y)` is where the entry for the `listed` target `y` leads in the rows of the
    /// new `state`. States that move should have distinct `sources`, or they would share a hint.
    pub(crate) fn new<'s>(
        sources: &[u32],
        listed: impl Fn(usize) -> &'s [u32],
        target: impl Fn(u32, u32) -> u32,
    ) -> Self {
        let mut targets = Rows::empty();
        for (state, &source) in (0..).zip(sources) {
            listed(source as usize).iter().for_each(|&y| targets.push(target(state, y), ()));
            targets.end_row();
        }
        Self { sources: sources.to_vec(), targets }
    }

    /// The source and the targets of each new state.
    pub(super) fn rows(&self) -> impl Iterator<Item = (usize, &[u32])> {
        (self.sources.iter().enumerate())
            .map(|(x, &source)| (source as usize, self.targets.row(x).0))
    }
}
