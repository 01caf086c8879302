//! The expectation of a function at one time, on a chain that is only seen through observations.

use std::collections::HashSet;

use crate::certify::Answers;
use crate::certify::posterior::{Impossible, Likelihood, PosteriorBrackets, Record};
use crate::error::{Error, ErrorKind, Result, check_function, check_interval, check_length};
use crate::model::Chain;
use crate::propose::posterior::narrow_all;
use crate::query::{Bounds, Evidence, Observation, Options};
use crate::runtime::{Limits, Runtime, checkpoint};

impl Chain {
    /// The expectation of `f` at each of the finite `times`, given all the `observations`, which
    /// may lie before, at or after them, in any order.
    ///
    /// The bounds are exact over the processes in the set that give the evidence a positive
    /// probability, and outer bounds for the Markov ones. It is an error if there is no such
    /// process.
    ///
    /// ```
    /// use imarkov::{Chain, Intervals, Law, Observation, Options, Rows, Time};
    ///
    /// // Healthy (0) or sick (1), with two positive tests.
    /// let rates = Rows::new(2, [(0, 1, [1.0 / 52.0, 3.0 / 52.0]), (1, 0, [0.5, 2.0])])?;
    /// let patient = Chain::new(Intervals::new(Time::Continuous, rates)?)?;
    /// let tests = [1.0, 2.0].map(|time| Observation { time, likelihood: &[0.05, 0.9] });
    ///
    /// let options = Options { start: Some(Law::state(0)), ..Options::default() };
    /// let sick = patient.posterior(&[0.0, 1.0], &[2.0], &tests, &options)?;
    /// assert!(sick.lower[0].low > 0.3207 && sick.upper[0].high < 0.8874);
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn posterior(
        &self,
        f: &[f64],
        times: &[f64],
        observations: &[Observation],
        options: &Options,
    ) -> Result<Bounds> {
        let ranges = observations.iter().map(|each| (each.time, [each.likelihood; 2]));
        self.posterior_of_ranges(f, times, &ranges.collect::<Vec<_>>(), options)
    }

    /// As [`posterior`](Self::posterior), for `evidence` that may come from imprecise sensors. Their
    /// likelihoods may depend on the whole past, as the rows may.
    ///
    /// ```
    /// use imarkov::{Chain, Evidence, Intervals, Options, Rows, Time};
    ///
    /// let coin = Rows::new(2, [(0, 0, 0.5), (0, 1, 0.5)])?;
    /// let coin = Chain::new(Intervals::precise(Time::Discrete, coin)?)?;
    /// let glimpse = Evidence::new().with_range(1.0, [0.25, 0.75], [0.75, 0.75]);
    ///
    /// let one = coin.posterior_given(&[0.0, 1.0], &[1.0], &glimpse, &Options::starting_in(0))?;
    /// assert!(one.lower[0].contains(0.5) && one.upper[0].contains(0.75));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn posterior_given(
        &self,
        f: &[f64],
        times: &[f64],
        evidence: &Evidence,
        options: &Options,
    ) -> Result<Bounds> {
        self.posterior_of_ranges(f, times, &evidence.ranges().collect::<Vec<_>>(), options)
    }

    fn posterior_of_ranges(
        &self,
        f: &[f64],
        times: &[f64],
        observations: &[(f64, Likelihood)],
        options: &Options,
    ) -> Result<Bounds> {
        check_function("function", f, self.states())?;
        options.check(self.states())?;
        let (distinct, order) = Self::distinct(times, self.states(), options)?;
        check_likelihoods(observations, self.states())?;
        let record = Record::new(&self.timeline, observations.iter().copied(), &distinct)?;
        posterior_bounds(&record, f, &order, options, None)
    }
}

/// `f` at the times that `record` was asked for, in this `order`.
pub(super) fn posterior_bounds(
    record: &Record,
    f: &[f64],
    order: &[usize],
    options: &Options,
    max_evaluations: Option<u64>,
) -> Result<Bounds> {
    let limits = Limits { max_evaluations, ..options.limits() };
    Runtime::run(limits, record.timeline().size(), |runtime| {
        let answers = posterior(record, f, options, runtime)?;
        Ok(answers.into_bounds(order, runtime.evaluations()))
    })?
}

/// `f` at each time that `record` was asked for.
fn posterior<'a>(
    record: &Record,
    f: &[f64],
    options: &'a Options,
    runtime: &Runtime,
) -> Result<Answers<'a>> {
    let mut answers = PosteriorBrackets::vacuous(record, f, options);
    match runtime.abandonable(|| PosteriorBrackets::new(record, f, options, runtime)) {
        Ok(brackets) => {
            let mut brackets = brackets.map_err(refusal)?;
            answers.note(runtime.abandonable(|| narrow_all(&mut brackets, options, runtime)));
            brackets.record(&mut answers);
        }
        Err(halt) => answers.note(Err(halt)),
    }
    Ok(answers)
}

pub(super) fn refusal(Impossible { start, time }: Impossible) -> Error {
    let what = match time {
        Some(time) => format!("the observations up to time {time:?}"),
        None => "the observations".into(),
    };
    let problem = format!(
        "the evidence is impossible, since every process gives {what} the probability 0; check the \
         likelihoods and the transitions"
    );
    match start {
        Some(state) => {
            Error::new(ErrorKind::Undefined, format!("from here {problem}, or give an initial law"))
                .in_state(state)
        }
        None => Error::new(ErrorKind::Undefined, problem),
    }
}

/// A likelihood that observations share is checked once.
pub(super) fn check_likelihoods(observations: &[(f64, Likelihood)], states: usize) -> Result<()> {
    let mut checked = HashSet::new();
    for &(time, [low, high]) in observations {
        checkpoint(1);
        if checked.insert([low, high].map(std::ptr::from_ref)) {
            checkpoint(states);
            let what = format!("likelihood at time {time:?}");
            check_length(&what, low.len(), states)?;
            check_length(&what, high.len(), states)?;
            for (x, (&low, &high)) in low.iter().zip(high).enumerate() {
                check_interval(&what, [low, high]).map_err(|error| error.in_state(x))?;
            }
        }
    }
    Ok(())
}
