//! The leaves of a fault tree, as a user gives them.

use super::channels::Channels;
use super::expression::Expression;
use crate::model::Chain;
use crate::query::Law;
use crate::sets::Rows;

/// A part that is failed or not: a basic event of a fault tree.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Component {
    /// One channel, or a voting group of them.
    Channels(Channels),
    /// It has failed by the time `t` with the probability `1 - exp(-(t / scale)^shape)`. It is never
    /// renewed, and can only be under static gates.
    Weibull {
        /// Above 0.
        shape: f64,
        /// The characteristic life.
        scale: Expression,
    },
    /// It moves at these rates, whatever the rest of the system does.
    Rates {
        /// Entries with one source and target add up.
        rates: Rows<Expression>,
        /// The states in which it may start, with their probabilities.
        start: Vec<(usize, Expression)>,
        /// The states in which it is failed.
        failed: Vec<bool>,
    },
    /// It follows a continuous chain with any kind of set. It can only be under static gates, and
    /// can't be part of a product chain.
    Chain {
        /// It may have phases.
        chain: Chain,
        /// Where it starts.
        start: Law,
        /// The states in which it is failed.
        failed: Vec<bool>,
    },
}

impl Component {
    /// It fails at this `rate`, and stays failed.
    pub fn failing(rate: impl Into<Expression>) -> Self {
        Channels { detected: rate.into(), ..Channels::default() }.into()
    }

    /// It fails and is repaired at these rates.
    pub fn repairable(failure: impl Into<Expression>, repair: impl Into<Expression>) -> Self {
        Channels { detected: failure.into(), repair: Some(repair.into()), ..Channels::default() }
            .into()
    }

    /// It is failed from the start with this `probability`, and otherwise never.
    pub fn fixed(probability: impl Into<Expression>) -> Self {
        Channels { probability: probability.into(), ..Channels::default() }.into()
    }
}

impl From<Channels> for Component {
    fn from(channels: Channels) -> Self {
        Self::Channels(channels)
    }
}
