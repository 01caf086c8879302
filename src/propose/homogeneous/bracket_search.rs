//! What the methods that narrow one bracket have in common: tolerances, and when to stop.

use super::budget::{Allowance, Budget};
use crate::certify::Subproblem;
use crate::certify::homogeneous::{Narrowing, Subject, Tolerance};
use crate::numeric::Enclosure;
use crate::query::Options;

/// The `rtol` for the general bounds of the whole model and for members. It is the default of a
/// general query, so that the homogeneous bounds nest exactly in that query's.
const GENERAL_RTOL: f64 = 1e-6;

/// It is kept between these fractions of the search's own `rtol`.
const LEAST_FRACTION: f64 = 1e-3;
const MOST_FRACTION: f64 = 0.1;

/// The fraction of the search's `atol` for the query on one box or member.
const ATOL_FRACTION: f64 = 0.05;

/// A gap of up to this many times the error of the general bound is put down to the solver.
const SOLVER_GAP: f64 = 1.5;

/// Each part of a difference is found to this fraction of the allowed gap. No more digits are asked
/// of it than the second number has.
const PART_FRACTION: f64 = 0.02;
const FINEST_RTOL: f64 = 1e-11;

/// A gap of this fraction of the parts is put down to rounding. Around 0, where no relative tolerance
/// can be met, one of the second fraction is.
const ROUNDING_GAP: f64 = 1e-12;
const GAP_AROUND_ZERO: f64 = 1e-9;

/// The tolerance for the general bounds of a search with these `options`.
pub(crate) fn general_tolerance(options: &Options) -> Tolerance {
    let fraction = (GENERAL_RTOL / options.rtol).clamp(LEAST_FRACTION, MOST_FRACTION);
    Tolerance { rtol: fraction * options.rtol, atol: options.atol }
}

/// The same for the two parts of a difference, which nest in nothing.
pub(crate) fn parts_tolerance(options: &Options) -> Tolerance {
    Tolerance { rtol: MOST_FRACTION * options.rtol, atol: ATOL_FRACTION * options.atol }
}

/// The gap that the bracket of `subproblem` may keep, if it runs from `outer` to `inner`.
fn allowed_gap(options: &Options, subproblem: Subproblem, [outer, inner]: [f64; 2]) -> f64 {
    options.allowed(subproblem.side.conjugate(Enclosure::new(outer, inner)), subproblem.range)
}

pub(super) fn is_closed(options: &Options, subproblem: Subproblem, ends: [f64; 2]) -> bool {
    let [outer, inner] = ends;
    outer >= inner || Enclosure::new(outer, inner).width() <= allowed_gap(options, subproblem, ends)
}

/// What the search of one bracket remembers from one pass to the next.
#[derive(Clone, Copy)]
pub(crate) struct BracketHistory {
    /// The error of the general bound.
    pub general_width: f64,
    /// For a difference, about the size of its two parts.
    pub size_of_parts: Option<f64>,
    /// The least value of a slice with all its intervals whole. Splitting the parameters alone
    /// can't raise the outer end past it.
    pub least_slice: f64,
    /// Whether the budget has ended a method early, or kept one from starting.
    pub was_cut_short: bool,
}

impl BracketHistory {
    /// For a bracket whose general bound has this error.
    pub fn new(general_width: f64, size_of_parts: Option<f64>) -> Self {
        Self { general_width, size_of_parts, least_slice: f64::INFINITY, was_cut_short: false }
    }

    /// Whether the gap from `outer` to `value` is the solver's own error, which no search can mend.
    pub fn is_solver_gap(&self, outer: f64, value: f64) -> bool {
        let fraction = if outer <= 0.0 && 0.0 <= value { GAP_AROUND_ZERO } else { ROUNDING_GAP };
        let own =
            self.size_of_parts.map_or(SOLVER_GAP * self.general_width, |size| fraction * size);
        own.is_finite() && value - outer <= own
    }
}

/// The search of one bracket, in one pass.
pub(crate) struct BracketSearch<'a, S: Subject> {
    pub(super) narrowing: Narrowing<'a, S>,
    pub(super) history: &'a mut BracketHistory,
    pub(super) options: &'a Options<'a>,
    pub(super) budget: Budget<'a>,
    pub(super) allowance: Allowance,
}

impl<S: Subject> BracketSearch<'_, S> {
    pub fn outer(&self) -> f64 {
        self.narrowing.bracket().outer()
    }

    pub fn inner(&self) -> f64 {
        self.narrowing.bracket().inner()
    }

    /// The gap that the bracket may keep around `value`.
    pub fn allowed_gap(&self, value: f64) -> f64 {
        allowed_gap(self.options, self.narrowing.subproblem(), [value; 2])
    }

    /// Whether a bracket from `outer` to `inner` would meet the tolerance.
    pub fn is_closed(&self, outer: f64, inner: f64) -> bool {
        is_closed(self.options, self.narrowing.subproblem(), [outer, inner])
    }

    /// Whether the gap from the outer end to `value` is the solver's own error.
    pub fn is_solver_gap(&self, value: f64) -> bool {
        self.history.is_solver_gap(self.outer(), value)
    }

    /// Whether the allowance is used up. A method asks this only if it has more to do, so the
    /// answer also tells why the search ended.
    pub fn runs_out(&mut self) -> bool {
        let is_spent = self.budget.is_past(self.allowance);
        self.history.was_cut_short |= is_spent;
        is_spent
    }

    /// Whether one matrix attains the general bound of any set with independent rows.
    pub fn is_stationary(&self) -> bool {
        self.narrowing.lineup().is_stationary(self.narrowing.subproblem().time)
    }

    /// The tolerance for a query on one box or member, with this `rtol`. The parts of a difference
    /// may need a finer one, to see so many `gaps`.
    pub fn tolerance(&self, rtol: f64, gaps: f64) -> Tolerance {
        let for_parts = |size: f64| {
            (PART_FRACTION * gaps * self.allowed_gap(self.inner()) / size).max(FINEST_RTOL)
        };
        let rtol = self.history.size_of_parts.map_or(rtol, |size| rtol.min(for_parts(size)));
        Tolerance { rtol, atol: ATOL_FRACTION * self.options.atol }
    }

    pub fn member_tolerance(&self) -> Tolerance {
        let usual =
            if self.history.size_of_parts.is_some() { parts_tolerance } else { general_tolerance };
        self.tolerance(usual(self.options).rtol, 1.0)
    }
}
