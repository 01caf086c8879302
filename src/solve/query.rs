//! Hands each kind of query to its solver.

use crate::error::Result;
use crate::model::Chain;
use crate::query::{Bounds, Options, Query, RoundedDiscount};

impl Query {
    /// The bounds that `chain` gives at `times`.
    pub fn answer(&self, chain: &Chain, times: &[f64], options: &Options) -> Result<Bounds> {
        if let Some(rounded) = RoundedDiscount::of(self, &chain.timeline)? {
            let answer = |query: &Self, options: &Options| query.answer(chain, times, options);
            let (mut bounds, margin) = rounded.solve(times, options, answer, answer)?;
            margin.widen(&mut bounds, options);
            return Ok(bounds);
        }
        match self {
            _ if self.needs_splitting() => {
                let answer = |part: &Self, times: &[f64], options: &Options| {
                    part.answer(chain, times, options)
                };
                Ok(self.split(&chain.timeline, times, options, answer)?.bounds(|bounds| bounds))
            }
            Self::JointExpectation { function, times } => {
                chain.joint_expectation(function, times, options)
            }
            Self::Posterior { function, evidence } => {
                chain.posterior_given(function, times, evidence, options)
            }
            _ => chain.ask(self.checked(&chain.timeline)?.question(), times, options),
        }
    }
}
