//! Bounds on the moves from one observation to the next, and on their ratios.

use super::logarithm::{Log, LogRange};
use super::steps::{Probabilities, high_end_of_rest};
use crate::model::Model;
use crate::numeric::Enclosure;
use crate::sets::{Rows, Scratch};

/// What is known of one possible move.
pub(crate) struct Arrival {
    pub probability: LogRange,
    /// Rival targets, each with a bound from below on its probability over this one's. Any other
    /// rival has the quotient of the two bounds.
    pub ratios: Box<[(u32, Log)]>,
}

/// The moves from each source. Those that it leaves out are impossible.
pub(crate) struct MoveTable {
    states: usize,
    /// Targets increase. The target `states` stands for each state that the row doesn't list.
    rows: Rows<Arrival>,
}

/// Two targets of one row. The ratio of the `rival`'s probability to the `candidate`'s is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub candidate: usize,
    pub rival: usize,
}

impl Pair {
    /// The costs of the rival's probability less `ratio` times the candidate's. Mass that may go
    /// anywhere goes to the candidate.
    pub fn costs(self, ratio: f64, states: usize) -> impl Fn(usize) -> f64 {
        move |y| {
            if y == self.candidate || y == states { -ratio } else { f64::from(y == self.rival) }
        }
    }
}

impl MoveTable {
    /// Takes the row of each source.
    pub fn new(states: usize, given: impl IntoIterator<Item = Probabilities>) -> Self {
        let mut rows = Rows::empty();
        for row in given {
            // What may go anywhere may go to a listed state too, whatever the rounding says.
            let rest = high_end_of_rest(&row, states);
            for (y, Enclosure { low, high }) in row {
                let probability = LogRange::of_probability(Enclosure::new(low, high.max(rest)));
                rows.push(y, Arrival { probability, ratios: Box::default() });
            }
            rows.end_row();
        }
        Self { states, rows }
    }

    #[inline]
    pub fn row(&self, source: usize) -> MoveRow<'_> {
        let (targets, arrivals) = self.rows.row(source);
        let listed = targets.len() - usize::from(targets.last() == Some(&(self.states as u32)));
        MoveRow { targets: &targets[..listed], arrivals }
    }

    /// The work of one pass.
    pub fn size(&self) -> usize {
        self.states + self.rows.stored()
    }

    /// The targets of `source`, with the one that stands for the unlisted states.
    pub fn targets(&self, source: usize) -> &[u32] {
        self.rows.row(source).0
    }

    /// Notes a proposed `ratio` in the row `source`, which is one step of `model` from `state`.
    /// Returns whether it is proved, by Lemma "Least ratio".
    pub fn prove_ratio(
        &mut self,
        source: usize,
        pair: Pair,
        ratio: f64,
        (model, state): (&Model, usize),
    ) -> bool {
        let costs = pair.costs(ratio, model.states);
        let is_proved = ratio.is_finite()
            && ratio >= 0.0
            && Scratch::default().minimise(&*model.set, state, costs).enclosure().low >= 0.0;
        if is_proved {
            self.note_ratio(source, pair, Log::below(ratio));
        }
        is_proved
    }

    /// Notes both ratios of `pair` in the row `source`, from an enclosure of every posterior of the
    /// rival, given one of the two. See Lemma "Least ratio".
    pub fn note_posterior(&mut self, source: usize, pair: Pair, posterior: Enclosure) {
        let other = Enclosure::point(1.0) - posterior;
        let swapped = Pair { candidate: pair.rival, rival: pair.candidate };
        for (pair, rival, candidate) in [(pair, posterior, other), (swapped, other, posterior)] {
            if candidate.high > 0.0 {
                self.note_ratio(source, pair, Log::below(rival.low) / Log::above(candidate.high));
            }
        }
    }

    fn note_ratio(&mut self, source: usize, pair: Pair, ratio: Log) {
        let (targets, arrivals) = self.rows.row_mut(source);
        let place = |state: usize| targets.binary_search(&(state as u32));
        let (Ok(own), Ok(other)) = (place(pair.candidate), place(pair.rival)) else { return };
        let (rival, arrival) = (arrivals[other].probability, &mut arrivals[own]);
        // Under this cap, the sequence with the greatest upper bound is never dropped.
        let ratio = ratio.min(rival.most / arrival.probability.most);
        if ratio > rival.least / arrival.probability.most {
            arrival.ratios = [&arrival.ratios[..], &[(pair.rival as u32, ratio)]].concat().into();
        }
    }
}

/// The moves from one source.
#[derive(Clone, Copy)]
pub(crate) struct MoveRow<'a> {
    targets: &'a [u32],
    /// One for each target, and perhaps one for the rest.
    arrivals: &'a [Arrival],
}

impl<'a> MoveRow<'a> {
    #[inline]
    pub fn listed(self) -> impl Iterator<Item = (usize, &'a Arrival)> {
        self.targets.iter().map(|&y| y as usize).zip(self.arrivals)
    }

    /// The move to each state that isn't listed, if that is possible. Its least probability is 0.
    #[inline]
    pub fn rest(self) -> Option<&'a Arrival> {
        self.arrivals.get(self.targets.len())
    }

    /// The move to `state`, if that is possible.
    #[inline]
    pub fn to(self, state: u32) -> Option<&'a Arrival> {
        self.targets.binary_search(&state).map_or(self.rest(), |i| Some(&self.arrivals[i]))
    }

    /// The least probability of the move to `state`.
    #[inline]
    pub fn least(self, state: u32) -> Log {
        self.to(state).map_or(Log::ZERO, |arrival| arrival.probability.least)
    }

    /// As [`among`](Self::among), without the states that aren't listed.
    #[inline]
    pub fn listed_among(self, states: &[u32]) -> impl Iterator<Item = (usize, &'a Arrival)> {
        Self { arrivals: &self.arrivals[..self.targets.len()], ..self }.among(states)
    }

    /// The possible moves to some increasing `states`, each with the place of its target among
    /// them. It goes through the shorter of the two lists.
    #[inline]
    pub fn among(self, states: &[u32]) -> impl Iterator<Item = (usize, &'a Arrival)> {
        let by_state = self.rest().is_some() || states.len() <= self.targets.len();
        (0..if by_state { states.len() } else { self.targets.len() }).filter_map(move |i| {
            if by_state {
                Some((i, self.to(states[i])?))
            } else {
                Some((states.binary_search(&self.targets[i]).ok()?, &self.arrivals[i]))
            }
        })
    }
}
