//! An order of the states in which each comes after most of what it moves to. One Gauss-Seidel
//! sweep in that order follows every likely path to its end, such as a whole round of repairs.

use std::collections::VecDeque;

use super::basins::{moves, totals};
use crate::sets::Rows;

/// States wait in this many queues, by the part of their rate that leads to placed states. Those
/// with less than one such part don't wait at all.
const GRADES: usize = 16;

/// Places next the state that has the greatest part of its rate into placed ones. Where none has a
/// part worth counting, a likely path runs into a cycle, and that is cut at its slowest state.
pub(super) fn downstream_first(rates: &Rows<f64>) -> Vec<u32> {
    let states = rates.states();
    let totals = totals(rates);
    let inward = rates.transposed(states, |x, rate| (rate / totals[x]) as f32);

    let mut placing = Placing {
        order: Vec::with_capacity(states),
        is_placed: vec![false; states],
        parts: vec![0.0; states],
        queues: Default::default(),
    };
    let mut walked_from = vec![usize::MAX; states];
    // A state that is never left costs a sweep nothing, and says nothing of the cycles.
    (0..states).filter(|&x| totals[x] == 0.0).for_each(|x| placing.place(x, &inward));
    placing.drain(&inward);
    for origin in 0..states {
        while !placing.is_placed[origin] {
            let hub = placing.hub_from(origin, rates, &totals, &mut walked_from);
            placing.place(hub, &inward);
            placing.drain(&inward);
        }
    }
    placing.order
}

struct Placing {
    order: Vec<u32>,
    is_placed: Vec<bool>,
    /// The part of each state's rate that leads to placed states.
    parts: Vec<f32>,
    queues: [VecDeque<u32>; GRADES + 1],
}

impl Placing {
    fn place(&mut self, state: usize, inward: &Rows<f32>) {
        let grade = |part: f32| ((part * GRADES as f32 + 0.01) as usize).min(GRADES);
        self.is_placed[state] = true;
        self.order.push(state as u32);
        for (x, part) in inward.iter(state).filter(|&(x, _)| !self.is_placed[x]) {
            let before = grade(self.parts[x]);
            self.parts[x] += part;
            if grade(self.parts[x]) > before {
                self.queues[grade(self.parts[x])].push_back(x as u32);
            }
        }
    }

    fn drain(&mut self, inward: &Rows<f32>) {
        while let Some(x) = self.queues.iter_mut().rev().find_map(VecDeque::pop_front) {
            if !self.is_placed[x as usize] {
                self.place(x as usize, inward);
            }
        }
    }

    /// Follows the likeliest moves among the states that are left, until it meets a state that
    /// some walk has passed. So all the walks together read each row about once.
    fn hub_from(
        &self,
        origin: usize,
        rates: &Rows<f64>,
        totals: &[f64],
        walked_from: &mut [usize],
    ) -> usize {
        let mut path = Vec::new();
        let mut x = origin;
        while walked_from[x] == usize::MAX {
            walked_from[x] = origin;
            path.push(x);
            let onward = moves(rates, x).filter(|&(y, _)| !self.is_placed[y]);
            x = onward.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(x, |(y, _)| y);
        }
        let cycle = path.into_iter().skip_while(|&state| state != x);
        cycle.min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(x)
    }
}
