//! Rough questions to the solvers of chains about one module.

use crate::error::Error;
use crate::model::Chain;
use crate::query::{Bounds, Options, Query, Side};
use crate::runtime::{Halt, Halting, Runtime};
use crate::system::product::Explored;

/// The answers only set a horizon, or bound something negligible.
const ROUGH_RTOL: f64 = 0.05;

/// The chain of a module, in which each row picks its own values.
pub(super) struct ModuleChain<'a> {
    chain: Chain,
    max_seconds: Option<f64>,
    runtime: &'a Runtime<'a>,
}

impl<'a> ModuleChain<'a> {
    pub fn new(
        module: &Explored,
        ranges: &[[f64; 2]],
        options: &Options,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Self> {
        let chain = module.chain(ranges).map_err(halt)?;
        Ok(Self { chain, max_seconds: options.max_seconds, runtime })
    }

    /// The bounds from each state, on both sides or `only` one.
    pub fn answer(&self, query: &Query, time: f64, only: Option<Side>) -> Halting<Bounds> {
        self.runtime.look_now()?;
        let observer = self.runtime.relay();
        let options = Options {
            rtol: ROUGH_RTOL,
            max_seconds: self.max_seconds,
            only,
            threads: Some(1),
            observer: Some(&observer),
            ..Options::default()
        };
        query.answer(&self.chain, &[time], &options).map_err(halt)
    }
}

fn halt(error: Error) -> Halt {
    match error {
        Error::Interrupted => Halt::Interrupted,
        _ => Halt::WorkLimit,
    }
}
