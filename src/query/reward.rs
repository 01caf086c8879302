//! Rewards for time in a state, and for jumps.

use crate::error::{Error, ErrorKind, Result, check_each, check_finite, check_length};
use crate::model::JumpRewards;
use crate::model::jump_rewards::Jumps;

/// What a process earns as it runs.
#[derive(Debug, Clone, PartialEq)]
pub struct Reward {
    pub(crate) rates: Vec<f64>,
    pub(crate) jumps: Vec<Jumps>,
    pub(crate) transitions: Vec<(usize, usize, f64)>,
    pub(crate) actions: Vec<(usize, usize, f64)>,
    pub(crate) outcomes: Vec<(usize, usize, usize, f64)>,
    /// The phases that are jumps with a reward of their own.
    pub(crate) at_jumps: Vec<(usize, Reward)>,
}

impl Reward {
    /// Earns `rates[x]` for each unit of time, or each step, in state `x`.
    pub fn new(rates: Vec<f64>) -> Self {
        let (jumps, transitions, at_jumps) = Default::default();
        Self { rates, jumps, transitions, actions: Vec::new(), outcomes: Vec::new(), at_jumps }
    }

    /// Also earns `amount` at each transition from a state in `sources` to one in `targets`.
    pub fn with_jumps(mut self, sources: Vec<bool>, targets: Vec<bool>, amount: f64) -> Self {
        self.jumps.push(Jumps { ends: [sources, targets], amount });
        self
    }

    /// Also earns `amount` at each transition listed as `(source, target, amount)`.
    pub fn with_transitions(mut self, list: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        self.transitions.extend(list);
        self
    }

    /// In a [decision process](crate::Decisions), earns `rate` in place of the state's own while an action
    /// is taken, for each `(state, action, rate)`.
    pub fn with_actions(mut self, list: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        self.actions.extend(list);
        self
    }

    /// In a decision process, also earns `amount` when an action leads to a target, for each
    /// `(state, action, target, amount)`.
    pub fn with_outcomes(
        mut self,
        list: impl IntoIterator<Item = (usize, usize, usize, f64)>,
    ) -> Self {
        self.outcomes.extend(list);
        self
    }

    /// Earns `reward` instead at one [`Phase::Jump`](crate::Phase::Jump), whose index among all the
    /// phases is `phase`. A jump takes no time, so the rates of `reward` must be 0.
    pub fn with_jump_phase(mut self, phase: usize, reward: Self) -> Self {
        self.at_jumps.push((phase, reward));
        self
    }

    /// Checks the reward, and tabulates its jumps if it has any.
    pub(crate) fn jump_rewards(&self, states: usize) -> Result<Option<JumpRewards>> {
        if !self.actions.is_empty() || !self.outcomes.is_empty() {
            let problem = "the reward depends on actions, which a chain doesn't have; ask a decision \
                           process, or restate the query for its policy";
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        check_each("reward", &self.rates, states, check_finite)?;
        for jumps in &self.jumps {
            check_finite("reward for a jump", jumps.amount)?;
            jumps.ends.iter().try_for_each(|end| check_length("event", end.len(), states))?;
        }
        if self.jumps.is_empty() && self.transitions.is_empty() {
            return Ok(None);
        }
        JumpRewards::new(states, &self.jumps, &self.transitions).map(Some)
    }
}

/// A reward that is summed over time, with where it ends and how it is discounted.
///
/// ```
/// use imarkov::{Accumulation, Reward};
///
/// let income = Reward::new(vec![100.0, 60.0, 0.0]);
/// let until_failure = Accumulation::of(income).until(vec![false, false, true]).discounted(0.05);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Accumulation {
    pub(crate) reward: Reward,
    pub(crate) until: Option<Vec<bool>>,
    pub(crate) discount_rate: f64,
    pub(crate) discount_factor: Option<f64>,
}

impl Accumulation {
    /// All of `reward`, without a discount.
    pub fn of(reward: Reward) -> Self {
        Self { reward, until: None, discount_rate: 0.0, discount_factor: None }
    }

    /// Ends when the process first reaches one of the `states`.
    pub fn until(self, states: impl Into<Vec<bool>>) -> Self {
        Self { until: Some(states.into()), ..self }
    }

    /// Gives what is earned at time `s` the weight `exp(-rate * s)`.
    pub fn discounted(self, rate: f64) -> Self {
        Self { discount_rate: rate, ..self }
    }

    /// Gives it the weight `factor.powf(s)` instead, for a factor above 0 and at most 1. A query with both kinds
    /// of discount is refused.
    pub fn discounted_by_factor(self, factor: f64) -> Self {
        Self { discount_factor: Some(factor), ..self }
    }
}

impl From<Reward> for Accumulation {
    fn from(reward: Reward) -> Self {
        Self::of(reward)
    }
}

impl From<&Reward> for Accumulation {
    fn from(reward: &Reward) -> Self {
        Self::of(reward.clone())
    }
}
