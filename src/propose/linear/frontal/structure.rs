//! The symbolic part of elimination by fronts, which depends on the pattern and the order alone.
//!
//! States are numbered by their place in the order, and a transition joins its two states both
//! ways.

use std::ops::Range;

use crate::model::graph::Graph;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// A front takes in further pivots while their rows have no more needless zeros than this, or than
/// one entry in this many. Fewer and larger fronts repay a few zeros.
const FEW_ZEROS: usize = 16;
const ENTRIES_PER_ZERO: usize = 10;

/// Successive states that are eliminated together.
pub(super) struct Front {
    pub pivots: Range<usize>,
    /// The later states that the pivots are joined to by then, in order.
    pub border: Vec<u32>,
}

impl Front {
    pub fn width(&self) -> usize {
        self.pivots.len() + self.border.len()
    }

    /// Its pivots, then its border.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.pivots.clone().chain(self.border.iter().map(|&j| j as usize))
    }

    /// Where among the members `state` is, which must not come before the pivots.
    pub fn position(&self, state: usize) -> Option<usize> {
        if self.pivots.contains(&state) {
            return Some(state - self.pivots.start);
        }
        self.border.binary_search(&(state as u32)).ok().map(|found| self.pivots.len() + found)
    }

    /// The entries of the factors: the pivots' rows with their exits, and their columns.
    pub fn stored(&self) -> usize {
        self.pivots.len() * (self.width() + 1 + self.border.len())
    }

    fn multiplications(&self) -> f64 {
        (self.border.len()..self.width()).map(|later| (later * later) as f64).sum()
    }
}

/// The fronts of one pattern under one order. They also suit any part of that pattern.
pub(crate) struct Structure {
    pub order: Vec<u32>,
    /// For each state of the system, its place in the order.
    pub(super) places: Vec<u32>,
    pub(super) fronts: Vec<Front>,
    /// For each place, the front that has it as a pivot.
    pub(super) front_of: Vec<u32>,
    pub multiplications: f64,
    /// The entries of the factors.
    pub stored: usize,
}

impl Structure {
    /// `None` if the factors would have more entries than `most_stored`.
    pub fn new(
        rates: &Rows<f64>,
        order: Vec<u32>,
        most_stored: usize,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let states = order.len();
        let mut places = vec![0; states];
        order.iter().enumerate().for_each(|(i, &x)| places[x as usize] = i as u32);
        let joins = (0..states).flat_map(|x| rates.iter(x).map(move |(y, _)| (x, y)));
        let upward = |(x, y): (usize, usize)| (places[x].min(places[y]), places[x].max(places[y]));
        let later_neighbours = Graph::new(states, joins.map(upward));

        let mut builder = Builder::new(states);
        for pivot in 0..states {
            runtime.spend(builder.eliminate(pivot, later_neighbours.next(pivot)))?;
            if builder.stored > most_stored {
                return Ok(None);
            }
        }
        builder.close();
        let Builder { fronts, stored, .. } = builder;
        let front_of = (fronts.iter().enumerate())
            .flat_map(|(index, front)| front.pivots.clone().map(move |_| index as u32))
            .collect();
        let multiplications = fronts.iter().map(Front::multiplications).sum();
        let structure = Self { order, places, fronts, front_of, multiplications, stored };
        Ok((stored <= most_stored).then_some(structure))
    }
}

/// Finds the fronts one pivot at a time.
struct Builder {
    fronts: Vec<Front>,
    stored: usize,
    /// For each state, the closed fronts whose border starts with it.
    children: Vec<Vec<u32>>,
    /// The pivots of the open front.
    pivots: Range<usize>,
    /// The states that have been in the border of the open front. Some are now among its pivots.
    joined: Vec<u32>,
    is_joined: Vec<bool>,
    /// The entries in the rows of its pivots that fronts of their own would not have.
    zeros: usize,
}

impl Builder {
    fn new(states: usize) -> Self {
        Self {
            fronts: Vec::new(),
            stored: 0,
            children: vec![Vec::new(); states],
            pivots: 0..0,
            joined: Vec::new(),
            is_joined: vec![false; states],
            zeros: 0,
        }
    }

    /// Adds `pivot` to the open front, or opens one for it. Returns the work that this took.
    fn eliminate(
        &mut self,
        pivot: usize,
        later_neighbours: impl Iterator<Item = usize> + Clone,
    ) -> usize {
        if !self.is_joined[pivot] {
            self.close();
        }
        let known = self.joined.len();
        let mut work = self.join(pivot, later_neighbours.clone());
        self.zeros += (self.joined.len() - known) * self.pivots.len();
        if self.zeros > FEW_ZEROS.max(self.pivots.len() * known / ENTRIES_PER_ZERO) {
            self.joined.drain(known..).for_each(|j| self.is_joined[j as usize] = false);
            self.close();
            work += self.join(pivot, later_neighbours);
        }
        self.pivots.end = pivot + 1;
        work
    }

    /// Brings into the open front all that `pivot` is joined to, directly or through its children.
    fn join(&mut self, pivot: usize, later_neighbours: impl Iterator<Item = usize>) -> usize {
        let through = |&child: &u32| &self.fronts[child as usize].border[1..];
        let mut work = 1;
        let indirect = self.children[pivot].iter().flat_map(through).map(|&j| j as usize);
        for j in indirect.chain(later_neighbours) {
            if !std::mem::replace(&mut self.is_joined[j], true) {
                self.joined.push(j as u32);
            }
            work += 1;
        }
        work
    }

    fn close(&mut self) {
        let next = self.pivots.end;
        let pivots = std::mem::replace(&mut self.pivots, next..next);
        if pivots.is_empty() {
            return;
        }
        self.zeros = 0;
        self.joined.iter().for_each(|&j| self.is_joined[j as usize] = false);
        let mut border: Vec<u32> = self.joined.drain(..).filter(|&j| j as usize >= next).collect();
        border.sort_unstable();
        if let Some(&first) = border.first() {
            self.children[first as usize].push(self.fronts.len() as u32);
        }
        let front = Front { pivots, border };
        self.stored += front.stored();
        self.fronts.push(front);
    }
}
