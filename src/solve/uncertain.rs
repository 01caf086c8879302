//! Answers an [`UncertainQuery`]. The lower bound takes the least amounts and the upper bound the greatest, by
//! Lemma "Uncertain reward". Amounts that floats can't hold are rounded, by Lemma "Inexact function".

use std::time::Instant;

use super::witness::Witnesses;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Chain;
use crate::numeric::Enclosure;
pub use crate::query::UncertainQuery;
use crate::query::{Bounds, Options, Query, Side};
use crate::runtime::Progress;

/// The part of the tolerance for each of two roundings. The rest is for the gap between them.
const TOLERANCE_EACH: f64 = 0.4;

/// The same for one rounding that stands for both.
const TOLERANCE_ALONE: f64 = 0.9;

impl UncertainQuery {
    /// The bounds that `chain` gives at `times`.
    pub fn answer(&self, chain: &Chain, times: &[f64], options: &Options) -> Result<Bounds> {
        self.bounds(times, options, |query, options| query.answer(chain, times, options))
    }

    /// As [`Chain::witnessed`]. The value of a witness is that with the amounts of its side.
    pub fn witnessed(
        &self,
        chain: &Chain,
        times: &[f64],
        options: &Options,
    ) -> Result<(Bounds, Witnesses)> {
        let (bounds, [(lower, lower_stop), (upper, upper_stop)]) =
            self.solve(times, options, Side::Lower, |query, options| {
                let (bounds, found) = chain.witnessed(query, times, options)?;
                Ok((bounds, [(found.lower, found.stop), (found.upper, found.stop)]))
            })?;
        let mut witnesses = Witnesses { lower, upper, stop: lower_stop };
        witnesses.note(upper_stop);
        Ok((bounds, witnesses))
    }

    /// The bounds at `times`, from those that `answer` gives for plain queries.
    pub(crate) fn bounds(
        &self,
        times: &[f64],
        options: &Options,
        answer: impl Fn(&Query, &Options) -> Result<Bounds>,
    ) -> Result<Bounds> {
        let solve = |query: &Query, options: &Options| Ok((answer(query, options)?, [(); 2]));
        Ok(self.solve(times, options, Side::Lower, solve)?.0)
    }

    /// As [`bounds`](Self::bounds), with what else `solve` finds on each side. Of two roundings, that comes from
    /// the one toward `rounding`.
    pub(crate) fn solve<T>(
        &self,
        times: &[f64],
        options: &Options,
        rounding: Side,
        solve: impl Fn(&Query, &Options) -> Result<(Bounds, [T; 2])>,
    ) -> Result<(Bounds, [T; 2])> {
        if !self.varies() {
            return both_roundings(self.ends(Side::Lower), options, rounding, &solve);
        }
        let started = Instant::now();
        // What a solver has found so far says nothing of the other side.
        let watch = options.observer.map(|own| move |now| own(Progress { bounds: None, ..now }));
        let on = |side: Side, options: Options| {
            let observer = watch.as_ref().map(|watch| watch as _);
            let options = Options { only: Some(side), observer, ..options };
            both_roundings(self.ends(side), &options, rounding, &solve)
        };
        if let Some(side) = options.only {
            let (bounds, found) = on(side, options.clone())?;
            return Ok((bounds.only(side), found));
        }
        let (lower, [of_lower, _]) = on(Side::Lower, halved(options))?;
        let (upper, [_, of_upper]) = on(Side::Upper, options.after(started))?;
        let bounds = lower.up_to(upper);
        self.check_sign(times, &bounds)?;
        Ok((bounds, [of_lower, of_upper]))
    }

    /// The least amounts may all be negative and the greatest positive, so that neither side is refused.
    fn check_sign(&self, times: &[f64], bounds: &Bounds) -> Result<()> {
        let is_undiscounted = matches!(self.shape().kind(), Query::Accumulated(_))
            && self.shape().discount_rates()? == Enclosure::ZERO;
        let has_both_signs =
            |(&time, &range)| time == f64::INFINITY && range == Enclosure::ANYTHING;
        if is_undiscounted && times.iter().zip(&bounds.ranges).any(has_both_signs) {
            let problem = "the reward can have both signs, so its total over unbounded time may not \
                           exist; give a finite t or a discount, or ranges of one sign";
            return Err(Error::new(ErrorKind::Undefined, problem));
        }
        Ok(())
    }
}

/// The bounds for any amounts between those of the two queries, and what is found for the one toward `rounding`.
fn both_roundings<T>(
    [down, up]: [&Query; 2],
    options: &Options,
    rounding: Side,
    solve: impl Fn(&Query, &Options) -> Result<(Bounds, T)>,
) -> Result<(Bounds, T)> {
    if std::ptr::eq(down, up) {
        return solve(down, options);
    }
    let [kept, other] = if rounding == Side::Lower { [down, up] } else { [up, down] };
    if down.is_nearly_proportional(up)? {
        let (bounds, found) = solve(kept, &options.scaled(TOLERANCE_ALONE))?;
        return Ok((bounds.stretched(rounding, options), found));
    }
    let (started, each) = (Instant::now(), options.scaled(TOLERANCE_EACH));
    let (first, found) = solve(kept, &halved(&each))?;
    let (second, _) = solve(other, &each.after(started))?;
    Ok((first.hull(&second, options), found))
}

/// The options for the first of two queries that share a time limit.
fn halved<'a>(options: &Options<'a>) -> Options<'a> {
    Options { max_seconds: options.max_seconds.map(|all| all / 2.0), ..options.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Parameter;
    use crate::numeric::testing::exact;

    /// A solver without any error, for the sum of a function's values where that is a float.
    fn exact_sum(query: &Query, _: &Options) -> Result<(Bounds, [(); 2])> {
        let sum = vec![Enclosure::point(query.payoff()?.rates.iter().sum())];
        let (lower, upper, ranges) = (sum.clone(), sum, vec![Enclosure::ANYTHING]);
        let (start_states, halt) = (None, None);
        Ok((
            Bounds { lower, upper, ranges, converged: true, evaluations: 1, start_states, halt },
            [(); 2],
        ))
    }

    #[test]
    fn the_rounding_of_the_amounts_is_covered_by_one_run_or_else_by_two() -> Result<()> {
        let cases = [([0.1, 0.0], 1), ([-0.1, 0.0], 1), ([0.1, -0.09], 2), ([3e-320, 0.0], 2)];
        for (values, runs) in cases {
            let query = UncertainQuery::from(Query::Expectation(values.to_vec()));
            let query = query.times(&Parameter::new(0.7, 0.7)?)?;
            let sum = (exact(values[0]) + exact(values[1])) * exact(0.7);
            for rounding in [Side::Lower, Side::Upper] {
                let (found, _) = query.solve(&[0.0], &Options::default(), rounding, exact_sum)?;
                assert_eq!(found.evaluations, runs);
                for value in [found.lower[0], found.upper[0]] {
                    assert!(exact(value.low) < sum && sum < exact(value.high), "{values:?}");
                }
            }
        }
        Ok(())
    }
}
