//! Guesses where a concave function that falls has its root, from a few probes.
//!
//! The slope is a probability of the evidence: about the least where the function is positive, and
//! the greatest where it is negative. So it bends at the root, and a secant through two probes of one
//! sign is far better than a chord between the signs.

use crate::certify::posterior::Probe;
use crate::numeric::{Enclosure, extremes};

/// Over a long record the slope changes by many orders of magnitude. There is no guess if a secant's
/// and the chord's differ by more than this factor.
const MOST_BEND: f64 = 16.0;

/// A lone probe is taken to be this part as far from the root as from the probe before it.
const NEARER: f64 = 0.1;

/// The largest difference between two units, as a power of two, that fits in a float.
const MOST_EXPONENT: i64 = 1000;

/// The probes nearest to the root, among those that ended at the same point as the last.
#[derive(Default)]
pub(super) struct Secants {
    last: Option<Probe>,
    /// How far the first of them lay from the probe before it.
    stride: Option<f64>,
    /// The nearest first.
    positive: [Option<Probe>; 2],
    negative: [Option<Probe>; 2],
    /// Those without a sign, the newest first.
    open: [Option<Probe>; 2],
}

impl Secants {
    pub fn learn(&mut self, probe: Probe) {
        if let Some(last) = self.last.filter(|last| last.point != probe.point) {
            *self = Self { stride: Some((probe.level - last.level).abs()), ..Self::default() };
        }
        self.last = Some(probe);
        if probe.value.low >= 0.0 {
            keep_best(&mut self.positive, probe, |old| probe.level > old.level);
        } else if probe.value.high < 0.0 {
            keep_best(&mut self.negative, probe, |old| probe.level < old.level);
        } else {
            keep_best(&mut self.open, probe, |_| true);
        }
    }

    /// Guesses the levels between which the sign is open.
    pub fn guess(&self) -> Option<Enclosure> {
        let Self { positive, negative, open, .. } = *self;
        if let Some(inside) = open[0] {
            let below = Line::new(inside, positive[0].or(negative[0]).or(open[1])?);
            let above = Line::new(inside, negative[0].or(positive[0]).or(open[1])?);
            return Some(extremes([below.roots().low, above.roots().high]));
        }
        let through = |[near, far]: [Option<Probe>; 2]| Some(Line::new(near?, far?));
        let chord = through([positive[0], negative[0]]);
        // Beyond its probes a secant lies above the function, so the lower root is the better.
        let secants = [positive, negative].into_iter().filter_map(through);
        let Some(secant) = secants.min_by(|a, b| a.roots().high.total_cmp(&b.roots().high)) else {
            return chord.map(Line::roots).or_else(|| self.beside_last());
        };
        let is_gentle =
            |chord: Line| (1.0 / MOST_BEND..MOST_BEND).contains(&secant.steepness_over(chord));
        chord.is_none_or(is_gentle).then(|| secant.roots())
    }

    /// A pass goes further back than the one before because its level is nearer to the root.
    fn beside_last(&self) -> Option<Enclosure> {
        let Probe { level, value, .. } = self.last?;
        Some(Enclosure::point(level + (NEARER * self.stride?).copysign(value.high)))
    }
}

/// Puts a `probe` among the `best` two, if it `beats` one.
fn keep_best(best: &mut [Option<Probe>; 2], probe: Probe, beats: impl Fn(Probe) -> bool) {
    if best[0].is_none_or(&beats) {
        *best = [Some(probe), best[0]];
    } else if best[1].is_none_or(&beats) && best[0].is_some_and(|first| first.level != probe.level)
    {
        best[1] = Some(probe);
    }
}

/// A line through the middles of two probes.
#[derive(Clone, Copy)]
struct Line {
    near: Probe,
    /// In the unit of that probe.
    slope: f64,
}

impl Line {
    fn new(near: Probe, far: Probe) -> Self {
        let middle = |probe: Probe| probe.value.low.midpoint(probe.value.high);
        let rise = middle(far) * unit_over(far, near) - middle(near);
        Self { near, slope: rise / (far.level - near.level) }
    }

    /// Where the ends of the near probe's value would come to 0 along it.
    fn roots(self) -> Enclosure {
        let Probe { level, value, .. } = self.near;
        extremes([value.low, value.high].map(|end| level - end / self.slope))
    }

    fn steepness_over(self, other: Self) -> f64 {
        self.slope * unit_over(self.near, other.near) / other.slope
    }
}

/// The unit of one `probe`, in that of an `other`.
fn unit_over(probe: Probe, other: Probe) -> f64 {
    2f64.powi((probe.exponent - other.exponent).clamp(-MOST_EXPONENT, MOST_EXPONENT) as i32)
}
