//! The general reading, in which a beginning of a sequence is summed up in one number.
//!
//! A rival that leaves the candidate at some time beats it unless the candidate's remaining upper
//! bounds make up a certain product. The greatest such product is its *debt*. See Lemma "Debts".

use super::logarithm::{Log, LogRange, greatest};
use super::moves::{Arrival, MoveRow};
use super::trellis::{StatesByTime, Trellis};
use crate::runtime::checkpoint;

/// For each time and state, the greatest product of lower bounds along a sequence from there on, and
/// that of upper bounds. Both start with the state's own likelihood.
pub(super) struct Futures {
    states: usize,
    best: Vec<LogRange>,
}

impl Futures {
    pub fn new(trellis: &Trellis) -> Self {
        let (states, times) = (trellis.states(), trellis.times());
        // The last time comes first.
        let mut best = Vec::with_capacity(states * times);
        best.extend(trellis.likelihoods(times - 1));
        for time in (1..times).rev() {
            let (moves, later) = (trellis.moves(time), best.len() - states);
            checkpoint(moves.size());
            let anywhere = greatest(best[later..].iter().map(|future: &LogRange| future.most));
            for (source, &likelihood) in trellis.likelihoods(time - 1).iter().enumerate() {
                let row = moves.row(source);
                let most = row.rest().map_or(Log::ZERO, |to| to.probability.most * anywhere);
                let mut found = LogRange { least: Log::ZERO, most };
                for (y, to) in row.listed() {
                    let LogRange { least, most } = to.probability * best[later + y];
                    found = LogRange { least: found.least.max(least), most: found.most.max(most) };
                }
                best.push(likelihood * found);
            }
        }
        Self { states, best }
    }

    #[inline]
    pub fn at(&self, time: usize) -> &[LogRange] {
        &self.best[self.best.len() - (time + 1) * self.states..][..self.states]
    }

    /// The states that some maximal sequence has at each time. A smaller debt is always better, so
    /// each state keeps its least.
    pub fn candidates(&self, trellis: &Trellis) -> StatesByTime {
        let mut candidates = StatesByTime::new();
        let mut debts = vec![(0, Log::ZERO)];
        let mut dues: Vec<Option<Log>> = Vec::new();
        let lower =
            |due: &mut Option<Log>, new: Log| *due = Some(due.map_or(new, |old| old.min(new)));
        for time in 0..trellis.times() {
            let (moves, futures) = (trellis.moves(time), self.at(time));
            checkpoint(moves.size());
            dues.resize(self.states, None);
            let mut anywhere = None;
            for (source, debt) in debts.drain(..) {
                let row = moves.row(source as usize);
                let fork = Branching::new(row, futures, debt);
                row.listed().for_each(|(y, to)| lower(&mut dues[y], fork.due(y, to)));
                row.rest().inspect(|to| lower(&mut anywhere, fork.due(self.states, to)));
            }
            for (y, mut due) in dues.drain(..).enumerate() {
                anywhere.inspect(|&anywhere| lower(&mut due, anywhere));
                let debt = due.and_then(|due| self.debt(trellis, time, y, due));
                debts.extend(debt.map(|debt| (y as u32, debt)));
            }
            candidates.push(debts.iter().map(|&(y, _)| y));
        }
        candidates
    }

    /// The debt of a sequence that enters `state` at `time` with this much `due`, if it can pay.
    #[inline]
    pub fn debt(&self, trellis: &Trellis, time: usize, state: usize, due: Log) -> Option<Log> {
        let best = self.at(time)[state].most;
        (best > Log::ZERO && best >= due).then(|| due / trellis.likelihoods(time)[state].most)
    }
}

/// A beginning with its debt, about to make a move.
pub(super) struct Branching<'a> {
    futures: &'a [LogRange],
    debt: Log,
    /// The best rival's target and its product of lower bounds, and the product of the second best.
    best: (usize, Log),
    second: Log,
}

impl<'a> Branching<'a> {
    #[inline]
    pub fn new(row: MoveRow, futures: &'a [LogRange], debt: Log) -> Self {
        let (mut best, mut second) = ((0, Log::ZERO), Log::ZERO);
        for (x, to) in row.listed() {
            let product = to.probability.least * futures[x].least;
            second = second.max(product.min(best.1));
            best = if product > best.1 { (x, product) } else { best };
        }
        Self { futures, debt, best, second }
    }

    /// What the upper bounds must make up after the move `to` this `target`.
    #[inline]
    pub fn due(&self, target: usize, to: &Arrival) -> Log {
        let rival = if self.best.0 == target { self.second } else { self.best.1 };
        let sharper = to.ratios.iter().map(|&(x, ratio)| ratio * self.futures[x as usize].least);
        (self.debt.max(rival) / to.probability.most).max(greatest(sharper))
    }
}
