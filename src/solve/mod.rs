//! The queries. Each checks its input, and has proposals certified until the answer is tight.

mod across;
mod chain;
mod comparison;
mod finite;
mod homogeneous;
mod joint;
mod periodic;
mod posterior;
mod query;
mod sequences;
mod unbounded;
mod uncertain;
mod witness;

pub use across::ParameterGrid;
pub(crate) use chain::check_answers;
pub(crate) use comparison::AskedModel;
pub use comparison::{Comparison, Design, compare};
pub(crate) use homogeneous::posed;
pub use sequences::{Processes, SequenceIter, Sequences};
pub use uncertain::UncertainQuery;
pub use witness::Witnesses;
#[cfg(test)]
pub(crate) use witness::solve_question;
