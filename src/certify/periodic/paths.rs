//! What may follow what, for the processes that keep to a region. See Lemma "Paths of a cycle".

use super::region::{Corridor, Region, StretchPart, check_size, undo_stops};
use crate::certify::finite::phases::Stretch;
use crate::model::qualitative::Qualitative;
use crate::model::transition_graph::TransitionGraph;
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// The states in which a process may be at each instant of a span, or at the start of each step.
pub(super) struct Whereabouts {
    pub span: StretchPart,
    pub states: Vec<usize>,
}

/// Whether a process counts as making a *late jump*: one at the very end of a continuous stretch, to
/// a state that it could not have kept to the region from any earlier. It can come as close to that
/// as it likes. See Lemma "Late jumps".
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LateJumps {
    Ignored,
    Counted,
}

/// How often the transitions of a corridor are made.
#[derive(Clone, Copy, PartialEq)]
enum Frequency {
    /// Any number of times, as in continuous time.
    Any,
    /// Once in each discrete step.
    EachStep,
    /// As a late jump, or not at all.
    AtMostOnce,
}

/// The possible transitions of one corridor.
struct Moves<'a> {
    stretch: &'a Stretch<'a>,
    corridor: Corridor,
    frequency: Frequency,
    forward: TransitionGraph,
    backward: TransitionGraph,
}

pub(super) struct CyclePaths<'a> {
    /// The latest first.
    moves: Vec<Moves<'a>>,
    runtime: &'a Runtime<'a>,
}

impl<'a> CyclePaths<'a> {
    pub fn new(
        stretches: &'a [Stretch<'a>],
        region: Region,
        late_jumps: LateJumps,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Self> {
        let mut moves = Vec::new();
        for mut corridor in region.corridors {
            let stretch = &stretches[corridor.span.stretch];
            if let Some(after) =
                corridor.at_last.take().filter(|_| late_jumps == LateJumps::Counted)
            {
                let span = StretchPart { length: 1.0, ..corridor.span };
                let late = Corridor { span, before: corridor.before.clone(), after, at_last: None };
                moves.push(Moves::new(stretch, late, Frequency::AtMostOnce, runtime)?);
            }
            let frequency = match stretch.dynamics.model.time {
                Time::Continuous => Frequency::Any,
                Time::Discrete => Frequency::EachStep,
            };
            moves.push(Moves::new(stretch, corridor, frequency, runtime)?);
        }
        Ok(Self { moves, runtime })
    }

    /// The `sources`, and the nodes at which a later cycle may start.
    pub fn descendants(&self, sources: Vec<bool>) -> Halting<Vec<bool>> {
        closure(sources, |mut nodes| {
            for moves in self.moves.iter().rev() {
                nodes = self.repeat(moves, nodes, |nodes| moves.successors(nodes))?;
                moves.stop(&mut nodes);
            }
            Ok(nodes)
        })
    }

    /// The `goal`, and the nodes from which it may follow, through cycles that start `among` these.
    pub fn ancestors(&self, goal: Vec<bool>, among: &[bool]) -> Halting<Vec<bool>> {
        closure(goal, |nodes| Ok(both(self.sweep_back(nodes, |_| Ok(Vec::new()))?, among)))
    }

    /// The nodes from which a process may earn something within one cycle.
    pub fn earning(&self) -> Halting<Vec<bool>> {
        let nobody = vec![false; self.moves[0].corridor.after.len()];
        self.sweep_back(nobody, |Moves { stretch, corridor, .. }| {
            let dynamics = stretch.dynamics;
            let states = 0..dynamics.model.states;
            let mut qualitative = Qualitative::new(dynamics, self.runtime);
            let examples =
                dynamics.candidates(states.clone().filter(|&y| corridor.after[y]), |_| 0);
            let mut earners = Vec::new();
            for x in states.filter(|&x| corridor.before[x]) {
                if dynamics.reward(x) != 0.0
                    || qualitative.may_earn(x, |y| corridor.after[y], &examples)?
                {
                    earners.push(x);
                }
            }
            Ok(earners)
        })
    }

    /// Where a process from the `sources` may be during one cycle, the latest span first.
    pub fn visits(&self, mut sources: Vec<bool>) -> Halting<Vec<Whereabouts>> {
        let mut visits = Vec::new();
        for moves in self.moves.iter().rev() {
            if moves.frequency == Frequency::AtMostOnce {
                sources = moves.successors(&sources);
                continue;
            }
            let StretchPart { stretch, to_go, length: mut left } = moves.corridor.span;
            let model = moves.stretch.dynamics.model;
            while left > 0.0 {
                self.runtime.spend(model.size)?;
                let next = moves.successors(&sources);
                let is_steady = moves.frequency == Frequency::Any || next == sources;
                let (length, held) = if is_steady { (left, &next) } else { (1.0, &sources) };
                left -= length;
                let states = (0..model.states).filter(|&x| held[x]).collect();
                visits.push(Whereabouts {
                    span: StretchPart { stretch, to_go: to_go + left, length },
                    states,
                });
                if left > 0.0 {
                    check_size(visits.len(), model.size)?;
                }
                sources = next;
            }
            moves.stop(&mut sources);
        }
        visits.reverse();
        Ok(visits)
    }

    /// The nodes from which a process may end the cycle at one of these `nodes`, or may meet one
    /// of the states that count as `goals` during a corridor.
    fn sweep_back(
        &self,
        mut nodes: Vec<bool>,
        goals: impl Fn(&Moves) -> Halting<Vec<usize>>,
    ) -> Halting<Vec<bool>> {
        for moves in &self.moves {
            if moves.corridor.span.to_go == 0.0 {
                undo_stops(moves.stretch, &mut nodes);
            }
            let goals = goals(moves)?;
            nodes = self.repeat(moves, nodes, |nodes| moves.predecessors(nodes, &goals))?;
        }
        Ok(nodes)
    }

    /// Applies `step` once in continuous time, and once for each step in discrete time. Whole
    /// periods are skipped as soon as a set has come twice.
    fn repeat(
        &self,
        moves: &Moves,
        mut nodes: Vec<bool>,
        step: impl Fn(&[bool]) -> Vec<bool>,
    ) -> Halting<Vec<bool>> {
        let model = moves.stretch.dynamics.model;
        let count =
            if moves.frequency == Frequency::Any { 1 } else { moves.corridor.span.length as u64 };
        let (mut done, mut saved_at, mut saved) = (0, 0, nodes.clone());
        while done < count {
            self.runtime.spend(model.size)?;
            nodes = step(&nodes);
            done += 1;
            if nodes == saved {
                done = count - (count - done) % (done - saved_at);
            } else if done.is_power_of_two() {
                (saved_at, saved) = (done, nodes.clone());
            }
        }
        Ok(nodes)
    }
}

impl<'a> Moves<'a> {
    fn new(
        stretch: &'a Stretch<'a>,
        corridor: Corridor,
        frequency: Frequency,
        runtime: &Runtime,
    ) -> Halting<Self> {
        let states = stretch.dynamics.model.states;
        let mut qualitative = Qualitative::new(stretch.dynamics, runtime);
        let mut edges = Vec::new();
        for x in (0..states).filter(|&x| corridor.before[x]) {
            let targets = qualitative.targets(x, |y| y == states || corridor.after[y])?;
            let stays = stretch.dynamics.is_stopped(x) || frequency == Frequency::AtMostOnce;
            let targets = targets.into_iter().flatten().chain(stays.then_some(x));
            edges.extend(targets.map(|y| (x as u32, y as u32)));
        }
        let forward = TransitionGraph::new(states, edges.iter().copied());
        Ok(Self { stretch, corridor, frequency, backward: forward.reversed(), forward })
    }

    /// The nodes that may follow these, after one discrete step or any continuous time.
    fn successors(&self, nodes: &[bool]) -> Vec<bool> {
        both(self.along(&self.forward, nodes), &self.corridor.after)
    }

    /// The nodes that may come before these in the same way, or before the `goals` or with them.
    fn predecessors(&self, nodes: &[bool], goals: &[usize]) -> Vec<bool> {
        let mut nodes = both(nodes.to_vec(), &self.corridor.after);
        if self.frequency == Frequency::Any {
            goals.iter().for_each(|&x| nodes[x] = true);
        }
        nodes = self.along(&self.backward, &nodes);
        goals.iter().for_each(|&x| nodes[x] = true);
        nodes
    }

    fn along(&self, graph: &TransitionGraph, nodes: &[bool]) -> Vec<bool> {
        let model = self.stretch.dynamics.model;
        let (states, outcomes) = nodes.split_at(model.states);
        let mut moved = match self.frequency {
            Frequency::Any => graph.reachable(states),
            Frequency::EachStep | Frequency::AtMostOnce => graph.successors(states),
        };
        moved.extend(outcomes);
        moved
    }

    /// Takes each state that stops at the end of this corridor to its outcome.
    fn stop(&self, nodes: &mut [bool]) {
        let states = self.stretch.dynamics.model.states;
        for (x, outcome) in self.stretch.stops().filter(|_| self.corridor.span.to_go == 0.0) {
            nodes[states + outcome as usize] |= std::mem::take(&mut nodes[x]);
        }
    }
}

/// The least set that holds the `marked` nodes, and all that are `next` to one of its own.
fn closure(
    mut marked: Vec<bool>,
    next: impl Fn(Vec<bool>) -> Halting<Vec<bool>>,
) -> Halting<Vec<bool>> {
    let mut new = marked.clone();
    while new.contains(&true) {
        new = next(new)?;
        for (new, marked) in new.iter_mut().zip(&mut marked) {
            *new &= !*marked;
            *marked |= *new;
        }
    }
    Ok(marked)
}

/// The intersection of two sets.
pub(super) fn both(mut one: Vec<bool>, other: &[bool]) -> Vec<bool> {
    one.iter_mut().zip(other).for_each(|(one, other)| *one &= other);
    one
}
