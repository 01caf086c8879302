//! The graph analysis of the chain whose steps are whole cycles: what a process can keep to, and
//! what it can reach. See Lemma "Components of a cycle".

use super::paths::{CyclePaths, LateJumps, both};
use super::region::{PathRules, Region};
use crate::certify::finite::phases::Stretch;
use crate::model::qualitative::{Transitions, complement};
use crate::model::transition_graph::TransitionGraph;
use crate::model::{Moment, Timeline};
use crate::query::Question;
use crate::runtime::{Halting, Runtime};

/// One cycle under a question. Its sets are those of the nodes at which a cycle starts.
pub(super) struct CycleGraph<'a> {
    /// The latest first.
    pub stretches: Vec<Stretch<'a>>,
    pub states: usize,
    pub nodes: usize,
    pub runtime: &'a Runtime<'a>,
    /// No process makes any other transitions.
    listed: &'a TransitionGraph,
}

impl<'a> CycleGraph<'a> {
    pub fn new(
        timeline: &'a Timeline,
        question: Question<'a>,
        listed: &'a TransitionGraph,
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let start = question.regular_from();
        let stretches =
            timeline.stretches(question, [start, Moment { cycle: 1, ..start }]).collect();
        let states = timeline.states;
        let nodes = states + question.payoffs.map_or(0, |payoffs| payoffs.len());
        Self { stretches, states, nodes, runtime, listed }
    }

    /// The set of these `nodes`.
    pub fn set_of(&self, nodes: &[usize]) -> Vec<bool> {
        let mut set = vec![false; self.nodes];
        nodes.iter().for_each(|&x| set[x] = true);
        set
    }

    /// The region that ends in `set`, without the states to which no listed transitions lead from
    /// there.
    pub fn region(&self, set: &[bool]) -> Halting<Region> {
        let is_met = self.listed.reachable(&set[..self.states]);
        let allows = |_: &Stretch, x: usize| x >= self.states || is_met[x];
        Region::new(
            &self.stretches,
            set,
            PathRules { allows: &allows, ..PathRules::NONE },
            self.runtime,
        )
    }

    /// The paths of the processes that are sure to end each cycle in `set`.
    pub fn paths_within(&self, set: &[bool], late_jumps: LateJumps) -> Halting<CyclePaths<'_>> {
        CyclePaths::new(&self.stretches, self.region(set)?, late_jumps, self.runtime)
    }

    /// The nodes of `set` from which a process can start every cycle in it, and keep the `rules`.
    pub fn safe_part(&self, mut set: Vec<bool>, rules: PathRules) -> Halting<Vec<bool>> {
        loop {
            let region = Region::new(&self.stretches, &set, rules, self.runtime)?;
            let kept = both(region.start().to_vec(), &set);
            if kept == set {
                return Ok(set);
            }
            set = kept;
        }
    }

    /// The same for a process that never earns anything. An outcome earns nothing.
    pub fn idle_part(&self, set: Vec<bool>) -> Halting<Vec<bool>> {
        let allows =
            |stretch: &Stretch, x: usize| x >= self.states || stretch.dynamics.reward(x) == 0.0;
        self.safe_part(
            set,
            PathRules { allows: &allows, transitions: Transitions::WithoutJumpReward },
        )
    }

    /// The nodes of the closed `domain` from which a process can be sure to start some cycle in the
    /// `goal`.
    pub fn can_reach_surely(&self, goal: &[bool], domain: &[bool]) -> Halting<Vec<bool>> {
        let mut inside = domain.to_vec();
        loop {
            let reaching = self
                .paths_within(&inside, LateJumps::Ignored)?
                .ancestors(goal.to_vec(), &inside)?;
            if reaching == inside {
                return Ok(inside);
            }
            inside = reaching;
        }
    }

    /// The maximal end components within `set`.
    pub fn end_components(&self, set: &[bool], late_jumps: LateJumps) -> Halting<Vec<Vec<usize>>> {
        let mut pending = vec![members(set)];
        let mut found = Vec::new();
        while let Some(part) = pending.pop() {
            let safe = self.safe_part(self.set_of(&part), PathRules::NONE)?;
            let part = members(&safe);
            // States often come in the order of their wear, so one in the middle halves the rest.
            let Some(&pivot) = part.get(part.len() / 2) else { continue };
            let paths = self.paths_within(&safe, late_jumps)?;
            let later = paths.descendants(self.set_of(&[pivot]))?;
            let class = paths.ancestors(self.set_of(&[pivot]), &later)?;
            if class == safe {
                found.push(part);
                continue;
            }
            let only_later = both(complement(class.clone()), &later);
            let others = both(complement(later), &safe);
            pending.extend([class, only_later, others].iter().map(|piece| members(piece)));
            pending.retain(|piece| !piece.is_empty());
        }
        Ok(found)
    }
}

/// The nodes of a `set`, in order.
pub(super) fn members(set: &[bool]) -> Vec<usize> {
    (0..set.len()).filter(|&x| set[x]).collect()
}
