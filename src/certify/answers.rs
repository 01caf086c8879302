//! The bounds proved so far, and whether they are tight enough. See Lemma "Narrowing".

use std::ops::Range;

use crate::numeric::Enclosure;
use crate::query::{Bounds, Options, Side};
use crate::runtime::{Halt, Halting, checkpoint};

/// Enclosures that start as each time's possible range and only ever narrow.
pub(crate) struct Answers<'a> {
    pub options: &'a Options<'a>,
    /// The number of entries for each time.
    per_time: usize,
    ranges: Vec<Enclosure>,
    sides: [Vec<Enclosure>; 2],
    /// The start states whose answers must meet the tolerance, if not all.
    wanted: Option<Vec<bool>>,
    /// Why a solver gave up, if one did.
    halt: Option<Halt>,
}

/// An entry that is too wide.
pub(crate) struct Miss {
    pub side: Side,
    pub value: Enclosure,
    pub range: Enclosure,
    pub tolerance: f64,
}

impl<'a> Answers<'a> {
    /// `ranges` holds the values that are possible at each time.
    pub fn new(options: &'a Options<'a>, states: usize, ranges: Vec<Enclosure>) -> Self {
        let per_time = if options.start.is_some() { 1 } else { states };
        let sides = [(); 2].map(|()| {
            let mut side = Vec::with_capacity(ranges.len() * per_time);
            for &range in &ranges {
                checkpoint(per_time);
                side.resize(side.len() + per_time, range);
            }
            side
        });
        Self { options, per_time, ranges, sides, wanted: None, halt: None }
    }

    /// Answers at one time for each start state, of which only the `wanted` matter. The options
    /// have no initial law.
    pub fn among(options: &'a Options<'a>, wanted: Vec<bool>, range: Enclosure) -> Self {
        let all = Self::new(options, wanted.len(), vec![range]);
        Self { wanted: Some(wanted), ..all }
    }

    /// How many times are asked for.
    pub fn times(&self) -> usize {
        self.ranges.len()
    }

    /// Whether the process may start in each of the `states`.
    pub fn starts(&self, states: usize) -> Vec<bool> {
        let Some(law) = &self.options.start else {
            return self.wanted.clone().unwrap_or_else(|| vec![true; states]);
        };
        let mut starts = vec![false; states];
        law.states().iter().for_each(|&x| starts[x] = true);
        starts
    }

    /// Those of them from which an answer is still too wide, where there is one time.
    pub fn open_starts(&self, states: usize) -> Vec<bool> {
        if self.options.start.is_some() {
            return self.starts(states);
        }
        (0..states).map(|x| self.misses_among(x..x + 1).next().is_some()).collect()
    }

    /// The answer from `state` at the first time, where the options have no initial law.
    pub fn of_state(&self, side: Side, state: usize) -> Enclosure {
        self.sides[side as usize][state]
    }

    /// Narrows the answers at `time`. A state's bound on `side` is `origin + value(side, state)`;
    /// the origin comes last so that it takes one rounding only.
    ///
    /// Only this folder can call it, so nothing else can put a number into an answer.
    pub(super) fn record(
        &mut self,
        time: usize,
        origin: Enclosure,
        value: impl Fn(Side, usize) -> Enclosure,
    ) {
        self.record_on(self.options.sides(), time, origin, value);
    }

    /// The same on some `sides` only.
    pub(super) fn record_on(
        &mut self,
        sides: &[Side],
        time: usize,
        origin: Enclosure,
        value: impl Fn(Side, usize) -> Enclosure,
    ) {
        for &side in sides {
            let entries = &mut self.sides[side as usize][time * self.per_time..][..self.per_time];
            for (state, entry) in entries.iter_mut().enumerate() {
                checkpoint(1);
                let found = match &self.options.start {
                    Some(law) => side.conjugate(law.least(|x| side.conjugate(value(side, x)))),
                    None => value(side, state),
                };
                *entry = entry.meet(origin + found);
            }
        }
    }

    /// The outer bounds so far at the last time, if there is an initial law.
    pub fn last_bounds(&self) -> Option<Enclosure> {
        let [lower, upper] = self.sides.each_ref().map(|side| side.last());
        self.options.start.as_ref().and(Some(Enclosure::new(lower?.low, upper?.high)))
    }

    /// Takes note of how a solver ended. One that gave up keeps what it has proved.
    pub fn note(&mut self, outcome: Halting) {
        self.halt = self.halt.or(outcome.err());
    }

    /// How the first solver that gave up ended, if one did.
    pub fn outcome(&self) -> Halting {
        self.halt.map_or(Ok(()), Err)
    }

    /// The entries that are wanted, and wider than the tolerance allows.
    pub fn misses(&self) -> impl Iterator<Item = Miss> {
        self.misses_among(0..self.ranges.len() * self.per_time)
    }

    /// Whether an entry of the `time` with this index is among them.
    pub fn misses_at(&self, time: usize) -> bool {
        self.misses_among(time * self.per_time..(time + 1) * self.per_time).next().is_some()
    }

    fn misses_among(&self, entries: Range<usize>) -> impl Iterator<Item = Miss> {
        self.options.sides().iter().flat_map(move |&side| {
            entries.clone().filter_map(move |i| {
                checkpoint(1);
                let value = self.sides[side as usize][i];
                let range = self.ranges[i / self.per_time];
                let tolerance = self.options.allowed(value, range);
                let is_wanted = self.wanted.as_ref().is_none_or(|wanted| wanted[i]);
                let miss = Miss { side, value, range, tolerance };
                (is_wanted && value.width() > tolerance).then_some(miss)
            })
        })
    }

    pub fn converged(&self) -> bool {
        self.misses().next().is_none()
    }

    /// Appends the times of `later`.
    pub fn append(&mut self, mut later: Self) {
        self.halt = self.halt.or(later.halt);
        self.ranges.append(&mut later.ranges);
        self.sides.iter_mut().zip(&mut later.sides).for_each(|(side, more)| side.append(more));
    }

    /// The bounds at the times with the given indices.
    pub fn into_bounds(self, order: &[usize], evaluations: u64) -> Bounds {
        let converged = self.converged();
        let per_time = self.per_time;
        let [lower, upper] = self.sides.map(|side| {
            let mut ordered = Vec::with_capacity(order.len() * per_time);
            for &time in order {
                checkpoint(per_time);
                let entries = side[time * per_time..][..per_time].iter();
                // Adding 0 turns -0 into 0.
                ordered.extend(entries.map(|each| Enclosure::new(each.low + 0.0, each.high + 0.0)));
            }
            ordered
        });
        let ranges = order.iter().map(|&time| self.ranges[time]).collect();
        let start_states = self.options.start.is_none().then_some(per_time);
        Bounds { lower, upper, converged, evaluations, ranges, start_states, halt: self.halt }
    }
}
