//! The settings that every query shares.

use std::fmt;
use std::time::Instant;

use super::Law;
use crate::error::{Error, ErrorKind, Result, check_amount};
use crate::numeric::Enclosure;
use crate::runtime::{Limits, Observer};

const DEFAULT_RTOL: f64 = 1e-6;

/// So small that the relative tolerance decides, even for rare events.
const DEFAULT_ATOL: f64 = 1e-30;

/// More than any machine has cores, and few enough for the system to grant.
const MOST_THREADS: usize = 1024;

/// No tolerance asks for an error below this many units in the last place of the value.
const LEAST_ULPS: f64 = 4.0;

/// One of the two bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The least value that a process in the set can have.
    Lower,
    /// The greatest.
    Upper,
}

impl Side {
    /// Solvers only minimise: an upper bound is minus the lower bound of the negated question.
    /// See Lemma "Conjugacy".
    pub(crate) fn sign(self) -> f64 {
        match self {
            Self::Lower => 1.0,
            Self::Upper => -1.0,
        }
    }

    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }

    /// The list of sides that has only this one.
    pub(crate) fn alone(self) -> &'static [Self] {
        match self {
            Self::Lower => &[Self::Lower],
            Self::Upper => &[Self::Upper],
        }
    }

    /// Takes a value to the minimised question, or back.
    pub(crate) fn conjugate(self, value: Enclosure) -> Enclosure {
        match self {
            Self::Lower => value,
            Self::Upper => -value,
        }
    }
}

/// Settings for a query. Later versions may add fields, so end a literal with `..`.
///
/// ```
/// use imarkov::Options;
///
/// let rough = Options { rtol: 1e-3, max_seconds: Some(2.0), ..Options::starting_in(0) };
/// ```
#[derive(Clone)]
pub struct Options<'a> {
    /// The initial law. Without one there is an answer for each start state.
    pub start: Option<Law>,
    /// Each error should be at most `atol + rtol * scale`, or 4 ulp if that is more. The scale is
    /// the distance from the value to the nearer end of its possible range.
    pub rtol: f64,
    /// See [`rtol`](Self::rtol).
    pub atol: f64,
    /// Computes only this bound. The other is valid, but may be vacuous.
    pub only: Option<Side>,
    /// The number of threads; one per core by default. It never changes a result.
    pub threads: Option<usize>,
    /// After this long the query returns the valid bounds that it has.
    pub max_seconds: Option<f64>,
    /// Watches a long query, and may stop it.
    pub observer: Option<&'a Observer<'a>>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            start: None,
            rtol: DEFAULT_RTOL,
            atol: DEFAULT_ATOL,
            only: None,
            threads: None,
            max_seconds: None,
            observer: None,
        }
    }
}

impl fmt::Debug for Options<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { start, rtol, atol, only, threads, max_seconds, observer } = self;
        f.debug_struct("Options")
            .field("start", start)
            .field("rtol", rtol)
            .field("atol", atol)
            .field("only", only)
            .field("threads", threads)
            .field("max_seconds", max_seconds)
            .field("observer", &observer.map(|_| ".."))
            .finish()
    }
}

impl<'a> Options<'a> {
    /// The default options, for a process that starts in `state`.
    pub fn starting_in(state: usize) -> Self {
        Self { start: Some(Law::state(state)), ..Self::default() }
    }

    /// What a runtime needs of the options.
    pub(crate) fn limits(&self) -> Limits<'a> {
        let Self { threads, max_seconds, observer, .. } = *self;
        Limits { threads, max_seconds, max_evaluations: None, observer }
    }

    pub(crate) fn check(&self, states: usize) -> Result<()> {
        self.check_numbers()?;
        self.start.as_ref().map_or(Ok(()), |law| law.check(states))
    }

    /// The checks that need no chain.
    pub(crate) fn check_numbers(&self) -> Result<()> {
        check_amount("option rtol", self.rtol)?;
        check_amount("option atol", self.atol)?;
        if let Some(seconds) = self.max_seconds.filter(|&seconds| seconds != f64::INFINITY) {
            check_amount("option max_seconds", seconds)?;
        }
        if let Some(threads) = self.threads.filter(|count| !(1..=MOST_THREADS).contains(count)) {
            return Err(Error::new(
                ErrorKind::InvalidNumber,
                format!("threads is {threads}; give 1 to {MOST_THREADS}"),
            ));
        }
        Ok(())
    }

    /// The error that is allowed in `value`, whose possible values are `range`.
    pub(crate) fn allowed(&self, value: Enclosure, range: Enclosure) -> f64 {
        let ends = [range.low, range.high].into_iter().filter(|end| end.is_finite());
        let size = distance(value, 0.0);
        let scale = ends.map(|end| distance(value, end)).reduce(f64::min).unwrap_or(size);
        (self.atol + self.rtol * scale).max(LEAST_ULPS * (size.next_up() - size))
    }

    /// The same options with a `fraction` of the tolerance.
    pub(crate) fn scaled(&self, fraction: f64) -> Self {
        Self { rtol: fraction * self.rtol, atol: fraction * self.atol, ..self.clone() }
    }

    /// The same options with the time that is left of a query that began at `started`.
    pub(crate) fn after(&self, started: Instant) -> Self {
        let left = |seconds: f64| (seconds - started.elapsed().as_secs_f64()).max(0.0);
        Self { max_seconds: self.max_seconds.map(left), ..self.clone() }
    }

    pub(crate) fn sides(&self) -> &'static [Side] {
        match self.only {
            None => &[Side::Lower, Side::Upper],
            Some(side) => side.alone(),
        }
    }
}

/// The least distance from a point of `value` to `end`.
pub(crate) fn distance(value: Enclosure, end: f64) -> f64 {
    (value.low - end).max(end - value.high).max(0.0)
}
