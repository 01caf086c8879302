//! Grows a set of states outward from the start, along the flows of a lucky and an unlucky process.
//! No bound depends on which states it keeps.

use std::collections::VecDeque;

use crate::error::Result;
use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::system::product::{Circuit, Explorer, Listing, Plan};
use crate::system::tree::Expression;

/// The most states that are kept, and the most entries in their rows.
const MOST_KEPT: usize = 1_500_000;
const MOST_ENTRIES: usize = 30_000_000;

/// A state passes on what has come to it once that is this part of all that it has passed on.
const WORTH_PASSING: f64 = 0.02;

/// How much each step lowers a threshold.
const STEP: f64 = 0.5;

/// What is known of one state. Each pair is for the lucky process and the unlucky one.
#[derive(Default, Clone)]
struct Visits {
    /// The mean number of visits between two returns to the start that have been followed further,
    /// and that haven't.
    passed: [f32; 2],
    waiting: [f32; 2],
    /// Its place among the kept states.
    place: Option<u32>,
    is_queued: bool,
}

pub(crate) struct KeptState {
    pub state: u32,
    pub row: Box<[(u32, u32)]>,
    /// The states that a test may send it to.
    tested: Box<[u32]>,
    /// Whether the event holds in it, unless it holds at the start, and otherwise whether it doesn't.
    is_rare: bool,
}

pub(crate) struct Region<'a> {
    pub explorer: Explorer<'a>,
    pub start: Vec<(u32, Expression)>,
    pub kept: Vec<KeptState>,
    schedule: Listing<'a>,
    ranges: &'a [[f64; 2]],
    visits: Vec<Visits>,
    /// The rate of each expression in both processes.
    rates: Vec<[f64; 2]>,
    /// A state is kept once so many visits wait in it.
    thresholds: [f32; 2],
    entries: usize,
}

/// Visits are counted in so small a unit that single precision holds rare ones.
const ONE_VISIT: f32 = 1e30;

impl<'a> Region<'a> {
    pub fn new(circuit: &'a Circuit, plan: &Plan, ranges: &'a [[f64; 2]]) -> Result<Self> {
        let mut explorer = circuit.explorer(plan);
        let start = explorer.start()?;
        let schedule = Listing::new(circuit, start.clone())?;
        let (kept, visits, rates) = (Vec::new(), Vec::new(), Vec::new());
        let thresholds = [1e-2 * ONE_VISIT; 2];
        let mut region =
            Self { explorer, start, kept, schedule, ranges, visits, rates, thresholds, entries: 0 };
        for state in region.start.iter().map(|&(state, _)| state).collect::<Vec<_>>() {
            region.keep(state)?;
            region.visits[state as usize].waiting = [ONE_VISIT; 2];
        }
        Ok(region)
    }

    /// The place of a `state` among the kept ones.
    pub fn place(&self, state: u32) -> Option<u32> {
        self.visits.get(state as usize)?.place
    }

    /// The states that have been met but not kept.
    pub fn frontier(&self) -> impl Iterator<Item = u32> {
        (0..self.explorer.states() as u32).filter(|&state| self.place(state).is_none())
    }

    pub fn is_full(&self) -> bool {
        self.kept.len() >= MOST_KEPT || self.entries >= MOST_ENTRIES
    }

    /// Grows until each process leaves the region at most `aims` times for each unit of time that
    /// it spends in the rare states, or for each visit if those are never left.
    pub fn grow(&mut self, aims: [f64; 2]) -> Result<()> {
        loop {
            self.spread()?;
            let (leaks, signals) = self.leaks_and_signals();
            let is_short = |i: usize| {
                leaks[i] > aims[i] * signals[i]
                    || (signals[i] == 0.0 && self.frontier().next().is_some())
            };
            let short: Vec<usize> =
                (0..2).filter(|&i| is_short(i) && self.thresholds[i] > 0.0).collect();
            if short.is_empty() || self.is_full() {
                return Ok(());
            }
            for i in short {
                let far = leaks[i] > 100.0 * aims[i] * signals[i];
                self.thresholds[i] *= if far { STEP.powi(3) } else { STEP } as f32;
            }
        }
    }

    fn exit_rates(&self, kept: &KeptState) -> [f64; 2] {
        [0, 1].map(|i| kept.row.iter().map(|&(_, rate)| self.rates[rate as usize][i]).sum())
    }

    fn leaks_and_signals(&self) -> ([f64; 2], [f64; 2]) {
        let (mut leaks, mut signals) = ([0.0; 2], [0.0; 2]);
        for visits in self.visits.iter().filter(|visits| visits.place.is_none()) {
            (0..2).for_each(|i| leaks[i] += f64::from(visits.waiting[i]));
        }
        for kept in self.kept.iter().filter(|kept| kept.is_rare) {
            let (visits, exits) = (&self.visits[kept.state as usize], self.exit_rates(kept));
            let stay = |i: usize| if exits[i] > 0.0 { 1.0 / exits[i] } else { 1.0 };
            (0..2).for_each(|i| {
                signals[i] += f64::from(visits.passed[i] + visits.waiting[i]) * stay(i)
            });
        }
        (leaks, signals)
    }

    fn is_due(&self, state: u32) -> bool {
        let Visits { passed, waiting, place, is_queued } = self.visits[state as usize];
        let counts =
            |i: usize| waiting[i] > self.thresholds[i].max(WORTH_PASSING as f32 * passed[i]);
        let is_taken_anyway = place.is_none() && self.thresholds.contains(&0.0);
        !is_queued
            && (counts(0) || counts(1) || is_taken_anyway)
            && (place.is_some() || !self.is_full())
    }

    /// Passes on the visits that wait, as far as the thresholds ask.
    fn spread(&mut self) -> Result<()> {
        let mut queue: VecDeque<u32> =
            (0..self.visits.len() as u32).filter(|&state| self.is_due(state)).collect();
        queue.iter().for_each(|&state| self.visits[state as usize].is_queued = true);
        let (home, mut shares) = (self.start[0].0, Vec::new());
        while let Some(state) = queue.pop_front() {
            self.visits[state as usize].is_queued = false;
            let place = match self.place(state) {
                Some(place) => place,
                None if self.is_full() => continue,
                None => self.keep(state)?,
            };
            let visits = &mut self.visits[state as usize];
            let waiting = std::mem::take(&mut visits.waiting);
            (0..2).for_each(|i| visits.passed[i] += waiting[i]);
            let kept = &self.kept[place as usize];
            checkpoint(1 + kept.row.len());
            let exits = self.exit_rates(kept).map(|exit| exit.max(f64::MIN_POSITIVE));
            // A test is taken to come as often as any move does.
            let moved = if kept.tested.is_empty() { 1.0 } else { 0.5 };
            let of_move = |&(target, rate): &(u32, u32)| {
                (target, [0, 1].map(|i| moved * self.rates[rate as usize][i] / exits[i]))
            };
            let of_test = |&target: &u32| (target, [(1.0 - moved) / kept.tested.len() as f64; 2]);
            shares.extend(kept.row.iter().map(of_move).chain(kept.tested.iter().map(of_test)));
            for (target, share) in shares.drain(..).filter(|&(target, _)| target != home) {
                (0..2).for_each(|i| {
                    self.visits[target as usize].waiting[i] +=
                        (f64::from(waiting[i]) * share[i]) as f32
                });
                if self.is_due(target) {
                    self.visits[target as usize].is_queued = true;
                    queue.push_back(target);
                }
            }
        }
        Ok(())
    }

    fn keep(&mut self, state: u32) -> Result<u32> {
        let explorer = &mut self.explorer;
        let row: Box<[(u32, u32)]> = explorer.row(state)?.into();
        let mut tested = Vec::new();
        for tests in &self.schedule.tests {
            tested.extend(
                explorer
                    .tested(state, tests)?
                    .into_iter()
                    .map(|(target, _)| target)
                    .filter(|&target| target != state),
            );
        }
        let is_rare = explorer.is_failed(state) != explorer.is_failed(self.start[0].0);
        for (rate, &is_repair) in
            explorer.expressions.iter().zip(&explorer.is_repair).skip(self.rates.len())
        {
            let range =
                |parameter: u32| self.ranges.get(parameter as usize).copied().unwrap_or([0.5; 2]);
            let [low, high] = [0, 1].map(|end| {
                rate.at(|parameter| Enclosure::point(range(parameter)[end])).high.max(0.0)
            });
            let [low, high] = [low.min(high), low.max(high)];
            self.rates.push(if is_repair { [high, low] } else { [low, high] });
        }
        self.visits.resize(explorer.states(), Visits::default());
        self.entries += row.len();
        self.visits[state as usize].place = Some(self.kept.len() as u32);
        self.kept.push(KeptState { state, row, tested: tested.into(), is_rare });
        Ok(self.kept.len() as u32 - 1)
    }
}
