//! The least and the greatest probability over a box of independent constants.
//!
//! Modules share no variable, so each has its own range, by Lemma "Nested ranges". Only one that
//! isn't monotone in its inputs needs a search.

use super::chance::{Chance, Chances, UNIT};
use super::nested::{Diagram, Subdiagram};
use super::search::{CornerSearch, Quota};
use super::subnetwork::Polarity;
use crate::numeric::Enclosure;
use crate::query::{Answer, Options, Side};
use crate::runtime::{Halt, Runtime};

/// The nodes that the searches for one extreme may pass, unless the query has a time limit.
const SEARCH_WORK: usize = 2_000_000_000;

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

/// The range of each slot over a box, and corners that come close to its ends.
pub(super) struct Ranges {
    pub chances: Vec<Chances>,
    /// For each side, and each slot: the slot's end that takes its subdiagram to that side.
    pub ends: [Vec<Side>; 2],
    pub halt: Option<Halt>,
}

impl Diagram {
    /// The extreme of `h`, if each variable is a constant between its exact least and greatest value.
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
        let ranges = self.ranges(variables, is_needed, options, &mut Quota { left, runtime });
        let mut ends = vec![side; self.root() + 1];
        for (index, subdiagram) in self.subdiagrams.iter().enumerate().rev() {
            let own = &ranges.ends[ends[self.variables + index] as usize];
            subdiagram.slots.iter().for_each(|&slot| ends[slot] = own[slot]);
        }
        ends.truncate(self.variables);
        let corner = variables.iter().zip(&ends).map(|(variable, &end)| end_of(variable, end));
        let attained = self.chances(corner)[self.root()].enclosure();
        let outer = ranges.chances[self.root()].enclosure();
        let value = match side {
            Side::Lower => Enclosure::new(outer.low, attained.high),
            Side::Upper => Enclosure::new(attained.low, outer.high),
        };
        Extreme { value, ends, halt: ranges.halt }
    }

    /// The ranges of the slots. An end that isn't needed is left at 0 or 1.
    pub(super) fn ranges(
        &self,
        variables: &[Answer],
        is_needed: impl Fn(usize, Side) -> bool,
        options: &Options,
        quota: &mut Quota,
    ) -> Ranges {
        let searches = self.subdiagrams.iter().filter(|subdiagram| !subdiagram.is_unate()).count();
        let options = options.scaled(SEARCH_SHARE / searches.max(1) as f64);
        let allowed = |value: f64| options.allowed(Enclosure::point(value.abs()), UNIT);
        let mut ranges = Ranges {
            chances: variables.iter().map(|variable| Chances::new(variable.guaranteed())).collect(),
            ends: [Side::Lower, Side::Upper].map(|side| vec![side; self.root()]),
            halt: None,
        };
        for subdiagram in &self.subdiagrams {
            let slot = ranges.chances.len();
            let chances = Chances::from_sides(|side| match is_needed(slot, side) {
                true => ranges.bound(subdiagram, side, &allowed, quota),
                false => Chances::new(UNIT).end(side),
            });
            ranges.chances.push(chances);
        }
        ranges
    }
}

impl Ranges {
    /// Bounds one side of a subdiagram, and notes the corner.
    fn bound(
        &mut self,
        subdiagram: &Subdiagram,
        side: Side,
        allowed: &impl Fn(f64) -> f64,
        quota: &mut Quota,
    ) -> Chance {
        let known: Vec<_> = subdiagram.polarities.iter().map(|of| of.end_toward(side)).collect();
        let mut face = subdiagram.gather(&self.chances);
        for (chances, end) in face.iter_mut().zip(&known) {
            *chances = end.map_or(*chances, |end| chances.at(end));
        }
        let (mut found, mut halt) = (vec![side; face.len()], None);
        let bound = if subdiagram.is_unate() {
            subdiagram.bound(side, &face, &mut Vec::new())
        } else {
            Chance::bounding(side, |payoffs| {
                let search = CornerSearch::new(&subdiagram.decisions, &payoffs, &face);
                let minimum = search.run(allowed, quota);
                (found, halt) = (minimum.ends, minimum.halt);
                minimum.bound
            })
        };
        for ((&slot, known), found) in subdiagram.slots.iter().zip(known).zip(found) {
            self.ends[side as usize][slot] = known.unwrap_or(found);
        }
        self.halt = self.halt.or(halt);
        bound
    }
}

impl Subdiagram {
    /// Whether it is monotone in each input.
    fn is_unate(&self) -> bool {
        !self.polarities.contains(&Polarity::Both)
    }
}

/// Encloses one exact end of a range.
pub(super) fn end_of(range: &Answer, end: Side) -> Enclosure {
    match end {
        Side::Lower => range.lower,
        Side::Upper => range.upper,
    }
}
