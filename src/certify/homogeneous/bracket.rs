//! What is proved of the least value of a homogeneous chain, for every entry of a query.

use std::sync::Arc;

use super::member::{HomogeneousBounds, Member};
use super::nested::Nested;
use super::unknowns::Unknowns;
use crate::certify::Subproblem;
use crate::error::Result;
use crate::model::Chain;
use crate::numeric::Enclosure;
use crate::query::{Bounds, Law, Options, Query, Side};
use crate::runtime::{Halt, Halting};

/// The general solvers: [`Query::answer`].
pub(crate) type QuerySolver = fn(&Query, &Chain, &[f64], &Options) -> Result<Bounds>;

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
pub(crate) struct Bracket {
    /// No member has a lower value.
    outer: f64,
    /// Some member has no higher value.
    inner: f64,
    /// One such member, once any has been offered.
    member: Option<Arc<Member>>,
}

impl Bracket {
    pub fn outer(&self) -> f64 {
        self.outer
    }

    pub fn inner(&self) -> f64 {
        self.inner
    }

    pub fn has_member(&self) -> bool {
        self.member.is_some()
    }

    /// Whether a member with this `value` would be kept. The first always is: by
    /// Lemma "Inner end" no member's value is above the opening inner end.
    pub fn would_keep(&self, value: f64) -> bool {
        value < self.inner || self.member.is_none()
    }

    /// Takes a `member` whose value is proved to be at most `value`.
    pub(super) fn lower_inner(&mut self, value: f64, member: &Arc<Member>) {
        if self.would_keep(value) {
            self.inner = self.inner.min(value);
            self.member = Some(member.clone());
        }
    }

    /// Takes a `bound` that is proved for every member.
    pub(super) fn raise_outer(&mut self, bound: f64) {
        self.outer = self.outer.max(bound);
    }
}

/// A query on a homogeneous model.
pub(super) struct Problem<'a> {
    pub unknowns: Unknowns<'a>,
    query: &'a Query,
    times: &'a [f64],
    options: &'a Options<'a>,
    solver: QuerySolver,
}

impl Problem<'_> {
    /// The general bounds of `chain`, unless the solver refuses it.
    fn solve(
        &self,
        query: &Query,
        chain: &Chain,
        times: &[f64],
        options: &Options,
        nested: &Nested,
    ) -> Halting<Option<Bounds>> {
        nested.run(options, |options| {
            let bounds = (self.solver)(query, chain, times, options)?;
            let evaluations = bounds.evaluations;
            Ok((bounds, evaluations))
        })
    }

    /// For each side and entry, a number that no member's value is above, if the member is one of
    /// the processes of `chain`. `None` if the solver refuses that.
    fn ceilings(
        &self,
        chain: &Chain,
        times: &[f64],
        mut options: Options,
        nested: &Nested,
    ) -> Halting<Option<[Vec<f64>; 2]>> {
        // A member's value takes the best of the initial laws, and a general upper bound the worst.
        let is_linear = !matches!(self.query.kind(), Query::Posterior { .. });
        let laws = options.start.take_if(|law| is_linear && !law.is_precise());
        let Some(found) = self.solve(self.query, chain, times, &options, nested)? else {
            return Ok(None);
        };
        Ok(Some([Side::Lower, Side::Upper].map(|side| {
            let mut spans: Vec<Enclosure> = spans(&found, side).collect();
            if let Some(laws) = &laws {
                let by_time = spans.chunks(found.entries_per_time());
                spans = by_time.map(|from_state| laws.least(|x| from_state[x])).collect();
            }
            spans.iter().map(|span| span.high).collect()
        })))
    }

    fn options(&self, Tolerance { rtol, atol }: Tolerance) -> Options<'_> {
        Options { rtol, atol, ..self.options.clone() }
    }
}

/// A bracket for each side, time and start state of a query.
pub(crate) struct Brackets<'a> {
    problem: Problem<'a>,
    /// The answer of the model's general chain.
    general: Bounds,
    sides: [Vec<Bracket>; 2],
}

impl<'a> Brackets<'a> {
    /// Opens each bracket at the two general bounds of the whole model, computed to `tolerance`.
    pub fn new(
        unknowns: Unknowns<'a>,
        query: &'a Query,
        times: &'a [f64],
        options: &'a Options<'a>,
        solver: QuerySolver,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let problem = Problem { unknowns, query, times, options, solver };
        let chain = problem.unknowns.model().general();
        let general = solver(query, chain, times, &problem.options(tolerance))?;
        let sides = [Side::Lower, Side::Upper].map(|side| {
            let open = |all: Enclosure| Bracket { outer: all.low, inner: all.high, member: None };
            spans(&general, side).map(open).collect()
        });
        Ok(Self { problem, general, sides })
    }

    pub fn general(&self) -> &Bounds {
        &self.general
    }

    pub fn at(&self, place: Place) -> &Bracket {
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
    pub fn narrowing<'b>(&'b mut self, place: Place, nested: &'b Nested<'b>) -> Narrowing<'b> {
        let subproblem = self.subproblem(place);
        let own_state = || Law::state(place.entry % self.general.entries_per_time());
        let start = self.problem.options.start.clone().unwrap_or_else(own_state);
        let bracket = &mut self.sides[place.side as usize][place.entry];
        Narrowing { problem: &self.problem, bracket, nested, subproblem, start }
    }

    /// Evaluates the member of the bracket at `place` for every entry, and offers it to each.
    pub fn offer_to_all(&mut self, place: Place, tolerance: Tolerance, nested: &Nested) -> Halting {
        let Some(member) = self.at(place).member.clone() else { return Ok(()) };
        let problem = &self.problem;
        let options = Options { only: None, ..problem.options(tolerance) };
        let Some(ceilings) = problem.ceilings(&member.enclosing, problem.times, options, nested)?
        else {
            return Ok(());
        };
        for (bracket, &ceiling) in self.sides.iter_mut().flatten().zip(ceilings.iter().flatten()) {
            bracket.lower_inner(ceiling, &member);
        }
        Ok(())
    }

    /// The answer, after a search that took `evaluations` and gave up for the reason `halt`, if
    /// any.
    pub fn into_bounds(self, evaluations: u64, halt: Option<Halt>) -> HomogeneousBounds {
        let [lower, upper] = [Side::Lower, Side::Upper].map(|side| {
            let enclosure = |each: &Bracket| side.conjugate(Enclosure::new(each.outer, each.inner));
            self.sides[side as usize].iter().map(enclosure).collect()
        });
        let evaluations = self.general.evaluations + evaluations;
        let halt = halt.or(self.general.halt);
        let mut bounds = Bounds { lower, upper, evaluations, halt, ..self.general };
        bounds.converged = bounds.meets(self.problem.options);
        let [lower_members, upper_members] =
            self.sides.map(|side| side.into_iter().map(|bracket| bracket.member).collect());
        HomogeneousBounds { bounds, lower_members, upper_members }
    }
}

/// For each entry of `bounds`, an enclosure of the value that `side` minimises, under any process
/// of the chain.
fn spans(bounds: &Bounds, side: Side) -> impl Iterator<Item = Enclosure> {
    let entries = bounds.lower.iter().zip(&bounds.upper);
    entries.map(move |(lower, upper)| side.conjugate(Enclosure::new(lower.low, upper.high)))
}

/// One bracket, with the checked steps that narrow it.
pub(crate) struct Narrowing<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) bracket: &'a mut Bracket,
    nested: &'a Nested<'a>,
    subproblem: Subproblem,
    start: Law,
}

impl<'a> Narrowing<'a> {
    pub fn bracket(&self) -> &Bracket {
        self.bracket
    }

    pub fn unknowns(&self) -> &'a Unknowns<'a> {
        &self.problem.unknowns
    }

    pub fn subproblem(&self) -> Subproblem {
        self.subproblem
    }

    pub fn start(&self) -> &Law {
        &self.start
    }

    /// Builds sets of the unknowns. With many linked parameters that may outlast the time limit.
    pub(super) fn built<T>(&self, build: impl FnOnce(&Unknowns<'a>) -> T) -> Halting<T> {
        self.nested.runtime().abandonable(|| Ok(build(self.unknowns())))
    }

    /// Encloses the least value of a process of `chain`.
    pub(super) fn least_value(&self, chain: &Chain, tolerance: Tolerance) -> Halting<Enclosure> {
        let Subproblem { side, time, .. } = self.subproblem;
        let options = self.options(side, tolerance);
        let found =
            self.problem.solve(self.problem.query, chain, &[time], &options, self.nested)?;
        Ok(found.map_or(Enclosure::ANYTHING, |bounds| side.conjugate(bounds.side(side)[0])))
    }

    /// No less than the value of any member that is a process of `chain`, unless the solver
    /// refuses that.
    pub(super) fn ceiling(&self, chain: &Chain, tolerance: Tolerance) -> Halting<Option<f64>> {
        let Subproblem { side, time, .. } = self.subproblem;
        let far = if side == Side::Lower { Side::Upper } else { Side::Lower };
        let options = self.options(far, tolerance);
        let ceilings = self.problem.ceilings(chain, &[time], options, self.nested)?;
        Ok(ceilings.map(|ceilings| ceilings[side as usize][0]))
    }

    /// For the general bound on `side` alone, from this bracket's start.
    fn options(&self, side: Side, tolerance: Tolerance) -> Options<'_> {
        let start = Some(self.start.clone());
        Options { start, only: Some(side), ..self.problem.options(tolerance) }
    }

    /// Refuses what was proved for another `problem`.
    pub(super) fn check_owns(&self, problem: &Problem) {
        assert!(std::ptr::addr_eq(self.problem, problem), "this was proved of another query");
    }
}
