//! One step of the Markov reading, in which a rival may leave the candidate and join it again.
//!
//! A beginning has a *lead* for each rival state: the greatest ratio so far of a rival that is there
//! now. An ending has a *threat*: the greatest ratio from there on. The entry of the candidate's own
//! state is 1 unless it is beaten, and is stored as 0. See Lemma "Leads and threats".

use super::logarithm::{Log, LogRange, greatest};
use super::moves::{Arrival, MoveRow, MoveTable};
use super::trellis::Trellis;

/// The step to one time, for rivals that keep to some states `before` and `after` it.
pub(super) struct Duel<'a> {
    moves: &'a MoveTable,
    likelihoods: &'a [LogRange],
    before: &'a [u32],
    after: &'a [u32],
    /// The rivals' moves, by their places in the two lists, with their least probabilities.
    rival_moves: Vec<(usize, usize, Log)>,
}

/// The candidate's move.
#[derive(Clone, Copy)]
pub(super) struct OwnMove<'a> {
    pub target: u32,
    pub to: &'a Arrival,
}

impl<'a> Duel<'a> {
    pub fn new(trellis: &'a Trellis, time: usize, before: &'a [u32], after: &'a [u32]) -> Self {
        let moves = trellis.moves(time);
        let mut rival_moves = Vec::new();
        for (i, &source) in before.iter().enumerate() {
            let all = moves.row(source as usize).listed_among(after);
            rival_moves.extend(all.map(|(j, to)| (i, j, to.probability.least)));
        }
        Self { moves, likelihoods: trellis.likelihoods(time), before, after, rival_moves }
    }

    /// The work of [`carry`](Self::carry) or [`pull_back`](Self::pull_back).
    pub fn work(&self) -> usize {
        self.rival_moves.len() + self.before.len() + self.after.len()
    }

    /// Writes the greatest product of a lead and a lower bound that takes a rival to each state. That
    /// includes the rivals that are still with the candidate, whose moves are `row`.
    pub fn carry(&self, leads: &[Log], row: MoveRow, carried: &mut Vec<Log>) {
        carried.clear();
        carried.resize(self.after.len(), Log::ZERO);
        row.listed_among(self.after).for_each(|(j, to)| carried[j] = to.probability.least);
        for &(i, j, least) in &self.rival_moves {
            carried[j] = carried[j].max(leads[i] * least);
        }
    }

    /// Writes the leads after the candidate's `own` move, and returns whether it is still unbeaten.
    /// The target's likelihood must not be 0.
    pub fn advance(
        &self,
        leads: &[Log],
        carried: &[Log],
        own: OwnMove,
        next: &mut Vec<Log>,
    ) -> bool {
        let most = own.to.probability.most;
        let is_ahead = |(&x, &lead): (&u32, &Log)| {
            // No least probability is above 1, so the first test saves most look-ups.
            lead > most && lead * self.moves.row(x as usize).least(own.target) > most
        };
        if self.before.iter().zip(leads).any(is_ahead) {
            return false;
        }
        next.clear();
        next.extend(carried.iter().map(|&product| product / most));
        self.sharper(own).for_each(|(j, ratio)| next[j] = next[j].max(ratio));
        self.weigh(next, own.target);
        true
    }

    /// Takes the ratios of rivals after the step past its likelihoods, against `target`.
    pub fn weigh(&self, ratios: &mut [Log], target: u32) {
        let own = self.likelihoods[target as usize].most;
        for (ratio, &x) in ratios.iter_mut().zip(self.after) {
            let least = if x == target { Log::ZERO } else { self.likelihoods[x as usize].least };
            *ratio = *ratio * least / own;
        }
    }

    /// Appends, for each rival before the step, its greatest product of a lower bound and one of the
    /// `weighed` threats to an ending in `target`.
    pub fn pull_back(&self, weighed: &[Log], target: u32, pulled: &mut Vec<Log>) {
        let start = pulled.len();
        pulled.extend(self.before.iter().map(|&x| self.moves.row(x as usize).least(target)));
        for &(i, j, least) in &self.rival_moves {
            pulled[start + i] = pulled[start + i].max(least * weighed[j]);
        }
    }

    /// Whether a rival wins by leaving in the candidate's `own` move. `departures` has the least
    /// probabilities of its row, and `weighed` the threats to the ending.
    pub fn is_left_behind(&self, departures: &[Log], own: OwnMove, weighed: &[Log]) -> bool {
        let best = greatest(departures.iter().zip(weighed).map(|(&least, &threat)| least * threat));
        best > own.to.probability.most
            || self.sharper(own).any(|(j, ratio)| ratio * weighed[j] > Log::ONE)
    }

    /// The ratios of the `own` move that have bounds of their own, by the rival's place.
    fn sharper(&self, own: OwnMove) -> impl Iterator<Item = (usize, Log)> {
        own.to
            .ratios
            .iter()
            .filter_map(|(x, ratio)| Some((self.after.binary_search(x).ok()?, *ratio)))
    }
}
