//! The work that searches may do.

use crate::runtime::{Halt, Halting, Runtime};

/// Starting a pass takes about as long as so many of its nodes.
const NODES_TO_START: usize = 50;

/// Work that is left, counted in the nodes of passes over diagrams.
pub(super) struct Quota<'a> {
    left: usize,
    runtime: &'a Runtime<'a>,
    /// Whether some work was refused, also from a part that was lent.
    pub has_run_short: bool,
}

impl<'a> Quota<'a> {
    pub fn new(left: usize, runtime: &'a Runtime<'a>) -> Self {
        Self { left, runtime, has_run_short: false }
    }

    /// Takes the work of so many `passes` over so many `nodes`, if it is left.
    pub fn spend(&mut self, passes: usize, nodes: usize) -> Halting {
        let work = passes.saturating_mul(nodes + NODES_TO_START);
        self.has_run_short |= work > self.left;
        self.left = self.left.checked_sub(work).ok_or(Halt::SearchLimit)?;
        self.runtime.spend(work)
    }

    /// Lets a `job` use a fraction of what is left.
    pub fn lending<T>(&mut self, fraction: f64, job: impl FnOnce(&mut Self) -> T) -> T {
        let lent = self.left.min((fraction * self.left as f64) as usize);
        let mut part = Self::new(lent, self.runtime);
        let result = job(&mut part);
        self.left -= lent - part.left;
        self.has_run_short |= part.has_run_short;
        result
    }
}
