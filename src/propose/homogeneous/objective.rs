//! A query in the form in which it is differentiated.

use crate::error::Result;
use crate::model::{Moment, Timeline};
use crate::query::{Query, Question};

/// How many cycles stand for phases that repeat for ever.
const CYCLES_FOR_EVER: usize = 32;

/// The time that stands for a phase of infinite duration. The gradient takes a bounded number of
/// steps, each no longer than half a holding time.
const FOR_EVER: f64 = 1e18;

/// A function of the state at one moment.
pub(super) struct Factor {
    pub moment: Moment,
    pub values: Vec<f64>,
}

/// What is differentiated, besides the rewards of a question.
pub(super) enum Objective {
    /// The expected product of `likelihoods`, at increasing moments, and of a `function` at the
    /// moment of the one with the index `at`.
    Product { likelihoods: Vec<Factor>, at: usize, function: Vec<f64> },
    /// The question's terminal function, with an axis for each of the moments.
    Joint(Vec<Moment>),
}

impl Objective {
    /// What has the gradient of the query at `time`, at a chain with this `answer`.
    pub fn new(
        query: &Query,
        question: Question,
        timeline: &Timeline,
        time: f64,
        answer: f64,
    ) -> Result<Self> {
        if let Query::JointExpectation { times, .. } = query {
            let moments = times.iter().map(|&time| timeline.locate(time));
            return Ok(Self::Joint(moments.collect::<Result<_>>()?));
        }
        let mut observations = query.observations();
        observations.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut likelihoods = Vec::new();
        for seen in &observations {
            let moment = timeline.locate(seen.time)?;
            likelihoods.push(Factor { moment, values: seen.likelihood.to_vec() });
        }
        let end = match timeline.final_stage() {
            _ if time != f64::INFINITY => timeline.locate(time)?,
            Some(stage) => Moment { stage, offset: FOR_EVER.into(), cycle: 0 },
            None => Moment { cycle: CYCLES_FOR_EVER, ..Moment::default() },
        };
        let at = observations.partition_point(|seen| seen.time < time);
        likelihoods.insert(at, Factor { moment: end, values: vec![1.0; timeline.states] });
        // A posterior is a ratio, whose slope is that of the function less its value.
        let centre = if observations.is_empty() { 0.0 } else { answer };
        let function = match question.at(end).terminal() {
            Some(terminal) => terminal.iter().map(|value| value - centre).collect(),
            None => vec![0.0; timeline.states],
        };
        Ok(Self::Product { likelihoods, at, function })
    }
}
