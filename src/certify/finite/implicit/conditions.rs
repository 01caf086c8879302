//! The conditions of Lemma "Error line", one state at a time and four control points at once.
//! Lemma "Checked conditions" has the rounding.

use super::difference::ForwardDifference;
use super::polynomial::{MOST_GROUPS, Polynomial, SizedLanes};
use crate::model::dynamics::Candidates;
use crate::model::policy::RowPolicy;
use crate::model::{Discount, Dynamics};
use crate::numeric::rounding::stiff::{CONDITION_ROUNDING, LOWERED_POINT, POINT_COST_ROUNDING};
use crate::numeric::{DoubleDouble, Lanes, UNDERFLOW, sum_error};
use crate::query::Side;
use crate::sets::{Hints, Request, Time};

/// One state's error at the start of a step and at its end. It is straight in between.
#[derive(Clone, Copy, Default)]
pub(crate) struct ErrorLine {
    pub first: DoubleDouble,
    pub last: DoubleDouble,
}

/// How one state fares at each control point. Only the polynomial's own groups are filled.
#[derive(Default)]
pub(crate) struct Margins {
    /// No less than the amount by which either condition fails. It is never NaN.
    pub misses: [Lanes; MOST_GROUPS],
    /// Roughly how far the frozen row is from the best one, beyond rounding. No bound needs it.
    pub regrets: [Lanes; MOST_GROUPS],
}

/// What the conditions are about. The caller has checked the sizes of all the numbers.
pub(super) struct Conditions<'a> {
    dynamics: &'a Dynamics<'a>,
    /// The sign of the rewards.
    sign: f64,
    frozen: &'a RowPolicy<'a>,
    request: Request<'a>,
    polynomial: &'a Polynomial,
    /// `None` stands for no error in any state. Neither end is negative.
    lines: Option<&'a [ErrorLine]>,
    /// One over the length of the step, within four roundings.
    pace: f64,
    /// In discrete time.
    difference: Option<ForwardDifference>,
    discount: Discount,
    shares: [[Lanes; 2]; MOST_GROUPS],
    /// For each control point, where mass that may go anywhere does best, if the set has any.
    candidates: Vec<Candidates>,
}

/// Memory that one state after another reuses.
#[derive(Default)]
pub(super) struct RowRoom {
    jumps: Vec<JumpTerms>,
    /// By group, and then by target.
    costs: Vec<Lanes>,
}

/// What one entry of a frozen row has at every control point.
struct JumpTerms {
    target: usize,
    mass: f64,
    reward: f64,
    /// The target's error less the source's, at both ends of the step, as far as a discount keeps it.
    spread: [f64; 2],
    /// The sum of the sizes of those three, and no less than `η`.
    size: f64,
}

/// Bounds on the flows `Σ q(y) (Δv + b)` of one state.
#[derive(Clone, Copy, Default)]
struct Flows {
    /// From below, for the frozen row at `w - z`.
    lowered: Lanes,
    /// From above, for the frozen row at `w + z`.
    raised: Lanes,
    /// How far rounding has moved each.
    noise: Lanes,
}

impl<'a> Conditions<'a> {
    pub fn new(
        dynamics: &'a Dynamics<'a>,
        side: Side,
        frozen: &'a RowPolicy<'a>,
        hints: &'a Hints,
        polynomial: &'a Polynomial,
        lines: Option<&'a [ErrorLine]>,
        length: f64,
    ) -> Self {
        let (pace, discount) = (1.0 / length, dynamics.discount_factors());
        let is_discrete = dynamics.model.time == Time::Discrete;
        let difference = is_discrete.then(|| ForwardDifference::new(length));
        let (sign, shares, candidates) = (side.sign(), polynomial.shares(), Vec::new());
        let request =
            Request { outward: Lanes::DOWNWARD, lanes: Lanes::COUNT, hints, first_hint: 0 };
        let mut all = Self {
            dynamics,
            sign,
            frozen,
            request,
            polynomial,
            lines,
            pace,
            difference,
            discount,
            shares,
            candidates,
        };
        if dynamics.model.open {
            let states = dynamics.model.states;
            let at = |j: usize| dynamics.candidates(0..states, |y| all.lowered_point(j, y)[0]);
            all.candidates = (0..=polynomial.degree()).map(at).collect();
        }
        all
    }

    /// How state `x` fares.
    #[inline(always)]
    pub fn of(&self, x: usize, room: &mut RowRoom) -> Margins {
        let model = self.dynamics.model;
        let groups = self.polynomial.groups();
        self.load_jumps(x, &mut room.jumps);
        let entries = room.jumps.len();
        if room.costs.len() < groups * entries {
            room.costs.resize(groups * entries, Lanes::ZERO);
        }
        let costs = &mut room.costs[..groups * entries];

        let mut flows = [Flows::default(); MOST_GROUPS];
        let mut least = [Lanes::ZERO; MOST_GROUPS];
        for group in 0..groups {
            let costs = &mut costs[group * entries..][..entries];
            flows[group] = self.frozen_flows(group, x, &room.jumps, costs);
            least[group] = flows[group].lowered;
        }
        if entries > 0 && !model.precise {
            if model.open {
                self.lower_costs_anywhere(x, costs);
            }
            model.set.least_in_lanes(x, costs, &mut least[..groups], self.request);
        }

        let mut margins = Margins::default();
        for group in 0..groups {
            let Flows { lowered, raised, noise } = flows[group];
            margins.misses[group] = self.miss(group, x, least[group], raised);
            margins.regrets[group] = lowered - least[group] - noise;
        }
        margins
    }

    #[inline(always)]
    fn line(&self, x: usize) -> ErrorLine {
        self.lines.map_or(ErrorLine::default(), |lines| lines[x])
    }

    /// A stopped state has no jumps.
    #[inline(always)]
    fn load_jumps(&self, x: usize, jumps: &mut Vec<JumpTerms>) {
        jumps.clear();
        if self.dynamics.is_stopped(x) {
            return;
        }
        jumps.extend(self.frozen.listed(x).map(
            #[inline(always)]
            |(target, mass)| {
                let reward = self.sign * self.dynamics.jump_reward(x, target);
                let spread = self.lines.map_or([0.0; 2], |lines| {
                    let [from, to] = [lines[x], lines[target]];
                    [to.first.minus_to_f64(from.first), to.last.minus_to_f64(from.last)]
                });
                let underflow_error = UNDERFLOW;
                let spread_size = (spread[0].abs() + spread[1].abs()) * self.discount.kept_scale;
                let size = spread_size + (reward.abs() + underflow_error);
                let spread = spread.map(|spread| spread * self.discount.kept);
                JumpTerms { target, mass, reward, spread, size }
            },
        ));
    }

    /// Also writes to `costs` a bound from below on the cost of each jump at `w - z`.
    #[inline(always)]
    fn frozen_flows(
        &self,
        group: usize,
        x: usize,
        jumps: &[JumpTerms],
        costs: &mut [Lanes],
    ) -> Flows {
        let [of_first, of_last] = self.shares[group];
        let [mut lowered, mut raised, mut magnitude] = [Lanes::ZERO; 3];
        for (jump, lowered_cost) in jumps.iter().zip(costs) {
            let SizedLanes { value, size } = self.polynomial.difference(group, x, jump.target);
            let cost = value * self.discount.kept + jump.reward;
            let spread = of_first * jump.spread[0] + of_last * jump.spread[1];
            let size = size * self.discount.kept_scale + jump.size;
            let cost_error = size * POINT_COST_ROUNDING;
            *lowered_cost = (cost - spread) - cost_error;
            lowered += *lowered_cost * jump.mass;
            raised += ((cost + spread) + cost_error) * jump.mass;
            magnitude += size * jump.mass;
        }
        let row_error = magnitude * sum_error(jumps.len());
        Flows { lowered: lowered - row_error, raised: raised + row_error, noise: row_error }
    }

    /// Replaces the costs of the entries that may go anywhere, by Lemma "Anywhere".
    fn lower_costs_anywhere(&self, x: usize, costs: &mut [Lanes]) {
        let model = self.dynamics.model;
        let targets = model.set.targets(x);
        let degree = self.polynomial.degree() as f64;
        for (j, candidates) in self.candidates.iter().enumerate() {
            let [_, from] = self.lowered_point(j, x);
            let cost = |y: usize| {
                let difference = self.lowered_point(j, y)[0].minus_to_f64(from) / degree;
                let reward = self.sign * self.dynamics.jump_reward(x, y);
                let cost_error = POINT_COST_ROUNDING
                    * (difference.abs() * self.discount.kept_scale + reward.abs());
                difference * self.discount.kept + reward - cost_error
            };
            let (least, _) = self.dynamics.resolve(x, model.states, candidates, cost);
            let of_group = &mut costs[j / Lanes::COUNT * targets.len()..];
            for (cost, _) in
                of_group.iter_mut().zip(targets).filter(|e| *e.1 as usize == model.states)
            {
                cost[j % Lanes::COUNT] = least;
            }
        }
    }

    /// Bounds from below and above on control point `j` of `w - z` in state `x`, times the degree.
    /// That needs no quotient, and so keeps 32 digits. A long step multiplies what is lost by its ticks.
    fn lowered_point(&self, j: usize, x: usize) -> [DoubleDouble; 2] {
        let (degree, line) = (self.polynomial.degree(), self.line(x));
        let point = self.polynomial.point(j, x) * degree as f64;
        let error = line.first * (degree - j) as f64 + line.last * j as f64;
        let rounding_error = LOWERED_POINT * (point.head.abs() + error.head + UNDERFLOW);
        let lowered = point - error;
        [lowered - rounding_error, lowered + rounding_error]
    }

    /// The control points of `z` in state `x`, within four roundings.
    #[inline(always)]
    fn error_points(&self, group: usize, x: usize) -> Lanes {
        let [of_first, of_last] = self.shares[group];
        let line = self.line(x);
        of_first * line.first.head + of_last * line.last.head
    }

    /// No less than both `(w - z)' - G(w - z)` and `G_π(w + z) - (w + z)'`, given a bound from
    /// below on the `least` flows at `w - z`, and one from above on the `raised` flows at `w + z`.
    #[inline(always)]
    fn miss(&self, group: usize, x: usize, least: Lanes, raised: Lanes) -> Lanes {
        let discount = self.discount.drain;
        let reward = self.sign * self.dynamics.reward(x);
        let (points, errors) = (self.polynomial.rounded(group, x), self.error_points(group, x));
        let rise = match &self.difference {
            Some(difference) => difference.rise(self.polynomial, group, x),
            None => self.polynomial.rise(group, x),
        };
        let line = self.line(x);
        let growth = line.last.minus_to_f64(line.first) * self.pace;

        // What `w` has beyond its flows, and what `z` has.
        let excess = rise.value * self.pace + (points * discount - reward);
        let allowance = errors * discount + growth;
        let underflow_error = UNDERFLOW;
        let drained = (points.abs() + errors + underflow_error) * discount;
        let size = rise.size * self.pace + drained + (reward.abs() + growth.abs());
        let with_rounding = |miss: Lanes, flows: Lanes| {
            let rounding_error = (size + flows.abs()) * CONDITION_ROUNDING;
            let underflow_error = UNDERFLOW;
            let miss = miss + (rounding_error + underflow_error);
            miss.if_below(Lanes::splat(f64::INFINITY), miss, Lanes::splat(f64::INFINITY))
        };
        let below = with_rounding((excess - least) - allowance, least);
        let above = with_rounding((raised - excess) - allowance, raised);
        below.max(above)
    }
}

#[cfg(test)]
mod tests;
