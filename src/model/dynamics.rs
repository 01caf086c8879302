//! A model with what one question adds to it: rewards, states where the process stops, a discount.

use smallvec::SmallVec;

use super::{JumpRewards, Model};
use crate::numeric::Enclosure;
use crate::sets::Time;

/// In continuous time the value `v` obeys
/// `v'(x) = r(x) - discount v(x) + min Σ q(y) (v(y) - v(x) + b(x, y))`,
/// and in discrete time `next(x) = r(x) + min Σ p(y) (exp(-discount) v(y) + b(x, y))`.
/// A stopped state stays where it is, and still earns its `r`. Lemma "Optimal value" says that this
/// is the exact lower bound, and Lemma "Operator laws" gives what solvers may assume of it.
#[derive(Clone, Copy)]
pub(crate) struct Dynamics<'a> {
    pub model: &'a Model,
    /// Each state's `r`, within one rounding.
    pub rewards: Option<&'a [f64]>,
    pub jump_rewards: Option<&'a JumpRewards>,
    /// Whether staying put is a transition that can earn a jump reward.
    pub loops_count: bool,
    pub stopped: Option<&'a [bool]>,
    pub discount: f64,
}

/// What a discount rate `α` puts in the drift `r(x) - drain v(x) + Σ q(y) (kept Δv + b(x, y))`.
#[derive(Clone, Copy)]
pub(crate) struct Discount {
    /// `exp(-α)` in discrete time, and 1 in continuous time.
    pub kept: f64,
    /// The error of `kept` is at most two roundings of this. It is `kept`, unless that underflows.
    pub kept_scale: f64,
    /// `1 - exp(-α)` in discrete time, and `α` in continuous time; within two roundings.
    pub drain: f64,
}

impl Discount {
    pub fn new(time: Time, rate: f64) -> Self {
        if time == Time::Continuous || rate == 0.0 {
            return Self { kept: 1.0, kept_scale: 1.0, drain: rate };
        }
        let kept = (-rate).exp();
        let underflow_error = (f64::MIN_POSITIVE - kept).max(0.0);
        Self { kept, kept_scale: kept + underflow_error, drain: -(-rate).exp_m1() }
    }
}

/// The states among which an entry that may go anywhere finds its best target.
pub(crate) type Candidates = SmallVec<[usize; 4]>;

impl<'a> Dynamics<'a> {
    pub fn plain(model: &'a Model) -> Self {
        let loops_count = model.time == Time::Discrete;
        Self { model, rewards: None, jump_rewards: None, loops_count, stopped: None, discount: 0.0 }
    }

    pub fn discount_factors(&self) -> Discount {
        Discount::new(self.model.time, self.discount)
    }

    /// No less than an `exit_rate` plus the discount rate.
    pub fn with_discount(&self, exit_rate: f64) -> f64 {
        (Enclosure::point(exit_rate) + Enclosure::point(self.discount)).high
    }

    #[inline(always)]
    pub fn reward(&self, state: usize) -> f64 {
        self.rewards.map_or(0.0, |rewards| rewards[state])
    }

    #[inline(always)]
    pub fn is_stopped(&self, state: usize) -> bool {
        self.stopped.is_some_and(|stopped| stopped[state])
    }

    #[inline(always)]
    pub fn jump_reward(&self, source: usize, target: usize) -> f64 {
        match self.jump_rewards {
            Some(jump_rewards) if source != target || self.loops_count => {
                jump_rewards.between(source, target)
            }
            _ => 0.0,
        }
    }

    /// Whether some transition from `state` has a jump reward.
    pub fn has_jump_rewards(&self, state: usize) -> bool {
        let Some(jump_rewards) = self.jump_rewards.filter(|_| !self.is_stopped(state)) else {
            return false;
        };
        self.model.set.targets(state).iter().any(|&y| match y as usize {
            y if y == self.model.states => jump_rewards.from(state).any(|reward| reward != 0.0),
            y => self.jump_reward(state, y) != 0.0,
        })
    }

    /// Whether values only ever mix, so that they stay between their least and greatest.
    pub fn only_mixes(&self) -> bool {
        self.jump_rewards.is_none()
            && self.discount == 0.0
            && self.rewards.into_iter().flatten().all(|&r| r == 0.0)
    }

    /// The two least of `states` for each kind of target. The second serves a source that is itself
    /// the first, since staying put may earn nothing. See Lemma "Anywhere".
    pub fn candidates<V: PartialOrd>(
        &self,
        states: impl Iterator<Item = usize>,
        value: impl Fn(usize) -> V,
    ) -> Candidates {
        if !self.model.open {
            return Candidates::new();
        }
        let mut best = vec![[None; 2]; self.jump_rewards.map_or(1, JumpRewards::kinds)];
        for y in states {
            let pair = &mut best[self.jump_rewards.map_or(0, |jump_rewards| jump_rewards.kind(y))];
            let beats = |held: Option<usize>| held.is_none_or(|held| value(y) < value(held));
            if beats(pair[1]) {
                *pair = if beats(pair[0]) { [Some(y), pair[0]] } else { [pair[0], Some(y)] };
            }
        }
        best.into_iter().flatten().flatten().collect()
    }

    /// The cost of a listed `target` of `source`, and the state that it stands for. For an entry
    /// that may go anywhere, that is the cheapest of the `candidates` and `source` itself.
    #[inline(always)]
    pub fn resolve(
        &self,
        source: usize,
        target: usize,
        candidates: &[usize],
        cost: impl Fn(usize) -> f64,
    ) -> (f64, usize) {
        if target < self.model.states {
            return (cost(target), target);
        }
        let costs = candidates.iter().map(|&y| (cost(y), y));
        costs.fold((cost(source), source), |best, next| if next.0 < best.0 { next } else { best })
    }
}
