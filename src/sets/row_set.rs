//! The trait through which solvers see a set, and what it derives from `minimise` alone.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::estimate::Estimate;
use super::input::{CostRoom, OperatorInput, Request};
use super::last_bits::Wanted;
use super::restriction::Restriction;
use super::time::Time;
use crate::numeric::rounding::sets::COST_MOVE_ROUNDING;
use crate::numeric::{Lanes, vectorised};
use crate::runtime::checkpoint;

/// A closed, bounded, convex set of rows for each state. States pick their rows independently.
///
/// A type that implements the four required methods gets every query.
///
/// ```
/// use imarkov::{Chain, Estimate, Options, RowSet, Time};
///
/// /// Two states that swap at a rate between 1 and 2.
/// struct Swap;
///
/// impl RowSet for Swap {
///     fn time(&self) -> Time {
///         Time::Continuous
///     }
///     fn states(&self) -> usize {
///         2
///     }
///     fn targets(&self, state: usize) -> &[u32] {
///         if state == 0 { &[1] } else { &[0] }
///     }
///     fn minimise(&self, _state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
///         row[0] = if costs[0] < 0.0 { 2.0 } else { 1.0 };
///         Estimate::dot(row, costs)
///     }
/// }
///
/// let bounds = Chain::new(Swap)?.expectation(&[0.0, 1.0], &[50.0], &Options::default())?;
/// assert!(bounds.lower[0].contains(1.0 / 3.0));
/// # Ok::<(), imarkov::Error>(())
/// ```
pub trait RowSet: Send + Sync {
    /// Whether the rows hold rates or probabilities.
    fn time(&self) -> Time;

    /// The number of states.
    fn states(&self) -> usize;

    /// The states to which a row of `state` can give mass.
    ///
    /// The index [`states`](Self::states), one past the last state, means that the entry's mass may
    /// go to any state.
    fn targets(&self, state: usize) -> &[u32];

    /// The least value of the sum of `row[i] * costs[i]` over the rows of `state`.
    ///
    /// Both slices follow [`targets`](Self::targets). `row` receives a row that attains the value,
    /// within its error. Each entry must be within eight roundings of a member of the set, so zeros
    /// are exact. Lumping takes one of the eight. A cost may be `+∞`; the value is then infinite
    /// only if every row gives mass to such a cost. If the row gives mass only to costs of 0, the
    /// value and its error must both be 0. [`Estimate::dot`] does both. The manual states this
    /// contract as Lemma "Least row".
    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate;

    /// Whether the set holds a single matrix. Saying so halves the work.
    fn is_precise(&self) -> bool {
        false
    }

    /// Marks in `reached` the entries that get mass from some row that gives none outside
    /// `allowed`, and returns whether there is such a row.
    fn support(&self, state: usize, allowed: &[bool], reached: &mut [bool]) -> bool {
        support_by_minimising(self, state, allowed, reached)
    }

    /// [`minimise`](Self::minimise), which may be quicker or cover more if only the value is
    /// wanted.
    #[doc(hidden)]
    fn minimise_for(
        &self,
        _wanted: Wanted,
        state: usize,
        costs: &[f64],
        row: &mut [f64],
    ) -> Estimate {
        self.minimise(state, costs, row)
    }

    /// Rows of intervals whose convex hull is the set of `state`, if a few of them will do.
    #[doc(hidden)]
    fn interval_rows(&self, _state: usize) -> Option<Vec<IntervalRow>> {
        None
    }

    /// The more detailed set that this one asks for its rows, and the block of each of its states.
    #[doc(hidden)]
    fn lumped_from(&self) -> Option<(&Arc<dyn RowSet>, &[usize])> {
        None
    }

    /// A restricted copy of the set, if that has a quicker kernel than asking this one would be.
    #[doc(hidden)]
    fn restricted(&self, _restriction: &Restriction) -> Option<Arc<dyn RowSet>> {
        None
    }

    /// Whether `state` stands for several states of a more detailed chain.
    #[doc(hidden)]
    fn is_merged(&self, _state: usize) -> bool {
        false
    }

    /// How many rows keep a hint at their pivots.
    #[doc(hidden)]
    fn hinted_rows(&self) -> usize {
        0
    }

    /// [`minimise`](Self::minimise) for four vectors and the states from `first` on, as in
    /// Lemma "Kernel".
    #[doc(hidden)]
    fn apply_block(&self, input: &OperatorInput, first: usize, out: &mut [Lanes]) {
        block_by_rows(self, input, first, out);
    }

    /// The same for one `state`, whose costs are given. They have a run that follows the targets
    /// for each entry of `least`. The crate's own sets replace it with vectorised kernels.
    #[doc(hidden)]
    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        least_by_minimising(self, state, costs, least, request);
    }
}

/// One row: targets with their intervals, and the bounds on its total.
#[derive(Debug, Clone)]
pub struct IntervalRow {
    pub(crate) entries: Vec<(u32, [f64; 2])>,
    pub(crate) total: [f64; 2],
}

/// Room for the arguments of [`RowSet::minimise`].
#[derive(Debug, Default)]
pub struct Scratch {
    pub(crate) costs: Vec<f64>,
    pub(crate) row: Vec<f64>,
}

impl Scratch {
    /// Minimises the row of `state` against `cost(target)`.
    #[inline]
    pub(crate) fn minimise<S: RowSet + ?Sized>(
        &mut self,
        set: &S,
        state: usize,
        cost: impl Fn(usize) -> f64,
    ) -> Estimate {
        self.costs.clear();
        self.costs.extend(set.targets(state).iter().map(|&y| cost(y as usize)));
        self.row.resize(self.costs.len(), 0.0);
        checkpoint(1 + self.costs.len());
        set.minimise_for(Wanted::Row, state, &self.costs, &mut self.row)
    }
}

/// Each run of the `costs` of a row with so many `entries`, and the place for its result.
#[inline(always)]
pub(super) fn runs<'a>(
    costs: &'a [Lanes],
    entries: usize,
    least: &'a mut [Lanes],
) -> impl Iterator<Item = (&'a [Lanes], &'a mut Lanes)> {
    least
        .iter_mut()
        .enumerate()
        .map(move |(run, least)| (&costs[run * entries..][..entries], least))
}

/// [`RowSet::apply_block`] by [`RowSet::least_in_lanes`].
pub(super) fn block_by_rows<S: RowSet + ?Sized>(
    set: &S,
    input: &OperatorInput,
    first: usize,
    out: &mut [Lanes],
) {
    let mut room = CostRoom::default();
    vectorised(
        #[inline(always)]
        || {
            for (state, out) in (first..).zip(out) {
                let costs = input.costs(state, set.targets(state)).map(
                    #[inline(always)]
                    |cost| past_rounding(cost, input.request.outward),
                );
                set.least_in_lanes(
                    state,
                    room.hold(costs),
                    std::slice::from_mut(out),
                    input.request,
                );
            }
        },
    );
}

/// [`RowSet::least_in_lanes`] by the set's required method.
pub(super) fn least_by_minimising<S: RowSet + ?Sized>(
    set: &S,
    state: usize,
    costs: &[Lanes],
    least: &mut [Lanes],
    request: Request,
) {
    for (costs, least) in runs(costs, set.targets(state).len(), least) {
        *least = Lanes::ZERO;
        for lane in 0..request.lanes {
            let costs = costs.iter().map(|cost| cost[lane]);
            least[lane] = bound_by_minimising(set, state, costs, request.outward[lane]);
        }
    }
}

/// A bound in one `lane` by the set's required method, for `costs` within one rounding.
#[cold]
pub(super) fn lane_by_minimising(
    set: &impl RowSet,
    state: usize,
    costs: &[Lanes],
    lane: usize,
    outward: f64,
) -> f64 {
    let costs = costs.iter().map(|&cost| past_rounding(cost, Lanes::splat(outward))[lane]);
    bound_by_minimising(set, state, costs, outward)
}

/// Rows are non-negative, so moving each cost outward past its rounding moves the least value
/// outward too.
#[inline(always)]
fn past_rounding(cost: Lanes, outward: Lanes) -> Lanes {
    let cost_error = cost.abs() * COST_MOVE_ROUNDING;
    cost + outward * cost_error
}

fn bound_by_minimising<S: RowSet + ?Sized>(
    set: &S,
    state: usize,
    costs: impl Iterator<Item = f64>,
    outward: f64,
) -> f64 {
    let costs: SmallVec<[f64; 32]> = costs.collect();
    let mut row: SmallVec<[f64; 32]> = smallvec![0.0; costs.len()];
    checkpoint(1 + costs.len());
    set.minimise_for(Wanted::Value, state, &costs, &mut row).outer_end(outward)
}

/// Asks for rows that favour the entries not yet reached, until none is new: Lemma "Support".
fn support_by_minimising<S: RowSet + ?Sized>(
    set: &S,
    state: usize,
    allowed: &[bool],
    reached: &mut [bool],
) -> bool {
    let mut costs: Vec<f64> =
        allowed.iter().map(|&allowed| if allowed { -1.0 } else { f64::INFINITY }).collect();
    let mut row = vec![0.0; costs.len()];
    reached.fill(false);
    loop {
        checkpoint(1 + costs.len());
        if set.minimise(state, &costs, &mut row).value == f64::INFINITY {
            return false;
        }
        let mut found = false;
        for i in (0..row.len()).filter(|&i| row[i] > 0.0) {
            found |= !reached[i];
            reached[i] = true;
            costs[i] = 0.0;
        }
        if !found || !costs.contains(&-1.0) {
            return true;
        }
    }
}
