//! Runs many small queries as parts of one.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crate::error::{Error, Result};
use crate::query::{Bounds, Options};
use crate::runtime::{Halt, Halting, Runtime};

/// So much work that spending it makes a runtime look at its clock.
const LOOK_NOW: usize = 1 << 20;

/// Puts the queries of a search under the deadline and the observer of the whole, and counts them.
pub(crate) struct Nested<'a> {
    runtime: &'a Runtime<'a>,
    started: Instant,
    queries: AtomicU64,
}

impl<'a> Nested<'a> {
    /// For a query that began at `started`.
    pub fn new(runtime: &'a Runtime<'a>, started: Instant) -> Self {
        Self { runtime, started, queries: 0.into() }
    }

    pub fn runtime(&self) -> &'a Runtime<'a> {
        self.runtime
    }

    /// How many queries have been run.
    pub fn queries(&self) -> u64 {
        self.queries.load(Relaxed)
    }

    /// The time since the whole query began.
    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// As [`run`](Self::run), for a query whose answer is its bounds.
    pub fn bounds(
        &self,
        options: &Options,
        query: impl FnOnce(&Options) -> Result<Bounds>,
    ) -> Halting<Option<Bounds>> {
        self.run(options, |options| {
            let bounds = query(options)?;
            let evaluations = bounds.evaluations;
            Ok((bounds, evaluations))
        })
    }

    /// Runs `query`, which returns its answer and its evaluations, with `options` whose time limit
    /// is that of the whole. `None` if it refuses its chain, as one that rules out the evidence.
    pub fn run<T>(
        &self,
        options: &Options,
        query: impl FnOnce(&Options) -> Result<(T, u64)>,
    ) -> Halting<Option<T>> {
        let go_on = || self.runtime.spend(LOOK_NOW);
        go_on()?;
        self.queries.fetch_add(1, Relaxed);
        let observer = |_| go_on().map_or(ControlFlow::Break(()), ControlFlow::Continue);
        // Where queries run side by side, each keeps to its own thread.
        let threads = if self.runtime.parallel { Some(1) } else { options.threads };
        match query(&Options { observer: Some(&observer), threads, ..options.after(self.started) })
        {
            Ok((answer, evaluations)) => {
                self.runtime.count(evaluations as usize);
                Ok(Some(answer))
            }
            Err(Error::Interrupted) => Err(go_on().err().unwrap_or(Halt::Interrupted)),
            Err(_) => Ok(None),
        }
    }
}
