//! The maximal sequences, which are never all listed unless that is asked for.

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;

use crate::certify::sequences::{DepthFirst, Maximal};
use crate::query::Stop;

/// The answer of [`Chain::sequences`](crate::Chain::sequences). It holds every maximal sequence,
/// rounding included. A clone shares its memory.
#[derive(Clone)]
pub struct Sequences {
    times: Arc<[f64]>,
    maximal: Arc<Maximal>,
    is_exact: bool,
    stop: Stop,
}

impl Sequences {
    pub(super) fn new(times: Vec<f64>, maximal: Maximal, is_exact: bool, stop: Stop) -> Self {
        Self { times: times.into(), maximal: Arc::new(maximal), is_exact, stop }
    }

    /// The distinct times of the observations, in increasing order. A sequence has a state for each.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The states that a maximal sequence may have at the time with this `index`, in increasing
    /// order.
    ///
    /// # Panics
    ///
    /// If there is no such time.
    pub fn states(&self, index: usize) -> impl ExactSizeIterator<Item = usize> {
        self.maximal.candidates().at(index).iter().map(|&state| state as usize)
    }

    /// Whether [`iter`](Self::iter) comes to `sequence`. It takes one pass.
    pub fn contains(&self, sequence: &[usize]) -> bool {
        self.maximal.contains(sequence)
    }

    /// The sequences, one at a time. The first has the greatest product of upper bounds.
    pub fn iter(&self) -> SequenceIter {
        SequenceIter { maximal: self.maximal.clone(), search: DepthFirst::default() }
    }

    /// Whether the states and the sequences are known to be only those that are maximal, or within
    /// the tolerance of it.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Why the work stopped. Anything but [`Stop::Converged`] leaves more sequences than necessary.
    pub fn stop(&self) -> Stop {
        self.stop
    }
}

impl fmt::Debug for Sequences {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Sequences")
            .field("times", &self.times.len())
            .field("is_exact", &self.is_exact)
            .finish_non_exhaustive()
    }
}

impl IntoIterator for &Sequences {
    type Item = Vec<usize>;
    type IntoIter = SequenceIter;

    fn into_iter(self) -> SequenceIter {
        self.iter()
    }
}

/// Lists [`Sequences`], of which there may be exponentially many.
pub struct SequenceIter {
    maximal: Arc<Maximal>,
    search: DepthFirst,
}

impl Iterator for SequenceIter {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        self.search.next(&self.maximal)
    }
}

impl FusedIterator for SequenceIter {}

impl fmt::Debug for SequenceIter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SequenceIter").finish_non_exhaustive()
    }
}
