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
    /// By the graph alone.
    Graph,
    /// By the rows too. That is stronger, but needs one discrete step, or a few ticks of the
    /// [clock](super::signs::clock_rate). A longer piece gets the proof by the graph.
    Rows,
}

/// A piece of a run that a message is about to cross. It may be the whole run.
pub(crate) struct Passage<'p> {
    pub model: &'p Model,
    pub length: f64,
    /// The length of the run.
    pub whole: f64,
    /// The index of the run among the links of the record.
    pub link: usize,
    /// The states that a process may visit during the run.
    pub visited: &'p [bool],
    pub(super) message: &'p Scaled,
}

impl Passage<'_> {
    /// The message on one side, in its present unit.
    pub fn values(&self, side: Side) -> impl Iterator<Item = Enclosure> {
        (0..self.model.states).map(move |x| self.message.at(side, x))
    }
}

/// What an attempt at a piece has left of each side's function.
#[derive(Clone, Copy)]
pub(crate) struct Remains {
    /// The largest sizes, in the units from before the piece.
    pub sizes: [f64; 2],
    /// Whether some state had a proved sign before the piece, and has none after it.
    pub has_lost_sign: [bool; 2],
}

/// Cuts runs into pieces. Two parts are in the order of the backward pass. A message refuses lengths
/// that don't add up exactly, and the rest bears only on width and time.
pub(crate) trait Cutting<'a> {
    /// Two parts in which to do a piece, if it isn't worth an attempt as a whole.
    fn cut(&mut self, passage: &Passage) -> Option<[f64; 2]>;

    /// How to cross a piece in one call of the finite-time solvers.
    fn attempt(&mut self, passage: &Passage) -> (Run<'a>, SignProof);

    /// Two parts in which to do a piece again, if too little `remains` after the attempt.
    fn recut(&mut self, passage: &Passage, remains: Remains) -> Option<[f64; 2]>;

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
