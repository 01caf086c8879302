//! How a backward message crosses a run.

use super::accuracy::effort_for;
use crate::certify::finite::flow::Run;
use crate::certify::posterior::{Cutting, Passage, Remains, SIDES, SignProof, clock_rate};
use crate::model::Model;
use crate::numeric::UNDERFLOW;
use crate::query::{Focus, Side};
use crate::sets::Time;

/// The most pieces into which a run is cut because the values fade away.
const MOST_FADING_PIECES: f64 = 16_384.0;

/// The holding times from which a run may be taken in implicit steps.
const STIFF_FROM: f64 = 1024.0;

/// The most cuts in one run to follow exact signs.
const MOST_CUTS: usize = 4096;

/// The most ticks over which the rows prove a sign well.
const PROVABLE_TICKS: f64 = 4.0;

/// A piece that loses a sign is halved so often below one tick, and so many times more for each
/// halving of the grid's error. The most is enough for a posterior within 1e-30 of an end.
const FIRST_HALVINGS: f64 = 12.0;
const HALVINGS_PER_REFINEMENT: f64 = 6.0;
const MOST_HALVINGS: f64 = 112.0;

/// A short piece gets at least one of so many shares of its run's error.
const MOST_SHARES: f64 = 4096.0;

pub(super) fn is_stiff(model: &Model, length: f64) -> bool {
    model.time == Time::Continuous && model.largest_exit_rate() * length > STIFF_FROM
}

/// Whether to spend scalar work on proving that values are not below 0.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signs {
    Enclosed,
    Exact,
}

/// The schedule of one round, and what it has learnt.
pub(super) struct Cuts<'a> {
    run: Run<'a>,
    signs: Signs,
    /// The fineness that should meet the tolerance, once a round has shown it.
    aimed_fineness: Option<f64>,
    /// For the links that have one.
    foci: &'a [Option<[Focus<'a>; 2]>],
    /// A smaller value had no digits left above the absolute error of the last passage.
    least_size: f64,
    /// The cuts that the present run may still have to follow exact signs.
    cuts_left: usize,
    /// The smallest size so far that a run left in a possible state, in that run's unit.
    pub smallest: f64,
    /// Whether a run was too long to follow exact signs through it.
    pub met_limit: bool,
}

impl<'a> Cuts<'a> {
    pub fn new(
        run: Run<'a>,
        signs: Signs,
        aimed_fineness: Option<f64>,
        foci: &'a [Option<[Focus<'a>; 2]>],
    ) -> Self {
        Self {
            run,
            signs,
            aimed_fineness,
            foci,
            least_size: 0.0,
            cuts_left: MOST_CUTS,
            smallest: 1.0,
            met_limit: false,
        }
    }

    /// Whether a value of this `size` has no digits left above the absolute error.
    pub fn is_lost(&self, size: f64) -> bool {
        size * self.run.effort.relative < self.run.effort.floor
    }

    /// The halves of a piece, if its run may have one more cut to follow exact signs.
    fn halves_for_signs(&mut self, passage: &Passage) -> Option<[f64; 2]> {
        let halves = halves(passage)?;
        self.met_limit |= self.cuts_left == 0;
        self.cuts_left = self.cuts_left.checked_sub(1)?;
        Some(halves)
    }

    /// No shorter piece is halved for the sake of a sign.
    fn shortest(&self, &Passage { model, whole, .. }: &Passage) -> f64 {
        if model.time == Time::Discrete {
            return 1.0;
        }
        let halvings = FIRST_HALVINGS + HALVINGS_PER_REFINEMENT * self.run.effort.fineness.log2();
        let tick = whole.min(1.0 / clock_rate(model));
        (tick / halvings.min(MOST_HALVINGS).exp2()).max(UNDERFLOW.sqrt())
    }
}

impl<'a> Cutting<'a> for Cuts<'a> {
    /// While a state may stay at exactly 0, only a short piece can keep its sign.
    fn cut(&mut self, passage: &Passage) -> Option<[f64; 2]> {
        let Passage { model, length, whole, .. } = *passage;
        if length == whole {
            self.cuts_left = MOST_CUTS;
        }
        let is_long = match model.time {
            Time::Discrete => length > 1.0,
            Time::Continuous => clock_rate(model) * length > PROVABLE_TICKS,
        };
        let needs_rows = |side| rows_may_help(passage, side) && has_exposed_zero(passage, side);
        if self.signs == Signs::Exact && is_long && SIDES.into_iter().any(needs_rows) {
            return self.halves_for_signs(passage);
        }
        None
    }

    fn attempt(&mut self, passage: &Passage) -> (Run<'a>, SignProof) {
        let Passage { length, whole, link, .. } = *passage;
        let effort = effort_for(passage, self.run.effort, self.aimed_fineness);
        self.least_size = effort.floor / self.run.effort.relative;
        if self.signs == Signs::Enclosed {
            let focus = self.foci.get(link).and_then(Option::as_ref);
            return (Run { effort, focus, ..self.run }, SignProof::Graph);
        }
        let effort = effort
            .shared((whole / length).min(MOST_SHARES) as usize)
            .with_fineness(|fineness| (fineness * length / whole).max(1.0));
        (Run { effort, ..self.run }, SignProof::Rows)
    }

    /// Staying in one state for a thousand holding times underflows within one run, so a piece that
    /// loses a whole function in its absolute error is done again in two halves. A function without
    /// a negative value may be lost: it keeps its sign, and the least probability of the evidence
    /// counts only beside the greatest.
    ///
    /// A piece that loses an exact sign is halved too. The worst process often makes the evidence
    /// possible only for an instant, which an even grid approaches slowly.
    fn recut(&mut self, passage: &Passage, remains: Remains) -> Option<[f64; 2]> {
        let has_faded = SIDES.into_iter().any(|side| {
            let size = remains.sizes[side as usize];
            0.0 < size && size < self.least_size && has_negative(passage, side)
        });
        if has_faded && passage.length * MOST_FADING_PIECES > passage.whole {
            return halves(passage);
        }
        let is_lost =
            |side: Side| remains.has_lost_sign[side as usize] && rows_may_help(passage, side);
        let may_halve = self.signs == Signs::Exact && passage.length > self.shortest(passage);
        if may_halve && SIDES.into_iter().any(is_lost) {
            return self.halves_for_signs(passage);
        }
        None
    }

    fn note_smallest(&mut self, size: f64) {
        self.smallest = self.smallest.min(size);
    }
}

fn halves(&Passage { model, length, .. }: &Passage) -> Option<[f64; 2]> {
    let half = if model.time == Time::Discrete { (length / 2.0).floor() } else { length / 2.0 };
    (half > 0.0).then_some([half, length - half])
}

fn has_negative(passage: &Passage, side: Side) -> bool {
    passage.values(side).any(|value| value.low < 0.0)
}

/// Whether the rows may prove a sign that the graph can't. In continuous time, only a positive value
/// can shield a state from a negative one that it can reach.
fn rows_may_help(passage: &Passage, side: Side) -> bool {
    let has_positive = passage.values(side).any(|value| value.low > 0.0);
    has_negative(passage, side) && (has_positive || passage.model.time == Time::Discrete)
}

/// Whether a visited state may be at exactly 0, although it can reach a negative value.
fn has_exposed_zero(passage: &Passage, side: Side) -> bool {
    let mut exposed: Vec<bool> = passage.values(side).map(|value| value.low < 0.0).collect();
    passage.model.mark_ancestors(&mut exposed, |_| true);
    let mut values = passage.values(side).enumerate();
    values.any(|(x, value)| passage.visited[x] && exposed[x] && value.low == 0.0)
}
