//! A decision process, and what its controller can achieve.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use super::choices::{Choices, ListedChoice};
use super::endless::StrategyIteration;
use super::game::{Game, Standing};
use super::horizon::Horizon;
use super::policy::Policy;
use super::stakes::Stakes;
use crate::certify::unbounded::{check_total_exists, range_at_infinity};
use crate::error::{Error, ErrorKind, Result, check_length};
use crate::model::timeline::check_time;
use crate::model::{Chain, Phase};
use crate::numeric::Enclosure;
use crate::query::{Accumulation, Bounds, Law, Options, Query, Reward, Side};
use crate::runtime::{PARALLEL_FROM, Runtime};
use crate::sets::{ANYWHERE, Intervals, RowSet, Rows, Time};

/// A Markov decision process with a set of rows for each action. The controller picks an action, and
/// then any row may be picked from that action's set. A clone shares the sets.
///
/// ```
/// use imarkov::{Accumulation, Decisions, Options, Reward, Time};
///
/// const RUN: usize = 0;
/// const REPLACE: usize = 1;
/// // The states are new, worn and broken.
/// let machine = Decisions::new(Time::Continuous, 3, [
///     (0, RUN, 1, [0.1, 0.2]),
///     (1, RUN, 2, [0.1, 0.5]),
///     (1, REPLACE, 0, [2.0, 2.0]),
///     (2, REPLACE, 0, [0.2, 0.4]),
/// ])?;
/// let cost = Reward::new(vec![0.0, 0.0, 10.0]).with_actions([(1, REPLACE, 30.0)]);
///
/// let best = machine.minimise().time_average(&cost, &[f64::INFINITY], &Options::starting_in(0))?;
/// assert_eq!(format!("{:.3}", best.bounds.at(0)?), "[1.11, 2.73]");
/// assert_eq!(best.policies()[0].first_actions(), [RUN, REPLACE, REPLACE]);
/// # Ok::<(), imarkov::Error>(())
/// ```
#[derive(Clone)]
pub struct Decisions {
    choices: Arc<Choices>,
}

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

impl fmt::Debug for Decisions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Decisions")
            .field("time", &self.time())
            .field("states", &self.states())
            .field("choices", &self.choices.count())
            .finish_non_exhaustive()
    }
}

impl Decisions {
    /// Takes `(source, action, target, [low, high])` for each transition, as [`Intervals::new`] does. Actions
    /// are any numbers. A state without transitions has the one action 0, under which it stays.
    pub fn new(
        time: Time,
        states: usize,
        transitions: impl IntoIterator<Item = (usize, usize, usize, [f64; 2])>,
    ) -> Result<Self> {
        let mut transitions: Vec<_> = transitions.into_iter().collect();
        let mut has_action = vec![false; Rows::<()>::new(states, [])?.states()];
        for &(x, _, y, _) in &transitions {
            if x >= states || (y >= states && y != ANYWHERE) {
                let problem = format!(
                    "the transition {x} -> {y} leaves the {states} states, which count from 0"
                );
                return Err(Error::new(ErrorKind::Mismatch, problem));
            }
            has_action[x] = true;
        }
        transitions.extend((0..states).filter(|&x| !has_action[x]).map(|x| (x, 0, x, [1.0; 2])));
        transitions.sort_by_key(|&(x, action, ..)| (x, action));

        // The rows of the choices follow those of the states, which are only targets.
        let (mut listed, mut entries) = (Vec::new(), Vec::new());
        for own in transitions.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (state, action, row) = (own[0].0, own[0].1, states + listed.len());
            let moves = own.iter().filter(|each| time == Time::Discrete || each.2 != state);
            entries.extend(moves.map(|&(_, _, y, ends)| (row, y, ends)));
            listed.push(ListedChoice { state, action, set: 0, row });
        }
        let set = Intervals::new(time, Rows::new(states + listed.len(), entries)?);
        let set = set.map_err(|error| by_action(error, |row| listed[row - states]))?;
        Self::of(states, vec![Arc::new(set)], listed)
    }

    /// Action `a` follows the plain chain `chains[a]`, in the states where it is `allowed(state, a)`.
    pub fn from_chains(chains: &[Chain], allowed: impl Fn(usize, usize) -> bool) -> Result<Self> {
        let first = chains
            .first()
            .ok_or_else(|| Error::new(ErrorKind::Mismatch, "give a chain for each action"))?;
        let (mut sets, mut listed) = (Vec::new(), Vec::new());
        for (action, chain) in chains.iter().enumerate() {
            if (chain.time(), chain.states()) != (first.time(), first.states()) {
                let problem = format!(
                    "action {action} has other states or another kind of time than action 0"
                );
                return Err(Error::new(ErrorKind::Mismatch, problem));
            }
            sets.push(chain.plain("an action")?.set.clone());
            let states = (0..chain.states()).filter(|&state| allowed(state, action));
            listed.extend(states.map(|state| ListedChoice {
                state,
                action,
                set: action,
                row: state,
            }));
        }
        Self::of(first.states(), sets, listed)
    }

    pub(crate) fn of(
        states: usize,
        sets: Vec<Arc<dyn RowSet>>,
        listed: Vec<ListedChoice>,
    ) -> Result<Self> {
        Ok(Self { choices: Arc::new(Choices::new(states, sets, listed)?) })
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.choices.states
    }

    /// Whether time is continuous or discrete.
    pub fn time(&self) -> Time {
        self.choices.time()
    }

    /// The actions of a `state`, in increasing order. There are none if it is no state.
    pub fn actions(&self, state: usize) -> Vec<usize> {
        let choices = (state < self.states()).then(|| self.choices.of(state));
        choices.into_iter().flatten().map(|choice| self.choices.action(choice)).collect()
    }

    /// The controller who wants each answer as great as it can be.
    pub fn maximise(&self) -> Controller {
        Controller { decisions: self.clone(), goal: Side::Upper }
    }

    /// The controller who wants each answer as small as it can be.
    pub fn minimise(&self) -> Controller {
        Controller { decisions: self.clone(), goal: Side::Lower }
    }

    /// The chain under a `policy`. It has phases if that varies with time.
    pub fn under(&self, policy: &Policy) -> Result<Chain> {
        let mut phases = Vec::new();
        for (duration, actions) in policy.pieces() {
            phases.push(Phase::Run(self.choices.under(&self.picks(&actions)?)?, duration));
        }
        match &phases[..] {
            [only] => Ok(only.chain().clone()),
            _ => Chain::phased(&phases, 1.0),
        }
    }

    /// A `query` whose reward may depend on actions, as one about the chain [`under`](Self::under) a `policy`.
    pub fn restated(&self, query: &Query, policy: &Policy) -> Result<Query> {
        let stakes = Stakes::new(&self.choices, query)?;
        let of_piece = |(_, actions): (f64, Vec<usize>)| Ok(stakes.under(&self.picks(&actions)?));
        let mut queries = policy.pieces().map(of_piece).collect::<Result<Vec<Query>>>()?;
        Ok(if queries.len() == 1 { queries.remove(0) } else { Query::ByPhase(queries) })
    }

    fn picks(&self, actions: &[usize]) -> Result<Vec<u32>> {
        check_length("policy", actions.len(), self.states())?;
        let pick = |(x, &action): (usize, &usize)| Ok(self.choices.find(x, action)? as u32);
        actions.iter().enumerate().map(pick).collect()
    }
}

/// An `error` in a row, as one in the state and the action of its `choice`.
fn by_action(error: Error, choice: impl Fn(usize) -> ListedChoice) -> Error {
    let under = |row, problem| format!("under action {}, {problem}", choice(row).action);
    match error {
        Error::State { state, kind, problem } => {
            Error::State { state: choice(state).state, kind, problem: under(state, problem) }
        }
        Error::Transition { from, to, kind, problem } => {
            Error::Transition { from: choice(from).state, to, kind, problem: under(from, problem) }
        }
        other => other,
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
        let sides = if is_precise { self.goal.alone() } else { options.sides() };
        let (mut standings, mut evaluations) = at_finite_times(game, sides, &finite)?;
        let mut ranges: Vec<Enclosure> =
            finite.iter().map(|&time| question.over(question.range(), time)).collect();
        if is_endless {
            let (found, work) = at_infinity(game, sides)?;
            standings.iter_mut().zip(found).for_each(|(all, own)| all.push(own));
            ranges.push(range_at_infinity(question));
            evaluations += work;
        }
        let on = |side: Side| -> Vec<Standing> {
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
        sides: [Vec<Standing>; 2],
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

/// The standings of each of the `sides` at each time, and the evaluations that they took.
fn at_finite_times(game: Game, sides: &[Side], times: &[f64]) -> Result<(Vec<Vec<Standing>>, u64)> {
    if times.is_empty() {
        return Ok((vec![Vec::new(); sides.len()], 0));
    }
    Runtime::run(game.options_now().limits(), game.choices().model.size, |runtime| {
        Ok((Horizon { game, times, runtime }.solve(sides)?, runtime.evaluations()))
    })?
}

/// The same at infinity. Each side has a thread of its own, which waits for the solvers of chains.
fn at_infinity(game: Game, sides: &[Side]) -> Result<(Vec<Standing>, u64)> {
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
