//! The amounts of several rewards, side by side, so that they can be combined one by one.
//!
//! An *amount* is what a state earns, or an action, a listed transition, or the jumps between two events. A
//! function is treated as a reward with only the first kind.

use std::collections::{BTreeSet, HashMap};

use super::{Accumulation, Query, Reward};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::checkpoint;

/// What one of the rewards, by its index, gives to an amount.
pub(super) type Share = (usize, f64);

/// Every amount that any of some rewards has, in the order of [`Reward::amounts_mut`].
pub(super) struct AmountTable {
    /// Has them all, with the value 0.
    blank: Reward,
    /// Where the shares of each end.
    ends: Vec<usize>,
    /// None is 0.
    shares: Vec<Share>,
}

impl AmountTable {
    /// A reward may have no rates at all, in place of zeros for the `states`.
    pub fn new(states: usize, rewards: &[&Reward]) -> Self {
        let mut table =
            Self { blank: Reward::new(Vec::new()), ends: Vec::new(), shares: Vec::new() };
        table.blank = table.add(states, rewards);
        table
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Share]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.shares[start..end])
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The reward with one of the `values` for each row.
    pub fn reward(&self, values: impl IntoIterator<Item = f64>) -> Reward {
        let mut reward = self.blank.clone();
        reward.amounts_mut().zip(values).for_each(|(amount, value)| *amount = value);
        reward
    }

    /// Adds the rows of the `rewards`, and returns their blank.
    fn add(&mut self, states: usize, rewards: &[&Reward]) -> Reward {
        let numbered = || rewards.iter().copied().enumerate();
        let mut blank = Reward::new(vec![0.0; states]);
        let with_rates: Vec<_> = numbered().filter(|(_, own)| !own.rates.is_empty()).collect();
        for x in 0..states {
            self.add_row(with_rates.iter().map(|&(i, own)| (i, own.rates[x])));
        }

        let (mut known, mut of_jumps) = (HashMap::new(), Vec::new());
        for (i, jumps) in numbered().flat_map(|(i, own)| own.jumps.iter().map(move |j| (i, j))) {
            let place = *known.entry(&jumps.ends).or_insert_with(|| {
                blank.jumps.push(jumps.clone());
                blank.jumps.len() - 1
            });
            of_jumps.push((place, (i, jumps.amount)));
        }
        self.add_keyed(of_jumps);

        let listed = numbered().flat_map(|(i, own)| {
            own.transitions.iter().map(move |&(x, y, amount)| ((x, y), (i, amount)))
        });
        blank.transitions = self.add_keyed(listed).into_iter().map(|(x, y)| (x, y, 0.0)).collect();

        let listed = numbered().flat_map(|(i, own)| {
            own.outcomes.iter().map(move |&(x, action, y, amount)| ((x, action, y), (i, amount)))
        });
        let outcomes = self.add_keyed(listed).into_iter();
        blank.outcomes = outcomes.map(|(x, action, y)| (x, action, y, 0.0)).collect();

        blank.actions = self.add_actions(rewards);

        // A reward that has none of its own for a jump between phases earns there as usual.
        let phases = rewards.iter().flat_map(|own| &own.at_jumps).map(|(phase, _)| *phase);
        for phase in phases.collect::<BTreeSet<_>>() {
            let at_jump = |own: &&Reward| match own.at_jumps.iter().find(|at| at.0 == phase) {
                Some((_, reward)) => reward.clone(),
                None => Reward { rates: Vec::new(), at_jumps: Vec::new(), ..Reward::clone(own) },
            };
            let at_jumps: Vec<Reward> = rewards.iter().map(at_jump).collect();
            blank.at_jumps.push((phase, self.add(states, &at_jumps.iter().collect::<Vec<_>>())));
        }
        blank
    }

    /// An action that a reward doesn't list earns the rate of its state.
    fn add_actions(&mut self, rewards: &[&Reward]) -> Vec<(usize, usize, f64)> {
        let by_choice = |own: &&Reward| -> HashMap<(usize, usize), f64> {
            own.actions.iter().map(|&(x, action, rate)| ((x, action), rate)).collect()
        };
        let listed: Vec<_> = rewards.iter().map(by_choice).collect();
        let choices: BTreeSet<(usize, usize)> =
            listed.iter().flat_map(HashMap::keys).copied().collect();
        for choice in &choices {
            self.add_row(rewards.iter().zip(&listed).enumerate().filter_map(
                |(i, (own, listed))| Some((i, *listed.get(choice).or(own.rates.get(choice.0))?)),
            ));
        }
        choices.into_iter().map(|(x, action)| (x, action, 0.0)).collect()
    }

    /// Adds a row for each distinct key, and returns those keys.
    fn add_keyed<K: Ord + Copy>(&mut self, shares: impl IntoIterator<Item = (K, Share)>) -> Vec<K> {
        let mut shares: Vec<(K, Share)> = shares.into_iter().collect();
        shares.sort_by_key(|share| share.0);
        let add_row = |row: &[(K, Share)]| {
            self.add_row(row.iter().map(|share| share.1));
            row[0].0
        };
        shares.chunk_by(|a, b| a.0 == b.0).map(add_row).collect()
    }

    fn add_row(&mut self, shares: impl Iterator<Item = Share>) {
        self.shares.extend(shares.inspect(|_| checkpoint(1)).filter(|share| share.1 != 0.0));
        self.ends.push(self.shares.len());
    }
}

impl Reward {
    /// Every amount, with the rates first.
    pub(super) fn amounts_mut(&mut self) -> Box<dyn Iterator<Item = &mut f64> + '_> {
        let Self { rates, jumps, transitions, actions, outcomes, at_jumps } = self;
        Box::new(
            (rates.iter_mut())
                .chain(jumps.iter_mut().map(|jumps| &mut jumps.amount))
                .chain(transitions.iter_mut().map(|listed| &mut listed.2))
                .chain(outcomes.iter_mut().map(|listed| &mut listed.3))
                .chain(actions.iter_mut().map(|listed| &mut listed.2))
                .chain(at_jumps.iter_mut().flat_map(|(_, reward)| reward.amounts_mut())),
        )
    }
}

impl Query {
    /// The reward, or the function as one. The query must be that of a single phase.
    pub(crate) fn payoff(&self) -> Result<Reward> {
        match self {
            Self::Expectation(function)
            | Self::JointExpectation { function, .. }
            | Self::Posterior { function, .. } => Ok(Reward::new(function.clone())),
            Self::Accumulated(Accumulation { reward, .. }) | Self::TimeAverage(reward) => {
                Ok(reward.clone())
            }
            Self::HittingProbability { .. } => Err(Error::new(
                ErrorKind::Unsupported,
                "a hitting probability has no function or reward that could be uncertain",
            )),
            Self::ByPhase(_) => {
                Err(Error::new(ErrorKind::Unsupported, "queries by phase can't be nested"))
            }
        }
    }

    /// The same query with another [`payoff`](Self::payoff), if it has one.
    pub(super) fn with_payoff(&self, payoff: Reward) -> Self {
        let mut query = self.clone();
        match &mut query {
            Self::Expectation(function)
            | Self::JointExpectation { function, .. }
            | Self::Posterior { function, .. } => *function = payoff.rates,
            Self::Accumulated(Accumulation { reward, .. }) | Self::TimeAverage(reward) => {
                *reward = payoff;
            }
            Self::HittingProbability { .. } | Self::ByPhase(_) => {}
        }
        query
    }

    /// Whether the amounts of this query and of the same one rounded `up` have one sign, and are equal or are
    /// neighbours among the normal floats.
    pub(crate) fn is_nearly_proportional(&self, up: &Self) -> Result<bool> {
        let (mut least, mut most, mut are_near) = (0.0_f64, 0.0_f64, true);
        for (down, up) in self.phases().iter().zip(up.phases()) {
            for (&mut low, &mut high) in
                down.payoff()?.amounts_mut().zip(up.payoff()?.amounts_mut())
            {
                (least, most) = (least.min(low), most.max(high));
                are_near &=
                    low == high || (low.is_normal() && high.is_normal() && high == low.next_up());
            }
        }
        Ok(are_near && (least == 0.0 || most == 0.0))
    }

    /// The query of each running phase, or else this one alone.
    pub(super) fn phases(&self) -> &[Self] {
        match self {
            Self::ByPhase(queries) => queries,
            _ => std::slice::from_ref(self),
        }
    }

    /// The query that has these [`phases`](Self::phases) in place of its own.
    pub(super) fn with_phases(&self, mut phases: Vec<Self>) -> Self {
        if matches!(self, Self::ByPhase(_)) { Self::ByPhase(phases) } else { phases.remove(0) }
    }
}
