//! Poisson probabilities and their tails, with the errors of Lemma "Poisson weights".

use std::sync::{Arc, OnceLock};

use crate::numeric::DoubleDouble;
use crate::numeric::rounding::finite::{POISSON_RECURRENCE, POISSON_SCALING, POISSON_TAIL};

/// The largest mean for which the lemma is proved.
pub(crate) const LARGEST_MEAN: usize = 1 << 16;

/// A table ends where the weights fall below this fraction of the largest. So those that it holds
/// are normal numbers, and those that it drops come to almost nothing.
const SMALLEST_WEIGHT: f64 = 1e-295;

/// Weights below this fraction of the largest don't show in the total.
const NEGLIGIBLE_WEIGHT: f64 = 1e-30;

/// Sums over the weights `p(j)` with `j >= k`, for one `k`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tail {
    /// The sum of `p(j)`.
    pub mass: f64,
    /// The sum of `(j - k) p(j)`.
    pub linear: f64,
    /// The sum of `C(j - k, 2) p(j)`.
    pub quadratic: f64,
}

/// The weights `p(k)` of a Poisson distribution. A dropped weight is 0, or past the end.
pub(crate) struct Poisson {
    pub mean: usize,
    pub weights: Vec<f64>,
    /// One for each weight, and an empty one after them.
    pub tails: Vec<Tail>,
}

impl Poisson {
    /// The table for a `mean` from 1 to [`LARGEST_MEAN`]. Small tables are kept, since a small
    /// model spends as long on them as on its steps.
    pub(crate) fn of(mean: usize) -> Arc<Self> {
        static SMALL: [OnceLock<Arc<Poisson>>; 256] = [const { OnceLock::new() }; 256];
        let Some(slot) = SMALL.get(mean) else { return Arc::new(Self::new(mean)) };
        // Computed outside the lock, which a forked child could otherwise inherit for good.
        slot.get().cloned().unwrap_or_else(|| {
            let table = Arc::new(Self::new(mean));
            drop(slot.set(table.clone()));
            table
        })
    }

    /// Works outward from the mode, so nothing overflows, and then normalises.
    fn new(mean: usize) -> Self {
        let mut weights = vec![0.0; mean + 1];
        let mut weight = 1.0;
        for k in (0..=mean).rev() {
            weights[k] = weight;
            weight *= k as f64 / mean as f64;
            if weight < SMALLEST_WEIGHT {
                break;
            }
        }
        weight = 1.0;
        while weight >= SMALLEST_WEIGHT {
            weight *= mean as f64 / weights.len() as f64;
            weights.push(weight);
        }

        let counted = weights.iter().copied().filter(|&weight| weight > NEGLIGIBLE_WEIGHT);
        let total = counted.sum::<DoubleDouble>().head;
        let mut tails = vec![Tail::default(); weights.len() + 1];
        for (k, weight) in weights.iter_mut().enumerate().rev() {
            *weight /= total;
            let later = tails[k + 1];
            tails[k] = Tail {
                mass: later.mass + *weight,
                linear: later.linear + later.mass,
                quadratic: later.quadratic + later.linear,
            };
        }
        Self { mean, weights, tails }
    }

    /// Bounds the relative error of a product with weight `k`.
    pub(crate) fn weight_error(&self, k: usize) -> f64 {
        // The total errs by the average error of the weights, which lie on average within one
        // standard deviation of the mode.
        let steps = k.abs_diff(self.mean) as f64 + (self.mean as f64).sqrt();
        let recurrence_error = POISSON_RECURRENCE * steps;
        let scaling_error = POISSON_SCALING;
        recurrence_error + scaling_error
    }

    /// Bounds the relative error of any tail, with eight roundings to spare.
    #[allow(clippy::let_and_return, reason = "an error term is bound by name")]
    pub(super) fn tail_error(&self) -> f64 {
        let sums_error = POISSON_TAIL * self.weights.len() as f64;
        sums_error
    }
}

#[cfg(test)]
mod tests;
