//! Anderson's acceleration of a fixed-point iteration. It only proposes; callers check.

use std::collections::VecDeque;

use crate::propose::linear::dot;

/// The past changes to keep. Few modes of a layered chain are far from the true ones.
const MEMORY: usize = 12;

/// A change is noise if less than this fraction of it is orthogonal to the newer ones.
const LEAST_NEW_FRACTION: f64 = 1e-9;

/// It is noise too if that part is shorter than this, in units of the scale of the residuals.
const LEAST_NEW_LENGTH: f64 = 1e-2;

/// Past changes that leave less than this part of a plain step are out of date.
const LEAST_STEP: f64 = 0.1;

fn subtract(from: &mut [f64], factor: f64, what: &[f64]) {
    from.iter_mut().zip(what).for_each(|(from, what)| *from -= factor * what);
}

/// How the image of the map, and its residual, changed from one point to the next.
struct Difference {
    image: Vec<f64>,
    residual: Vec<f64>,
}

/// A point's residual, and the step that was taken from it.
struct PastPoint {
    residual: Vec<f64>,
    step: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Anderson {
    /// The newest first.
    changes: VecDeque<Difference>,
    last: Option<PastPoint>,
}

impl Anderson {
    /// Forgets the last point, so that the map may shift by a constant.
    pub fn forget_last_point(&mut self) {
        self.last = None;
    }

    /// The step to the mixture of past images whose residuals cancel best, each entry divided by
    /// its `scale`.
    pub fn step(&mut self, residual: &[f64], scale: &[f64]) -> Vec<f64> {
        self.remember(residual);
        let scaled =
            |vector: &[f64]| vector.iter().zip(scale).map(|(v, s)| v / s).collect::<Vec<f64>>();
        let mut step = residual.to_vec();
        let mut unexplained = scaled(residual);
        let mut basis = Vec::new();
        for change in &self.changes {
            let change =
                Difference { image: change.image.clone(), residual: scaled(&change.residual) };
            let Some(new) = orthonormalised(change, &basis) else { continue };
            let weight = dot(&unexplained, &new.residual);
            subtract(&mut unexplained, weight, &new.residual);
            subtract(&mut step, weight, &new.image);
            basis.push(new);
        }
        let length = |vector: &[f64]| dot(&scaled(vector), &scaled(vector)).sqrt();
        if length(&step) < LEAST_STEP * length(residual) {
            self.changes.clear();
            step = residual.to_vec();
        }
        self.last = Some(PastPoint { residual: residual.to_vec(), step: step.clone() });
        step
    }

    fn remember(&mut self, residual: &[f64]) {
        let Some(last) = self.last.take() else { return };
        let change: Vec<f64> = residual.iter().zip(last.residual).map(|(a, b)| a - b).collect();
        let image = last.step.iter().zip(&change).map(|(step, change)| step + change).collect();
        self.changes.push_front(Difference { image, residual: change });
        self.changes.truncate(MEMORY);
    }
}

/// The part of `change` whose residual is orthogonal to the `basis`, with length 1, unless that is
/// noise. A second pass of Gram-Schmidt removes what the rounding of the first leaves.
fn orthonormalised(mut change: Difference, basis: &[Difference]) -> Option<Difference> {
    let length = dot(&change.residual, &change.residual).sqrt();
    for other in basis.iter().chain(basis) {
        let overlap = dot(&change.residual, &other.residual);
        subtract(&mut change.residual, overlap, &other.residual);
        subtract(&mut change.image, overlap, &other.image);
    }
    let new = dot(&change.residual, &change.residual).sqrt();
    (new > LEAST_NEW_FRACTION * length && new > LEAST_NEW_LENGTH).then(|| {
        change.residual.iter_mut().chain(&mut change.image).for_each(|entry| *entry /= new);
        change
    })
}
