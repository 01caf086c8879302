//! The order in which branch and bound takes its boxes.

use std::cmp::Ordering;

/// An item of a heap whose greatest is the one with the least `bound`.
#[derive(Clone)]
pub(crate) struct LeastFirst<T> {
    pub bound: f64,
    pub item: T,
}

impl<T> Ord for LeastFirst<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl<T> PartialOrd for LeastFirst<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for LeastFirst<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for LeastFirst<T> {}
