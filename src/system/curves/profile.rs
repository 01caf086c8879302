//! A probability over one piece of time, and its arithmetic by Lemma "Profiles".

use super::interval::Interval;

/// What is known of a member's probability over a piece, whose length is the unit of time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Profile {
    pub mean: Interval,
    /// Holds all its values.
    pub range: Interval,
    /// Holds all its derivatives, if they are bounded.
    pub slope: Option<Interval>,
    /// At no time is the end of the band further from it than this.
    pub regret: f64,
}

impl Profile {
    pub fn constant(value: Interval) -> Self {
        let value = value.probability();
        Self { mean: value, range: value, slope: Some(Interval::ZERO), regret: 0.0 }
    }

    /// The profile with no regret, in which the three enclosures have narrowed each other.
    #[inline(always)]
    pub fn new(mean: Interval, range: Interval, slope: Option<Interval>) -> Self {
        let near_mean = |slope: Interval| mean + Interval::within(0.5 * slope.magnitude());
        let range = slope.map_or(range, |slope| range.meet(near_mean(slope))).probability();
        Self { mean: mean.meet(range), range, slope, regret: 0.0 }
    }

    /// The profile of `p yes + (1 − p) no`, where this is the profile of `p`.
    pub fn branch(&self, yes: &Self, no: &Self) -> Self {
        let difference = yes.range - no.range;
        let mut covariance =
            Interval::within(Interval::around(self.range.width() * difference.width() / 4.0).high);
        let mut slope = None;
        if let (Some(own), Some(if_yes), Some(if_no)) = (self.slope, yes.slope, no.slope) {
            covariance = covariance.meet(own * (if_yes - if_no) * Interval::around(1.0 / 12.0));
            slope = Some(own * difference + self.range.mix(if_yes, if_no));
        }
        let mean = self.mean.mix(yes.mean, no.mean) + covariance;
        let member = Self::new(mean, self.range.mix(yes.range, no.range), slope);
        if [self, yes, no].iter().all(|profile| profile.regret == 0.0) {
            return member;
        }
        let shift = Interval::within(self.regret);
        let shifted = (self.range + shift).probability();
        let onward = shifted.mix(Interval::point(yes.regret), Interval::point(no.regret));
        Self { regret: (onward + shift * difference).high.min(1.0), ..member }
    }
}
