//! The pairs of a state and an action, as the states of one chain.

use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::model::{Chain, Model};
use crate::numeric::Lanes;
use crate::sets::{Alternatives, Restriction, RowSet, Time, restricted};

/// An action of a state, whose rows are those of a `row` in one of some sets. That row lists states as
/// its targets, whatever the size of its set.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ListedChoice {
    pub state: usize,
    pub action: usize,
    pub set: usize,
    pub row: usize,
}

/// Choice `x` is the first action of state `x`, and stands for that state as a target. The other choices
/// follow, by state and then by action.
pub(super) struct Choices {
    /// It has a state for each choice.
    pub chain: Chain,
    pub model: Arc<Model>,
    pub states: usize,
    /// The state and the action of each choice.
    owners: Vec<u32>,
    actions: Vec<usize>,
    /// The other choices of state `x` are `others[x]..others[x + 1]`.
    others: Vec<u32>,
}

impl Choices {
    pub fn new(
        states: usize,
        sets: Vec<Arc<dyn RowSet>>,
        mut listed: Vec<ListedChoice>,
    ) -> Result<Self> {
        listed.sort_by_key(|choice| (choice.state, choice.action));
        let by_state: Vec<&[ListedChoice]> = listed.chunk_by(|a, b| a.state == b.state).collect();
        if let Some(x) = (0..states).find(|&x| by_state.get(x).is_none_or(|own| own[0].state != x))
        {
            return Err(
                Error::new(ErrorKind::Mismatch, "it has no action; give it one").in_state(x)
            );
        }
        let (mut ordered, mut others): (Vec<ListedChoice>, _) =
            (by_state.iter().map(|own| own[0]).collect(), vec![states as u32]);
        for own in &by_state {
            ordered.extend(&own[1..]);
            others.push(ordered.len() as u32);
        }
        // An empty row of probabilities stays where it is, which for a row beyond the states is nowhere.
        let is_lost = |choice: &&ListedChoice| {
            let set = &sets[choice.set];
            set.targets(choice.row).iter().any(|&y| (states..set.states()).contains(&(y as usize)))
        };
        if let Some(choice) = ordered.iter().find(is_lost) {
            let problem = format!(
                "action {} has no transitions; give it some, or leave it out",
                choice.action
            );
            return Err(Error::new(ErrorKind::RowSum, problem).in_state(choice.state));
        }
        let owners: Vec<u32> = ordered.iter().map(|choice| choice.state as u32).collect();
        let chain = Chain::of(stacked(sets, &ordered))?;
        let model = chain.plain("a decision process")?.clone();
        let actions = ordered.iter().map(|choice| choice.action).collect();
        Ok(Self { chain, model, states, owners, actions, others })
    }

    pub fn count(&self) -> usize {
        self.owners.len()
    }

    pub fn time(&self) -> Time {
        self.model.time
    }

    /// The state that a `choice` belongs to.
    #[inline]
    pub fn owner(&self, choice: usize) -> usize {
        self.owners[choice] as usize
    }

    pub fn action(&self, choice: usize) -> usize {
        self.actions[choice]
    }

    /// The choices of a `state`.
    #[inline]
    pub fn of(&self, state: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        std::iter::once(state).chain(self.others[state] as usize..self.others[state + 1] as usize)
    }

    /// The first choice of each state.
    pub fn firsts(&self) -> Vec<u32> {
        (0..self.states as u32).collect()
    }

    /// The choice of an `action` in a `state`.
    pub fn find(&self, state: usize, action: usize) -> Result<usize> {
        if state >= self.states {
            let problem =
                format!("{state} is not among the {} states, which count from 0", self.states);
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        let [first, end] = [state, state + 1].map(|x| self.others[x] as usize);
        let other = self.actions[first..end].binary_search(&action);
        match other {
            _ if self.actions[state] == action => Ok(state),
            Ok(place) => Ok(first + place),
            Err(_) => Err(Error::new(ErrorKind::Mismatch, format!("it has no action {action}"))
                .in_state(state)),
        }
    }

    /// Gives every choice the entry of the first choice of its state.
    pub fn spread(&self, values: &mut [Lanes]) {
        (self.states..self.count()).for_each(|choice| values[choice] = values[self.owner(choice)]);
    }

    /// The chain in which each state has the rows of the choice that it `picks`.
    pub fn under(&self, picks: &[u32]) -> Result<Chain> {
        let states = self.states as u32;
        let target =
            |y: u32| if y as usize == self.count() { states } else { self.owners[y as usize] };
        let listed = |choice: usize| self.model.set.targets(choice);
        let restriction = Restriction::new(picks, listed, |_, y| target(y));
        Chain::of(restricted(&self.model.set, restriction, self.model.precise))
    }

    /// The same error, with states in place of choices.
    pub fn in_states(&self, error: Error) -> Error {
        match error {
            Error::State { state, kind, problem } => {
                Error::State { state: self.owner(state), kind, problem }
            }
            Error::Transition { from, to, kind, problem } => {
                Error::Transition { from: self.owner(from), to: self.owner(to), kind, problem }
            }
            other => other,
        }
    }
}

/// The set with the rows of these `choices`. In continuous time a rate to a choice's own state has no effect,
/// so it leads to that choice.
fn stacked(sets: Vec<Arc<dyn RowSet>>, choices: &[ListedChoice]) -> Arc<dyn RowSet> {
    let time = sets[0].time();
    let sizes: Vec<u32> = sets.iter().map(|set| set.states() as u32).collect();
    let target = |choice: u32, y: u32| {
        let ListedChoice { state, set, .. } = choices[choice as usize];
        match y {
            _ if y == sizes[set] => choices.len() as u32,
            _ if y as usize == state && time == Time::Continuous => choice,
            _ => y,
        }
    };
    if let [set] = &sets[..] {
        let rows: Vec<u32> = choices.iter().map(|choice| choice.row as u32).collect();
        let restriction = Restriction::new(&rows, |row| set.targets(row), target);
        return restricted(set, restriction, set.is_precise());
    }
    let mut stacked = Alternatives::new(time, sets);
    for (choice, listed) in (0..).zip(choices) {
        stacked.push(listed.set, listed.row, |y| target(choice, y));
        stacked.end_state();
    }
    Arc::new(stacked)
}
