//! Equations measured from a reference node, to which the process returns often.
//!
//! Those of the other nodes are then well conditioned, however seldom the process ends. One extra
//! unknown is left, which a single return to the reference decides: the gain, or the offset from
//! which all values are measured. So a mean time of 1e100 keeps differences of 1.

use super::{Mode, PolicyIteration};
use crate::numeric::DoubleDouble;
use crate::propose::linear::Solver;
use crate::propose::unbounded::slack::Mixing;
use crate::propose::uniform::uniform_numbers;
use crate::runtime::Halting;

/// Each jump costs a double-double rounding of the values. This many leave them seven digits.
const MOST_JUMPS_WITHOUT_OFFSET: f64 = 1e-7 / DoubleDouble::ROUNDOFF;

/// A walk in search of a busy node is long enough to cross a queue with a drift a few times over.
const SHORTEST_WALK: usize = 200;
const JUMPS_PER_NODE: usize = 6;

/// The work of one jump of that walk, in transitions.
const WORK_PER_JUMP: usize = 16;

impl PolicyIteration<'_> {
    /// Starts to measure from an offset if the policy, whose equations `solver` has, takes too many
    /// jumps to do without. That spares the rounds that would fail. Says whether it did so.
    pub(super) fn take_offset_if_needed(&mut self, solver: &mut Solver) -> Halting<bool> {
        let Mode::Stopping { problem } = self.mode else { return Ok(false) };
        let may_change = self.slack.mixing == Mixing::Unknown && self.dynamics.discount == 0.0;
        if !may_change || !solver.is_slow_to_make() {
            return Ok(false);
        }
        let leaving = |node: usize| self.transitions(node).map(|(_, mass)| mass).sum();
        let rates: Vec<f64> = (0..self.nodes.count()).map(leaving).collect();
        let jumps = solver.solve(&rates, |_| 0.0, &mut self.plan, self.runtime)?;
        let most = (0..jumps.len()).max_by(|&a, &b| jumps[a].head.total_cmp(&jumps[b].head));
        let Some(slowest) = most.filter(|&node| jumps[node].head > MOST_JUMPS_WITHOUT_OFFSET)
        else {
            return Ok(false);
        };
        self.mode = Mode::Metastable { problem, offset: DoubleDouble::ZERO, reference: None };
        self.choose_reference(slowest)?;
        Ok(true)
    }

    /// If there is an offset, measures the values from a busy node near the largest of them.
    pub(super) fn renew_offset(&mut self) -> Halting {
        let Mode::Metastable { offset, .. } = self.mode else { return Ok(()) };
        let size = |x: usize| (self.values[x] + offset).head.abs();
        let largest = self.nodes.states_and_nodes().max_by(|a, b| size(a.0).total_cmp(&size(b.0)));
        self.choose_reference(largest.map_or(0, |(_, node)| node))
    }

    /// Takes a busy node near `start` as the reference, unless that one keeps its value.
    pub(super) fn choose_reference(&mut self, start: usize) -> Halting {
        let busiest = self.busiest_node(start)?;
        let representative = self.representatives[busiest];
        if let Mode::Metastable { reference, .. } | Mode::Average { reference, .. } = &mut self.mode
        {
            *reference = representative.map(|_| busiest);
        }
        self.factorised = None;
        let origin = representative.map_or(DoubleDouble::ZERO, |x| self.values[x]);
        self.nodes.open_states().iter().for_each(|&x| self.values[x] = self.values[x] - origin);
        self.raise_offset(origin);
        Ok(())
    }

    /// Raises the offset, if there is one, and lowers the given values to match.
    fn raise_offset(&mut self, rise: DoubleDouble) {
        let Mode::Metastable { offset, .. } = &mut self.mode else { return };
        *offset += rise;
        for (x, value) in self.values.iter_mut().enumerate() {
            if self.nodes.of(x).is_none() && value.head.is_finite() {
                *value = *value - rise;
            }
        }
    }

    /// How far the drift of `node` falls as the extra unknown rises by 1.
    pub(super) fn drift_sensitivity(&self, node: usize) -> f64 {
        match (self.mode, self.representatives[node]) {
            (Mode::Metastable { .. }, Some(_)) => {
                self.transitions(node).filter(|(to, _)| to.is_none()).map(|(_, mass)| mass).sum()
            }
            _ => 1.0,
        }
    }

    /// Changes the extra unknown to cancel the `residual` of the `reference`, and the other nodes'
    /// `corrections` to match.
    pub(super) fn balance(
        &mut self,
        reference: usize,
        residual: f64,
        corrections: &mut [DoubleDouble],
        sensitivities: &[DoubleDouble],
    ) {
        let after_one_jump = |values: &[DoubleDouble]| -> f64 {
            self.transitions(reference).filter_map(|(to, mass)| Some(mass * values[to?].head)).sum()
        };
        let residual_per_return = residual + after_one_jump(corrections);
        let sensitivity_per_return =
            self.drift_sensitivity(reference) + after_one_jump(sensitivities);
        let rise = residual_per_return / sensitivity_per_return;
        for (correction, &sensitivity) in corrections.iter_mut().zip(sensitivities) {
            *correction = *correction - sensitivity * rise;
        }
        match &mut self.mode {
            Mode::Average { gain, .. } => *gain += rise,
            _ => self.raise_offset(rise.into()),
        }
    }

    /// The node that a pseudo-random walk from `start` visits most in its second half.
    fn busiest_node(&self, start: usize) -> Halting<usize> {
        let nodes = self.nodes.count();
        let length = SHORTEST_WALK + JUMPS_PER_NODE * nodes;
        let mut visits = vec![0_u32; nodes];
        let mut node = start;
        for (jump, uniform) in (0..length).zip(uniform_numbers()) {
            self.runtime.spend(WORK_PER_JUMP)?;
            let mut transitions = self.transitions(node);
            let mut left = transitions.clone().map(|(_, mass)| mass).sum::<f64>() * uniform;
            let taken = transitions.find(|(_, mass)| {
                left -= mass;
                left <= 0.0
            });
            // The walk stays among the nodes, where the process would end.
            node = taken.and_then(|(to, _)| to).unwrap_or(node);
            visits[node] += u32::from(2 * jump >= length);
        }
        Ok((0..nodes).max_by_key(|&node| visits[node]).unwrap_or(start))
    }
}
