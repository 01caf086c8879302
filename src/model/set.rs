//! A set of matrices, with the facts about it that every solver needs.

use std::sync::{Arc, OnceLock};

use super::graph::Graph;
use crate::error::{Error, ErrorKind, Result, check_amount};
use crate::sets::{RowSet, Scratch, Time};

pub(crate) struct Model {
    pub set: Arc<dyn RowSet>,
    pub time: Time,
    pub states: usize,
    /// The number of states and transitions: the work of one pass.
    pub size: usize,
    /// Whether some row may send mass to any state.
    pub open: bool,
    pub precise: bool,
    /// No less than each state's total rate, or 1 in discrete time.
    pub exits: Vec<f64>,
    predecessors: OnceLock<Graph>,
}

impl Model {
    pub fn new(set: Arc<dyn RowSet>) -> Result<Self> {
        let time = set.time();
        let states = set.states();
        if states == 0 {
            return Err(Error::new(ErrorKind::Mismatch, "a chain needs at least one state"));
        }
        let mut size = states;
        let mut open = false;
        let mut exits = vec![1.0; states];
        let mut scratch = Scratch::default();
        for (x, exit) in exits.iter_mut().enumerate() {
            let last = set.targets(x).iter().max().map_or(0, |&y| y as usize);
            if last > states {
                return Err(Error::new(
                    ErrorKind::Mismatch,
                    format!("its target {last} is not a state"),
                )
                .in_state(x));
            }
            open |= last == states;
            size += set.targets(x).len();
            if time == Time::Continuous {
                let least = scratch.minimise(&*set, x, |y| if y == x { 0.0 } else { -1.0 });
                check_amount("exit rate", -least.value).map_err(|error| error.in_state(x))?;
                *exit = -least.enclosure().low;
            }
        }
        let precise = set.is_precise();
        Ok(Self { set, time, states, size, open, precise, exits, predecessors: OnceLock::new() })
    }

    /// No less than any state's exit rate.
    pub fn largest_exit_rate(&self) -> f64 {
        self.exits.iter().copied().fold(0.0, f64::max)
    }

    /// The states that list each state as a target. The last node stands for any state.
    pub fn predecessors(&self) -> &Graph {
        let edges = |x: usize| self.set.targets(x).iter().map(move |&y| (y, x as u32));
        self.predecessors
            .get_or_init(|| Graph::new(self.states + 1, (0..self.states).flat_map(edges)))
    }

    /// For each state, one of the `marked` to which its rows can lead in any number of moves.
    #[cfg(feature = "python")]
    pub fn reached_among(&self, marked: &[bool]) -> Vec<Option<usize>> {
        let mut edges = Vec::new();
        for x in 0..self.states {
            let targets = self.set.targets(x);
            let mut has_mass = vec![false; targets.len()];
            self.set.support(x, &vec![true; targets.len()], &mut has_mass);
            edges.extend(
                targets.iter().zip(has_mass).filter(|entry| entry.1).map(|(&y, _)| (y, x as u32)),
            );
        }
        let sources = Graph::new(self.states + 1, edges.into_iter());
        let mut reached: Vec<Option<usize>> =
            (0..self.states).map(|x| marked[x].then_some(x)).collect();
        reached.push(reached.iter().find_map(|&found| found));
        let mut open: Vec<usize> = (0..reached.len()).filter(|&y| reached[y].is_some()).collect();
        while let Some(y) = open.pop() {
            for x in sources.next(y) {
                if reached[x].is_none() {
                    reached[x] = reached[y];
                    open.push(x);
                }
            }
        }
        reached.truncate(self.states);
        reached
    }

    /// Adds to `marked` each state that may reach it through states that pass `through`.
    pub fn mark_ancestors(&self, marked: &mut Vec<bool>, through: impl Fn(usize) -> bool) {
        if marked.contains(&false) {
            marked.push(marked.contains(&true));
            self.predecessors().mark_reachable(marked, through);
            marked.pop();
        }
    }
}
