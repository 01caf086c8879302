//! What a query on a homogeneous model returns.

use std::sync::Arc;

use crate::model::{Chain, Parameter};
use crate::query::Bounds;

/// The answer to a query on a [`Homogeneous`](crate::Homogeneous) model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HomogeneousBounds {
    /// Encloses the least and the greatest value of a homogeneous chain.
    pub bounds: Bounds,
    /// For each entry of the lower bounds, a member whose value lies in that enclosure. There is
    /// none where the search ended before it found one.
    pub lower_members: Vec<Option<Arc<Member>>>,
    /// The same for the upper bounds.
    pub upper_members: Vec<Option<Arc<Member>>>,
}

/// One homogeneous chain of a model.
#[derive(Debug, Clone)]
pub struct Member {
    pub(super) parameters: Arc<[Parameter]>,
    pub(super) values: Vec<f64>,
    pub(super) chain: Chain,
    /// A chain that has the exact member among its processes. It is `chain`, unless that is too
    /// many roundings away from the member.
    pub(super) enclosing: Chain,
}

impl Member {
    /// The precise chain. Each of its entries is within a few roundings of the exact member's.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The value of each of the model's [`parameters`](crate::Homogeneous::parameters), in their
    /// order, and then of any others that the query has.
    pub fn parameter_values(&self) -> &[f64] {
        &self.values
    }

    /// The value of `parameter`, or `None` if it isn't one of the model's.
    pub fn value_of(&self, parameter: &Parameter) -> Option<f64> {
        self.parameters.iter().position(|own| own == parameter).map(|index| self.values[index])
    }
}
