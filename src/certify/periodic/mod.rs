//! Phased chains over unbounded time, as in `docs/methods/periodic.md`.
//!
//! Phases that repeat for ever are a discrete chain whose steps are whole cycles. Its [graph]
//! analysis reduces each question to a [stopping] problem, as for a plain chain, and an average
//! first needs the [gain] of each end component. The finite-time solvers enclose its [map].
//!
//! Phases that come only once, before those or before a last phase that never ends, are a prefix.
//! The answer at its end, which may be infinite, is carried back through it.

mod avoiding;
mod course;
mod cycle;
mod division;
mod exits;
mod extended;
mod gain;
mod graph;
mod level;
mod map;
mod paths;
mod prefix;
mod reduction;
mod region;
mod stopping;
#[cfg(test)]
mod tests;

pub(crate) use course::CyclePiece;
pub(crate) use cycle::{Cycle, CycleProposer};
pub(crate) use division::Division;
pub(crate) use exits::{LineRequest, Sample};
pub(crate) use gain::CycleGain;
pub(crate) use level::Level;
pub(crate) use map::{CycleCandidate, CycleMap, CycleRole, CycleTrial};
pub(crate) use prefix::PrefixMap;
pub(crate) use stopping::CycleCertificate;
