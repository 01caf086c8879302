//! The answer to a query.

use std::fmt::{self, Display};

use super::{Answer, Options, Side};
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::Enclosure;
use crate::runtime::Halt;

/// The answers to a query, at each of its times.
///
/// [`at`](Self::at) and [`at_state`](Self::at_state) pick one [`Answer`]. The two vectors have an
/// entry for each time, or without an initial law one for each time and start state, with the
/// states of one time together. Printing gives a line for each entry, rounded outward.
///
/// ```
/// use imarkov::{Chain, Intervals, Options, Rows, Stop, Time, Verdict};
///
/// let rates = Rows::new(2, [(0, 1, [1e-4, 3e-4]), (1, 0, [1.0 / 24.0, 1.0 / 8.0])])?;
/// let pump = Chain::new(Intervals::new(Time::Continuous, rates)?)?;
/// let down = pump.expectation(&[0.0, 1.0], &[24.0, 8760.0], &Options::starting_in(0))?;
///
/// assert_eq!(down.stop(), Stop::Converged);
/// assert_eq!(format!("{:.3}", down.at(0)?), "[0.000759, 0.00454]");
/// assert_eq!(down.at(1)?.below(0.01), Verdict::Holds);
/// # Ok::<(), imarkov::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// Encloses the exact lower bound: no process in the set does worse than its `low`.
    pub lower: Vec<Enclosure>,
    /// Encloses the exact upper bound: no process in the set does better than its `high`.
    pub upper: Vec<Enclosure>,
    /// Whether every enclosure is as narrow as the tolerance asks.
    pub converged: bool,
    /// How often the operator was applied to one vector, discarded work included.
    pub evaluations: u64,
    /// The values that are possible at each time.
    pub(crate) ranges: Vec<Enclosure>,
    /// The number of start states, if the query had no initial law.
    pub(crate) start_states: Option<usize>,
    /// Why a solver gave up, if one did.
    pub(crate) halt: Option<Halt>,
}

/// Why a query stopped. The bounds are valid whatever the reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Every enclosure is as narrow as the tolerance asks.
    Converged,
    /// [`Options::max_seconds`] have passed.
    TimeLimit,
    /// The only method left would take more work than a query may.
    WorkLimit,
    /// The search among constant chains has used the work that it may without a time limit.
    SearchLimit,
    /// A system's modules leave a gap, and its product chain is too large to solve. A time limit
    /// lets a larger one be tried.
    ProductLimit,
    /// A step that the method needs can't be taken in floating point.
    Breakdown,
    /// More effort no longer narrowed the bounds.
    Stalled,
}

impl Stop {
    /// Why a solver missed its tolerance, given its reason for giving up, if it had one.
    pub(crate) fn short_of_tolerance(halt: Option<Halt>) -> Self {
        match halt {
            // An interrupted query returns no bounds. One that is nested in another is interrupted
            // when the other's time is up.
            Some(Halt::TimeLimit | Halt::Interrupted) => Self::TimeLimit,
            Some(Halt::WorkLimit) => Self::WorkLimit,
            Some(Halt::SearchLimit) => Self::SearchLimit,
            Some(Halt::ProductLimit) => Self::ProductLimit,
            Some(Halt::Breakdown) => Self::Breakdown,
            None => Self::Stalled,
        }
    }
}

impl Bounds {
    /// The answer at the query's time with this `index`, counted from 0. Without an initial law it
    /// covers every start state.
    pub fn at(&self, index: usize) -> Result<Answer> {
        let first = self.first_entry(index)?;
        let others = (first + 1..first + self.entries_per_time()).map(|i| self.entry(i));
        Ok(others.fold(self.entry(first), Answer::or))
    }

    /// The answer at the time with this `index` from one start `state`. The query must have had no
    /// initial law.
    pub fn at_state(&self, index: usize, state: usize) -> Result<Answer> {
        match self.start_states {
            None => Err(Error::new(
                ErrorKind::Mismatch,
                "these bounds are for an initial law; use `at`, or ask again without `start`",
            )),
            Some(states) if state >= states => Err(Error::new(
                ErrorKind::Mismatch,
                format!("{state} is not among the {states} states, which count from 0"),
            )),
            Some(_) => Ok(self.entry(self.first_entry(index)? + state)),
        }
    }

    pub(crate) fn entries_per_time(&self) -> usize {
        self.start_states.unwrap_or(1)
    }

    fn first_entry(&self, index: usize) -> Result<usize> {
        let times = self.lower.len().min(self.upper.len()) / self.entries_per_time();
        if index >= times {
            let problem = format!("the query had {times} times, so there is no index {index}");
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        Ok(index * self.entries_per_time())
    }

    fn entry(&self, i: usize) -> Answer {
        Answer { lower: self.lower[i], upper: self.upper[i] }
    }

    /// Why the query stopped.
    pub fn stop(&self) -> Stop {
        if self.converged { Stop::Converged } else { Stop::short_of_tolerance(self.halt) }
    }

    pub(crate) fn side(&self, side: Side) -> &[Enclosure] {
        if side == Side::Lower { &self.lower } else { &self.upper }
    }

    /// The bounds for any function between those of `self` and `other`: every answer grows with
    /// its function, so each exact bound lies between theirs (Lemma "Inexact function").
    pub(crate) fn hull(mut self, other: &Self, options: &Options) -> Self {
        let own = self.lower.iter_mut().chain(&mut self.upper).chain(&mut self.ranges);
        let others = other.lower.iter().chain(&other.upper).chain(&other.ranges);
        own.zip(others).for_each(|(own, &other)| *own = own.hull(other));
        self.halt = self.halt.or(other.halt);
        self.evaluations += other.evaluations;
        self.converged = self.meets(options);
        self
    }

    /// The bounds for amounts of one sign, from those for their normal neighbours toward `rounding`: Lemma
    /// "Neighbouring amounts".
    pub(crate) fn stretched(mut self, rounding: Side, options: &Options) -> Self {
        for value in self.lower.iter_mut().chain(&mut self.upper).chain(&mut self.ranges) {
            let Enclosure { low, high } = rounding.conjugate(*value);
            if high.is_finite() {
                let spacing_error = Enclosure::point(high.abs()).times(f64::EPSILON);
                let high = (Enclosure::point(high) + spacing_error).high;
                *value = rounding.conjugate(Enclosure::new(low, high)) + Enclosure::ZERO;
            }
        }
        self.converged = self.meets(options);
        self
    }

    /// The lower bounds of `self`, with the upper bounds of an answer for greater amounts.
    pub(crate) fn up_to(mut self, greater: Self) -> Self {
        self.ranges.iter_mut().zip(greater.ranges).for_each(|(own, other)| *own = own.hull(other));
        self.upper = greater.upper;
        self.halt = self.halt.or(greater.halt);
        self.evaluations += greater.evaluations;
        self.converged &= greater.converged;
        self
    }

    /// The same bounds on one `side`, and vacuous ones on the other.
    pub(crate) fn only(mut self, side: Side) -> Self {
        let other = if side == Side::Lower { &mut self.upper } else { &mut self.lower };
        other.fill(Enclosure::ANYTHING);
        self
    }

    /// Whether the sides that `options` ask for meet their tolerance.
    pub(crate) fn meets(&self, options: &Options) -> bool {
        let width = self.entries_per_time();
        let mut entries = options.sides().iter().flat_map(|&s| self.side(s).iter().enumerate());
        entries.all(|(i, &value)| value.width() <= options.allowed(value, self.ranges[i / width]))
    }
}

impl Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.entries_per_time();
        for (i, (&lower, &upper)) in self.lower.iter().zip(&self.upper).enumerate() {
            if i > 0 {
                writeln!(f)?;
            }
            match (self.ranges.len() > 1, self.start_states) {
                (true, Some(_)) => write!(f, "times[{}], state {}: ", i / width, i % width)?,
                (true, None) => write!(f, "times[{i}]: ")?,
                (false, Some(_)) => write!(f, "state {i}: ")?,
                (false, None) => {}
            }
            Answer { lower, upper }.fmt(f)?;
        }
        Ok(())
    }
}
