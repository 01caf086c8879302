//! Queries whose function or reward floats can't hold, as the Python package's exact sums may be.

use std::time::Instant;

use crate::error::Result;
use crate::query::{Bounds, Options, Query};

/// The part of the tolerance for each of the two answers. The rest is for the gap between them.
const TOLERANCE_EACH: f64 = 0.4;

#[derive(Clone)]
pub(crate) struct UncertainQuery {
    pub rounded_down: Query,
    /// `None` where that is the same query.
    pub rounded_up: Option<Query>,
}

impl UncertainQuery {
    /// As [`Query::ByPhase`].
    pub fn by_phase(phases: &[&Self]) -> Self {
        let below = phases.iter().map(|phase| &phase.rounded_down);
        let above =
            phases.iter().map(|phase| phase.rounded_up.as_ref().unwrap_or(&phase.rounded_down));
        let is_inexact = phases.iter().any(|phase| phase.rounded_up.is_some());
        Self {
            rounded_down: Query::ByPhase(below.cloned().collect()),
            rounded_up: is_inexact.then(|| Query::ByPhase(above.cloned().collect())),
        }
    }

    /// The bounds that `answer` gives for the exact function.
    pub fn bounds(
        &self,
        options: &Options,
        answer: impl Fn(&Query, &Options) -> Result<Bounds>,
    ) -> Result<Bounds> {
        let (bounds, ()) =
            self.solve(options, |query, options| Ok((answer(query, options)?, ())))?;
        Ok(bounds)
    }

    /// As [`bounds`](Self::bounds), with what else `solve` finds for the function that is rounded
    /// down.
    pub fn solve<T>(
        &self,
        options: &Options,
        solve: impl Fn(&Query, &Options) -> Result<(Bounds, T)>,
    ) -> Result<(Bounds, T)> {
        let Some(rounded_up) = &self.rounded_up else {
            return solve(&self.rounded_down, options);
        };
        let started = Instant::now();
        let each = options.scaled(TOLERANCE_EACH);
        let first = Options { max_seconds: each.max_seconds.map(|all| all / 2.0), ..each.clone() };
        let (below, found) = solve(&self.rounded_down, &first)?;
        let (above, _) = solve(rounded_up, &each.after(started))?;
        Ok((below.hull(&above, options), found))
    }
}
