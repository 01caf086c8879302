//! The queries that bound the moves across a gap, under the limits of the one that needs them.

use std::sync::OnceLock;
use std::time::Instant;

use crate::error::{Error, Result};
use crate::query::{Bounds, Law, Options, Stop};
use crate::runtime::{Halt, Halting, Runtime};

/// However long the record, no move is asked for more digits than this.
const LEAST_RTOL: f64 = 1e-11;

pub(super) struct Subqueries<'a> {
    options: &'a Options<'a>,
    started: Instant,
    rtol: f64,
    pub runtime: &'a Runtime<'a>,
    /// Why the first query that was cut short stopped.
    shortfall: OnceLock<Stop>,
}

impl<'a> Subqueries<'a> {
    /// The moves to so many `times` share the relative tolerance.
    pub fn new(
        options: &'a Options<'a>,
        started: Instant,
        times: usize,
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let rtol = (options.rtol / times as f64).max(LEAST_RTOL.min(options.rtol));
        Self { options, started, rtol, runtime, shortfall: OnceLock::new() }
    }

    /// Runs `query` on this thread.
    pub fn ask(
        &self,
        start: Option<&Law>,
        query: impl FnOnce(&Options) -> Result<Bounds>,
    ) -> Result<Bounds> {
        unless_interrupted(self.runtime.look_now())?;
        let bounds = query(&Options {
            start: start.cloned(),
            rtol: self.rtol,
            only: None,
            threads: Some(1),
            observer: Some(&self.runtime.relay()),
            ..self.options.after(self.started)
        })?;
        // A query that stalls has all the digits that there are to get, and one that uses up its
        // share of work is for its caller to judge.
        if !matches!(bounds.stop(), Stop::Converged | Stop::Stalled | Stop::SearchLimit) {
            self.shortfall.get_or_init(|| bounds.stop());
        }
        Ok(bounds)
    }

    /// Whether the time limit has passed. The caller then leaves something out.
    pub fn is_overdue(&self) -> bool {
        let is_overdue = self.options.after(self.started).max_seconds == Some(0.0);
        if is_overdue {
            self.shortfall.get_or_init(|| Stop::TimeLimit);
        }
        is_overdue
    }

    pub fn stop(&self) -> Stop {
        self.shortfall.get().copied().unwrap_or(Stop::Converged)
    }

    /// `job` on each of `count` numbers, side by side if there are threads.
    pub fn each<T: Send>(
        &self,
        count: usize,
        job: impl Fn(usize) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let failure = OnceLock::new();
        let found = self.runtime.each(0..count, |index| {
            job(index).map_err(|error| {
                failure.get_or_init(|| error);
                Halt::Interrupted
            })
        });
        failure.into_inner().map_or(unless_interrupted(found), Err)
    }
}

/// The runtime has no time limit, so it halts only on an interrupt.
pub(super) fn unless_interrupted<T>(outcome: Halting<T>) -> Result<T> {
    outcome.map_err(|_| Error::Interrupted)
}
