//! How far a policy's equations are loosened, so that their solution passes a check.
//!
//! With every reward lowered by a slack that exceeds the rounding in its row, the policy's rows
//! have a positive drift. With the rewards raised they have a negative one. The two solutions
//! differ by the slack that a process collects before it ends, so that is the width of the bounds.

use crate::certify::residual::Drift;
use crate::numeric::{DoubleDouble, UNDERFLOW};
use crate::query::{Effort, Options};

/// A process collects the slack of many jumps, so each gets a small part of the tolerance. The part
/// is smaller for the absolute tolerance, which doesn't shrink with the flows in a row.
const PART_OF_RELATIVE: f64 = 1e-3;
const PART_OF_ABSOLUTE: f64 = 1e-6;

/// However loose the tolerance, more slack than this would save little work.
const MOST_RELATIVE: f64 = 1e-7;
const MOST_ABSOLUTE: f64 = 1e-20;

/// If the first round fails, jumps were very many. The second allows for this factor more of them.
const FINER_ABSOLUTE: f64 = 1e-30;

/// A check rounds a drift outward by a few times its error, and the slack must outweigh that.
const ERRORS_COVERED: f64 = 4.0;
const UNDERFLOWS_COVERED: f64 = 8.0;

/// Rows that tie can trade places for long over differences far below the tolerance. So after this
/// many improvements, an iteration sees its values more coarsely by a factor with each further one.
pub(super) const SHARP_IMPROVEMENTS: usize = 6;
const COARSENING: f64 = 100.0;
/// By then no digit of a double-double is left.
const MOST_COARSENINGS: usize = 16;
/// The coarsest resolution, as a part of the relative slack, which it shouldn't add to.
const COARSEST: f64 = 1e-3;

/// Whether a process may take astronomically long to leave some set of states.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mixing {
    Ordinary,
    /// Taken as ordinary, unless equations that are slow to solve show otherwise.
    Unknown,
    /// This takes extra work: an offset for the values, or a discounted start for the gain.
    Metastable,
}

/// The slack beyond what rounding needs.
#[derive(Clone, Copy)]
pub(crate) struct Slack {
    /// Relative to the flows in a row. It spares a Krylov method its last digits.
    pub relative: f64,
    /// For each jump.
    pub absolute: f64,
    pub mixing: Mixing,
}

impl Slack {
    /// The slack of each round of a query, from the cheapest to the most careful.
    pub fn rounds(options: &Options) -> [Self; 3] {
        let first = Self {
            relative: (PART_OF_RELATIVE * options.rtol).min(MOST_RELATIVE),
            absolute: (PART_OF_ABSOLUTE * options.atol).clamp(UNDERFLOW, MOST_ABSOLUTE),
            mixing: Mixing::Unknown,
        };
        let absolute = (FINER_ABSOLUTE * first.absolute).max(UNDERFLOW);
        let fine = Self { relative: 0.0, absolute, mixing: Mixing::Ordinary };
        [first, fine, Self { mixing: Mixing::Metastable, ..fine }]
    }

    /// The slack that goes with a finite-time run. Only a run that has been refined is careful.
    pub fn of_effort(effort: Effort) -> Self {
        Self {
            relative: PART_OF_RELATIVE * effort.relative,
            absolute: (FINER_ABSOLUTE * effort.floor).max(UNDERFLOW),
            mixing: if effort.fineness > 1.0 { Mixing::Metastable } else { Mixing::Ordinary },
        }
    }

    /// The relative precision to which values are seen after so many `improvements`.
    pub fn resolution(self, improvements: usize) -> f64 {
        let coarsenings = improvements.saturating_sub(SHARP_IMPROVEMENTS).min(MOST_COARSENINGS);
        let coarse = DoubleDouble::ROUNDOFF * COARSENING.powi(coarsenings as i32);
        2.0 * DoubleDouble::ROUNDOFF + coarse.min(COARSEST * self.relative)
    }

    /// The slack of a row with this `drift`, whose state's value is seen to within `uncertainty`.
    #[inline]
    pub fn of_row(self, drift: &Drift, uncertainty: f64) -> f64 {
        ERRORS_COVERED * drift.error
            + self.relative * drift.magnitude
            + drift.leaving * (self.absolute + uncertainty)
            + UNDERFLOWS_COVERED * UNDERFLOW
    }
}
