//! The least and the greatest probability over a box of independent constants.
//!
//! Modules share no variable, so each has its own range, by Lemma "Nested ranges". Only one that
//! isn't monotone in its inputs needs a search.

use super::chance::{Chance, Chances, UNIT};
use super::nested::{Diagram, Subdiagram};
use super::quota::Quota;
use super::search::CornerSearch;
use super::subnetwork::Polarity;
use crate::numeric::Enclosure;
use crate::query::{Answer, Options, Side};
use crate::runtime::{Halt, Runtime};

/// The nodes that the searches for one extreme may pass, unless the query has a time limit.
const SEARCH_WORK: usize = 1_000_000_000;

/// The share of the tolerance that the searches may use. The rest is for the variables' errors.
const SEARCH_SHARE: f64 = 0.25;

/// One side of the range of `h`.
#[derive(Debug, Clone)]
pub(crate) struct Extreme {
    /// Encloses the exact extreme, and the value at `ends`.
    pub value: Enclosure,
    /// The best corner found, as an end for each variable.
    pub ends: Vec<Side>,
    /// Why a search ended before it met the tolerance.
    pub halt: Option<Halt>,
}

/// Enclosures of the exact least and greatest value of a probability.
#[derive(Debug, Clone, Copy)]
pub(super) struct ChanceRange(pub [Chances; 2]);

impl ChanceRange {
    pub fn end(self, side: Side) -> Chances {
        self.0[side as usize]
    }

    /// About the greatest error of an end, relative to its distance from the nearer of 0 and 1. An
    /// end that may be at that has none.
    pub fn relative_error(self) -> f64 {
        let error = |end: Chances| end.width() / end.low.yes.min(end.high.no);
        self.0.map(error).into_iter().filter(|error| error.is_finite()).fold(0.0, f64::max)
    }

    /// Encloses every value.
    pub fn whole(self) -> Chances {
        Chances::from_sides(|side| self.end(side).end(side))
    }
}

/// The range of each slot over a box, and corners that come close to its ends.
pub(super) struct SlotRanges {
    pub ranges: Vec<ChanceRange>,
    /// For each slot and side, the slot's end that takes its subdiagram to that side.
    ends: Vec<[Side; 2]>,
    halt: Option<Halt>,
}

impl Diagram {
    /// The extreme of `h`, if each variable is a constant between its exact least and greatest
    /// value.
    pub fn extreme(
        &self,
        side: Side,
        variables: &[Answer],
        options: &Options,
        runtime: &Runtime,
    ) -> Extreme {
        let left = if options.max_seconds.is_some() { usize::MAX } else { SEARCH_WORK };
        let is_needed = |slot: usize, end: Side| {
            self.polarities[slot].end_toward(side).is_none_or(|needed| needed == end)
        };
        let slots = self.ranges(variables, is_needed, options, &mut Quota::new(left, runtime));
        let mut ends = vec![side; self.root() + 1];
        for (index, subdiagram) in self.subdiagrams.iter().enumerate().rev() {
            let own = ends[self.variables + index] as usize;
            subdiagram.slots.iter().for_each(|&slot| ends[slot] = slots.ends[slot][own]);
        }
        ends.truncate(self.variables);
        Extreme { value: slots.ranges[self.root()].end(side).enclosure(), ends, halt: slots.halt }
    }

    /// The ranges of the slots. Of an end that isn't needed, they say nothing.
    pub(super) fn ranges(
        &self,
        variables: &[Answer],
        is_needed: impl Fn(usize, Side) -> bool,
        options: &Options,
        quota: &mut Quota,
    ) -> SlotRanges {
        let searches = self.subdiagrams.iter().filter(|subdiagram| !subdiagram.is_unate()).count();
        let options = options.scaled(SEARCH_SHARE / searches.max(1) as f64);
        let enough = |best: f64| best - options.allowed(Enclosure::point(best.abs()), UNIT);
        let range = |of: &Answer| ChanceRange([of.lower, of.upper].map(Chances::new));
        let mut slots = SlotRanges {
            ranges: variables.iter().map(range).collect(),
            ends: vec![[Side::Lower, Side::Upper]; self.root()],
            halt: None,
        };
        for subdiagram in &self.subdiagrams {
            let slot = slots.ranges.len();
            let range = [Side::Lower, Side::Upper].map(|side| match is_needed(slot, side) {
                true => slots.enclose(subdiagram, side, &enough, quota),
                false => Chances::new(UNIT),
            });
            slots.ranges.push(ChanceRange(range));
        }
        slots
    }
}

impl SlotRanges {
    /// Encloses one extreme of a subdiagram, and notes the corner.
    fn enclose(
        &mut self,
        subdiagram: &Subdiagram,
        side: Side,
        enough: &impl Fn(f64) -> f64,
        quota: &mut Quota,
    ) -> Chances {
        let inputs = subdiagram.gather(&self.ranges);
        let known: Vec<_> = subdiagram.polarities.iter().map(|of| of.end_toward(side)).collect();
        let face = inputs.iter().map(|input| input.whole()).zip(&known);
        let face: Vec<_> =
            face.map(|(whole, end)| end.map_or(whole, |end| whole.at(end))).collect();
        let (mut ends, mut halt, mut values) = (vec![side; face.len()], None, Vec::new());
        let outer = if subdiagram.is_unate() {
            subdiagram.bound(side, &face, &mut values)
        } else {
            Chance::bounding(side, |payoffs| {
                let search = CornerSearch::new(&subdiagram.decisions, &payoffs, &face);
                let minimum = search.run(enough, quota);
                (ends, halt) = (minimum.best.ends, minimum.halt);
                minimum.bound
            })
        };
        self.halt = self.halt.or(halt);
        let mut corner = Vec::with_capacity(inputs.len());
        for (input, &slot) in subdiagram.slots.iter().enumerate() {
            let end = known[input].unwrap_or(ends[input]);
            self.ends[slot][side as usize] = end;
            corner.push(inputs[input].end(end));
        }
        Chances::from_sides(|end| match end == side {
            true => outer,
            false => subdiagram.bound(end, &corner, &mut values),
        })
    }
}

impl Subdiagram {
    /// Whether it is monotone in each input.
    fn is_unate(&self) -> bool {
        !self.polarities.contains(&Polarity::Both)
    }
}
