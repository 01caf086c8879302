//! What is proved of the least value among constant chains, for every entry of a query.

use std::sync::{Arc, OnceLock};

use super::lineup::{Entrant, Lineup};
use super::nested::Nested;
use crate::certify::Subproblem;
use crate::certify::expansion::Expandable;
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::{Bounds, Law, Options, Side};
use crate::runtime::{Halt, Halting};

/// What a search minimises: the value of one model, or the difference of two.
pub(crate) trait Subject: Sync {
    /// What is kept of the constant chains that attain an inner end.
    type Member: Send + Sync;

    fn lineup(&self) -> Lineup<'_>;
}

/// How closely a general bound is computed. It is valid whatever these are.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub rtol: f64,
    pub atol: f64,
}

/// One entry of the bounds.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub side: Side,
    /// The index among the bounds of that side.
    pub entry: usize,
}

/// Encloses the least value of a member. On the upper side, values are negated.
pub(crate) struct Bracket<M> {
    /// No member has a lower value.
    outer: f64,
    /// Some member has no higher value.
    inner: f64,
    /// One such member, once any has been offered.
    member: Option<Arc<M>>,
}

impl<M> Bracket<M> {
    pub fn outer(&self) -> f64 {
        self.outer
    }

    pub fn inner(&self) -> f64 {
        self.inner
    }

    pub fn member(&self) -> Option<&Arc<M>> {
        self.member.as_ref()
    }

    /// Whether a member with this `value` would be kept. The first always is: by
    /// Lemma "Inner end" no member's value is above the opening inner end.
    pub fn would_keep(&self, value: f64) -> bool {
        value < self.inner || self.member.is_none()
    }

    /// Takes a `member` whose value is proved to be at most `value`.
    pub(super) fn lower_inner(&mut self, value: f64, member: &Arc<M>) {
        if self.would_keep(value) {
            self.inner = self.inner.min(value);
            self.member = Some(member.clone());
        }
    }

    /// Takes a `bound` that is proved for every member.
    pub(super) fn raise_outer(&mut self, bound: f64) {
        self.outer = self.outer.max(bound.min(self.inner));
    }
}

/// A subject, with the times and the options of its query.
pub(super) struct Problem<'a, S> {
    pub subject: &'a S,
    pub lineup: Lineup<'a>,
    pub times: &'a [f64],
    options: &'a Options<'a>,
}

impl<S> Problem<'_, S> {
    pub fn options(&self, Tolerance { rtol, atol }: Tolerance) -> Options<'_> {
        Options { rtol, atol, ..self.options.clone() }
    }
}

/// A bracket for each side, time and start state of a query.
pub(crate) struct Brackets<'a, S: Subject> {
    pub(super) problem: Problem<'a, S>,
    /// The general bounds of the whole.
    general: Bounds,
    /// For each entry of a difference, about the size of its two values.
    sizes: Vec<f64>,
    pub(super) sides: [Vec<Bracket<S::Member>>; 2],
}

/// For each side and entry, the member at the inner end.
pub(crate) type BestMembers<M> = [Vec<Option<Arc<M>>>; 2];

impl<'a, S: Subject> Brackets<'a, S> {
    /// Opens each bracket at the two general bounds of the whole, computed to `tolerance`.
    pub fn new(
        subject: &'a S,
        times: &'a [f64],
        options: &'a Options<'a>,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let problem = Problem { subject, lineup: subject.lineup(), times, options };
        let (general, sizes) = problem.lineup.general(times, &problem.options(tolerance))?;
        let sides = [Side::Lower, Side::Upper].map(|side| {
            let open = |all: Enclosure| Bracket { outer: all.low, inner: all.high, member: None };
            spans(&general, side).map(open).collect()
        });
        Ok(Self { problem, general, sizes, sides })
    }

    pub fn lineup(&self) -> &Lineup<'a> {
        &self.problem.lineup
    }

    pub fn general(&self) -> &Bounds {
        &self.general
    }

    /// About the size of the two values of which the one at `place` is the difference, if it is one.
    pub fn size_of_parts(&self, place: Place) -> Option<f64> {
        self.sizes.get(place.entry).copied()
    }

    pub fn at(&self, place: Place) -> &Bracket<S::Member> {
        &self.sides[place.side as usize][place.entry]
    }

    pub fn subproblem(&self, Place { side, entry }: Place) -> Subproblem {
        let index = entry / self.general.entries_per_time();
        // A joint expectation has times of its own, and ignores this one.
        let time = self.problem.times.get(index).copied().unwrap_or(0.0);
        Subproblem { side, time, range: self.general.ranges[index] }
    }

    /// The means to narrow the bracket at `place`.
    ///
    /// Whatever that proves keeps these brackets borrowed, so it can't reach any other of them.
    pub fn narrowing<'b>(&'b mut self, place: Place, nested: &'b Nested<'b>) -> Narrowing<'b, S> {
        let subproblem = self.subproblem(place);
        let own_state = || Law::state(place.entry % self.general.entries_per_time());
        let start = self.problem.options.start.clone().unwrap_or_else(own_state);
        let bracket = &mut self.sides[place.side as usize][place.entry];
        let expansions = OnceLock::new();
        Narrowing { problem: &self.problem, bracket, nested, subproblem, start, expansions }
    }

    /// The answer, after a search that took `evaluations` and gave up for the reason `halt`, if
    /// any.
    pub fn into_bounds(
        self,
        evaluations: u64,
        halt: Option<Halt>,
    ) -> (Bounds, BestMembers<S::Member>) {
        let [lower, upper] = [Side::Lower, Side::Upper].map(|side| {
            let enclosure =
                |each: &Bracket<_>| side.conjugate(Enclosure::new(each.outer, each.inner));
            self.sides[side as usize].iter().map(enclosure).collect()
        });
        let evaluations = self.general.evaluations + evaluations;
        let halt = halt.or(self.general.halt);
        let mut bounds = Bounds { lower, upper, evaluations, halt, ..self.general };
        bounds.converged = bounds.meets(self.problem.options);
        (bounds, self.sides.map(|side| side.into_iter().map(|bracket| bracket.member).collect()))
    }
}

/// For each entry of `bounds`, an enclosure of the value that `side` minimises, under any process
/// of the chain.
pub(super) fn spans(bounds: &Bounds, side: Side) -> impl Iterator<Item = Enclosure> {
    let entries = bounds.lower.iter().zip(&bounds.upper);
    entries.map(move |(lower, upper)| side.conjugate(Enclosure::new(lower.low, upper.high)))
}

/// One bracket, with the checked steps that narrow it.
pub(crate) struct Narrowing<'a, S: Subject> {
    pub(super) problem: &'a Problem<'a, S>,
    pub(super) bracket: &'a mut Bracket<S::Member>,
    pub(super) nested: &'a Nested<'a>,
    subproblem: Subproblem,
    start: Law,
    /// That of each entrant, once they have been needed.
    pub(super) expansions: OnceLock<Vec<Option<Box<dyn Expandable>>>>,
}

impl<'a, S: Subject> Narrowing<'a, S> {
    pub fn bracket(&self) -> &Bracket<S::Member> {
        self.bracket
    }

    pub fn subject(&self) -> &'a S {
        self.problem.subject
    }

    pub fn lineup(&self) -> &'a Lineup<'a> {
        &self.problem.lineup
    }

    pub fn subproblem(&self) -> Subproblem {
        self.subproblem
    }

    pub fn start(&self) -> &Law {
        &self.start
    }

    /// Does `work` that may outlast the time limit, as building sets of many linked parameters may.
    pub(super) fn in_time<T>(&self, work: impl FnOnce() -> T) -> Halting<T> {
        self.nested.runtime().abandonable(|| Ok(work()))
    }

    /// What an `entrant` adds to the least value, by the bounds that it gives as its `answer` at this
    /// bracket's time. `None` if it refuses.
    pub(super) fn least_of(
        &self,
        entrant: &Entrant,
        tolerance: Tolerance,
        answer: impl FnOnce(f64, &Options) -> Result<Bounds>,
    ) -> Halting<Option<Enclosure>> {
        let side = entrant.side(self.subproblem.side);
        let start = Some(entrant.start(&self.start).clone());
        let options = Options { start, only: Some(side), ..self.problem.options(tolerance) };
        let answer = |options: &Options| answer(self.subproblem.time, options);
        let found = self.in_time(|| self.nested.bounds(&options, answer))??;
        Ok(found.map(|bounds| side.conjugate(bounds.side(side)[0])))
    }

    /// Refuses what was proved of another `lineup`.
    pub(super) fn check_owns(&self, lineup: &Lineup) {
        assert!(std::ptr::addr_eq(self.lineup(), lineup), "this was proved of another query");
    }
}
