//! The queries of a controller: each is checked, and solved side by side.

use std::time::Instant;

use super::endless::StrategyIteration;
use super::game::{Game, GameStanding};
use super::horizon::FiniteGame;
use super::policy::Policy;
use super::process::Decisions;
use super::stakes::Stakes;
use crate::certify::unbounded::{check_total_exists, range_at_infinity};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Chain;
use crate::model::timeline::check_time;
use crate::numeric::Enclosure;
use crate::query::{
    Accumulation, Bounds, Law, Options, Query, Reward, RoundedDiscount, Side, UncertainQuery,
};
use crate::runtime::{PARALLEL_FROM, Runtime};

/// A [`Decisions`] whose controller wants each answer as great, or as small, as it can be.
///
/// The lower bound is its optimum when the rows are picked to make the value least, and the upper bound
/// when they are picked to make it greatest. The queries are those of a [`Chain`].
#[derive(Debug, Clone)]
pub struct Controller {
    decisions: Decisions,
    goal: Side,
}

/// The answer to a query on a [`Controller`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DecisionBounds {
    /// Enclosures of the controller's two optima.
    pub bounds: Bounds,
    /// For each time, a policy under which the chain's exact lower bound lies in that enclosure.
    pub lower_policies: Vec<Policy>,
    /// The same for the upper bound.
    pub upper_policies: Vec<Policy>,
    goal: Side,
}

impl DecisionBounds {
    /// For each time, the robust policy: the lower when maximising, and the upper when minimising. Under it
    /// every process does at least as well as that bound.
    pub fn policies(&self) -> &[Policy] {
        if self.goal == Side::Upper { &self.lower_policies } else { &self.upper_policies }
    }
}

impl Decisions {
    /// The controller who wants each answer as great as it can be.
    pub fn maximise(&self) -> Controller {
        Controller { decisions: self.clone(), goal: Side::Upper }
    }

    /// The controller who wants each answer as small as it can be.
    pub fn minimise(&self) -> Controller {
        Controller { decisions: self.clone(), goal: Side::Lower }
    }
}

impl Controller {
    /// The expectation of `f` at each time, which must be finite.
    pub fn expectation(
        &self,
        f: &[f64],
        times: &[f64],
        options: &Options,
    ) -> Result<DecisionBounds> {
        self.answer(&Query::Expectation(f.to_vec()), times, options)
    }

    /// As [`Chain::hitting_probability`].
    pub fn hitting_probability(
        &self,
        target: &[bool],
        avoid: Option<&[bool]>,
        within: &[f64],
        options: &Options,
    ) -> Result<DecisionBounds> {
        let query =
            Query::HittingProbability { target: target.to_vec(), avoid: avoid.map(Vec::from) };
        self.answer(&query, within, options)
    }

    /// As [`Chain::hitting_time`].
    pub fn hitting_time(&self, target: &[bool], options: &Options) -> Result<DecisionBounds> {
        let clock = Reward::new(vec![1.0; self.decisions.states()]);
        self.accumulated(Accumulation::of(clock).until(target), &[f64::INFINITY], options)
    }

    /// As [`Chain::accumulated`].
    pub fn accumulated(
        &self,
        reward: impl Into<Accumulation>,
        times: &[f64],
        options: &Options,
    ) -> Result<DecisionBounds> {
        self.answer(&Query::Accumulated(reward.into()), times, options)
    }

    /// As [`Chain::time_average`].
    pub fn time_average(
        &self,
        reward: &Reward,
        times: &[f64],
        options: &Options,
    ) -> Result<DecisionBounds> {
        self.answer(&Query::TimeAverage(reward.clone()), times, options)
    }

    /// Any of those queries.
    pub fn answer(
        &self,
        query: &Query,
        times: &[f64],
        options: &Options,
    ) -> Result<DecisionBounds> {
        let (started, choices) = (Instant::now(), &*self.decisions.choices);
        options.check(choices.states)?;
        let stakes = Stakes::new(choices, query)?;
        if let Some(rounded) = RoundedDiscount::of(query, &choices.chain.timeline)? {
            let (mut found, margin) = rounded.solve(
                times,
                options,
                |query, options| self.answer(query, times, options),
                |query, options| {
                    Ok(self.decisions.maximise().answer(query, times, options)?.bounds)
                },
            )?;
            margin.widen(&mut found.bounds, options);
            return Ok(found);
        }
        if matches!(query, Query::Expectation(_)) && times.contains(&f64::INFINITY) {
            let problem = "a controller has no limit at an infinite time; ask for the time average, or for \
                           the limit of the chain under a policy";
            return Err(Error::new(ErrorKind::Unsupported, problem));
        }
        let in_states = |error| choices.in_states(error);
        let of_choices = stakes.of_choices();
        if choices.count() == choices.states {
            let bounds = of_choices.answer(&choices.chain, times, &options.after(started))?;
            let policy =
                Policy::stationary((0..choices.states).map(|x| choices.action(x)).collect());
            let policies = vec![policy; times.len()];
            return Ok(DecisionBounds {
                bounds,
                lower_policies: policies.clone(),
                upper_policies: policies,
                goal: self.goal,
            });
        }
        let owned = of_choices.checked(&choices.chain.timeline).map_err(in_states)?;
        let question = owned.question();
        let (mut finite, order) = Chain::distinct(times, choices.states, options)?;
        let is_endless = finite.pop_if(|time| *time == f64::INFINITY).is_some();
        finite.iter().try_for_each(|&time| check_time(choices.time(), "time", time))?;
        choices
            .chain
            .check_scale(question, finite.last().copied().unwrap_or(0.0))
            .map_err(in_states)?;
        if is_endless {
            check_total_exists(question)?;
        }

        let game = Game {
            stakes: &stakes,
            question,
            goal: self.goal,
            side: Side::Lower,
            options,
            started,
        };
        let is_precise =
            choices.model.precise && options.start.as_ref().is_none_or(Law::is_precise);
        // The robust side comes first, in case the time runs out.
        let sides = match (self.goal, options.only) {
            _ if is_precise => self.goal.alone(),
            (Side::Lower, None) => &[Side::Upper, Side::Lower],
            _ => options.sides(),
        };
        let (mut standings, mut evaluations) = at_finite_times(game, sides, &finite)?;
        let mut ranges: Vec<Enclosure> =
            finite.iter().map(|&time| question.over(question.range(), time)).collect();
        if is_endless {
            let (found, work) = at_infinity(game, sides)?;
            standings.iter_mut().zip(found).for_each(|(all, own)| all.push(own));
            ranges.push(range_at_infinity(question));
            evaluations += work;
        }
        let on = |side: Side| -> Vec<GameStanding> {
            let place = sides.iter().position(|&own| own == side).or(is_precise.then_some(0));
            let at = |&time: &usize| match place {
                Some(place) => standings[place][time].clone(),
                None => game.open(ranges[time]),
            };
            order.iter().map(at).collect()
        };
        let ranges = order.iter().map(|&time| ranges[time]).collect();
        Ok(self.assembled([on(Side::Lower), on(Side::Upper)], ranges, evaluations, options))
    }

    fn assembled(
        &self,
        sides: [Vec<GameStanding>; 2],
        ranges: Vec<Enclosure>,
        evaluations: u64,
        options: &Options,
    ) -> DecisionBounds {
        // Adding 0 turns -0 into 0.
        let tidy = |value: &Enclosure| Enclosure::new(value.low + 0.0, value.high + 0.0);
        let [lower, upper] = sides
            .each_ref()
            .map(|side| side.iter().flat_map(|own| &own.values).map(tidy).collect());
        let halt = sides.iter().flatten().filter(|own| !own.is_met()).find_map(|own| own.halt);
        let start_states = options.start.is_none().then_some(self.decisions.states());
        let mut bounds =
            Bounds { lower, upper, converged: false, evaluations, ranges, start_states, halt };
        bounds.converged = bounds.meets(options);
        let [lower_policies, upper_policies] =
            sides.map(|side| side.into_iter().map(|own| own.policy).collect());
        DecisionBounds { bounds, lower_policies, upper_policies, goal: self.goal }
    }
}

impl UncertainQuery {
    /// As [`Controller::answer`]. Whoever picks the rows picks the amounts too.
    pub fn optimum(
        &self,
        controller: &Controller,
        times: &[f64],
        options: &Options,
    ) -> Result<DecisionBounds> {
        let goal = controller.goal;
        // The policies must hold for the rounding of the reward that the controller likes less.
        let rounding = if goal == Side::Upper { Side::Lower } else { Side::Upper };
        let (bounds, [lower_policies, upper_policies]) =
            self.solve(times, options, rounding, |query, options| {
                let found = controller.answer(query, times, options)?;
                Ok((found.bounds, [found.lower_policies, found.upper_policies]))
            })?;
        Ok(DecisionBounds { bounds, lower_policies, upper_policies, goal })
    }
}

/// The standings of each of the `sides` at each time, and the evaluations that they took.
fn at_finite_times(
    game: Game,
    sides: &[Side],
    times: &[f64],
) -> Result<(Vec<Vec<GameStanding>>, u64)> {
    if times.is_empty() {
        return Ok((vec![Vec::new(); sides.len()], 0));
    }
    Runtime::run(game.options_now().limits(), game.choices().model.size, |runtime| {
        Ok((FiniteGame { game, times, runtime }.solve(sides)?, runtime.evaluations()))
    })?
}

/// The same at infinity. Each side has a thread of its own, which waits for the solvers of chains.
fn at_infinity(game: Game, sides: &[Side]) -> Result<(Vec<GameStanding>, u64)> {
    let limits = game.options_now().limits();
    let is_large = game.choices().model.size >= PARALLEL_FROM;
    let threads = if is_large { limits.thread_count().min(sides.len()) } else { 1 };
    Runtime::run_apart(limits, threads, |runtime| {
        let solve =
            |&side: &Side| Ok(StrategyIteration::new(Game { side, ..game }, runtime).solve());
        let standings = runtime.each(sides, solve).map_err(|_| Error::Interrupted)?;
        Ok((standings.into_iter().collect::<Result<_>>()?, runtime.evaluations()))
    })?
}
