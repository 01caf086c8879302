//! Grows a set of states outward from the start, along the flow of one process. No bound depends on
//! which states it keeps.

use std::collections::VecDeque;

use crate::error::Result;
use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::system::product::{Circuit, Explorer, Itinerary, Listing};
use crate::system::tree::Expression;

/// The most states that are kept, and the most entries in their rows.
const MOST_KEPT: usize = 1_000_000;
const MOST_ENTRIES: usize = 25_000_000;

/// A state passes on what has come to it once that is this part of all that it has passed on.
const WORTH_PASSING: f64 = 0.02;

/// Each step lowers the threshold by a factor between these.
const GENTLEST_STEP: f64 = 0.7;
const STEEPEST_STEP: f64 = 0.1;

/// What is known of one state.
#[derive(Default, Clone)]
struct Visits {
    /// The mean number of visits between two returns to the start that have been followed further,
    /// and that haven't.
    passed: f64,
    waiting: f64,
    /// Its place among the kept states.
    place: Option<u32>,
    is_queued: bool,
}

pub(crate) struct KeptState {
    pub state: u32,
    pub row: Box<[(u32, u32)]>,
    /// The states that a test may send it to.
    tested: Box<[u32]>,
    exit_rate: f64,
    /// Whether the event is otherwise in it than at the start.
    is_rare: bool,
}

pub(crate) struct KeptRegion<'a> {
    pub explorer: Explorer<'a>,
    pub start: Vec<(u32, Expression)>,
    pub kept: Vec<KeptState>,
    schedule: Listing<'a>,
    /// The parameters of the process that is followed, each as a range of one value.
    guide: Vec<[f64; 2]>,
    /// Its rate for each expression.
    rates: Vec<f64>,
    visits: Vec<Visits>,
    starts_failed: bool,
    /// A state is kept once so many visits wait in it.
    threshold: f64,
    entries: usize,
}

impl<'a> KeptRegion<'a> {
    pub fn new(circuit: &'a Circuit, plan: &Itinerary, guide: Vec<[f64; 2]>) -> Result<Self> {
        let mut explorer = circuit.explorer(plan);
        let start = explorer.start()?;
        let mut region = Self {
            schedule: Listing::new(circuit, start.clone())?,
            starts_failed: explorer.is_failed(start[0].0),
            explorer,
            start,
            guide,
            kept: Vec::new(),
            rates: Vec::new(),
            visits: Vec::new(),
            threshold: 1.0,
            entries: 0,
        };
        for state in region.start.iter().map(|&(state, _)| state).collect::<Vec<_>>() {
            region.keep(state)?;
            region.visits[state as usize].waiting = 1.0;
        }
        Ok(region)
    }

    /// The states that have been met but not kept.
    pub fn frontier(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.visits).filter(|(_, visits)| visits.place.is_none()).map(|(state, _)| state)
    }

    pub fn is_whole(&self) -> bool {
        self.kept.len() == self.visits.len()
    }

    pub fn is_full(&self) -> bool {
        self.kept.len() >= MOST_KEPT || self.entries >= MOST_ENTRIES
    }

    /// Grows until the process leaves the region less than `aim` times for each unit of time that
    /// it spends in the rare states, or for each visit if those are never left. It also stops once
    /// it has filled the `room`.
    pub fn grow(&mut self, aim: f64, room: usize) -> Result<()> {
        while !self.is_whole() && !self.is_full() && self.kept.len() < room {
            let unfollowed = self.visits.iter().filter(|visits| visits.passed == 0.0);
            let leak: f64 = unfollowed.map(|visits| visits.waiting).sum();
            let allowed = aim * self.rare_time();
            if leak < allowed {
                break;
            }
            let wanted = if allowed > 0.0 { (allowed / leak).sqrt() } else { 0.0 };
            self.threshold *= wanted.clamp(STEEPEST_STEP, GENTLEST_STEP);
            if self.threshold < f64::MIN_POSITIVE {
                // The process gets no further, but others may.
                self.frontier()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .try_for_each(|state| self.keep_if_room(state).map(drop))?;
            }
            self.spread()?;
        }
        Ok(())
    }

    fn rare_time(&self) -> f64 {
        let time = |kept: &KeptState| {
            let Visits { passed, waiting, .. } = self.visits[kept.state as usize];
            (passed + waiting) / if kept.exit_rate > 0.0 { kept.exit_rate } else { 1.0 }
        };
        self.kept.iter().filter(|kept| kept.is_rare).map(time).sum()
    }

    fn is_due(&self, state: u32) -> bool {
        let Visits { passed, waiting, is_queued, .. } = self.visits[state as usize];
        !is_queued && waiting > self.threshold.max(WORTH_PASSING * passed)
    }

    /// Passes on the visits that wait, as far as the threshold asks.
    fn spread(&mut self) -> Result<()> {
        let mut queue: VecDeque<u32> =
            (0..self.visits.len() as u32).filter(|&state| self.is_due(state)).collect();
        queue.iter().for_each(|&state| self.visits[state as usize].is_queued = true);
        let (home, mut shares) = (self.start[0].0, Vec::new());
        while let Some(state) = queue.pop_front() {
            self.visits[state as usize].is_queued = false;
            let Some(place) = self.keep_if_room(state)? else { continue };
            let visits = &mut self.visits[state as usize];
            let waiting = std::mem::take(&mut visits.waiting);
            visits.passed += waiting;
            let KeptState { row, tested, exit_rate, .. } = &self.kept[place as usize];
            checkpoint(1 + row.len());
            // Tests are taken to come as often as moves do.
            let moved = if tested.is_empty() { waiting } else { waiting / 2.0 };
            let of_move = |&(target, rate): &(u32, u32)| {
                (target, moved * (self.rates[rate as usize] / exit_rate.max(f64::MIN_POSITIVE)))
            };
            let of_test = |&target: &u32| (target, (waiting - moved) / tested.len() as f64);
            shares.extend(row.iter().map(of_move).chain(tested.iter().map(of_test)));
            for (target, share) in shares.drain(..).filter(|&(target, _)| target != home) {
                self.visits[target as usize].waiting += share;
                if self.is_due(target) {
                    self.visits[target as usize].is_queued = true;
                    queue.push_back(target);
                }
            }
        }
        Ok(())
    }

    /// The place of a `state` among the kept ones, unless there is no room for it.
    fn keep_if_room(&mut self, state: u32) -> Result<Option<u32>> {
        match self.visits[state as usize].place {
            None if !self.is_full() => self.keep(state).map(Some),
            place => Ok(place),
        }
    }

    fn keep(&mut self, state: u32) -> Result<u32> {
        let explorer = &mut self.explorer;
        let row: Box<[(u32, u32)]> = explorer.row(state)?.into();
        let mut tested = Vec::new();
        for tests in &self.schedule.tests {
            tested.extend(explorer.tested(state, tests)?.into_iter().map(|(target, _)| target));
        }
        tested.retain(|&target| target != state);
        // A choice between orders is made evenly.
        let value = |parameter: u32| {
            Enclosure::point(self.guide.get(parameter as usize).map_or(0.5, |range| range[0]))
        };
        let new_rates = explorer.expressions[self.rates.len()..].iter();
        self.rates.extend(new_rates.map(|rate| rate.at(value).high.max(0.0)));
        let exit_rate = row.iter().map(|&(_, rate)| self.rates[rate as usize]).sum();
        let is_rare = explorer.is_failed(state) != self.starts_failed;
        self.visits.resize(explorer.states(), Visits::default());
        self.entries += row.len();
        self.visits[state as usize].place = Some(self.kept.len() as u32);
        self.kept.push(KeptState { state, row, tested: tested.into(), exit_rate, is_rare });
        Ok(self.kept.len() as u32 - 1)
    }
}
