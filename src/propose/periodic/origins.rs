//! The values from which passes are measured.
//!
//! A pass errs in proportion to the distance from its origin. So a node that stays for many cycles
//! among values close to its own needs an origin among them.

use crate::certify::periodic::{CycleMap, CycleTrial, Level};

/// Each origin takes a pass. There are at most so many for groups, and as many for free nodes.
const MOST_ORIGINS: usize = 12;

/// A node is far from an origin if that is this many times the differences that matter to it.
const FAR: f64 = 100.0;

/// Roughly the most that rounding adds in one pass, as a part of the distance from its origin.
const ROUNDING: f64 = 1e-12;

/// The unknowns whose levels are origins.
#[derive(Clone)]
pub(super) struct Origins {
    /// The busiest one. Under a discount the first origin is 0 instead.
    pub reference: Option<usize>,
    groups: usize,
    added: Vec<usize>,
}

impl Origins {
    pub fn new(map: &CycleMap) -> Self {
        Self { reference: None, groups: map.groups().min(MOST_ORIGINS), added: Vec::new() }
    }

    /// The distinct origins, among the `levels` of the unknowns.
    pub fn among(&self, levels: &[Level]) -> Vec<Level> {
        let mut origins = vec![self.reference.map_or(Level::default(), |x| levels[x])];
        for x in (0..self.groups).chain(self.added.iter().copied()) {
            if !origins.contains(&levels[x]) {
                origins.push(levels[x]);
            }
        }
        origins
    }

    /// Adds the level of `unknown`, and says whether there was room.
    pub fn add(&mut self, unknown: usize) -> bool {
        let has_room = self.added.len() < MOST_ORIGINS && !self.added.contains(&unknown);
        self.added.extend(has_room.then_some(unknown));
        has_room
    }
}

/// The pass of `trial` whose origin is nearest to `unknown`, and that distance.
pub(super) fn nearest(trial: &CycleTrial, unknown: usize) -> (usize, f64) {
    let distances = trial.traces().iter().map(|trace| trace.levels[unknown].magnitude());
    distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

/// Whether `unknown` is far from every origin, beside the `size` of what matters to it, or so far
/// that rounding explains its `error`.
pub(super) fn is_far(trial: &CycleTrial, unknown: usize, size: f64, error: f64) -> bool {
    nearest(trial, unknown).1 > (FAR * size).min(error / ROUNDING)
}
