//! Policy improvement, from the rows that a check reports.

use std::ops::ControlFlow;

use super::{Criterion, Mode, PolicyIteration};
use crate::certify::residual::Toward;
use crate::certify::unbounded::drifts::{Report, Violation, least_drift};
use crate::model::policy::{Change, Choice};
use crate::numeric::DoubleDouble;
use crate::propose::unbounded::slack::SHARP_IMPROVEMENTS;
use crate::runtime::Halting;

/// The outcome of one improvement.
pub(crate) struct Improvement<T> {
    /// What the check returned.
    pub verdict: T,
    /// The greatest change to any node.
    pub change: Change,
    pub changed_nodes: Vec<usize>,
}

impl PolicyIteration<'_> {
    /// Hands the values to `check`. Each node adopts the row of least drift that it reports.
    pub fn improve<T>(
        &mut self,
        check: impl FnOnce(&[DoubleDouble], &mut Report) -> Halting<T>,
    ) -> Halting<Improvement<T>> {
        self.improvements += 1;
        let is_slow = self.factorised.as_ref().is_some_and(|last| last.solver.is_slow_to_make());
        let mut least_drifts = vec![0.0; self.nodes.count()];
        let mut greatest_change = Change::None;
        let mut changed_nodes = Vec::new();
        let verdict = check(&self.values, &mut |Violation { state, drift, row }| {
            let Some(node) = self.nodes.of(state).filter(|&node| drift < least_drifts[node]) else {
                return;
            };
            least_drifts[node] = drift;
            let mut change = self.policy.adopt(state, row);
            if self.representatives[node].replace(state) != Some(state) {
                change = Change::Support;
            }
            if change > Change::None {
                greatest_change = greatest_change.max(change);
                changed_nodes.push(node);
                self.factorised = None;
            }
        })?;
        if is_slow && greatest_change > Change::None && self.improvements <= SHARP_IMPROVEMENTS {
            self.adopt_slight_gains()?;
        }
        Ok(Improvement { verdict, change: greatest_change, changed_nodes })
    }

    /// Gives each representative its best row, even if it gains less than the slack, provided that
    /// it keeps all its transitions.
    ///
    /// A gain that fades with the distance from a boundary would otherwise be taken up a strip at a
    /// time, each at the price of a factorisation.
    fn adopt_slight_gains(&mut self) -> Halting {
        let Self { dynamics, side, runtime, .. } = *self;
        let residual = self.mode.residual(&dynamics, side, self.nodes.open_states(), &self.values);
        let mut best = Choice::default();
        runtime.count(1);
        for &x in self.representatives.iter().flatten() {
            runtime.spend(4 + 4 * dynamics.model.set.targets(x).len())?;
            residual.least(x, Toward::Below, &mut best);
            let target = |(y, _): (usize, f64)| y;
            if best.entries(dynamics.model, x).map(target).eq(self.policy.row(x).map(target)) {
                self.policy.adopt(x, &best);
            }
        }
        Ok(())
    }

    /// Improves the policy under `discount` until it is stable. Nothing is proved.
    pub fn optimise_discounted(&mut self, discount: f64, most_steps: usize) -> Halting {
        self.restart(Mode::Discounted, discount);
        self.iterate(&mut UntilStable, most_steps)
    }

    /// Gives the iteration for a gain the policy that is best under `discount` to start from.
    pub fn warm_up(&mut self, discount: f64, most_steps: usize) -> Halting {
        // A poor start is no reason for a poor end.
        let shortfall = self.shortfall;
        self.optimise_discounted(discount, most_steps)?;
        self.shortfall = shortfall;
        self.clear_values();
        self.restart(Mode::Average { gain: DoubleDouble::ZERO, reference: None }, 0.0);
        Ok(())
    }
}

/// Goes on while any row changes.
struct UntilStable;

impl Criterion for UntilStable {
    fn improve(&mut self, iteration: &mut PolicyIteration) -> Halting<ControlFlow<()>> {
        let PolicyIteration { dynamics, side, mode, runtime, .. } = *iteration;
        let states = iteration.nodes.open_states().to_vec();
        let improvement = iteration.improve(|values, report| {
            let residual = mode.residual(&dynamics, side, &states, values);
            least_drift(dynamics.model, &residual, &states, runtime, report)
        })?;
        let is_stable = improvement.change == Change::None;
        Ok(if is_stable { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}
