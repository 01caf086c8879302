//! The equations of a [layered chain](super::layers), which say how the unknowns should move.
//!
//! They are measured from a *reference* to which the process returns often, so they are well
//! conditioned however seldom it ends. One unknown is left, which a single return decides: the gain,
//! or else the value at the reference.

use super::layers::LayeredChain;
use crate::certify::periodic::Level;
use crate::model::graph::Graph;
use crate::numeric::DoubleDouble;
use crate::propose::linear::{LinearMethod, LinearSystem, Solver, occupancy};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Rows;

/// Visits are counted over about the inverse of this many cycles.
const ENDING_OF_VISITS: f64 = 1e-12;

/// The equations only steer steps that are repeated, so this part of a right-hand side may be left.
const RESIDUAL_LEFT: f64 = 1e-3;

/// Two chains are the same if no rate differs by more than this part of itself.
const SAME_WITHIN: f64 = 1e-9;

/// A value shares the base of the reference if it is within this part of that.
const NEAR_THE_REFERENCE: f64 = 0.5;

/// What is sought.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sought {
    /// The values of a stopping problem.
    Values,
    /// A gain, and biases.
    Gain,
}

pub(super) struct LinearCycle<'a> {
    sought: Sought,
    chain: LayeredChain,
    /// Of the process that also ends at the reference.
    solver: Solver,
    method: LinearMethod,
    pub reference: usize,
    /// The row of the reference.
    leaving: Vec<(usize, f64)>,
    /// For each unknown: the chance to end before the reference, or for a gain the cycles until then.
    sensitivities: Vec<f64>,
    /// The same for one return to the reference.
    sensitivity_of_return: f64,
    /// For each unknown, the chance to reach the reference. A gain needs none.
    returning: Vec<f64>,
    /// For each unknown, roughly its share of the visits.
    pub visits: Vec<f64>,
    /// Whether some process never ends, or for a gain never reaches the reference.
    pub has_traps: bool,
    runtime: &'a Runtime<'a>,
}

/// The solution for one right-hand side.
pub(super) struct Response {
    /// What each unknown collects before it ends or reaches the reference.
    collected: Vec<f64>,
    /// The change of the gain, or of the value at the reference.
    pub rise: f64,
}

/// What errors of one sign come to.
pub(super) struct Effect {
    /// For each unknown.
    pub on_levels: Vec<f64>,
    pub on_gain: f64,
}

impl Effect {
    pub fn all(self) -> impl Iterator<Item = f64> {
        self.on_levels.into_iter().chain([self.on_gain])
    }
}

impl<'a> LinearCycle<'a> {
    /// A trap is left with the chance `escape` in each cycle, so
    /// its values move by a bounded amount, until its rows change.
    pub fn new(
        chain: LayeredChain,
        sought: Sought,
        escape: f64,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Self> {
        let mut system =
            LinearSystem { rates: chain.system.rates.clone(), exits: chain.system.exits.clone() };
        let (nodes, unknowns) = (system.exits.len(), chain.movement.len());
        let with_end = with_end(&system);
        let edges = (0..nodes).flat_map(|x| with_end.row(x).0.iter().map(move |&y| (x as u32, y)));
        let classes = Graph::new(nodes + 1, edges).classes();
        let starts: Vec<f64> = (0..=nodes).map(|node| f64::from(node < unknowns)).collect();
        let mut visits = occupancy(&with_end, &starts, ENDING_OF_VISITS, runtime)?;
        visits.truncate(unknowns);
        let eligible =
            (0..unknowns).filter(|&x| sought == Sought::Values || classes.is_in_closed(x));
        let reference = eligible.max_by(|&a, &b| visits[a].total_cmp(&visits[b])).unwrap_or(0);

        let is_home =
            |x: usize| sought == Sought::Gain && classes.class_of[x] == classes.class_of[reference];
        let traps: Vec<usize> =
            (0..unknowns).filter(|&x| classes.is_in_closed(x) && !is_home(x)).collect();
        traps.iter().for_each(|&x| system.exits[x] += escape);

        let mut sources = match sought {
            Sought::Values => system.exits.clone(),
            Sought::Gain => starts[..nodes].to_vec(),
        };
        let own_source = std::mem::take(&mut sources[reference]);
        let leaving = system.rates.iter(reference).collect();
        let arrivals = end_at(&mut system, reference);
        let mut method = LinearMethod::default();
        let solver = Solver::new(system, &mut method, runtime)?.ok_or(Halt::Breakdown)?;
        let mut cycle = Self {
            sought,
            chain,
            solver,
            method,
            reference,
            leaving,
            sensitivities: Vec::new(),
            sensitivity_of_return: 0.0,
            returning: Vec::new(),
            visits,
            has_traps: !traps.is_empty(),
            runtime,
        };
        cycle.find_sensitivities(&sources, own_source)?;
        if sought == Sought::Values {
            // Only elimination would get the digits of a small chance.
            cycle.returning = match cycle.solver.is_exact() {
                true => cycle.collect(&arrivals, |_| 0.0)?.0,
                false => cycle.sensitivities.iter().map(|ending| (1.0 - ending).max(0.0)).collect(),
            };
            cycle.returning[reference] = 1.0;
        }
        Ok(cycle)
    }

    /// The residuals have to be small beside the result, so a rare end takes several solutions.
    fn find_sensitivities(&mut self, sources: &[f64], of_reference: f64) -> Halting {
        let part = RESIDUAL_LEFT / sources.len() as f64;
        let mut expected = RESIDUAL_LEFT;
        loop {
            let (sensitivities, after_leaving) = self.collect(sources, |_| part * expected)?;
            (self.sensitivities, self.sensitivity_of_return) =
                (sensitivities, of_reference + after_leaving);
            if self.solver.is_exact() || self.sensitivity_of_return >= expected || expected == 0.0 {
                return Ok(());
            }
            expected *= expected;
        }
    }

    /// Whether these are the equations of `chain` too.
    pub fn is_of(&self, chain: &LayeredChain) -> bool {
        let is_same = |(a, b): (&f64, &f64)| (a - b).abs() <= SAME_WITHIN * a;
        let (own, other) = (&self.chain.system, &chain.system);
        own.exits.len() == other.exits.len()
            && own.exits.iter().zip(&other.exits).all(is_same)
            && (0..own.exits.len())
                .map(|x| (own.rates.row(x), other.rates.row(x)))
                .all(|(own, other)| own.0 == other.0 && own.1.iter().zip(other.1).all(is_same))
    }

    /// What each unknown collects of the `sources`, and what is collected after leaving the
    /// reference.
    fn collect(
        &mut self,
        sources: &[f64],
        allowed: impl Fn(usize) -> f64,
    ) -> Halting<(Vec<f64>, f64)> {
        let sums = self.solver.solve(sources, allowed, &mut self.method, self.runtime)?;
        let after_leaving = self.leaving.iter().map(|&(y, rate)| rate * sums[y].head).sum();
        Ok((sums[..self.visits.len()].iter().map(|sum| sum.head).collect(), after_leaving))
    }

    /// The solution that cancels these `misses` of the unknowns' equations, but for a small part of
    /// each one's `scale`.
    pub fn respond(&mut self, misses: &[f64], scales: &[f64]) -> Halting<Response> {
        let mut sources = misses.to_vec();
        sources.resize(self.chain.unknown_of.len(), 0.0);
        let own = std::mem::take(&mut sources[self.reference]);
        let least = scales.iter().copied().filter(|&scale| scale > 0.0).fold(f64::MAX, f64::min);
        let scale =
            |unknown: &Option<u32>| unknown.map_or(least, |x| scales[x as usize].max(least));
        let scales: Vec<f64> = self.chain.unknown_of.iter().map(scale).collect();
        let (collected, after_leaving) = self.collect(&sources, |x| RESIDUAL_LEFT * scales[x])?;
        Ok(Response { collected, rise: (own + after_leaving) / self.sensitivity_of_return })
    }

    /// How far these `errors` of the unknowns' equations move each value or bias, and the gain.
    pub fn effect(&mut self, errors: &[f64]) -> Halting<Effect> {
        let Response { mut collected, rise } = self.respond(errors, errors)?;
        collected.iter_mut().zip(&self.returning).for_each(|(own, chance)| *own += chance * rise);
        Ok(Effect {
            on_levels: collected,
            on_gain: if self.sought == Sought::Gain { rise } else { 0.0 },
        })
    }

    /// Moves the `levels` of the unknowns by a `response`.
    pub fn move_levels(&self, levels: &mut [Level], Response { collected, rise }: &Response) {
        let at_reference = levels[self.reference];
        let base = match self.sought {
            Sought::Values => at_reference.base + at_reference.excess + *rise,
            Sought::Gain => DoubleDouble::ZERO,
        };
        for (x, level) in levels.iter_mut().enumerate() {
            let excess = level.beyond(at_reference) + (collected[x] - self.sensitivities[x] * rise);
            let is_near = excess.head.abs() < NEAR_THE_REFERENCE * base.head.abs();
            *level = if is_near || self.sought == Sought::Gain {
                Level { base, excess }
            } else {
                Level::of(level.base + level.excess + (collected[x] + self.returning[x] * rise))
            };
        }
    }
}

/// The rates of `system`, with one more node to which its exits lead.
fn with_end(system: &LinearSystem) -> Rows<f64> {
    let mut rates = Rows::empty();
    for (x, &exit) in system.exits.iter().enumerate() {
        let to_end = (exit > 0.0).then_some((system.exits.len(), exit));
        system.rates.iter(x).chain(to_end).for_each(|(y, rate)| rates.push(y as u32, rate));
        rates.end_row();
    }
    rates.end_row();
    rates
}

/// Makes the process end at `reference`, and returns each node's rate of going there.
fn end_at(system: &mut LinearSystem, reference: usize) -> Vec<f64> {
    let arriving =
        |x: usize| system.rates.iter(x).find(|&(y, _)| y == reference).map_or(0.0, |to| to.1);
    let arrivals: Vec<f64> = (0..system.exits.len()).map(arriving).collect();
    system.rates.retain(|x, y, _| x != reference && y != reference);
    system.exits.iter_mut().zip(&arrivals).for_each(|(exit, arrival)| *exit += arrival);
    system.exits[reference] = 1.0;
    arrivals
}
