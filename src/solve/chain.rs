//! The queries: each checks its input and hands it to a solver.

use std::time::Instant;

use super::finite::finite_horizon;
use super::joint::joint;
use super::unbounded::{is_ergodic, unbounded};
use crate::certify::Answers;
use crate::certify::finite::horizon::FiniteHorizon;
use crate::certify::operator::apply;
use crate::error::{Error, ErrorKind, Result, check_finite, check_function, check_value};
use crate::model::Chain;
use crate::numeric::extremes;
use crate::propose::finite::share;
use crate::query::{Accumulation, Bounds, Options, Query, Question, Reward, Side};
use crate::runtime::{Runtime, checkpoint};

/// The most entries in the function of a joint expectation.
pub(crate) const MOST_JOINT_ENTRIES: usize = 4_000_000;

/// The most answers, times by states, that one query returns. Each takes 64 bytes on its way.
const MOST_ANSWERS: usize = 50_000_000;

impl Chain {
    /// Applies the lower or upper rate or transition operator once, in plain floating point. Of the
    /// options, only the threads apply.
    pub fn operator(&self, side: Side, f: &[f64], options: &Options) -> Result<Vec<f64>> {
        let model = self.plain("an operator")?;
        check_function("function", f, model.states)?;
        options.check(model.states)?;
        Runtime::run_once(options.limits(), model.size, |runtime| apply(model, side, f, runtime))
    }

    /// The expectation of `f` at each time. At infinity it is the limit of the bounds.
    pub fn expectation(&self, f: &[f64], times: &[f64], options: &Options) -> Result<Bounds> {
        Query::Expectation(f.to_vec()).answer(self, times, options)
    }

    /// The probability of reaching `target` by each time, before `avoid`. A state in both counts as
    /// reached.
    pub fn hitting_probability(
        &self,
        target: &[bool],
        avoid: Option<&[bool]>,
        within: &[f64],
        options: &Options,
    ) -> Result<Bounds> {
        Query::HittingProbability { target: target.to_vec(), avoid: avoid.map(Vec::from) }
            .answer(self, within, options)
    }

    /// The mean time to reach `target`, which may be infinite.
    pub fn hitting_time(&self, target: &[bool], options: &Options) -> Result<Bounds> {
        let clock = Reward::new(vec![1.0; self.states()]);
        self.accumulated(Accumulation::of(clock).until(target), &[f64::INFINITY], options)
    }

    /// The reward collected by each time. It takes a [`Reward`], or an [`Accumulation`] that says
    /// where the reward ends and how it is discounted.
    ///
    /// In discrete time the reward is collected at the times 0 to `t - 1`. Over unbounded time an
    /// undiscounted reward must keep one sign.
    pub fn accumulated(
        &self,
        reward: impl Into<Accumulation>,
        times: &[f64],
        options: &Options,
    ) -> Result<Bounds> {
        Query::Accumulated(reward.into()).answer(self, times, options)
    }

    /// The reward per unit of time up to each time. At infinity it is the long-run average, and at
    /// 0 the rate at which the process starts to earn.
    pub fn time_average(
        &self,
        reward: &Reward,
        times: &[f64],
        options: &Options,
    ) -> Result<Bounds> {
        Query::TimeAverage(reward.clone()).answer(self, times, options)
    }

    /// The expectation of a function of the states at several finite, increasing `times`.
    ///
    /// `f` has an axis for each time, the last varying fastest, and at most four million entries.
    pub fn joint_expectation(&self, f: &[f64], times: &[f64], options: &Options) -> Result<Bounds> {
        options.check(self.states())?;
        let moments =
            times.iter().map(|&time| self.timeline.locate(time)).collect::<Result<Vec<_>>>()?;
        if times.is_empty() || !times.is_sorted() {
            return Err(Error::new(
                ErrorKind::InvalidNumber,
                "a joint expectation needs one or more times, in increasing order",
            ));
        }
        let entries = self.joint_entries(times.len())?;
        if f.len() != entries {
            let given = f.len();
            return Err(Error::new(
                ErrorKind::Mismatch,
                format!("the function has {given} entries, not {entries}"),
            ));
        }
        f.iter().try_for_each(|&value| check_value("function", value))?;
        Runtime::run(options.limits(), self.timeline.size(), |runtime| {
            let answers = joint(&self.timeline, f, &moments, options, runtime);
            answers.into_bounds(&[0], runtime.evaluations())
        })
    }

    /// Whether the limits of the bounds exist, and are the same from every start state. Of the
    /// options, only the observer applies.
    pub fn is_ergodic(&self, options: &Options) -> Result<bool> {
        let model = self.plain("ergodicity")?;
        let options = Options { observer: options.observer, ..Options::default() };
        Runtime::run(options.limits(), 0, |runtime| is_ergodic(model, runtime))?
            .map_err(|_| Error::Interrupted)
    }

    /// The size of a function of the states at `count` times, if that is within the limit.
    pub(crate) fn joint_entries(&self, count: usize) -> Result<usize> {
        let states = self.states();
        let entries = u32::try_from(count).ok().and_then(|count| states.checked_pow(count));
        entries.filter(|&entries| entries <= MOST_JOINT_ENTRIES).ok_or_else(|| {
            Error::new(
                ErrorKind::TooLarge,
                format!(
                    "a function of {states} states at {count} times is past the limit of \
                     {MOST_JOINT_ENTRIES} entries; use fewer times, or lump the chain"
                ),
            )
        })
    }

    /// The distinct `times` in increasing order, and the place of each given time among them.
    pub(crate) fn distinct(
        times: &[f64],
        states: usize,
        options: &Options,
    ) -> Result<(Vec<f64>, Vec<usize>)> {
        check_answers(times.len(), if options.start.is_some() { 1 } else { states })?;
        let mut sorted: Vec<(f64, usize)> = times.iter().map(|time| time + 0.0).zip(0..).collect();
        sorted.sort_unstable_by(|a, b| {
            checkpoint(1);
            a.0.total_cmp(&b.0)
        });
        let (mut distinct, mut order) = (Vec::new(), vec![0; times.len()]);
        for (time, given) in sorted {
            checkpoint(1);
            if distinct.last() != Some(&time) {
                distinct.push(time);
            }
            order[given] = distinct.len() - 1;
        }
        Ok((distinct, order))
    }

    pub(crate) fn ask(
        &self,
        question: Question,
        times: &[f64],
        options: &Options,
    ) -> Result<Bounds> {
        let started = Instant::now();
        options.check(self.states())?;
        let (mut distinct, order) = Self::distinct(times, self.states(), options)?;
        let at_infinity = distinct.pop_if(|time| *time == f64::INFINITY).is_some();
        let moments =
            distinct.iter().map(|&time| self.timeline.locate(time)).collect::<Result<Vec<_>>>()?;
        let mut horizon = distinct.last().copied().unwrap_or(0.0);
        if at_infinity && self.timeline.final_stage().is_some() {
            horizon = self.phase_ends().map(|end| end.time).fold(horizon, f64::max);
        }
        self.check_scale(question, horizon)?;
        Runtime::run(options.after(started).limits(), self.timeline.size(), |runtime| {
            let finite = FiniteHorizon::new(&self.timeline, question, &moments).sharing(share);
            let show =
                |answers: &Answers| runtime.show(answers.last_bounds().filter(|_| !at_infinity));
            let mut answers = finite_horizon(&finite, options, runtime, show);
            if at_infinity {
                answers.append(unbounded(&self.timeline, question, options, runtime)?);
            }
            Ok(answers.into_bounds(&order, runtime.evaluations()))
        })?
    }

    /// Refuses jump rewards whose sums could overflow, or that a lumped chain can't see.
    pub(crate) fn check_scale(&self, question: Question, horizon: f64) -> Result<()> {
        let jump_rewards = || question.definitions.iter().filter_map(|each| each.jump_rewards());
        if jump_rewards().next().is_none() {
            return Ok(());
        }
        let merged = |x| self.timeline.stages.iter().any(|stage| stage.model.set.is_merged(x));
        let hidden = |&x: &usize| {
            jump_rewards().any(|jump_rewards| jump_rewards.between(x, x) != 0.0) && merged(x)
        };
        if let Some(block) = (0..self.states()).find(hidden) {
            let problem = "the reward counts jumps inside this block, which lumping hides; count \
                           jumps between different blocks, or split the block";
            return Err(Error::new(ErrorKind::Unsupported, problem).in_state(block));
        }
        let exits = self.timeline.stages.iter().map(|stage| stage.model.largest_exit_rate());
        let most = extremes(exits).high * question.jump_range().magnitude() * horizon;
        check_finite("most that the jumps can earn", most)
    }
}

pub(crate) fn check_answers(times: usize, start_states: usize) -> Result<()> {
    if times.saturating_mul(start_states) <= MOST_ANSWERS {
        return Ok(());
    }
    let problem = format!(
        "{times} times for each of {start_states} states is past the limit of {MOST_ANSWERS} \
         answers; give an initial law, or fewer times"
    );
    Err(Error::new(ErrorKind::TooLarge, problem))
}
