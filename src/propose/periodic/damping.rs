//! Shorter steps for an iteration that goes round in a circle.
//!
//! Policy iteration never returns to a policy, but with an approximate derivative it can.

/// Two trials are taken for the same if their largest residuals are within this part of each other.
const SAME_WITHIN: f64 = 1e-3;

/// The circle has been left once the largest residual is below this part of any so far.
const ESCAPED: f64 = 0.1;

pub(super) struct Damping {
    /// The largest residual of each trial since the factor last changed.
    seen: Vec<f64>,
    least: f64,
    factor: f64,
}

impl Damping {
    pub fn new() -> Self {
        Self { seen: Vec::new(), least: f64::INFINITY, factor: 1.0 }
    }

    /// The part of a full step to take after a trial with this `largest` residual.
    pub fn factor(&mut self, largest: f64) -> f64 {
        let is_same = |earlier: &f64| (earlier - largest).abs() < SAME_WITHIN * largest;
        // A residual that merely stays as it was is making slow progress, and no circle.
        let has_returned = !self.seen.last().is_some_and(is_same) && self.seen.iter().any(is_same);
        if has_returned {
            self.least = self.seen.drain(..).fold(self.least, f64::min);
            self.factor /= 2.0;
        } else if self.factor < 1.0 && largest < ESCAPED * self.least {
            *self = Self::new();
        }
        self.seen.push(largest);
        self.factor
    }
}
