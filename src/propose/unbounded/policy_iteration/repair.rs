//! Changes to a policy's graph that make its equations regular.

use super::PolicyIteration;
use crate::certify::unbounded::stopping::StoppingProblem;
use crate::model::graph::Graph;
use crate::runtime::Halting;

impl PolicyIteration<'_> {
    /// The policy's transitions between nodes, as `(from, to)`.
    fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.nodes.count()).flat_map(move |from| {
            self.transitions(from).filter_map(move |(to, _)| Some((from as u32, to? as u32)))
        })
    }

    /// Makes every node of a stopping problem end for certain, and says whether that took a change.
    pub fn make_proper(&mut self) -> Halting<bool> {
        // A discount ends every process.
        let Some(problem) = self.mode.problem().filter(|_| self.dynamics.discount == 0.0) else {
            return Ok(false);
        };
        let ends_at_once = |node: usize| {
            self.representatives[node].is_none()
                || self.transitions(node).any(|(to, _)| to.is_none())
        };
        let mut may_end: Vec<bool> = (0..self.nodes.count()).map(ends_at_once).collect();
        let backward = Graph::new(self.nodes.count(), self.edges().map(|(from, to)| (to, from)));
        backward.mark_reachable(&mut may_end, |_| true);
        let is_improper = may_end.contains(&false);
        if is_improper {
            self.lead_to_an_end(problem, &may_end)?;
        }
        Ok(is_improper)
    }

    /// The nodes that `may_end` keep their rows. Each other one stops if it can, or else gets a row
    /// that leads toward an end.
    pub(super) fn lead_to_an_end(
        &mut self,
        problem: &StoppingProblem,
        may_end: &[bool],
    ) -> Halting {
        let states = self.dynamics.model.states;
        let mut goal: Vec<bool> = (0..states).map(|x| problem.given(x).is_some()).collect();
        for (x, node) in self.nodes.states_and_nodes() {
            let can_stop = problem.payoff(node).is_some();
            goal[x] = may_end[node] || can_stop;
            if !may_end[node] {
                self.representatives[node] = (!can_stop).then_some(x);
            }
        }
        self.factorised = None;
        let is_finite = |x: usize| problem.given(x) != Some(f64::INFINITY);
        let finite = (0..states).filter(|&x| is_finite(x));
        self.qualitative.attractor(&mut goal, finite, is_finite, Some(&mut self.policy))?;
        // States are left over only under a discount, where any row will do.
        let open_states = self.nodes.open_states();
        let residual = self.mode.residual(&self.dynamics, self.side, open_states, &self.values);
        residual.adopt_least_rows(&mut self.policy, (0..states).filter(|&x| !goal[x]));
        Ok(())
    }

    /// Leaves the policy on an end component a single closed class, with the reference node in it.
    /// A class that holds a `changed` node is better than the last one, so it is preferred.
    pub fn make_unichain(&mut self, changed: &[usize]) -> Halting {
        let nodes = self.nodes.count();
        let edges: Vec<(u32, u32)> = self.edges().collect();
        let classes = Graph::new(nodes, edges.iter().copied()).classes();
        let mut by_preference = changed.iter().copied().chain(0..nodes);
        let recurrent = by_preference.find(|&node| classes.is_in_closed(node)).unwrap_or(0);
        let is_kept =
            |node: usize| classes.class_of.get(node) == Some(&classes.class_of[recurrent]);
        let mut reaches_kept: Vec<bool> = (0..nodes).map(is_kept).collect();
        let backward = Graph::new(nodes, edges.iter().map(|&(from, to)| (to, from)));
        backward.mark_reachable(&mut reaches_kept, |_| true);
        if reaches_kept.contains(&false) {
            self.attract_to(|node| reaches_kept[node])?;
        }
        let start = self.mode.reference().filter(|&node| is_kept(node)).unwrap_or(recurrent);
        self.choose_reference(start)
    }

    /// Tells the states that the policy on an end component visits again and again.
    pub fn recurrent_states(&self) -> impl Fn(usize) -> bool {
        let nodes = self.nodes.count();
        let is_start = |node: usize| self.mode.reference().is_none_or(|start| start == node);
        let mut reached: Vec<bool> = (0..nodes).map(is_start).collect();
        Graph::new(nodes, self.edges()).mark_reachable(&mut reached, |_| true);
        move |x| self.nodes.of(x).is_some_and(|node| reached[node])
    }

    /// Gives the other nodes of an end component rows that lead to each node that `is_goal`.
    pub(super) fn attract_to(&mut self, is_goal: impl Fn(usize) -> bool) -> Halting {
        let Self { nodes, goal, policy, qualitative, .. } = self;
        nodes.states_and_nodes().for_each(|(x, node)| goal[x] = is_goal(node));
        let states = nodes.open_states().iter().copied();
        qualitative.attractor(goal, states.clone(), |x| nodes.of(x).is_some(), Some(policy))?;
        states.for_each(|x| goal[x] = false);
        self.factorised = None;
        Ok(())
    }
}
