//! How much work, or time, the searches of one query may take.
//!
//! Work is counted in visits of a transition, so that a result depends on neither the machine nor
//! its threads.

use crate::certify::homogeneous::Nested;
use crate::runtime::{Halt, PARALLEL_FROM};

/// Without a time limit, the searches end after this much work, which takes a few seconds, or after
/// this many times the work of the general bound if that is more.
const MOST_WORK: f64 = 4e9;
const MOST_GENERAL_BOUNDS: f64 = 30.0;

/// The work of an evaluation beyond its transitions, and that of setting up a query.
const EVALUATION_WORK: f64 = 20.0;
const QUERY_WORK: f64 = 10_000.0;

/// The work of building a set, for each state and transition.
const BUILDING_WORK: f64 = 200.0;

/// The size to claim for the runtime of a search on a model of this `size`. Threads take a box
/// each, unless one box has enough work for them all.
pub(crate) fn size_for_threads(size: usize) -> usize {
    if size < PARALLEL_FROM { PARALLEL_FROM } else { 0 }
}

/// Where a search must stop, counted from the start of the whole query.
#[derive(Clone, Copy)]
pub(crate) enum Allowance {
    Work(f64),
    Seconds(f64),
}

#[derive(Clone, Copy)]
pub(crate) struct Budget<'a> {
    nested: &'a Nested<'a>,
    /// The states and transitions of the model.
    size: f64,
    /// About that of one general query.
    pub query_work: f64,
    whole: Allowance,
}

impl<'a> Budget<'a> {
    /// For a model of this `size`, whose general bound took `evaluations`. A time limit takes the
    /// place of the limit on work.
    pub fn new(
        nested: &'a Nested<'a>,
        size: usize,
        evaluations: u64,
        max_seconds: Option<f64>,
    ) -> Self {
        let size = size as f64;
        let whole = match max_seconds {
            Some(seconds) => Allowance::Seconds(seconds),
            None => {
                Allowance::Work(MOST_WORK.max(MOST_GENERAL_BOUNDS * work_of(evaluations, size)))
            }
        };
        Self { nested, size, query_work: work_of(evaluations, size) + setting_up(size), whole }
    }

    pub fn nested(&self) -> &'a Nested<'a> {
        self.nested
    }

    /// An even part of what is left, for the first of so many `searches`.
    pub fn allowance(&self, searches: usize) -> Allowance {
        self.part_of(self.whole, searches)
    }

    /// The first of so many even `parts` of what is left of an `allowance`.
    pub fn part_of(&self, allowance: Allowance, parts: usize) -> Allowance {
        let part = |used: f64, all: f64| used + (all - used) / parts as f64;
        match allowance {
            Allowance::Work(all) => Allowance::Work(part(self.work(), all)),
            Allowance::Seconds(all) => Allowance::Seconds(part(self.nested.seconds(), all)),
        }
    }

    pub fn is_past(&self, allowance: Allowance) -> bool {
        match allowance {
            Allowance::Work(work) => self.work() > work,
            Allowance::Seconds(seconds) => self.nested.seconds() > seconds,
        }
    }

    /// Whether all the work is done. The runtime itself enforces a time limit.
    pub fn is_out_of_work(&self) -> bool {
        matches!(self.whole, Allowance::Work(_)) && self.is_past(self.whole)
    }

    /// The reason to give for a search that ran out of its allowance.
    pub fn halt(&self) -> Halt {
        match self.whole {
            Allowance::Work(_) => Halt::SearchLimit,
            Allowance::Seconds(_) => Halt::TimeLimit,
        }
    }

    /// Counts other `work`, as the evaluations that would take as long.
    pub fn spend(&self, work: f64) {
        self.nested.runtime().count((work / work_of(1, self.size)).ceil() as usize);
    }

    /// All the work so far.
    pub fn work(&self) -> f64 {
        work_of(self.nested.runtime().evaluations(), self.size)
            + self.nested.queries() as f64 * setting_up(self.size)
    }
}

fn setting_up(size: f64) -> f64 {
    QUERY_WORK + BUILDING_WORK * size
}

fn work_of(evaluations: u64, size: f64) -> f64 {
    evaluations as f64 * (size + EVALUATION_WORK)
}
