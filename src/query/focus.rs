//! What is guessed beforehand of an answer that is wanted under one initial law only.

use std::sync::Mutex;

/// Tells a solver in which states an error matters. Any focus gives valid bounds.
pub(crate) struct Focus<'a> {
    /// The states in which the process may start, each with roughly its probability.
    pub start: Vec<(usize, f64)>,
    /// For each state, roughly the part of its time that the side's best process spends there.
    pub occupancy: Vec<f64>,
    /// Roughly the least size of the answer over the times that are asked, as a solver holds it:
    /// measured from the run's origin, and not yet divided by the time. It is positive.
    pub size: f64,
    pub memory: &'a Memory,
}

/// What a solver has learnt on one side, for the next leg or round.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lessons {
    /// How often the occupancy has misled it.
    pub failures: usize,
    /// A length that would have suited its first implicit step.
    pub first_stride: Option<f64>,
}

/// Only one side's steps use it, one after another, so threads change nothing.
#[derive(Default)]
pub(crate) struct Memory(Mutex<Lessons>);

impl Memory {
    pub fn recall(&self) -> Lessons {
        self.0.lock().map_or(Lessons::default(), |lessons| *lessons)
    }

    pub fn learn(&self, change: impl FnOnce(&mut Lessons)) {
        if let Ok(mut lessons) = self.0.lock() {
            change(&mut lessons);
        }
    }
}
