//! Where a time falls among phases.
//!
//! A boundary between phases is a sum of durations, and in floating point a sum has several
//! readings: three phases of 0.1 end at 0.3 as typed, and at 0.30000000000000004 as added. A time
//! from the least to the greatest reading is that boundary. Any other time is compared exactly, so
//! where the readings agree, the float just below a boundary is before it.
//! Lemma "Moments" says how accurate the result is.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use dashu_ratio::RBig;

use crate::error::{Error, ErrorKind, Result};
use crate::numeric::{DoubleDouble, Enclosure, extremes};

/// The most cycles that a query runs.
const MOST_CYCLES: f64 = 1e6;

/// Every decimal of this many digits survives the trip through a float.
const TYPED_DIGITS: usize = f64::DIGITS as usize;

/// The largest product of numerator and denominator in a fraction that counts as typed, such as
/// 1 / 12. Fewer than one float in a million is that simple by chance.
const SIMPLE_FRACTION: u64 = 1 << 27;

/// A moment, after any jumps that happen at it. The end of the last cycle has the stage one past
/// the last.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Moment {
    // In this order, moments compare by their time.
    pub cycle: usize,
    pub stage: usize,
    /// The time since the stage began.
    pub offset: DoubleDouble,
}

/// The end of a phase that takes time.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct PhaseEnd {
    /// When it ends. Any jumps that follow it have happened by then.
    pub time: f64,
    /// The last time at which it still runs.
    pub just_before: f64,
}

/// Only spans, the stages that take time, have boundaries. Boundary `b` is the start of span
/// `b % spans` in cycle `b / spans`.
pub(crate) struct Clock {
    /// The stage of each span.
    spans: Vec<usize>,
    stages: usize,
    repeat: f64,
    /// The finite durations of the spans: all of them, or all but the last.
    durations: Vec<f64>,
    /// The sums of the first 0, 1, ... `durations`: exactly, in double-double, in floating point,
    /// and as typed.
    exact: OnceLock<Vec<RBig>>,
    precise: Vec<DoubleDouble>,
    floating: Vec<f64>,
    typed: OnceLock<Vec<RBig>>,
}

impl Clock {
    /// A jump has the duration 0. Some duration is positive, and only the last may be infinite.
    pub fn new(all_durations: &[f64], repeat: f64) -> Self {
        let stages = all_durations.len();
        let spans: Vec<usize> = (0..stages).filter(|&i| all_durations[i] > 0.0).collect();
        let durations: Vec<f64> =
            spans.iter().map(|&i| all_durations[i]).filter(|time| time.is_finite()).collect();
        let precise = partial_sums(DoubleDouble::ZERO, &durations, |&sum, duration| sum + duration);
        let floating = partial_sums(0.0, &durations, |sum, duration| sum + duration);
        let [exact, typed] = [OnceLock::new(), OnceLock::new()];
        Self { spans, stages, repeat, durations, exact, precise, floating, typed }
    }

    /// The length of one cycle. The exact length lies between this float's neighbours.
    pub fn period(&self) -> f64 {
        let ends = self.durations.len() == self.spans.len();
        if ends { self.precise[self.durations.len()].head } else { f64::INFINITY }
    }

    /// The time until the last cycle ends.
    pub fn duration(&self) -> f64 {
        self.period() * self.repeat
    }

    /// Finds a finite time of 0 or more.
    pub fn locate(&self, time: f64) -> Result<Moment> {
        let before = self.boundary_before(time);
        let named = self.boundary_named(time, before)?;
        let boundary = named.unwrap_or(before);
        let (cycle, span) = (boundary / self.spans.len(), boundary % self.spans.len());
        let is_end = cycle as f64 == self.repeat;
        if is_end && named.is_none() {
            return Err(Error::new(
                ErrorKind::Mismatch,
                format!(
                    "the time {time:?} is past the end of the phases, at {:?}; raise repeat, or \
                     end with a phase of infinite duration",
                    self.duration()
                ),
            ));
        }
        if is_end {
            return Ok(Moment { cycle: cycle - 1, stage: self.stages, offset: DoubleDouble::ZERO });
        }
        if cycle as f64 > MOST_CYCLES {
            let cycles = (time / self.period()).floor();
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!(
                    "the time {time:?} is {cycles} cycles away, and the limit is {MOST_CYCLES}"
                ),
            ));
        }
        let offset = match named {
            Some(_) => DoubleDouble::ZERO,
            // This difference cancels, so the boundary must be exact.
            None => nearest_double_double(&(rational(time) - self.exact_time(cycle, span))),
        };
        Ok(Moment { cycle, stage: self.spans[span], offset })
    }

    /// Encloses the time from 0 to `moment`. At a boundary that is the exact sum of the durations,
    /// and the enclosure also holds their sum as typed, which is the time that a user gives for it.
    pub fn elapsed(&self, Moment { stage, offset, cycle }: Moment) -> Enclosure {
        let span = self.spans.partition_point(|&span| span < stage);
        let time = self.exact_time(cycle, span) + rational(offset.head) + rational(offset.tail);
        let exact = Enclosure::from(nearest_double_double(&time));
        if offset == DoubleDouble::ZERO {
            return exact.hull(Enclosure::point(self.typed_time(cycle, span)));
        }
        exact
    }

    /// How many spans have ended by the time that the stage of `moment` begins.
    pub fn spans_before(&self, Moment { stage, cycle, .. }: Moment) -> usize {
        cycle * self.spans.len() + self.spans.partition_point(|&span| span < stage)
    }

    /// The ends of the spans in order, as far as a query can go.
    pub fn ends(&self) -> impl Iterator<Item = PhaseEnd> {
        (1..=self.last_boundary()).map(|boundary| PhaseEnd {
            time: self.precise_time(boundary).head,
            just_before: self.readings(boundary).start().next_down(),
        })
    }

    /// The end of the phases, or the start of one that never ends, or else of the first cycle past
    /// the limit.
    fn last_boundary(&self) -> usize {
        if self.period() == f64::INFINITY {
            return self.durations.len();
        }
        (self.repeat.min(MOST_CYCLES + 1.0) as usize).saturating_mul(self.spans.len())
    }

    /// When the span with this index starts in `cycle`.
    fn exact_time(&self, cycle: usize, span: usize) -> RBig {
        let sums = self.exact.get_or_init(|| {
            partial_sums(RBig::ZERO, &self.durations, |sum, duration| sum + rational(duration))
        });
        &sums[self.durations.len()] * RBig::from(cycle) + &sums[span]
    }

    /// The float nearest to the same time, with the durations as they were typed.
    fn typed_time(&self, cycle: usize, span: usize) -> f64 {
        let sums = self.typed_sums();
        nearest(&(&sums[self.durations.len()] * RBig::from(cycle) + &sums[span]))
    }

    fn typed_sums(&self) -> &[RBig] {
        self.typed.get_or_init(|| {
            partial_sums(RBig::ZERO, &self.durations, |sum, duration| sum + as_typed(duration))
        })
    }

    /// The time of a boundary, within far less than one rounding.
    fn precise_time(&self, boundary: usize) -> DoubleDouble {
        let (cycles, span) = (boundary / self.spans.len(), boundary % self.spans.len());
        self.precise[self.durations.len()] * cycles as f64 + self.precise[span]
    }

    /// The last boundary whose time rounds to `time` or less.
    fn boundary_before(&self, time: f64) -> usize {
        let mut low = 0;
        let mut high = self.last_boundary();
        while low < high {
            let middle = high - (high - low) / 2;
            if self.precise_time(middle).head <= time {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        low
    }

    /// The boundary among whose readings `time` lies, if there is one.
    fn boundary_named(&self, time: f64, before: usize) -> Result<Option<usize>> {
        // A reading has a rounding for each duration, and a few in its product and last sum.
        let reach = (self.spans.len() + 4) as f64 * f64::EPSILON * time;
        let is_near = |&boundary: &usize| (self.precise_time(boundary).head - time).abs() <= reach;
        let earlier = (0..=before).rev().take_while(is_near);
        let later = (before + 1..=self.last_boundary()).take_while(is_near);
        let mut named = earlier.chain(later).filter(|&b| self.readings(b).contains(&time));
        let first = named.next();
        // To name a boundary beyond a nearer one would put times out of order.
        let passed = first.map(|b| b.clamp(before, before + 1)).filter(|&b| Some(b) != first);
        match (first, named.next().or(passed)) {
            (Some(one), Some(other)) => Err(Error::new(
                ErrorKind::Ambiguous,
                format!(
                    "the time {time:?} is both the start and the end of phase {}, which is too \
                     short to show in a time that large; lengthen it, or make it a jump",
                    self.spans[one.min(other) % self.spans.len()]
                ),
            )),
            (only, _) => Ok(only),
        }
    }

    /// From the least to the greatest reading of a boundary. The durations are summed exactly, as
    /// typed or in floating point, and `cycles * period + start` exactly or in floating point.
    fn readings(&self, boundary: usize) -> RangeInclusive<f64> {
        let (cycles, span) = (boundary / self.spans.len(), boundary % self.spans.len());
        let all = self.durations.len();
        let typed = self.typed_sums();
        let computed = |period: f64, start: f64| cycles as f64 * period + start;
        let readings = extremes([
            self.precise_time(boundary).head,
            self.typed_time(cycles, span),
            computed(self.precise[all].head, self.precise[span].head),
            computed(nearest(&typed[all]), nearest(&typed[span])),
            computed(self.floating[all], self.floating[span]),
        ]);
        readings.low..=readings.high
    }
}

fn partial_sums<T>(zero: T, terms: &[f64], add: impl Fn(&T, f64) -> T) -> Vec<T> {
    let mut sums = vec![zero];
    for (i, &term) in terms.iter().enumerate() {
        sums.push(add(&sums[i], term));
    }
    sums
}

fn nearest(number: &RBig) -> f64 {
    number.to_f64().value()
}

/// The nearest float, and the nearest to what that leaves.
fn nearest_double_double(number: &RBig) -> DoubleDouble {
    let head = nearest(number);
    DoubleDouble::sum(head, nearest(&(number - rational(head))))
}

fn rational(time: f64) -> RBig {
    RBig::try_from(time).expect("the time is finite")
}

/// The simple fraction or short decimal that gives a finite `duration`, or else its exact value.
pub(crate) fn as_typed(duration: f64) -> RBig {
    let is_simple = |f: &RBig| f.numerator() * f.denominator() <= SIMPLE_FRACTION.into();
    if let Some(fraction) = RBig::simplest_from_f64(duration).filter(is_simple) {
        return fraction;
    }
    let shortest = format!("{duration:e}");
    let digits = shortest.chars().take_while(|&c| c != 'e').filter(char::is_ascii_digit).count();
    let decimal = RBig::from_str_decimal(&shortest).ok().filter(|_| digits <= TYPED_DIGITS);
    decimal.unwrap_or_else(|| rational(duration))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::testing::exact;

    #[test]
    fn a_duration_is_read_as_a_number_that_rounds_to_it() {
        let ratio = |p: u64, q: u64| RBig::from(p) / RBig::from(q);
        assert_eq!(as_typed(1.0 / 12.0), ratio(1, 12));
        assert_eq!(as_typed(8765.8127), ratio(87_658_127, 10_000));
        assert_eq!(as_typed(2.5e-12), ratio(25, 10_u64.pow(13)));
        for duration in [f64::MIN_POSITIVE, 5e-324, 0.1 + 0.2, std::f64::consts::PI, 1e17, 1e100] {
            assert_eq!(nearest(&as_typed(duration)), duration);
        }
    }

    #[test]
    fn an_offset_counts_durations_that_a_double_double_would_lose() {
        let mut durations = vec![1.0, 2_f64.powi(-54)];
        durations.extend([2_f64.powi(-108); 1000]);
        let start = durations.iter().fold(RBig::ZERO, |sum, &duration| sum + exact(duration));
        durations.push(1.0);
        let time = 1.0 + f64::EPSILON;
        let offset = Clock::new(&durations, 1.0).locate(time).unwrap().offset;
        assert_eq!(exact(offset.head) + exact(offset.tail), exact(time) - start);
    }

    #[test]
    fn a_phase_still_runs_just_before_its_end() {
        let clock = Clock::new(&[0.1; 3], 1.0);
        for (stage, end) in clock.ends().enumerate() {
            assert_eq!(clock.locate(end.just_before).unwrap().stage, stage);
            assert_eq!(clock.locate(end.just_before.next_up()).unwrap().stage, stage + 1);
        }
    }
}
