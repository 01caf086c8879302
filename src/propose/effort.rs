//! Runs a solver again, more finely, until the answers asked for are tight enough.
//!
//! Every run gives valid bounds and they are intersected, so nothing here bears on soundness.

use crate::certify::finite::flow::Run;
use crate::certify::operator::Layout;
use crate::numeric::Enclosure;
use crate::query::{Effort, distance};
use crate::runtime::{Halting, Runtime};

/// A run of the finite-time solvers that fills a whole round.
pub(crate) fn steered_run<'a>(runtime: &'a Runtime<'a>, layout: Layout, effort: Effort) -> Run<'a> {
    Run {
        runtime,
        layout,
        steer: super::finite::steer,
        effort,
        focus: None,
        progress: [0.0, 1.0],
        elapsed: 0.0,
    }
}

/// What follows a round.
pub(crate) enum Next<E> {
    /// Another round, with this effort.
    Round(E),
    /// The answers are tight enough, or more effort wouldn't help.
    Done,
}

/// The effort loop of every solver. A `round` works with the effort that it is given, keeps what it
/// proves, and says what should follow.
pub(crate) fn in_rounds<E>(
    runtime: &Runtime,
    first: E,
    mut round: impl FnMut(E) -> Halting<Next<E>>,
) -> Halting {
    let mut next = Next::Round(first);
    while let Next::Round(effort) = next {
        runtime.start_round();
        next = round(effort)?;
    }
    Ok(())
}

/// The end of the range from which a run measures its values. Errors are relative to the distance
/// from there, so an answer close to the other end needs a run of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum End {
    Least,
    Greatest,
}

impl End {
    pub fn nearest(value: Enclosure, range: Enclosure) -> Self {
        let nearer = distance(value, range.high) < distance(value, range.low);
        if nearer { Self::Greatest } else { Self::Least }
    }

    /// That end of `range`, or 0 if it is infinite.
    pub fn of(self, range: Enclosure) -> f64 {
        let end = if self == Self::Least { range.low } else { range.high };
        if end.is_finite() { end } else { 0.0 }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Least { Self::Greatest } else { Self::Least }
    }
}
