//! What a system is made of: components, gates and rules.

mod channels;
mod component;
mod element;
mod expression;
mod fault_tree;
mod links;
mod local;

pub use channels::{Channels, ProofTest};
pub use component::Component;
pub use element::{Element, Gate, Rule, Ties};
pub(crate) use element::{ForeignChain, Node, Role};
pub use expression::Expression;
pub(crate) use expression::{Monomial, is_uncertain};
pub use fault_tree::FaultTree;
pub(crate) use links::{Links, queue_for_crews};
pub(crate) use local::{Cause, LocalChain, LocalTest, Timing};
