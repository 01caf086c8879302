//! The precise chain that follows the best rows of a trial through one cycle.
//!
//! Each piece is cut into a few *layers*, and the chain has a node for each state in each of them.
//! A small model crosses a layer by its transition matrix. A large one stays in it for an
//! exponential time, which keeps the chain sparse, and is right to first order.

use super::best_rows::BestRows;
use super::dense::DenseMatrix;
use super::exits::Exit;
use crate::certify::periodic::{CycleMap, CyclePiece, CycleRole, CycleTrial};
use crate::model::{Discount, Dynamics};
use crate::numeric::DoubleDouble;
use crate::propose::grid::cuts;
use crate::propose::linear::LinearSystem;
use crate::runtime::{Halting, Runtime};
use crate::sets::{Rows, Time};

/// Up to this many states, transition matrices are quick to compute, and up to the second number
/// they are a last resort.
const MOST_DENSE_STATES: [usize; 2] = [24, 400];

/// A piece has up to so many layers. All together have no more than so many nodes, and one product
/// of each of their matrices takes no more than so many multiplications.
const MOST_LAYERS: usize = 8;
const MOST_NODES: usize = 4096;
const MOST_MULTIPLICATIONS: usize = 1 << 22;

/// How a process gets through a layer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layering {
    Matrices,
    ExponentialTimes,
}

impl Layering {
    pub fn quickest(map: &CycleMap) -> Self {
        if map.roles().len() <= MOST_DENSE_STATES[0] {
            Self::Matrices
        } else {
            Self::ExponentialTimes
        }
    }

    /// A more faithful way, if there is one. Exponential times make a long run of jumps within one
    /// phase far too likely.
    pub fn fallback(self, map: &CycleMap) -> Option<Self> {
        (self != Self::Matrices && map.roles().len() <= MOST_DENSE_STATES[1])
            .then_some(Self::Matrices)
    }

    /// For each piece, the times before its end at which its layers meet.
    pub fn times(self, map: &CycleMap) -> Vec<Vec<f64>> {
        let long_pieces =
            map.pieces().iter().filter(|piece| !is_one_step(piece, piece.length())).count();
        let of_piece = |piece: &CyclePiece| {
            let Dynamics { model, discount, .. } = piece.dynamics();
            let affordable = match self {
                Self::Matrices if model.precise => 1,
                Self::Matrices => MOST_MULTIPLICATIONS / model.states.pow(3),
                Self::ExponentialTimes => MOST_NODES / model.states,
            };
            let layers = (affordable / long_pieces.max(1)).clamp(1, MOST_LAYERS);
            let mut times = cuts(piece.length(), model.largest_exit_rate() + discount, layers);
            if piece.is_discrete() {
                times.iter_mut().for_each(|time| *time = time.round());
                if piece.length() <= (2 * layers) as f64 {
                    times = (0..=piece.length() as usize).map(|step| step as f64).collect();
                }
            }
            times.dedup();
            times
        };
        map.pieces().iter().map(of_piece).collect()
    }
}

fn is_one_step(piece: &CyclePiece, length: f64) -> bool {
    piece.is_discrete() && length <= 1.0
}

/// The chain of one trial. Its first nodes are the unknowns, each of which is left at the rate 1.
pub(super) struct LayeredChain {
    pub system: LinearSystem,
    /// For each node, the unknown of its state, if that has one.
    pub unknown_of: Vec<Place>,
    /// For each free unknown, roughly how far its own jumps and rewards move its value in a cycle.
    pub movement: Vec<f64>,
}

/// The node that stands for a state at some instant, or `None` if the process has ended.
type Place = Option<u32>;

impl LayeredChain {
    /// The layers meet at the `times`, which are among those of the trial. Those of the `exits` are
    /// among them. An unknown that `is_held` keeps its value.
    pub fn new(
        trial: &CycleTrial,
        layering: Layering,
        times: &[Vec<f64>],
        exits: &[Option<Exit>],
        is_held: &[bool],
        runtime: &Runtime,
    ) -> Halting<Self> {
        let map = trial.map();
        let place = |role: &CycleRole| {
            if let CycleRole::Unknown(i) = *role { Some(i as u32) } else { None }
        };
        let mut builder = ChainBuilder {
            nodes: vec![LayerNode { rates: Vec::new(), exit: 1.0 }; map.unknowns()],
            unknown_of: (0..map.unknowns() as u32).map(Some).collect(),
            at_start: map.roles().iter().map(place).collect(),
            places: map.roles().iter().map(place).collect(),
            layering,
            movement: vec![0.0; map.roles().len()],
        };
        for (index, (piece, times)) in map.pieces().iter().zip(times).enumerate() {
            piece.undo_stops(&mut builder.places);
            let best_at = |time: f64| BestRows::new(trial, index, time);
            let mut later = best_at(0.0);
            builder.leave_groups(exits, index, 0.0);
            for ends in times.windows(2) {
                runtime.spend(16 * piece.dynamics().model.size)?;
                let length = ends[1] - ends[0];
                let earlier = (!is_one_step(piece, length)).then(|| best_at(ends[1]));
                let rows = later.rows_until(earlier.as_ref(), trial);
                builder.note_movement(piece, &rows, &later.values, length);
                builder.cross(piece, &rows, length);
                builder.leave_groups(exits, index, ends[1]);
                if ends[1] < piece.length() {
                    later = earlier.unwrap_or_else(|| best_at(ends[1]));
                }
            }
        }
        for (i, &x) in (map.groups()..).zip(map.free()).filter(|&(i, _)| !is_held[i]) {
            builder.nodes[i] = builder.node([(x, 1.0)].into_iter());
        }
        let movement = std::iter::repeat_n(0.0, map.groups());
        let movement = movement.chain(map.free().iter().map(|&x| builder.movement[x])).collect();
        let unknown_of = std::mem::take(&mut builder.unknown_of);
        Ok(Self { system: builder.into_system(), unknown_of, movement })
    }
}

#[derive(Clone)]
struct LayerNode {
    rates: Vec<(u32, f64)>,
    exit: f64,
}

/// Builds the chain backward in time.
struct ChainBuilder {
    layering: Layering,
    nodes: Vec<LayerNode>,
    unknown_of: Vec<Place>,
    /// The place of each state and outcome at the start of a cycle.
    at_start: Vec<Place>,
    /// Of each state and outcome, at the instant reached.
    places: Vec<Place>,
    movement: Vec<f64>,
}

impl ChainBuilder {
    /// A node that moves by this `row` of states to their present places.
    fn node(&self, row: impl Iterator<Item = (usize, f64)>) -> LayerNode {
        let mut node = LayerNode { rates: Vec::new(), exit: 0.0 };
        for (y, mass) in row.filter(|&(_, mass)| mass > 0.0) {
            match self.places[y] {
                Some(place) => node.rates.push((place, mass)),
                None => node.exit += mass,
            }
        }
        node
    }

    /// Connects the groups whose exits are at this `time` of this `piece`.
    fn leave_groups(&mut self, exits: &[Option<Exit>], piece: usize, time: f64) {
        for (group, exit) in exits.iter().enumerate() {
            if let Some(exit) =
                exit.as_ref().filter(|exit| (exit.piece, exit.time) == (piece, time))
            {
                self.nodes[group] = self.node(exit.row.iter().copied());
            }
        }
    }

    fn note_movement(
        &mut self,
        piece: &CyclePiece,
        rows: &Rows<f64>,
        values: &[DoubleDouble],
        length: f64,
    ) {
        let dynamics = piece.dynamics();
        for (x, value) in values.iter().enumerate() {
            let of_jump = |(y, mass): (usize, f64)| {
                (mass * length).min(1.0)
                    * (values[y].minus_to_f64(*value).abs() + dynamics.jump_reward(x, y).abs())
            };
            self.movement[x] +=
                rows.iter(x).map(of_jump).sum::<f64>() + dynamics.reward(x).abs() * length;
        }
    }

    /// Adds a layer of this `length` before the instant reached.
    fn cross(&mut self, piece: &CyclePiece, rows: &Rows<f64>, length: f64) {
        let Dynamics { model, discount, .. } = piece.dynamics();
        let Discount { kept, drain, .. } = Discount::new(Time::Discrete, discount * length);
        let moves = |x: usize| rows.iter(x).any(|(y, _)| y != x);
        let changed: Vec<usize> = (0..model.states)
            .filter(|&x| moves(x) || (drain > 0.0 && self.places[x].is_some()))
            .collect();
        let discounted = |node: LayerNode| LayerNode {
            rates: node.rates.into_iter().map(|(place, mass)| (place, kept * mass)).collect(),
            exit: kept * node.exit + drain,
        };
        let onward = |x: usize| discounted(self.node([(x, 1.0)].into_iter()));
        let is_exponential =
            !is_one_step(piece, length) && self.layering == Layering::ExponentialTimes;
        let mut added: Vec<LayerNode> = if is_exponential {
            changed.iter().map(|&x| onward(x)).collect()
        } else if is_one_step(piece, length) {
            let step =
                |&x: &usize| if moves(x) { discounted(self.node(rows.iter(x))) } else { onward(x) };
            changed.iter().map(step).collect()
        } else {
            let matrix = DenseMatrix::after(rows, model.time, length);
            changed.iter().map(|&x| discounted(self.node(matrix.row(x)))).collect()
        };
        for (&x, place) in changed.iter().zip(self.nodes.len() as u32..) {
            self.places[x] = Some(place);
            self.unknown_of.push(self.at_start[x]);
        }
        piece.held().iter().for_each(|&(x, group)| self.places[x] = Some(group as u32));
        for (&x, node) in changed.iter().zip(&mut added).filter(|_| is_exponential) {
            let within = self.node(rows.iter(x).map(|(y, rate)| (y, rate * length)));
            node.rates.extend(within.rates);
            node.exit += within.exit;
        }
        self.nodes.append(&mut added);
    }

    fn into_system(self) -> LinearSystem {
        let mut rates = Rows::empty();
        let mut exits = Vec::new();
        for (index, mut node) in (0..).zip(self.nodes) {
            node.rates.retain(|&(place, rate)| place != index && rate > 0.0);
            node.rates.sort_by_key(|&(place, _)| place);
            for parallel in node.rates.chunk_by(|a, b| a.0 == b.0) {
                rates.push(parallel[0].0, parallel.iter().map(|&(_, rate)| rate).sum());
            }
            rates.end_row();
            exits.push(node.exit);
        }
        LinearSystem { rates, exits }
    }
}
