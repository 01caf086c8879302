//! Systems of components under a fault tree.

mod comparison;
mod contributors;
mod curves;
mod diagram;
mod kept;
mod modules;
mod product;
mod queries;
mod tree;
mod truncation;

pub use contributors::{CutSets, Importances};
pub use queries::{Measure, ProductChain, System, SystemBounds};
pub use tree::{Channels, Component, Element, Expression, FaultTree, Gate, ProofTest, Rule, Ties};
#[cfg(feature = "python")]
pub(crate) use {product::Matrices, tree::Monomial};
