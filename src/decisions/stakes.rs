//! A query about a decision process, and the same query about a chain that is made of its choices.

use super::choices::Choices;
use crate::error::{
    Error, ErrorKind, Result, check_each, check_finite, check_function, check_length,
};
use crate::model::graph::Graph;
use crate::query::{Accumulation, Query, Reward};
use crate::sets::{Rows, Time};

/// A query, with its rewards by choice.
#[derive(Clone)]
pub(super) struct Stakes<'a> {
    pub choices: &'a Choices,
    /// Of its reward, only the jumps between events count.
    query: Query,
    /// What each choice earns in a unit of time, and on reaching each of some states. Neither has any
    /// rows without a reward.
    rates: Vec<f64>,
    outcomes: Rows<f64>,
}

/// What a state of a derived chain stands for. The first such states are those of the process.
#[derive(Clone, Copy)]
pub(super) enum StatePart {
    /// It earns as this choice does.
    Choice(usize),
    /// It is about to pick a choice of this state, and meanwhile earns at this rate.
    Chooser(usize, f64),
}

impl<'a> Stakes<'a> {
    pub fn new(choices: &'a Choices, query: &Query) -> Result<Self> {
        let states = choices.states;
        let check_event = |what, event: &Option<Vec<bool>>| {
            event.iter().try_for_each(|event| check_length(what, event.len(), states))
        };
        let mut stakes =
            Self { choices, query: query.clone(), rates: Vec::new(), outcomes: Rows::empty() };
        match query {
            Query::Expectation(f) => check_function("function", f, states)?,
            Query::HittingProbability { target, avoid } => {
                check_length("target", target.len(), states)?;
                check_event("event to avoid", avoid)?;
            }
            Query::Accumulated(total) => {
                check_event("event until", &total.until)?;
                stakes.tabulate(&total.reward)?;
            }
            Query::TimeAverage(reward) => stakes.tabulate(reward)?,
            _ => {
                let problem = "a controller has no such query; ask the chain under a policy";
                return Err(Error::new(ErrorKind::Unsupported, problem));
            }
        }
        Ok(stakes)
    }

    fn tabulate(&mut self, reward: &Reward) -> Result<()> {
        let Self { choices, .. } = *self;
        check_each("reward", &reward.rates, choices.states, check_finite)?;
        let mut events = reward.jumps.iter().flat_map(|jumps| &jumps.ends);
        events.try_for_each(|event| check_length("event", event.len(), choices.states))?;
        if !reward.at_jumps.is_empty() {
            let problem =
                "the reward is for a jump between phases, which a decision process doesn't have";
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        self.rates =
            (0..choices.count()).map(|choice| reward.rates[choices.owner(choice)]).collect();
        for &(x, action, rate) in &reward.actions {
            self.rates[choices.find(x, action)?] = rate;
        }
        let check_ends = |x: usize, y: usize| match x.max(y) < choices.states {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Mismatch,
                format!("the rewarded jump {x} -> {y} leaves the states"),
            )),
        };
        let mut outcomes = Vec::new();
        for &(x, y, amount) in &reward.transitions {
            check_ends(x, y)?;
            outcomes.extend(choices.of(x).map(|choice| (choice, y, amount)));
        }
        for &(x, action, y, amount) in &reward.outcomes {
            check_ends(x, y)?;
            outcomes.push((choices.find(x, action)?, y, amount));
        }
        // In continuous time, staying put is no jump.
        let is_discrete = choices.time() == Time::Discrete;
        outcomes.retain(|&(choice, y, _)| is_discrete || y != choices.owner(choice));
        self.outcomes = Rows::new(choices.count(), outcomes)?;
        Ok(())
    }

    fn reward(&self) -> Option<&Reward> {
        match &self.query {
            Query::Accumulated(total) => Some(&total.reward),
            Query::TimeAverage(reward) => Some(reward),
            _ => None,
        }
    }

    /// Whether what a `state` earns depends on its action.
    pub fn depends_on_action(&self, state: usize) -> bool {
        let earnings = |choice: usize| (self.rates[choice], self.outcomes.row(choice));
        self.reward().is_some()
            && self.choices.of(state).any(|choice| earnings(choice) != earnings(state))
    }

    /// Whether some jump from a `state` may earn.
    pub fn earns_on_jumps(&self, state: usize) -> bool {
        self.reward().is_some_and(|reward| {
            reward.jumps.iter().any(|jumps| jumps.ends[0][state])
                || self.choices.of(state).any(|choice| !self.outcomes.row(choice).0.is_empty())
        })
    }

    /// The same total with another discount `rate`.
    pub fn discounted(&self, rate: f64) -> Self {
        let mut stakes = self.clone();
        if let Query::Accumulated(total) = &mut stakes.query {
            total.discount_rate = rate;
        }
        stakes
    }

    /// The total of about the reward less `origin`, with a discount `rate`, in place of an average.
    pub fn as_total(&self, origin: f64, rate: f64) -> Self {
        let mut stakes = self.clone();
        if let Query::TimeAverage(reward) = &self.query {
            stakes.query = Query::Accumulated(Accumulation::of(reward.clone()).discounted(rate));
            stakes.rates.iter_mut().for_each(|rate| *rate -= origin);
        }
        stakes
    }

    /// The query about the chain of all choices.
    pub fn of_choices(&self) -> Query {
        self.over(&(0..self.choices.count()).map(StatePart::Choice).collect::<Vec<_>>())
    }

    /// The query about the chain under a policy, which `picks` a choice in each state.
    pub fn under(&self, picks: &[u32]) -> Query {
        self.over(
            &picks.iter().map(|&choice| StatePart::Choice(choice as usize)).collect::<Vec<_>>(),
        )
    }

    /// The query about a chain whose states are these `parts`.
    pub fn over(&self, parts: &[StatePart]) -> Query {
        let states: Vec<usize> = parts.iter().map(|part| part.state(self.choices)).collect();
        let event = |event: &Vec<bool>| states.iter().map(|&x| event[x]).collect::<Vec<bool>>();
        match &self.query {
            Query::Expectation(f) => Query::Expectation(states.iter().map(|&x| f[x]).collect()),
            Query::HittingProbability { target, avoid } => Query::HittingProbability {
                target: event(target),
                avoid: avoid.as_ref().map(event),
            },
            Query::Accumulated(total) => Query::Accumulated(Accumulation {
                reward: self.reward_over(&total.reward, parts, &states),
                until: total.until.as_ref().map(event),
                discount_rate: total.discount_rate,
                discount_factor: total.discount_factor,
            }),
            Query::TimeAverage(reward) => {
                Query::TimeAverage(self.reward_over(reward, parts, &states))
            }
            _ => unreachable!("`new` refuses the other queries"),
        }
    }

    /// Mass that may go anywhere can reach any part of a state, and each must then earn as that state does.
    fn reward_over(&self, given: &Reward, parts: &[StatePart], states: &[usize]) -> Reward {
        let rate = |part: &StatePart| match *part {
            StatePart::Choice(choice) => self.rates[choice],
            StatePart::Chooser(_, rate) => rate,
        };
        let is_open = self.choices.model.open;
        let reachable = if is_open { parts.len() } else { self.choices.states };
        let edges = (0..reachable).map(|part| (states[part] as u32, part as u32));
        let parts_of = Graph::new(self.choices.states, edges);

        let mut reward = Reward::new(parts.iter().map(rate).collect());
        for jumps in &given.jumps {
            let [sources, targets] = &jumps.ends;
            let earns = |(part, &x): (&StatePart, &usize)| {
                sources[x] && matches!(part, StatePart::Choice(_))
            };
            let sources: Vec<bool> = parts.iter().zip(states).map(earns).collect();
            if is_open && self.choices.time() == Time::Continuous {
                // A move between two parts of one state is no jump.
                for (part, &x) in
                    states.iter().enumerate().filter(|&(part, &x)| sources[part] && targets[x])
                {
                    let others = parts_of.next(x).filter(|&other| other != part);
                    reward.transitions.extend(others.map(|other| (part, other, -jumps.amount)));
                }
            }
            reward = reward.with_jumps(
                sources,
                states.iter().map(|&x| targets[x]).collect(),
                jumps.amount,
            );
        }
        for (part, own) in parts.iter().enumerate() {
            let &StatePart::Choice(choice) = own else { continue };
            for (y, amount) in self.outcomes.iter(choice) {
                reward.transitions.extend(parts_of.next(y).map(|target| (part, target, amount)));
            }
        }
        reward
    }
}

impl StatePart {
    pub fn state(self, choices: &Choices) -> usize {
        match self {
            Self::Choice(choice) => choices.owner(choice),
            Self::Chooser(state, _) => state,
        }
    }
}
