//! Chains, their phases, and what their graphs decide whatever the numbers are.

mod chain;
mod clock;
pub(crate) mod dynamics;
#[cfg(feature = "python")]
mod family;
pub(crate) mod graph;
mod homogeneous;
pub(crate) mod jump_rewards;
pub(crate) mod periods;
pub(crate) mod policy;
pub(crate) mod qualitative;
mod set;
pub(crate) mod timeline;
pub(crate) mod transition_graph;
mod unknown_matrix;
pub(crate) mod unrolled;

pub use chain::{Chain, Phase};
pub use clock::PhaseEnd;
pub(crate) use clock::{Moment, as_typed};
pub(crate) use dynamics::{Discount, Dynamics};
#[cfg(feature = "python")]
pub(crate) use family::Family;
pub use homogeneous::Homogeneous;
pub(crate) use jump_rewards::JumpRewards;
pub(crate) use set::Model;
pub(crate) use timeline::Timeline;
pub(crate) use unknown_matrix::TermPlace;
pub use unknown_matrix::{Parameter, UnknownMatrix};
