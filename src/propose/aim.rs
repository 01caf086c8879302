//! What the answers that a round has left too wide show about the errors that matter in the next.

use crate::certify::Answers;
use crate::error::LARGEST;
use crate::query::{Bearable, Effort, ErrorAim, Side};

/// What a side can bear if none of its answers is too wide.
const UNCONSTRAINED: Bearable = Bearable { relative: 1e-3, relative_to_ends: 1e-3, floor: LARGEST };

/// A round that has missed its aim makes the next stricter, by at most this factor. A greater miss
/// is the fault of the grid.
const MOST_STRICTER: f64 = 3.0;

/// Errors are uneven if the worst is this many times the typical one.
const UNEVEN: f64 = 5.0;

pub(super) struct AimEvidence {
    bearable: [Bearable; 2],
    /// Whether the answers are those of all the states at one time.
    is_by_state: bool,
    /// The logarithms of the refinements that answers need: their number, their sum, and the most.
    count: usize,
    sum: f64,
    most: f64,
}

impl AimEvidence {
    pub fn new(answers: &Answers) -> Self {
        let is_by_state = answers.options.start.is_none() && answers.times() == 1;
        Self { bearable: [UNCONSTRAINED; 2], is_by_state, count: 0, sum: 0.0, most: 0.0 }
    }

    /// An answer on `side` can bear this `error`. It has this `size` from the round's origin, and
    /// this distance `to_ends` of its range.
    pub fn note_bearable(&mut self, side: Side, error: f64, size: f64, to_ends: f64) {
        let Bearable { relative, relative_to_ends, floor } = &mut self.bearable[side as usize];
        *relative = relative.min(error / size);
        *relative_to_ends = relative_to_ends.min(error / to_ends);
        *floor = floor.min(error);
    }

    /// An answer needs a grid that is so many times finer.
    pub fn note_refinement(&mut self, refinement: f64) {
        if refinement > 1.0 {
            self.count += 1;
            self.sum += refinement.ln();
            self.most = self.most.max(refinement.ln());
        }
    }

    /// The aim of a round that should be finer than the `last` by this `refinement`. No error below
    /// `least_floor` matters.
    pub fn aim(&self, last: Effort, refinement: f64, least_floor: f64) -> ErrorAim {
        let is_uneven = self.is_by_state && self.most - self.sum / self.count as f64 > UNEVEN.ln();
        let fineness = last.fineness * refinement;
        let (strictness, fineness, are_errors_recent) = match last.aim {
            None => (1.0, fineness, is_uneven),
            Some(aim) => {
                let strictness = aim.strictness * refinement.min(MOST_STRICTER);
                (strictness, fineness.max(aim.fineness), aim.are_errors_recent)
            }
        };
        let strict = |bearable: Bearable| {
            let floor = bearable.floor.max(least_floor);
            Bearable { floor, ..bearable }.with_errors(|error| error / strictness)
        };
        ErrorAim { bearable: self.bearable.map(strict), strictness, fineness, are_errors_recent }
    }
}
