//! The expectation of a function at one time, on a chain that is only seen through observations.

use crate::certify::Answers;
use crate::certify::posterior::{Impossible, PosteriorBrackets, Record};
use crate::error::{Error, ErrorKind, Result, check_amount, check_function, check_length};
use crate::model::Chain;
use crate::propose::posterior::narrow_all;
use crate::query::{Bounds, Observation, Options};
use crate::runtime::Runtime;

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
        let timeline = &self.timeline;
        check_function("function", f, self.states())?;
        options.check(self.states())?;
        let (distinct, order) = Self::distinct(times, self.states(), options)?;
        observations.iter().try_for_each(|each| check_likelihood(each, self.states()))?;
        let record = Record::new(timeline, observations, &distinct)?;
        Runtime::run(options.limits(), timeline.size(), |runtime| {
            let answers = posterior(&record, f, options, runtime)?;
            Ok(answers.into_bounds(&order, runtime.evaluations()))
        })?
    }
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

fn refusal(Impossible { start, time }: Impossible) -> Error {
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

fn check_likelihood(&Observation { time, likelihood }: &Observation, states: usize) -> Result<()> {
    let what = format!("likelihood at time {time:?}");
    check_length(&what, likelihood.len(), states)?;
    let check = |(x, &value)| check_amount(&what, value).map_err(|error| error.in_state(x));
    likelihood.iter().enumerate().try_for_each(check)
}
