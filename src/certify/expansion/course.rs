//! What happens to a process between two moments, in terms of the unknowns.

use super::chart::Addend;
use crate::sets::Time;

/// A transition between kept states, or into the sink.
#[derive(Clone)]
pub(super) struct Route {
    pub target: usize,
    /// Its rate or probability.
    pub mass: Vec<Addend>,
    pub earning: Vec<Addend>,
}

#[derive(Clone, Default)]
pub(super) struct RouteRow {
    /// What is earned in a step, or in a unit of time.
    pub reward: Vec<Addend>,
    /// Without any, the process stays where it is.
    pub routes: Vec<Route>,
}

/// A row for each kept state.
pub(super) struct RouteMatrix {
    pub time: Time,
    pub rows: Vec<RouteRow>,
}

/// It names each matrix by its place in a list.
pub(super) enum Course {
    /// One step by a matrix of probabilities.
    Step(usize),
    /// A matrix of rates, followed for some time.
    Flow {
        matrix: usize,
        length: f64,
    },
    /// The latest comes first.
    Sequence(Vec<Course>),
    Repeat(Box<Course>, u64),
}

impl Course {
    /// The matrices that it names.
    pub fn matrices(&self) -> Vec<usize> {
        match self {
            Self::Step(matrix) | Self::Flow { matrix, .. } => vec![*matrix],
            Self::Sequence(parts) => parts.iter().flat_map(Self::matrices).collect(),
            Self::Repeat(once, _) => once.matrices(),
        }
    }
}
