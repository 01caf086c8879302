//! What the set makes possible and unavoidable, whatever the numbers are.
//!
//! Every question is put to the set itself, so a group of transitions counts as unavoidable even
//! when each one alone may be 0. The target `model.states`, one past the last, means "anywhere".

use std::collections::VecDeque;

use super::graph::Graph;
use super::policy::{Choice, RowPolicy};
use super::{Dynamics, JumpRewards};
use crate::runtime::{Halting, Runtime};

/// Which transitions a process may use.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Transitions {
    All,
    WithoutJumpReward,
}

impl Transitions {
    fn include(self, dynamics: &Dynamics, source: usize, target: usize) -> bool {
        self == Self::All || dynamics.jump_reward(source, target) == 0.0
    }
}

/// The graph analysis of one chain, with scratch space that many small questions can share.
pub(crate) struct Qualitative<'a> {
    dynamics: Dynamics<'a>,
    runtime: &'a Runtime<'a>,
    allowed: Vec<bool>,
    reached: Vec<bool>,
    queued: Vec<bool>,
    choice: Choice,
}

impl<'a> Qualitative<'a> {
    pub fn new(dynamics: Dynamics<'a>, runtime: &'a Runtime<'a>) -> Self {
        Self {
            dynamics,
            runtime,
            allowed: Vec::new(),
            reached: Vec::new(),
            queued: vec![false; dynamics.model.states],
            choice: Choice::default(),
        }
    }

    /// The targets that get mass from some row of `x` that gives mass only to targets that are
    /// `allowed`, or `None` if it has no such row. By Lemma "Widest row", one row reaches them all.
    /// A stopped state has no targets.
    pub fn targets(
        &mut self,
        x: usize,
        allowed: impl Fn(usize) -> bool,
    ) -> Halting<Option<impl Iterator<Item = usize>>> {
        let set = &self.dynamics.model.set;
        let targets = if self.dynamics.is_stopped(x) { &[] } else { set.targets(x) };
        self.runtime.spend(1 + 4 * targets.len())?;
        self.allowed.clear();
        self.allowed.extend(targets.iter().map(|&y| allowed(y as usize)));
        self.reached.resize(targets.len(), false);
        let stays = targets.is_empty() || set.support(x, &self.allowed, &mut self.reached);
        let reached = targets.iter().zip(&self.reached).filter(|(_, reached)| **reached);
        Ok(stays.then_some(reached.map(|(&y, _)| y as usize)))
    }

    /// Removes from `inside` the states that can't stay in it for ever: Lemma "Safe set". Outside a
    /// target, what remains is Prob0E. `states` lists at least the states inside.
    pub fn restrict_to_safe(
        &mut self,
        inside: &mut [bool],
        states: impl Iterator<Item = usize>,
        transitions: Transitions,
    ) -> Halting {
        let dynamics = self.dynamics;
        let model = dynamics.model;
        let anywhere = model.states;
        let mut pending: VecDeque<usize> = states.filter(|&x| inside[x]).collect();
        pending.iter().for_each(|&x| self.queued[x] = true);
        // Mass that may go anywhere can stay put, unless that has a jump reward. Then it needs a
        // state of a kind without one, and the last of a kind must alert every such row.
        let mut census = (dynamics.jump_rewards)
            .filter(|_| transitions == Transitions::WithoutJumpReward && model.open)
            .map(|jump_rewards| Census::new(jump_rewards, inside));
        while let Some(x) = pending.pop_front() {
            self.queued[x] = false;
            let may_jump_to = |y: usize| transitions.include(&dynamics, x, y);
            let allowed = |y: usize| {
                if y == anywhere {
                    may_jump_to(x) || census.iter().flat_map(Census::examples).any(may_jump_to)
                } else {
                    inside[y] && may_jump_to(y)
                }
            };
            if self.targets(x, allowed)?.is_some() {
                continue;
            }
            inside[x] = false;
            let was_last_of_kind = census.as_mut().is_some_and(|census| census.remove(x) == 0);
            for lost in [x].into_iter().chain(was_last_of_kind.then_some(anywhere)) {
                for source in model.predecessors().next(lost).filter(|&source| inside[source]) {
                    if !std::mem::replace(&mut self.queued[source], true) {
                        pending.push_back(source);
                    }
                }
            }
        }
        Ok(())
    }

    /// The states that can be `inside` for certain after one discrete step.
    pub fn can_enter(&mut self, inside: &[bool], transitions: Transitions) -> Halting<Vec<bool>> {
        let dynamics = self.dynamics;
        let anywhere = inside.len();
        let examples = dynamics.candidates((0..inside.len()).filter(|&y| inside[y]), |_| 0);
        let enters = |x: usize| {
            let fits = |y: usize| inside[y] && transitions.include(&dynamics, x, y);
            let allowed = |y: usize| {
                if y == anywhere { fits(x) || examples.iter().any(|&y| fits(y)) } else { fits(y) }
            };
            Ok(if dynamics.is_stopped(x) { inside[x] } else { self.targets(x, allowed)?.is_some() })
        };
        (0..inside.len()).map(enters).collect()
    }

    /// The states that may be in `goal`, which isn't empty, after one discrete step.
    pub fn may_enter(&mut self, goal: &[bool]) -> Halting<Vec<bool>> {
        let anywhere = goal.len();
        let enters = |x: usize| {
            if self.dynamics.is_stopped(x) {
                return Ok(goal[x]);
            }
            let mut targets = self.targets(x, |_| true)?.into_iter().flatten();
            Ok(targets.any(|y| y == anywhere || goal[y]))
        };
        (0..goal.len()).map(enters).collect()
    }

    /// Adds to `goal` the states that can reach it by rows that stay `inside`, and gives each such
    /// a row in `policy`: Lemma "Attractor". `states` lists at least the states inside.
    pub fn attractor(
        &mut self,
        goal: &mut [bool],
        states: impl Iterator<Item = usize>,
        inside: impl Fn(usize) -> bool,
        mut policy: Option<&mut RowPolicy>,
    ) -> Halting {
        let model = self.dynamics.model;
        let anywhere = model.states;
        let mut pending: VecDeque<usize> = states.filter(|&x| goal[x]).collect();
        let Some(&first) = pending.front() else { return Ok(()) };
        pending.push_back(anywhere);
        while let Some(y) = pending.pop_front() {
            for x in model.predecessors().next(y) {
                if goal[x] || !inside(x) || self.dynamics.is_stopped(x) {
                    continue;
                }
                self.runtime.spend(4 * model.set.targets(x).len())?;
                // The least row stays inside if any does, and gives the goal the most mass.
                let cost = |y: usize| match y {
                    y if y == anywhere || (goal[y] && inside(y)) => -1.0,
                    y if inside(y) => 0.0,
                    _ => f64::INFINITY,
                };
                let stays = self.choice.minimise(model, x, cost, first).value < f64::INFINITY;
                if stays && self.choice.entries(model, x).any(|(y, _)| goal[y]) {
                    goal[x] = true;
                    pending.push_back(x);
                    if let Some(policy) = &mut policy {
                        policy.adopt(x, &self.choice);
                    }
                }
            }
        }
        Ok(())
    }

    /// The states from which some process may reach `goal`. The others are Prob0A.
    pub fn may_reach(&mut self, mut goal: Vec<bool>) -> Halting<Vec<bool>> {
        let states = goal.len();
        self.attractor(&mut goal, 0..states, |_| true, None)?;
        Ok(goal)
    }

    /// Prob1E, the states from which some policy reaches `goal` with probability 1:
    /// Lemma "Sure reachability".
    pub fn can_reach_surely(&mut self, goal: &[bool]) -> Halting<Vec<bool>> {
        let states = goal.len();
        // Once there, the process has no further need to stay anywhere.
        let stopped: Vec<bool> =
            (0..states).map(|x| goal[x] || self.dynamics.is_stopped(x)).collect();
        let mut until_goal =
            Qualitative::new(Dynamics { stopped: Some(&stopped), ..self.dynamics }, self.runtime);
        let mut inside = vec![true; states];
        loop {
            let mut reaching = goal.to_vec();
            until_goal.attractor(&mut reaching, 0..states, |x| inside[x], None)?;
            if reaching == inside {
                return Ok(inside);
            }
            inside = reaching;
            until_goal.restrict_to_safe(&mut inside, 0..states, Transitions::All)?;
        }
    }

    /// The states other than the `sources` that some process may reach from those.
    pub fn downstream_of(&mut self, sources: Vec<usize>) -> Halting<Vec<usize>> {
        let states = self.dynamics.model.states;
        let mut is_source = vec![false; states];
        sources.iter().for_each(|&x| is_source[x] = true);
        let mut seen = is_source.clone();
        let mut pending = sources;
        while let Some(x) = pending.pop() {
            for y in self.targets(x, |_| true)?.into_iter().flatten() {
                let goes_anywhere = y == states;
                if goes_anywhere {
                    return Ok((0..states).filter(|&y| !is_source[y]).collect());
                }
                if !std::mem::replace(&mut seen[y], true) {
                    pending.push(y);
                }
            }
        }
        Ok((0..states).filter(|&y| seen[y] && !is_source[y]).collect())
    }

    /// The possible transitions among `states`, which `inside` marks, by rows that stay among them.
    /// Nodes are positions in `states`, and mass that may go anywhere passes through a hub, which
    /// is one more node. `position` is scratch space, with an entry for each state of the chain.
    pub fn graph(
        &mut self,
        states: &[usize],
        inside: &[bool],
        position: &mut [u32],
    ) -> Halting<Graph> {
        let anywhere = self.dynamics.model.states;
        let hub = states.len() as u32;
        states.iter().zip(0..).for_each(|(&x, i)| position[x] = i);
        let node = |y: usize| if y == anywhere { hub } else { position[y] };
        let mut edges: Vec<(u32, u32)> = (0..hub).map(|i| (hub, i)).collect();
        for &x in states {
            let targets = self.targets(x, |y| y == anywhere || inside[y])?.into_iter().flatten();
            edges.extend(targets.map(|y| (node(x), node(y))));
        }
        Ok(Graph::new(states.len() + 1, edges.iter().copied()))
    }

    /// The maximal end components among `states`: Lemma "End components". Each keeps their order.
    pub fn end_components(&mut self, states: Vec<usize>) -> Halting<Vec<Vec<usize>>> {
        let mut inside = vec![false; self.dynamics.model.states];
        let mut position = vec![0; self.dynamics.model.states];
        let mut pending = vec![states];
        let mut found = Vec::new();
        while let Some(mut part) = pending.pop() {
            part.iter().for_each(|&x| inside[x] = true);
            self.restrict_to_safe(&mut inside, part.iter().copied(), Transitions::All)?;
            part.retain(|&x| inside[x]);
            let mut pieces = Vec::new();
            if part.len() > 1 {
                let (piece_of, count) = self.graph(&part, &inside, &mut position)?.components();
                pieces.resize(count, Vec::new());
                part.iter().zip(piece_of).for_each(|(&x, piece)| pieces[piece].push(x));
                pieces.retain(|piece| !piece.is_empty());
            }
            part.iter().for_each(|&x| inside[x] = false);
            if pieces.len() > 1 {
                pending.append(&mut pieces);
            } else if !part.is_empty() {
                found.push(part);
            }
        }
        Ok(found)
    }

    /// Whether a row of `x` that stays `inside` can earn a jump reward. `examples` holds a state of
    /// each kind inside, and a second where there is one.
    pub fn may_earn(
        &mut self,
        x: usize,
        inside: impl Fn(usize) -> bool,
        examples: &[usize],
    ) -> Halting<bool> {
        let dynamics = self.dynamics;
        if !dynamics.has_jump_rewards(x) {
            return Ok(false);
        }
        let anywhere = dynamics.model.states;
        let earns = |y: usize| dynamics.jump_reward(x, y) != 0.0;
        let mut targets = self.targets(x, |y| y == anywhere || inside(y))?.into_iter().flatten();
        Ok(targets
            .any(|y| if y == anywhere { examples.iter().any(|&y| earns(y)) } else { earns(y) }))
    }
}

/// How many states of each kind a shrinking set holds. Jump rewards don't tell apart the targets
/// of one kind.
struct Census<'a> {
    jump_rewards: &'a JumpRewards,
    counts: Vec<usize>,
    /// A state of each kind, which need no longer be in the set.
    example_of: Vec<usize>,
}

impl<'a> Census<'a> {
    fn new(jump_rewards: &'a JumpRewards, inside: &[bool]) -> Self {
        let mut counts = vec![0; jump_rewards.kinds()];
        let mut example_of = vec![0; jump_rewards.kinds()];
        for y in (0..inside.len()).filter(|&y| inside[y]) {
            counts[jump_rewards.kind(y)] += 1;
            example_of[jump_rewards.kind(y)] = y;
        }
        Self { jump_rewards, counts, example_of }
    }

    /// A state of each kind that the set still holds.
    fn examples(&self) -> impl Iterator<Item = usize> {
        self.example_of.iter().zip(&self.counts).filter(|(_, count)| **count > 0).map(|(&y, _)| y)
    }

    /// Takes `state` out, and returns how many of its kind are left.
    fn remove(&mut self, state: usize) -> usize {
        let count = &mut self.counts[self.jump_rewards.kind(state)];
        *count -= 1;
        *count
    }
}

/// The states that are not among `states`.
pub(crate) fn complement(states: Vec<bool>) -> Vec<bool> {
    states.into_iter().map(|inside| !inside).collect()
}
