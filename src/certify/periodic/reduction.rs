//! From each kind of question to a stopping problem, by the table for plain chains. See
//! Lemma "Reductions of a cycle".

use super::graph::CycleGraph;
use super::paths::{CyclePaths, LateJumps, both};
use super::region::PathRules;
use super::stopping::{CycleProblem, EndComponent};
use crate::error::LARGEST_VALUE;
use crate::model::qualitative::complement;
use crate::numeric::{Enclosure, extremes};
use crate::query::Side;
use crate::runtime::Halting;

/// The analysis of one cycle on a closed set of nodes.
pub(super) struct Reduction<'a> {
    graph: &'a CycleGraph<'a>,
    domain: &'a [bool],
    /// Those of all processes.
    paths: CyclePaths<'a>,
}

impl<'a> Reduction<'a> {
    pub fn new(graph: &'a CycleGraph<'a>, domain: &'a [bool]) -> Halting<Self> {
        Ok(Self { graph, domain, paths: graph.paths_within(domain, LateJumps::Ignored)? })
    }

    /// The probability of reaching the nodes of `target`, which are never left.
    pub fn hitting_probability(&self, target: Vec<bool>, side: Side) -> Halting<CycleProblem> {
        let target = both(target, self.domain);
        let mut problem = self.problem(side, side.conjugate(Enclosure::new(0.0, 1.0)));
        let (zero, one) = match side {
            Side::Lower => {
                let prob0e = self.graph.safe_part(self.outside(target), PathRules::NONE)?;
                (prob0e.clone(), self.cannot_reach(prob0e)?)
            }
            Side::Upper => (
                self.cannot_reach(target.clone())?,
                self.graph.can_reach_surely(&target, self.domain)?,
            ),
        };
        give(&mut problem, &zero, Enclosure::ZERO);
        give(&mut problem, &one, Enclosure::point(side.sign()));
        if side == Side::Upper {
            self.with_groups(problem, |_| Enclosure::ZERO)
        } else {
            Ok(problem)
        }
    }

    /// An undiscounted total whose rewards are never negative once `side` has given them its sign.
    pub fn least_total(&self, side: Side) -> Halting<CycleProblem> {
        let mut problem = self.problem(side, Enclosure::new(0.0, f64::INFINITY));
        let zero = self.graph.idle_part(self.domain.to_vec())?;
        problem.domain = self.graph.can_reach_surely(&zero, self.domain)?;
        give(&mut problem, &zero, Enclosure::ZERO);
        let infinite = self.outside(problem.domain.clone());
        give(&mut problem, &infinite, Enclosure::point(f64::INFINITY));
        Ok(problem)
    }

    /// An undiscounted total whose rewards are never positive once `side` has given them its sign.
    pub fn greatest_total(&self, side: Side) -> Halting<CycleProblem> {
        let mut problem = self.problem(side, Enclosure::new(f64::NEG_INFINITY, 0.0));
        let zero = self.never_earning()?;
        let mut earns_for_ever = vec![false; self.graph.nodes];
        for nodes in self.graph.end_components(&self.outside(zero.clone()), LateJumps::Counted)? {
            let earning = self
                .graph
                .paths_within(&self.graph.set_of(&nodes), LateJumps::Counted)?
                .earning()?;
            if nodes.iter().any(|&x| earning[x]) {
                nodes.iter().for_each(|&x| earns_for_ever[x] = true);
            } else {
                problem.components.push(EndComponent { nodes, payoff: Enclosure::ZERO });
            }
        }
        problem.domain = self.cannot_reach(earns_for_ever)?;
        give(&mut problem, &zero, Enclosure::ZERO);
        let infinite = self.outside(problem.domain.clone());
        give(&mut problem, &infinite, Enclosure::point(f64::NEG_INFINITY));
        problem.components.retain(|component| !infinite[component.nodes[0]]);
        Ok(problem)
    }

    /// A discounted total within `range`, with rewards of any sign.
    pub fn discounted_total(&self, side: Side, range: Enclosure) -> Halting<CycleProblem> {
        let mut problem = self.problem(side, side.conjugate(range));
        let cannot_gain = problem.range.low == 0.0;
        let zero = if cannot_gain {
            self.graph.idle_part(self.domain.to_vec())
        } else {
            self.never_earning()
        };
        give(&mut problem, &zero?, Enclosure::ZERO);
        Ok(problem)
    }

    /// The least expected payoff of the component in which a process stays. The `components` are
    /// all the maximal ones, and the graph has no rewards.
    pub fn least_payoff(&self, components: Vec<EndComponent>) -> Halting<CycleProblem> {
        let payoffs = || components.iter().map(|component| component.payoff);
        let range = extremes(payoffs().flat_map(|payoff| [payoff.low, payoff.high]));
        let mut problem = self.problem(Side::Lower, range);
        let best = payoffs().min_by(|a, b| a.high.total_cmp(&b.high)).unwrap_or(range);
        let worst = payoffs().max_by(|a, b| a.low.total_cmp(&b.low)).unwrap_or(range);
        if payoffs().all(|payoff| payoff == range) || range.magnitude() > LARGEST_VALUE {
            give(&mut problem, self.domain, range);
            return Ok(problem);
        }
        let union = |counts: &dyn Fn(Enclosure) -> bool| {
            let chosen = components.iter().filter(|component| counts(component.payoff));
            self.graph.set_of(&chosen.flat_map(|each| each.nodes.clone()).collect::<Vec<_>>())
        };
        let surely_best =
            self.graph.can_reach_surely(&union(&|payoff| payoff == best), self.domain)?;
        give(&mut problem, &surely_best, Enclosure::new(range.low, best.high));
        give(&mut problem, &self.cannot_reach(union(&|payoff| payoff != worst))?, worst);
        for EndComponent { nodes, payoff } in &components {
            let set = self.graph.set_of(nodes);
            if self.paths.descendants(set.clone())? == set {
                give(&mut problem, &set, *payoff);
            }
        }
        let mut payoff_of = vec![Enclosure::point(f64::INFINITY); self.graph.nodes];
        components.iter().for_each(|component| payoff_of[component.nodes[0]] = component.payoff);
        let lesser =
            |a: Enclosure, b: Enclosure| Enclosure::new(a.low.min(b.low), a.high.min(b.high));
        self.with_groups(problem, |nodes| {
            nodes.iter().map(|&x| payoff_of[x]).reduce(lesser).unwrap_or(range)
        })
    }

    /// A problem in which nothing is known yet.
    fn problem(&self, side: Side, range: Enclosure) -> CycleProblem {
        let given = vec![None; self.graph.nodes];
        CycleProblem { side, range, domain: self.domain.to_vec(), given, components: Vec::new() }
    }

    /// Makes a group of each maximal end component of the nodes without a given value.
    fn with_groups(
        &self,
        problem: CycleProblem,
        payoff: impl Fn(&[usize]) -> Enclosure,
    ) -> Halting<CycleProblem> {
        let open = self.outside(problem.given.iter().map(Option::is_some).collect());
        let groups = self.graph.end_components(&open, LateJumps::Counted)?.into_iter();
        let components =
            groups.map(|nodes| EndComponent { payoff: payoff(&nodes), nodes }).collect();
        Ok(CycleProblem { components, ..problem })
    }

    fn never_earning(&self) -> Halting<Vec<bool>> {
        self.cannot_reach(both(self.paths.earning()?, self.domain))
    }

    /// The nodes from which no process ever starts a cycle in `goal`.
    fn cannot_reach(&self, goal: Vec<bool>) -> Halting<Vec<bool>> {
        Ok(self.outside(self.paths.ancestors(goal, self.domain)?))
    }

    fn outside(&self, set: Vec<bool>) -> Vec<bool> {
        both(complement(set), self.domain)
    }
}

/// Notes that the values on `set` are within `value`.
fn give(problem: &mut CycleProblem, set: &[bool], value: Enclosure) {
    for (given, _) in problem.given.iter_mut().zip(set).filter(|(_, inside)| **inside) {
        *given = Some(given.map_or(value, |known| known.meet(value)));
    }
}
