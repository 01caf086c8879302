//! The terms that a question adds to a set's least row, each rounded outward. These are the steps
//! in the proof of Lemma "Operator bound".

use crate::model::Discount;
use crate::numeric::rounding::operator::{
    ADDED_SUM_ROUNDING, ADDED_TERM_ROUNDING, DISCOUNTED_ROUNDING, JUMP_COST_ROUNDING,
    PRODUCT_UNDERFLOW,
};
use crate::numeric::{Lanes, UNDERFLOW};

/// A factor on all rewards, known within a relative `error`.
#[derive(Clone, Copy)]
pub(crate) struct RewardFactor {
    pub factor: Lanes,
    pub error: f64,
}

impl RewardFactor {
    pub const WHOLE: Self = Self { factor: Lanes::splat(1.0), error: 0.0 };
}

/// `bound` times the weight of the next discrete step.
#[inline(always)]
pub(super) fn discounted(bound: Lanes, discount: Discount, outward: Lanes) -> Lanes {
    let rounding_error = bound.abs() * discount.kept_scale * DISCOUNTED_ROUNDING;
    let underflow_error = bound.abs().if_positive(UNDERFLOW);
    bound * discount.kept + outward * (rounding_error + underflow_error)
}

/// `bound + factor * amount`, where `amount` is known within one rounding.
#[inline(always)]
pub(super) fn add_product(
    bound: Lanes,
    factor: RewardFactor,
    amount: Lanes,
    outward: Lanes,
) -> Lanes {
    let term = factor.factor * amount;
    let sum = bound + term;
    let term_error = term.abs() * (factor.error + ADDED_TERM_ROUNDING);
    let addition_error = sum.abs() * ADDED_SUM_ROUNDING;
    let underflow_error = amount.abs().if_positive(PRODUCT_UNDERFLOW);
    sum + outward * (term_error + addition_error + underflow_error)
}

/// What is needed to bound the cost of a jump that has a reward.
#[derive(Clone, Copy)]
pub(super) struct JumpCosts {
    pub discount: Discount,
    pub rewards: RewardFactor,
    pub outward: Lanes,
}

impl JumpCosts {
    /// `kept * difference + factor * reward`, where both arguments are known within one rounding.
    #[inline(always)]
    pub fn bound(&self, difference: Lanes, reward: f64) -> Lanes {
        let earned = self.rewards.factor * reward;
        let magnitude = difference.abs() * self.discount.kept_scale + earned.abs();
        let rounding_error = magnitude * JUMP_COST_ROUNDING;
        let factor_error = earned.abs() * self.rewards.error;
        let value_underflow_error = difference.abs().if_positive(UNDERFLOW);
        let reward_underflow_error = if reward == 0.0 { 0.0 } else { PRODUCT_UNDERFLOW };
        let error = rounding_error + factor_error + value_underflow_error + reward_underflow_error;
        difference * self.discount.kept + earned + self.outward * error
    }
}
