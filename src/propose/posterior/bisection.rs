//! Chooses the levels at which to try the sign of a non-increasing function, so as to close in on
//! the last at which it is 0 or more: by bisection, and by secants where the function bends
//! gently.

use super::secants::Secants;
use crate::certify::posterior::Probe;
use crate::numeric::{Enclosure, UNDERFLOW};

/// A probe keeps this fraction of the tolerance from a guessed root, so that one on each side ends
/// the search.
const CLEARANCE: f64 = 0.25;

/// It also keeps this fraction of their span from the levels whose sign is open.
const OPEN_CLEARANCE: f64 = 1.0 / 8.0;

/// Or this fraction, if that span is too wide already. A finer round will follow, so the probes that
/// would find its edges are wasted.
const FUTILE_CLEARANCE: f64 = 0.5;

/// A probe isn't worth a pass unless the bracket reaches this many clearances past those levels.
const LEAST_ROOM: f64 = 1.5;

/// Of this many probes in a row that fail to halve the bracket, the last is no secant's.
const SECANT_PATIENCE: usize = 4;

/// The ratio of a bracket's distances from an end of the range, above which their logarithm is
/// halved.
const LOGARITHMIC_FROM: f64 = 4.0;

pub(super) struct Bisection {
    range: Enclosure,
    /// A copy of what is proved.
    bracket: Enclosure,
    /// Spans the levels whose sign stayed open.
    undecided: Option<Enclosure>,
    secants: Secants,
    /// How many probes in a row left more than half of the bracket.
    slow_probes: usize,
}

impl Bisection {
    /// `range` holds the function's possible roots, and gives the tolerance its scale.
    pub fn new(range: Enclosure, bracket: Enclosure) -> Self {
        Self { range, bracket, undecided: None, secants: Secants::default(), slow_probes: 0 }
    }

    pub fn learn(&mut self, probe: Probe) {
        let has_sign = probe.value.low >= 0.0 || probe.value.high < 0.0;
        if !has_sign && probe.bracket.contains(probe.level) {
            let here = Enclosure::point(probe.level);
            self.undecided = Some(self.undecided.map_or(here, |others| others.hull(here)));
        }
        let undecided = self.undecided.map(|levels| levels.meet(probe.bracket));
        self.undecided = undecided.filter(|levels| levels.low <= levels.high);
        let is_slow = probe.bracket.width() > 0.5 * self.bracket.width();
        self.slow_probes = if is_slow { self.slow_probes + 1 } else { 0 };
        self.bracket = probe.bracket;
        self.secants.learn(probe);
    }

    /// The next level to probe; none if the bracket is narrow enough, or as narrow as the present
    /// enclosures allow. `tolerance` gives the width that is allowed to a bracket.
    pub fn next(&self, tolerance: impl Fn(Enclosure) -> f64) -> Option<f64> {
        let Enclosure { low, high } = self.bracket;
        if self.bracket.width() <= tolerance(self.bracket) {
            return None;
        }
        let clearance = |level: f64| CLEARANCE * tolerance(Enclosure::point(level));
        let gap_beside = |open: Enclosure, edge: f64| {
            let is_futile = open.width() > tolerance(open);
            let part = if is_futile { FUTILE_CLEARANCE } else { OPEN_CLEARANCE };
            clearance(edge).max(part * open.width())
        };
        if let Some(open) = self.open_levels() {
            let gap = gap_beside(open, open.low);
            let room_below = open.low - low;
            let room_above = high - open.high;
            if room_below.max(room_above) < LEAST_ROOM * gap && self.undecided.is_some() {
                return None;
            }
            // A pass that ends early leaves more open than one to the start would.
            let is_in_doubt = self.undecided.is_none() && open.width() > tolerance(open);
            let level = if is_in_doubt {
                open.low.midpoint(open.high)
            } else if room_below > room_above {
                open.low - gap
            } else {
                open.high + gap
            };
            let has_patience = self.slow_probes % SECANT_PATIENCE < SECANT_PATIENCE - 1;
            if has_patience && self.is_inside(level) {
                return Some(level);
            }
        }
        if let Some(open) = self.undecided {
            let beside = |edge: f64, end: f64| {
                let room = (end - edge).abs();
                let gap = gap_beside(open, edge);
                let reach = if open.width() == 0.0 { gap } else { gap.sqrt() * room.sqrt() };
                let level = edge + reach.copysign(end - edge);
                (room > LEAST_ROOM * gap && self.is_inside(level)).then_some(level)
            };
            return beside(open.low, low).or_else(|| beside(open.high, high));
        }
        let middles = self.logarithmic_middle(clearance).into_iter();
        middles.chain([low + (high - low) / 2.0]).find(|&level| self.is_inside(level))
    }

    /// Guesses the levels in the bracket whose sign is open.
    fn open_levels(&self) -> Option<Enclosure> {
        let guess = self.secants.guess()?;
        let open = self.undecided.map_or(guess, |levels| levels.hull(guess)).meet(self.bracket);
        let is_telling = open != self.bracket || self.undecided.is_some();
        (open.low <= open.high && is_telling).then_some(open)
    }

    fn is_inside(&self, level: f64) -> bool {
        self.bracket.low < level && level < self.bracket.high
    }

    /// Near an end of the range, halves the logarithm of the distance to that end, so that a
    /// probability of 1e-20 takes few probes more than one of 0.1.
    fn logarithmic_middle(&self, clearance: impl Fn(f64) -> f64) -> Option<f64> {
        let Enclosure { low, high } = self.bracket;
        let is_in_lower_half = low - self.range.low < self.range.high - high;
        let end = if is_in_lower_half { self.range.low } else { self.range.high };
        let [near, far] = if is_in_lower_half { [low, high] } else { [high, low] };
        let inner = (near - end).abs();
        let outer = (far - end).abs();
        let distance = if inner == 0.0 {
            // The logarithm has no middle, so double it, by squaring the fraction of the range.
            let squared = outer * (outer / self.range.width()).min(0.5);
            squared.max(2.0 * clearance(end)).max(UNDERFLOW)
        } else {
            inner.sqrt() * outer.sqrt()
        };
        (outer > LOGARITHMIC_FROM * inner).then(|| end + distance.copysign(far - end))
    }
}
