#![doc = include_str!("../README-CRATE.md")]

mod certify;
mod decisions;
mod error;
mod model;
mod numeric;
mod propose;
#[cfg(feature = "python")]
mod python;
mod query;
mod runtime;
mod sets;
mod solve;
mod system;

pub use certify::homogeneous::{HomogeneousBounds, Member};
pub use certify::witness::{Piece, Witness};
pub use decisions::{Controller, DecisionBounds, Decisions, Policy};
pub use error::{Error, ErrorKind, LARGEST, Result};
pub use model::{Chain, Homogeneous, Parameter, Phase, PhaseEnd, UnknownMatrix};
pub use numeric::Enclosure;
pub use query::{
    Accumulation, Answer, Bounds, Evidence, Law, Observation, Options, Query, Reward, Side, Stop,
    Verdict,
};
pub use runtime::{Observer, Progress};
pub use sets::{
    ANYWHERE, Ball, Constraint, Estimate, Hulls, Intervals, Parametric, Polytopes, RowSet, Rows,
    Term, Time, Zeros,
};
pub use solve::{
    Comparison, Design, ParameterGrid, Processes, SequenceIter, Sequences, UncertainQuery,
    Witnesses, compare,
};
pub use system::{
    Channels, Component, CutSets, Element, Expression, FaultTree, Gate, Importances, Measure,
    ProductChain, ProofTest, Rule, System, SystemBounds, Ties,
};
