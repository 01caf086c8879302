//! Aitken's extrapolation of value iteration. It only proposes.

/// The sweeps between two extrapolations, in which all but the slowest mode die out.
const SWEEPS_APART: usize = 5;

/// Two estimates of that mode's factor must agree to this share of what it loses in a sweep.
const AGREEMENT: f64 = 0.2;

/// Watches the changes that the sweeps make.
#[derive(Default)]
pub(super) struct Acceleration {
    last_changes: Vec<f64>,
    last_factor: f64,
    sweeps: usize,
}

impl Acceleration {
    /// Takes the `changes` of a sweep. Once they shrink steadily, it gives how many times these are still to
    /// come.
    pub fn remaining(&mut self, changes: &[f64]) -> Option<f64> {
        let dot = |own: &[f64]| own.iter().zip(&self.last_changes).map(|(a, b)| a * b).sum::<f64>();
        let factor = dot(changes) / dot(&self.last_changes);
        let is_steady = (factor - self.last_factor).abs() < AGREEMENT * (1.0 - factor);
        changes.clone_into(&mut self.last_changes);
        (self.last_factor, self.sweeps) = (factor, self.sweeps + 1);
        (is_steady && factor > 0.0 && self.sweeps >= SWEEPS_APART).then(|| {
            self.sweeps = 0;
            factor / (1.0 - factor)
        })
    }
}
