//! Exact confidence limits for a probability and for a rate: Lemma "Confidence limits".
//!
//! Newton's method proposes a limit in floats. It is then moved outward until an enclosure of its
//! tail proves it, so nothing in the search can put a limit on the wrong side.

use super::enclosure::Enclosure;
use super::tails::{CountTail, TailTerms};
use crate::error::{Error, ErrorKind, Result, check_amount};

/// Up to this, counts and their sums are exact, and an interval is wider than its last bits.
const MOST_COUNTED: f64 = 1e15;

/// A limit is first tried this far outside the proposed one, and then ever further.
const FIRST_MARGIN: f64 = 6e-14;

/// After a step this small, Newton's method is right to the last bits.
const LAST_STEP: f64 = 1e-8;
const MOST_STEPS: usize = 100;

/// A fraction needs more levels than this only near the median of a huge count.
const DEEPEST: u32 = 1 << 20;

/// The probability with which one limit may be wrong.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Risk {
    /// No more than its logarithm.
    pub log: f64,
}

impl Risk {
    /// What is left by `confidence`, shared equally by so many `limits`, which are at least 2.
    pub fn shared(confidence: f64, limits: u64) -> Result<Self> {
        if !(0.0 < confidence && confidence < 1.0) {
            return Err(Error::new(
                ErrorKind::InvalidNumber,
                format!("confidence is {confidence}; give one between 0 and 1 (0.9 is 90%)"),
            ));
        }
        let whole = Enclosure::point(1.0) - Enclosure::point(confidence);
        let [upper, lower] = [limits >> 32 << 32, limits % (1 << 32)].map(|part| part as f64);
        let limits = Enclosure::point(upper) + Enclosure::point(lower);
        Ok(Self { log: whole.quotient_by(limits).ln().low })
    }

    /// Holds the interval of Clopper and Pearson.
    pub fn probability(self, successes: f64, failures: f64) -> Enclosure {
        let one = Enclosure::point(1.0);
        let log_peak = CountTail::Binomial { successes, failures }.log_peak();
        let least_odds = |successes: f64, failures: f64| {
            let guess = self.below(successes) / self.above(failures);
            let tail = CountTail::Binomial { successes, failures };
            Enclosure::point(if successes > 0.0 { self.limit(tail, log_peak, guess) } else { 0.0 })
        };
        let [of_success, of_failure] =
            [least_odds(successes, failures), least_odds(failures, successes)];
        Enclosure::new(
            of_success.quotient_by(one + of_success).low,
            one.quotient_by(one + of_failure).high,
        )
    }

    /// Holds Garwood's interval for the mean of a Poisson `count`.
    pub fn mean(self, count: f64) -> Enclosure {
        let [from, up_to] = [CountTail::PoissonFrom(count), CountTail::PoissonUpTo(count)];
        let log_peak = from.log_peak();
        Enclosure::new(
            if count > 0.0 { self.limit(from, log_peak, self.below(count)) } else { 0.0 },
            self.limit(up_to, log_peak, self.above(count)),
        )
    }

    /// Roughly the least mean that may have given `count`.
    fn below(self, count: f64) -> f64 {
        count * (-(-2.0 * self.log / count).sqrt()).exp()
    }

    /// Roughly the greatest.
    fn above(self, count: f64) -> f64 {
        count + (-2.0 * self.log * count).sqrt() - self.log
    }

    /// A parameter at which the `tail` is proved to be no likelier than the risk.
    fn limit(self, tail: CountTail, log_peak: Enclosure, guess: f64) -> f64 {
        let (outward, extreme) = match tail {
            CountTail::PoissonUpTo(_) => (1.0, f64::INFINITY),
            _ => (-1.0, 0.0),
        };
        // The tail's logarithm is concave in that of the parameter, so the steps close in from
        // outside.
        let (mut parameter, mut depth) = (guess, 4);
        for _ in 0..MOST_STEPS {
            let terms = tail.at::<f64>(parameter);
            let slope = settled_excess(&terms, &mut depth);
            let miss = terms.log_probability(log_peak, slope) - self.log;
            parameter *= (outward * miss / slope).exp();
            if miss.abs() < LAST_STEP || miss.abs() < 4.0 * f64::EPSILON * slope {
                break;
            }
        }
        // The two values that settled the fraction are the ends of its enclosure one level deeper.
        let is_proved = |&candidate: &f64| {
            let terms = tail.at::<Enclosure>(candidate);
            terms.gap.low > 0.0
                && terms.log_probability(log_peak, terms.excess(depth + 1)).high <= self.log
        };
        std::iter::successors(Some(FIRST_MARGIN), |margin| Some(4.0 * margin))
            .take_while(|&margin| margin < 1.0)
            .map(|margin| parameter * (1.0 + outward * margin))
            .filter(|candidate| (1e-100..1e100).contains(candidate))
            .find(is_proved)
            .unwrap_or(extreme)
    }
}

/// The excess of a tail, with `depth` raised until one more level changes only its last bits.
fn settled_excess(terms: &TailTerms<f64>, depth: &mut u32) -> f64 {
    loop {
        let [excess, deeper] = [*depth, *depth + 1].map(|depth| terms.excess(depth));
        let is_changing = (excess - deeper).abs() > f64::from(*depth) * 1e-15 * excess;
        if !is_changing || *depth >= DEEPEST {
            return excess;
        }
        *depth += *depth / 2;
    }
}

/// Checks a number of events, for an exact interval.
pub(crate) fn check_count(what: &str, count: f64) -> Result<()> {
    if (0.0..=MOST_COUNTED).contains(&count) && count.fract() == 0.0 {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::InvalidNumber,
        format!(
            "the {what} is {count:?}; a confidence interval needs the number of events that were \
             seen, so give a whole number from 0 to {MOST_COUNTED:e}"
        ),
    ))
}

impl Enclosure {
    /// Garwood's exact interval for a constant rate, of which there was a `count` of events in the
    /// time `exposure`. Each end is wrong with a probability of at most `(1 − confidence) / 2`.
    ///
    /// ```
    /// let rate = imarkov::Enclosure::poisson_rate(3.0, 2e6, 0.9)?;
    /// assert_eq!(format!("{:.2e} to {:.2e}", rate.low, rate.high), "4.09e-7 to 3.88e-6");
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn poisson_rate(count: f64, exposure: f64, confidence: f64) -> Result<Self> {
        check_count("count", count)?;
        check_amount("exposure", exposure)?;
        if exposure == 0.0 {
            let problem = "the exposure is 0; give the total time in service";
            return Err(Error::new(ErrorKind::InvalidNumber, problem));
        }
        Ok(Risk::shared(confidence, 2)?.mean(count).over(exposure))
    }
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;
    use crate::numeric::tails::tests::{binomial_tail, poisson_up_to};
    use crate::numeric::testing::exact;

    const INWARD: f64 = 1e-12;

    /// Each risk, with its exact value.
    fn risks() -> [(Risk, RBig); 3] {
        [(1e-9, 2), (0.95, 112), (0.75, (1 << 33) + 1)].map(|(confidence, limits)| {
            (
                Risk::shared(confidence, limits).unwrap(),
                (RBig::ONE - exact(confidence)) / RBig::from(limits),
            )
        })
    }

    #[test]
    fn the_limits_of_a_probability_are_just_outside_those_in_rationals() {
        for (risk, level) in risks() {
            for (k, f) in [(1, 0), (0, 1), (1, 1), (0, 30), (3, 25), (20, 21), (40, 2)] {
                let Enclosure { low, high } = risk.probability(k.into(), f.into());
                let from = |p: f64| binomial_tail(k, f, &exact(p));
                let up_to = |p: f64| binomial_tail(f, k, &(RBig::ONE - exact(p)));
                assert_eq!((low == 0.0, high == 1.0), (k == 0, f == 0));
                assert!(k == 0 || from(low) <= level && level < from(low * (1.0 + INWARD)));
                assert!(f == 0 || up_to(high) <= level && level < up_to(high * (1.0 - INWARD)));
            }
        }
    }

    #[test]
    fn the_limits_of_a_mean_are_just_outside_those_in_rationals() {
        for (risk, level) in risks() {
            for count in [0, 1, 7] {
                let Enclosure { low, high } = risk.mean(count.into());
                let from = |mean: f64| RBig::ONE - poisson_up_to(count - 1, mean);
                let up_to = |mean: f64| poisson_up_to(count, mean);
                assert!(count == 0 || from(low) <= level && level < from(low * (1.0 + INWARD)));
                assert!(up_to(high) <= level && level < up_to(high * (1.0 - INWARD)));
            }
        }
    }

    #[test]
    fn a_search_that_fails_gives_the_widest_limit() {
        let risk = Risk::shared(0.9, 2).unwrap();
        let limit = |tail: CountTail| risk.limit(tail, tail.log_peak(), f64::NAN);
        assert_eq!(limit(CountTail::PoissonFrom(3.0)), 0.0);
        assert_eq!(limit(CountTail::PoissonUpTo(3.0)), f64::INFINITY);
    }
}
