//! Explores a chain from its start, the likeliest states first, and guesses where its time is spent.
//!
//! The guesses are for a process that ends after an exponential time with the question's duration
//! as its mean, so each is one linear system. Only the rows of the opened states are read. A state's
//! *rank* is its place among those.

use std::collections::BinaryHeap;

use super::mean_chain::{MeanChain, OUTWARD};
use crate::propose::linear::occupancy;
use crate::query::{Focus, Law, Memory};
use crate::runtime::{Halting, Runtime};
use crate::sets::{Rows, Scratch};

/// A round opens at least this many states, and makes their number this many times what it was.
const FEWEST_OPENED: usize = 32;
const GROWTH: usize = 2;

/// The work of reading one entry, in units of a pass's work on one.
pub(super) const READING_WORK: usize = 10;

pub(super) struct Survey<'s> {
    pub chain: &'s MeanChain<'s>,
    pub runtime: &'s Runtime<'s>,
    /// From which values are measured.
    origin: f64,
    /// The states in which the process may start, each with its greatest probability.
    start: Vec<(usize, f64)>,
    opened: Vec<u32>,
    /// One more than each state's rank, or 0 if it is closed. So untouched memory stays free.
    ranks: Vec<u32>,
    /// By rank: the rows of the process that strays furthest, with the chain's own targets.
    straying: Rows<f64>,
    /// By rank: the part of its time that it spends in each state.
    occupancy: Vec<f64>,
    /// For each closed state that isn't a stop, its expected number of entries.
    entries: Vec<f64>,
    /// Those states, by the bits of that number. Some are out of date.
    frontier: BinaryHeap<(u32, u32)>,
    /// The sum of those numbers.
    leak: f64,
}

/// The leading bits of a positive number, which are in the same order as the numbers.
fn priority(entries: f64) -> u32 {
    (entries.to_bits() >> u32::BITS) as u32
}

impl<'s> Survey<'s> {
    pub fn new(chain: &'s MeanChain<'s>, law: &Law, origin: f64, runtime: &'s Runtime<'s>) -> Self {
        let highs = law.intervals.iter().map(|&[_, high]| high);
        Self {
            chain,
            runtime,
            origin,
            start: law.states().iter().copied().zip(highs).collect(),
            opened: Vec::new(),
            ranks: vec![0; chain.states],
            straying: Rows::empty(),
            occupancy: Vec::new(),
            entries: vec![0.0; chain.states],
            frontier: BinaryHeap::new(),
            leak: 1.0,
        }
    }

    pub fn opened(&self) -> &[u32] {
        &self.opened
    }

    #[inline(always)]
    pub fn rank(&self, x: usize) -> Option<usize> {
        (self.ranks[x] as usize).checked_sub(1)
    }

    /// All the closed states have one rank, after the last.
    #[inline(always)]
    pub fn rank_or_closed(&self, x: usize) -> usize {
        self.rank(x).unwrap_or(self.opened.len())
    }

    pub fn straying(&self) -> &Rows<f64> {
        &self.straying
    }

    /// That of the straying process.
    pub fn occupancy(&self) -> &[f64] {
        &self.occupancy
    }

    /// The number of the opened states and their transitions.
    pub fn size(&self) -> usize {
        self.opened.len() + self.straying.stored()
    }

    /// After it has grown: whether every state that can be reached is open, or a stop.
    pub fn is_complete(&self) -> bool {
        self.frontier.is_empty()
    }

    /// Roughly the chance that the straying process leaves the opened states.
    pub fn leak(&self) -> f64 {
        self.leak
    }

    /// Opens more states, and renews the guesses.
    pub fn grow(&mut self) -> Halting {
        let goal = (GROWTH * self.opened.len()).max(FEWEST_OPENED);
        let mut scratch = Scratch::default();
        for i in 0..self.start.len() {
            let (x, probability) = self.start[i];
            self.open(x, probability, &mut scratch)?;
        }
        while self.opened.len() < goal
            && let Some((_, x)) = self.frontier.pop()
        {
            self.open(x as usize, self.entries[x as usize], &mut scratch)?;
        }
        self.occupancy = self.occupancy_under(&self.straying)?;
        self.renew_frontier();
        Ok(())
    }

    /// Opens `x` unless it is open or a stop, and passes its `entries` on as if the process never
    /// came back.
    fn open(&mut self, x: usize, entries: f64, scratch: &mut Scratch) -> Halting {
        if !self.may_open(x) {
            return Ok(());
        }
        let rank = self.opened.len();
        self.opened.push(x as u32);
        self.ranks[x] = self.opened.len() as u32;
        let Self { chain, ranks, straying, .. } = self;
        let cost = |y: usize| if ranks[y] == 0 { OUTWARD } else { -OUTWARD };
        chain.least_row(x, cost, scratch, |y, rate| straying.push(y as u32, rate));
        straying.end_row();

        let (targets, rates) = self.straying.row(rank);
        let time = entries / (rates.iter().sum::<f64>() + 1.0 / self.chain.duration);
        for (&y, rate) in
            targets.iter().zip(rates).filter(|entry| self.ranks[*entry.0 as usize] == 0)
        {
            let before = self.entries[y as usize];
            let now = before + (time * rate).max(f64::MIN_POSITIVE);
            self.entries[y as usize] = now;
            // A state is queued anew only once its entries have passed a power of two.
            let exponent = |number: f64| number.to_bits() >> (f64::MANTISSA_DIGITS - 1);
            if exponent(now) > exponent(before) && self.may_open(y as usize) {
                self.frontier.push((priority(now), y));
            }
        }
        self.runtime.spend(READING_WORK * (1 + targets.len()))
    }

    fn may_open(&self, x: usize) -> bool {
        self.ranks[x] == 0 && !self.chain.question.always_stops(x)
    }

    fn renew_frontier(&mut self) {
        let mut closed: Vec<u32> = self.frontier.drain().map(|(_, x)| x).collect();
        closed.retain(|&x| {
            let is_first_mention = std::mem::take(&mut self.entries[x as usize]) > 0.0;
            is_first_mention && self.ranks[x as usize] == 0
        });
        for (rank, occupancy) in self.occupancy.iter().enumerate() {
            for (y, rate) in self.straying.iter(rank).filter(|&(y, _)| self.ranks[y] == 0) {
                self.entries[y] += (occupancy * self.chain.duration * rate).max(f64::MIN_POSITIVE);
            }
        }
        self.leak = closed.iter().map(|&x| self.entries[x as usize]).sum();
        self.frontier = closed.iter().map(|&x| (priority(self.entries[x as usize]), x)).collect();
    }

    /// The opened states without the least visited, as far as the leak stays within `most`. Those in
    /// which the process may start are all there.
    pub fn likeliest(&self, most: f64) -> Vec<u32> {
        let visits = |(rank, occupancy): (usize, &f64)| {
            occupancy * (1.0 + self.straying.row(rank).1.iter().sum::<f64>() * self.chain.duration)
        };
        let mut visits: Vec<f64> = self.occupancy.iter().enumerate().map(visits).collect();
        let starts = self.start.iter().filter_map(|&(x, _)| self.rank(x));
        starts.for_each(|rank| visits[rank] = f64::INFINITY);

        let mut sorted = visits.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut leak = self.leak;
        let is_needed = |visits: &f64| {
            leak += visits;
            leak >= most
        };
        let fewest = sorted.into_iter().find(is_needed).unwrap_or(0.0);
        let is_dropped = |visits: f64| visits < fewest;
        self.opened
            .iter()
            .zip(visits)
            .filter(|entry| !is_dropped(entry.1))
            .map(|entry| *entry.0)
            .collect()
    }

    /// The terminal value or the reward of `x`.
    pub fn value(&self, x: usize) -> f64 {
        self.chain.value(x) - self.origin
    }

    /// The rate at which the state of this `rank` gathers value under `rows`, with each term passed
    /// through `counted`. A closed state keeps its own value.
    #[inline(always)]
    pub fn income(&self, rows: &Rows<f64>, rank: usize, counted: impl Fn(f64) -> f64) -> f64 {
        let Some(x) = self.opened.get(rank).map(|&x| x as usize) else { return 0.0 };
        let flow = |(y, rate): (usize, f64)| {
            let kept = if self.ranks[y] == 0 { self.value(y) } else { 0.0 };
            rate * counted(kept + self.chain.jump_value(x, y))
        };
        counted(self.value(x)) / self.chain.duration + rows.iter(rank).map(flow).sum::<f64>()
    }

    /// The answer of the process with these `rows` and this `occupancy`, with each term passed
    /// through `counted`.
    pub fn answer(&self, rows: &Rows<f64>, occupancy: &[f64], counted: impl Fn(f64) -> f64) -> f64 {
        let term = |(rank, part): (usize, &f64)| part * self.income(rows, rank, &counted);
        let gathered = occupancy.iter().enumerate().map(term).sum::<f64>() * self.chain.duration;
        let stops = self.start.iter().filter(|&&(x, _)| self.ranks[x] == 0);
        let at_once: f64 =
            stops.map(|&(x, probability)| probability * counted(self.value(x))).sum();
        self.chain.in_answer(gathered + at_once)
    }

    /// The size of the straying process's answer.
    pub fn straying_size(&self) -> f64 {
        self.answer(&self.straying, &self.occupancy, f64::abs)
    }

    /// The same `rows` with ranks for targets.
    pub fn ranked(&self, rows: &Rows<f64>) -> Rows<f64> {
        let ranks = 0..self.opened.len();
        let mut ranked = Rows::blank(ranks.clone().map(|rank| rows.row(rank).0.len()).chain([0]));
        for rank in ranks {
            ranked.overwrite(
                rank,
                rows.iter(rank).map(|(y, rate)| (self.rank_or_closed(y) as u32, rate)),
            );
        }
        ranked
    }

    /// By rank: the part of its time that the process with these `rows` spends in each state.
    pub fn occupancy_under(&self, rows: &Rows<f64>) -> Halting<Vec<f64>> {
        let mut starts = vec![0.0; self.opened.len() + 1];
        self.start
            .iter()
            .for_each(|&(x, probability)| starts[self.rank_or_closed(x)] += probability);
        let mut found =
            occupancy(&self.ranked(rows), &starts, 1.0 / self.chain.duration, self.runtime)?;
        found.pop();
        Ok(found)
    }

    /// The focus with an `occupancy` by rank, on so many `states`, which `place` numbers.
    pub fn focus<'f>(
        &self,
        occupancy: &[f64],
        size: f64,
        states: usize,
        place: impl Fn(usize) -> Option<usize>,
        memory: &'f Memory,
    ) -> Focus<'f> {
        let mut by_place = vec![0.0; states];
        for (&x, &part) in self.opened.iter().zip(occupancy) {
            place(x as usize).into_iter().for_each(|place| by_place[place] = part);
        }
        let placed = |&(x, probability): &(usize, f64)| Some((place(x)?, probability));
        Focus {
            start: self.start.iter().filter_map(placed).collect(),
            occupancy: by_place,
            size,
            memory,
        }
    }
}
