//! A decision process: how it is built, and the chain under a policy.

use std::fmt;
use std::sync::Arc;

use super::choices::{Choices, ListedChoice};
use super::policy::Policy;
use super::stakes::Stakes;
use crate::error::{Error, ErrorKind, Result, check_length};
use crate::model::{Chain, Phase};
use crate::query::Query;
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
    pub(super) choices: Arc<Choices>,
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
