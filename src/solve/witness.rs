//! Processes in the set that attain a bound.

use std::time::Instant;

use super::finite::finite_horizon;
use super::unbounded::unbounded;
use crate::certify::Subproblem;
use crate::certify::finite::horizon::FiniteHorizon;
use crate::certify::witness::{Horizon, ValuedSchedule, Witness, WitnessProblem};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Chain, Timeline};
use crate::propose::witness::find_witness;
use crate::query::{Bounds, Options, Query, Question, RoundedDiscount, Side, Stop};
use crate::runtime::Runtime;

/// The fraction of the tolerance that the bounds may use. Their witnesses need the rest.
const BOUNDS: f64 = 0.25;

/// A witness for each time of a query, on each side.
///
/// There is none on a side that wasn't asked for, or where the query ran out of time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Witnesses {
    /// The chains that attain the lower bounds.
    pub lower: Vec<Option<Witness>>,
    /// The chains that attain the upper bounds.
    pub upper: Vec<Option<Witness>>,
    /// Why the search stopped for the first witness that is missing or hasn't converged, if any.
    pub stop: Stop,
}

impl Chain {
    /// Answers `query`, with a schedule of matrices that attains each bound within the tolerance.
    ///
    /// Limits, joint expectations and posteriors have none, and nor has infinity where phases
    /// repeat.
    ///
    /// ```
    /// use imarkov::{Chain, Intervals, Options, Query, Rows, Time};
    ///
    /// // 0 -> 1 -> 2. To be in 1 at time 1, wait a little, then hurry there and linger.
    /// let rates = Rows::new(3, [(0, 1, [0.5, 2.0]), (1, 2, [0.5, 2.0])])?;
    /// let job = Chain::new(Intervals::new(Time::Continuous, rates)?)?;
    /// let in_second = Query::Expectation(vec![0.0, 1.0, 0.0]);
    /// let (bounds, witnesses) = job.witnessed(&in_second, &[1.0], &Options::starting_in(0))?;
    ///
    /// let best = witnesses.upper[0].as_ref().expect("there is no time limit");
    /// let first_rates: Vec<f64> = best.pieces.iter().map(|piece| piece.matrix.row(0).1[0]).collect();
    /// assert_eq!(first_rates, [0.5, 2.0]);
    /// assert!(best.converged && bounds.upper[0].high - best.values[0].low < 1e-6);
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn witnessed(
        &self,
        query: &Query,
        times: &[f64],
        options: &Options,
    ) -> Result<(Bounds, Witnesses)> {
        self.check_witnessed(query, times)?;
        if query.needs_splitting() {
            return self.witnessed_by_phase(query, times, options);
        }
        if let Some(rounded) = RoundedDiscount::of(query, &self.timeline)? {
            return self.witnessed_with_factor(rounded, times, options);
        }
        options.check(self.states())?;
        let started = Instant::now();
        let mut bounds = query.answer(self, times, &options.scaled(BOUNDS))?;
        bounds.converged = bounds.meets(options);
        let owned = query.checked(&self.timeline)?;
        let options = options.after(started);
        let mut witnesses = Witnesses::none(times.len());
        bounds.evaluations += Runtime::run(options.limits(), self.timeline.size(), |runtime| {
            let entries = bounds.entries_per_time();
            for (i, &time) in times.iter().enumerate() {
                for &side in options.sides() {
                    let found = find_witness(WitnessProblem {
                        timeline: &self.timeline,
                        question: owned.question(),
                        subproblem: Subproblem { side, time, range: bounds.ranges[i] },
                        bound: &bounds.side(side)[i * entries..][..entries],
                        options: &options,
                        runtime,
                        solver: solve_question,
                    });
                    if !found.best.as_ref().is_some_and(ValuedSchedule::converged) {
                        witnesses.note(Stop::short_of_tolerance(found.halt));
                    }
                    witnesses.side_mut(side)[i] = found.best.map(ValuedSchedule::into_witness);
                }
            }
            runtime.evaluations()
        })?;
        Ok((bounds, witnesses))
    }

    fn witnessed_with_factor(
        &self,
        rounded: RoundedDiscount,
        times: &[f64],
        options: &Options,
    ) -> Result<(Bounds, Witnesses)> {
        let ((mut bounds, mut witnesses), margin) = rounded.solve(
            times,
            options,
            |query, options| self.witnessed(query, times, options),
            |query, options| query.answer(self, times, options),
        )?;
        margin.widen(&mut bounds, options);
        for side in [&mut witnesses.lower, &mut witnesses.upper] {
            for (time, witness) in side.iter_mut().enumerate() {
                witness.iter_mut().for_each(|witness| margin.widen_at(time, &mut witness.values));
            }
        }
        Ok((bounds, witnesses))
    }

    fn witnessed_by_phase(
        &self,
        query: &Query,
        times: &[f64],
        options: &Options,
    ) -> Result<(Bounds, Witnesses)> {
        let answer =
            |part: &Query, times: &[f64], options: &Options| self.witnessed(part, times, options);
        let parts = query.split(&self.timeline, times, options, answer)?;
        let mut witnesses = Witnesses {
            lower: parts.gather(|(_, witnesses)| &witnesses.lower),
            upper: parts.gather(|(_, witnesses)| &witnesses.upper),
            stop: Stop::Converged,
        };
        parts.iter().for_each(|(_, part)| witnesses.note(part.stop));
        Ok((parts.bounds(|(bounds, _)| bounds), witnesses))
    }

    pub(crate) fn check_witnessed(&self, query: &Query, times: &[f64]) -> Result<()> {
        let unbounded = times.contains(&f64::INFINITY);
        Err(Error::new(
            ErrorKind::Unsupported,
            if !query.is_additive() {
                "the bounds of a joint expectation or a posterior may need a process that \
                 remembers its past, so no schedule of matrices attains them; leave out witness"
            } else if unbounded && matches!(query.kind(), Query::Expectation(_)) {
                "a limit has no witness, since each time has its own; give a finite t, or ask for \
                 the long-run time_average"
            } else if unbounded && self.timeline.final_stage().is_none() {
                "the witness of phases that repeat for ever would be an endless list; give a finite time"
            } else {
                return Ok(());
            },
        ))
    }
}

impl Witnesses {
    fn none(times: usize) -> Self {
        Self { lower: vec![None; times], upper: vec![None; times], stop: Stop::Converged }
    }

    fn side_mut(&mut self, side: Side) -> &mut [Option<Witness>] {
        if side == Side::Lower { &mut self.lower } else { &mut self.upper }
    }

    /// Keeps the first reason to stop short.
    pub(super) fn note(&mut self, stop: Stop) {
        if self.stop == Stop::Converged {
            self.stop = stop;
        }
    }
}

/// The general solvers, as a [`QuestionSolver`](crate::certify::witness::QuestionSolver).
pub(crate) fn solve_question(
    timeline: &Timeline,
    question: Question,
    horizon: Horizon,
    options: &Options,
    runtime: &Runtime,
) -> Option<Bounds> {
    let answers = match horizon {
        Horizon::Finite { time, end } => {
            let finite = FiniteHorizon::of_witness(timeline, question, &end, time);
            finite_horizon(&finite, options, runtime, |_| {})
        }
        Horizon::Unbounded => unbounded(timeline, question, options, runtime).ok()?,
    };
    // The caller counts the evaluations, on the runtime.
    Some(answers.into_bounds(&[0], 0))
}
