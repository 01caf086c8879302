//! Where the exact walk of a row starts.
//!
//! In a short row that is always one corner, and the walk soon knows all the others. A long row has
//! too many, so its walk starts at the corner that floating point [guesses](super::guess) to be
//! least. The guess depends on the costs alone, so what is remembered never changes a result.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::guess::{RoughCorner, Status};
use super::simplex::{Cache, Corner};
use crate::sets::speed::{GUESSED_CORNERS, LONG_ROW};

pub(super) struct Walks {
    pub first: Corner,
    /// The same, if the row is long.
    rough: Option<RoughCorner>,
    /// The corners of the last guesses, the latest first.
    guessed: Mutex<VecDeque<(Vec<Status>, Arc<Corner>)>>,
}

impl Walks {
    pub fn new(first: Corner) -> Self {
        let rough = (first.row.len() >= LONG_ROW).then(|| first.rough());
        Self { first, rough, guessed: Mutex::default() }
    }

    /// Reads a least corner. New corners are kept while `cache` has room.
    pub fn minimise<R>(&self, costs: &[f64], cache: &Cache, read: impl FnOnce(&Corner) -> R) -> R {
        match self.guess(costs) {
            None => self.first.minimise(costs, cache, read),
            Some(guess) => self.near(guess.statuses, cache).minimise(costs, cache, read),
        }
    }

    /// A corner that is probably least, if the row is long.
    pub fn guess(&self, costs: &[f64]) -> Option<RoughCorner> {
        self.rough.clone().map(|rough| rough.least(costs))
    }

    fn near(&self, statuses: Vec<Status>, cache: &Cache) -> Arc<Corner> {
        let guessed = || self.guessed.lock().unwrap_or_else(PoisonError::into_inner);
        let known = guessed().iter().find(|(known, _)| *known == statuses).cloned();
        if let Some((_, corner)) = known {
            return corner;
        }
        let corner = Arc::new(self.first.near(&statuses));
        let mut guessed = guessed();
        let has_room = guessed.len() < GUESSED_CORNERS && !cache.is_full();
        guessed.push_front((statuses, corner.clone()));
        if has_room {
            cache.charge(corner.numbers());
        } else {
            guessed.pop_back();
        }
        corner
    }
}
