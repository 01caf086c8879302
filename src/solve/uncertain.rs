//! Answers an [`UncertainQuery`]. The lower bound takes the least amounts and the upper bound the greatest, by
//! Lemma "Uncertain reward". Amounts that floats can't hold are tried rounded down and up.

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
    let (started, each) = (Instant::now(), options.scaled(TOLERANCE_EACH));
    let [kept, other] = if rounding == Side::Lower { [down, up] } else { [up, down] };
    let (first, found) = solve(kept, &halved(&each))?;
    let (second, _) = solve(other, &each.after(started))?;
    Ok((first.hull(&second, options), found))
}

/// The options for the first of two queries that share a time limit.
fn halved<'a>(options: &Options<'a>) -> Options<'a> {
    Options { max_seconds: options.max_seconds.map(|all| all / 2.0), ..options.clone() }
}
