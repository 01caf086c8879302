//! What a caller proposes about the way in which a message crosses a run, and the check on that.

use dashu_ratio::RBig;

use super::scaled::Scaled;
use crate::certify::finite::flow::Run;
use crate::model::Model;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::sets::Time;

/// How to prove that values are not below 0, where their enclosures may not show it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SignProof {
    /// In no other way.
    None,
    /// By the graph alone.
    Graph,
    /// By the rows. That is stronger, but needs one discrete step, or a few ticks of the
    /// [clock](super::signs::clock_rate). A longer piece gets the proof by the graph.
    Rows,
}

/// One call of the finite-time solvers, within a part of a run.
#[derive(Clone, Copy)]
pub(crate) struct RunPiece<'a> {
    pub length: f64,
    pub run: Run<'a>,
    pub signs: SignProof,
}

/// A run, or a part of one, that a message is about to cross.
pub(crate) struct Passage<'p> {
    pub model: &'p Model,
    pub length: f64,
    /// The index of the run among the links of the record.
    pub link: usize,
    pub(super) message: &'p Scaled,
}

impl Passage<'_> {
    /// The message on one side, in its present unit.
    pub fn values(&self, side: Side) -> impl Iterator<Item = Enclosure> {
        (0..self.model.states).map(move |x| self.message.at(side, x))
    }
}

/// Cuts runs. Every list is in the order of the backward pass. A message refuses lengths that don't
/// add up exactly, and the rest bears only on width and time.
pub(crate) trait Cutting<'a> {
    /// The pieces of a run, or of one part of it. A message takes a new unit after each part.
    fn pieces(&mut self, passage: &Passage) -> Vec<RunPiece<'a>>;

    /// Two parts in which to do one again, if the `sizes` that it left of the two functions are too
    /// small. The part itself came from so many `recuts`.
    fn recut(&self, model: &Model, length: f64, sizes: [f64; 2], recuts: usize)
    -> Option<[f64; 2]>;

    /// Learns the smallest size, other than 0, that a whole run left in a possible state.
    fn note_smallest(&mut self, size: f64);
}

/// Whether `parts` are lengths in this kind of `time` whose exact sum is `length`.
pub(super) fn is_partition(
    time: Time,
    length: f64,
    parts: impl Iterator<Item = f64> + Clone,
) -> bool {
    if parts.clone().eq([length]) {
        return true;
    }
    if !parts.clone().all(|part| 0.0 < part && part <= length) {
        return false;
    }
    match time {
        // Whole numbers add up exactly until they are far past any number of steps.
        Time::Discrete => {
            parts.clone().all(|part| part.fract() == 0.0) && parts.sum::<f64>() == length
        }
        Time::Continuous => {
            let sum = parts.flat_map(RBig::try_from).fold(RBig::ZERO, |sum, part| sum + part);
            RBig::try_from(length) == Ok(sum)
        }
    }
}
