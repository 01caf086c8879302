//! How a chain is built from the ranges of its parameters, for callers that can't pass a closure.

use std::sync::Arc;

use super::{Chain, Phase};
use crate::error::Result;
use crate::sets::Parametric;

/// A chain for each choice of ranges.
#[derive(Clone)]
pub(crate) enum Family {
    /// It has no parameters.
    Fixed(Chain),
    Parametric {
        terms: Arc<Parametric>,
        /// The family's number for each parameter of the terms.
        parameters: Vec<usize>,
    },
    Lumped {
        detailed: Box<Family>,
        block_of: Vec<usize>,
    },
    Phased {
        /// Each is built once, however many phases use it.
        distinct: Vec<Family>,
        /// With indices into `distinct`.
        phases: Vec<Phase<usize>>,
        repeat: f64,
    },
}

impl Family {
    /// The chain in which parameter `i` lies in `ranges[i]`.
    pub fn chain(&self, ranges: &[[f64; 2]]) -> Result<Chain> {
        match self {
            Self::Fixed(chain) => Ok(chain.clone()),
            Self::Parametric { terms, parameters } => {
                let own: Vec<[f64; 2]> = parameters.iter().map(|&i| ranges[i]).collect();
                Chain::new(terms.set(&own)?)
            }
            Self::Lumped { detailed, block_of } => detailed.chain(ranges)?.lump(block_of),
            Self::Phased { distinct, phases, repeat } => {
                let chains = distinct.iter().map(|family| family.chain(ranges));
                let chains = chains.collect::<Result<Vec<_>>>()?;
                let built = |phase: &Phase<usize>| {
                    Phase::new(chains[*phase.chain()].clone(), phase.duration())
                };
                Chain::phased(&phases.iter().map(built).collect::<Vec<_>>(), *repeat)
            }
        }
    }
}
