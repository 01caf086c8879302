//! The least of some vectors of leads or threats. See Lemma "Fronts".

use super::logarithm::Log;

/// Says how much is lost if two vectors are merged. It bears on no bound.
pub(crate) type MergingLoss = fn(&[Log], &[Log]) -> f64;

/// Vectors of one positive length. Each that was inserted is at least one of them in every entry.
#[derive(Default)]
pub(super) struct ParetoFront {
    pub values: Vec<Log>,
}

impl ParetoFront {
    /// Adds `new`. If there would be more than `most` vectors, it lowers `new` to the least entries of
    /// itself and another first. Returns whether it did that.
    pub fn insert(&mut self, new: &mut [Log], most: usize, loss: MergingLoss) -> bool {
        if self.values.chunks_exact(new.len()).any(|old| is_at_most(old, new)) {
            return false;
        }
        self.drop_those_above(new);
        let held = self.values.chunks_exact(new.len());
        let is_full = held.len() >= most;
        let losses = held.filter(|_| is_full).map(|old| (loss(old, new), old));
        let partner = losses.min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, partner)) = partner {
            new.iter_mut().zip(partner).for_each(|(own, &other)| *own = other.min(*own));
            self.drop_those_above(new);
        }
        self.values.extend_from_slice(new);
        is_full
    }

    fn drop_those_above(&mut self, new: &[Log]) {
        let mut kept = 0;
        for start in (0..self.values.len()).step_by(new.len()) {
            if !is_at_most(new, &self.values[start..]) {
                self.values.copy_within(start..start + new.len(), kept);
                kept += new.len();
            }
        }
        self.values.truncate(kept);
    }
}

#[inline]
fn is_at_most(one: &[Log], other: &[Log]) -> bool {
    one.iter().zip(other).all(|(one, other)| one <= other)
}
