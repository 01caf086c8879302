//! Policy evaluation, by iterative refinement of values in double length.

use super::{Factorised, Mode, PolicyIteration};
use crate::certify::residual::Toward;
use crate::model::Discount;
use crate::propose::linear::{LinearSystem, Solver};
use crate::propose::unbounded::slack::Slack;
use crate::runtime::{Halt, Halting};
use crate::sets::Rows;

/// A correction gains about ten digits, so only a solver that fails needs this many. After half of
/// them, an iterative solver gives way to elimination.
const MOST_CORRECTIONS: usize = 12;

/// The part of its slack by which an equation may be missed. The rest is left for the check.
const TOLERANCE: f64 = 0.4;

/// The part of that tolerance for which a correction aims, so that it does land within it.
const AIM: f64 = 0.5;

/// Sensitivities only steer corrections, which are repeated, so a few digits are enough.
const SENSITIVITY_TOLERANCE: f64 = 1e-6;

/// A larger correction means singular equations, and its product with a rate could overflow.
const LARGEST_CORRECTION: f64 = 1e200;

/// For each node, how far its drift is from its slack, and how far it may be.
struct Misses {
    residuals: Vec<f64>,
    tolerances: Vec<f64>,
}

impl Misses {
    fn are_tolerable(&self) -> bool {
        self.residuals.iter().zip(&self.tolerances).all(|(residual, most)| residual.abs() <= *most)
    }
}

impl PolicyIteration<'_> {
    /// Solves the policy's equations, so that the values err `toward` one side. Returns false if
    /// they have no finite solution.
    pub fn evaluate(&mut self, toward: Toward) -> Halting<bool> {
        if self.factorised.is_none() {
            self.renew_offset()?;
        }
        self.impose_final_values(toward);
        let is_solved = self.correct_values(toward)?;
        // A change of the offset has moved them, with rounding.
        self.impose_final_values(toward);
        if !is_solved {
            self.shortfall = Some(Halt::Breakdown);
        }
        Ok(is_solved)
    }

    /// Gives their values to the states that aren't open, and an end of its payoff to each node
    /// that stops.
    pub(super) fn impose_final_values(&mut self, toward: Toward) {
        let Some(problem) = self.mode.problem() else { return };
        let offset = self.offset();
        for (x, value) in self.values.iter_mut().enumerate() {
            let known = match self.nodes.of(x) {
                None => problem.given(x),
                Some(node) if self.representatives[node].is_some() => None,
                Some(node) => problem.payoff(node).map(|payoff| match toward {
                    Toward::Below => payoff.low,
                    Toward::Above => payoff.high,
                }),
            };
            if let Some(known) = known {
                *value = offset.measure(known);
            }
        }
    }

    fn correct_values(&mut self, toward: Toward) -> Halting<bool> {
        let factorised = match self.factorised.take() {
            Some(factorised) => Some(factorised),
            None => self.factorise()?,
        };
        let Some(Factorised { mut solver, sensitivities }) = factorised else { return Ok(false) };
        let has_offset = matches!(self.mode, Mode::Metastable { .. });
        for attempt in 0..MOST_CORRECTIONS {
            let misses = self.misses(toward, &solver)?;
            if misses.are_tolerable() {
                break;
            }
            if attempt == MOST_CORRECTIONS / 2 {
                solver.escalate(&mut self.plan, self.runtime)?;
            }
            let Misses { mut residuals, tolerances } = misses;
            let at_reference =
                self.mode.reference().map(|node| (node, std::mem::take(&mut residuals[node])));
            let aim = |node: usize| AIM * tolerances[node];
            let mut corrections = solver.solve(&residuals, aim, &mut self.plan, self.runtime)?;
            if let Some((reference, residual)) = at_reference {
                self.balance(reference, residual, &mut corrections, &sensitivities);
            }
            if !corrections.iter().all(|correction| correction.head.abs() < LARGEST_CORRECTION) {
                return Ok(false);
            }
            for (x, node) in self.nodes.states_and_nodes() {
                // A node that keeps its value must still make up for a change of the offset.
                if self.representatives[node].is_some() || has_offset {
                    self.values[x] += corrections[node];
                }
            }
        }
        self.factorised = Some(Factorised { solver, sensitivities });
        Ok(true)
    }

    /// `None` if the equations are singular.
    fn factorise(&mut self) -> Halting<Option<Factorised>> {
        let Some(mut solver) = Solver::new(self.system(), &mut self.plan, self.runtime)? else {
            return Ok(None);
        };
        if self.take_offset_if_needed(&mut solver)? {
            // Factors can fill much of the memory.
            drop(solver);
            return self.factorise();
        }
        let mut sensitivities = Vec::new();
        if let Some(reference) = self.mode.reference() {
            let sources: Vec<f64> = (0..self.nodes.count())
                .map(|node| if node == reference { 0.0 } else { self.drift_sensitivity(node) })
                .collect();
            let tolerance = |node: usize| SENSITIVITY_TOLERANCE * sources[node];
            sensitivities = solver.solve(&sources, tolerance, &mut self.plan, self.runtime)?;
        }
        Ok(Some(Factorised { solver, sensitivities }))
    }

    /// The policy's equations, in which the process also ends at the reference node. That node, and
    /// each that keeps its value, has an equation in its own unknown alone.
    fn system(&self) -> LinearSystem {
        let Discount { kept, drain, .. } = self.dynamics.discount_factors();
        let reference = self.mode.reference();
        let mut rates = Rows::empty();
        let mut exits = vec![drain; self.nodes.count()];
        for (node, exit) in exits.iter_mut().enumerate() {
            if self.representatives[node].is_none() || reference == Some(node) {
                *exit = 1.0;
            } else {
                for (to, mass) in self.transitions(node) {
                    match to.filter(|&to| reference != Some(to)) {
                        Some(to) => rates.push(to as u32, kept * mass),
                        None => *exit += kept * mass,
                    }
                }
            }
            rates.end_row();
        }
        LinearSystem { rates, exits }
    }

    fn misses(&self, toward: Toward, solver: &Solver) -> Halting<Misses> {
        let residual =
            self.mode.residual(&self.dynamics, self.side, self.nodes.open_states(), &self.values);
        let resolution = self.slack.resolution(self.improvements);
        // Elimination gets the last digits at no extra work.
        let slack =
            if solver.is_exact() { Slack { relative: 0.0, ..self.slack } } else { self.slack };
        self.runtime.count(1);
        let miss = |representative: &Option<usize>| {
            let Some(x) = *representative else { return Ok((0.0, 0.0)) };
            self.runtime.spend(4 + 2 * self.dynamics.model.set.targets(x).len())?;
            let drift = residual.drift(x, self.policy.row(x));
            let slack = slack.of_row(&drift, resolution * self.values[x].head.abs());
            let miss = drift.value + toward.sign() * slack;
            let tolerance = TOLERANCE * slack;
            // An equation that is close enough is left alone, lest its rounding disturb finer ones.
            Ok((if miss.abs() <= AIM * tolerance { 0.0 } else { miss }, tolerance))
        };
        let (residuals, tolerances) =
            self.representatives.iter().map(miss).collect::<Halting<_>>()?;
        Ok(Misses { residuals, tolerances })
    }
}
