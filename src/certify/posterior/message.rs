//! Backward messages: the least expectation, from each state at one point of a record, of what
//! follows that point. See Lemma "Backward messages".

use super::record::{Link, Masks, Record};
use super::scaled::{SIDES, Scaled, product, times_power_of_two};
use super::schedule::{Cutting, Passage, RunPiece, is_partition};
use super::signs::not_negative_before;
use crate::certify::finite::flow::{Run, integrate};
use crate::model::{Dynamics, Model};
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};

/// A record, with the states that lie on some possible path from a start.
pub(super) struct Paths<'a> {
    pub record: &'a Record<'a>,
    /// At each point. No other state's value reaches a start.
    pub possible: Masks,
    pub runtime: &'a Runtime<'a>,
}

/// Two functions of the state at `point`, which are valid in the states that are reachable there.
pub(super) struct Message {
    pub values: Scaled,
    pub point: usize,
}

impl Message {
    /// The message that [`step_back`](Self::step_back) turns into the least probability of the
    /// later evidence on the lower side, and minus the greatest on the upper side.
    pub fn of_evidence(record: &Record) -> Self {
        let certain = |side: Side, _| Enclosure::point(side.sign());
        let values = Scaled::new(record.timeline.states, 0, certain);
        Self { values, point: record.end_of_evidence() }
    }

    /// Moves to the point before.
    pub fn step_back<'r>(&mut self, paths: &Paths, schedule: &mut impl Cutting<'r>) -> Halting {
        let point = self.point - 1;
        let possible = &paths.possible[point];
        paths.runtime.spend(self.values.states())?;
        match paths.record.links[point] {
            // A factor of 0 or more commutes with the least expectation that follows.
            Link::Likelihood(likelihood) => self.values.multiply(likelihood),
            Link::Run { stage, length } => {
                let model = &paths.record.timeline.stages[stage].model;
                let visited = paths.record.descendants(stage, possible);
                let crossing = Crossing { model, link: point, visited: &visited };
                self.values = crossing.in_parts(&self.values, length, &[length], 0, schedule)?;
                schedule.note_smallest(self.smallest_size(possible));
            }
        }
        self.values.rescale(possible);
        self.point = point;
        Ok(())
    }

    fn smallest_size(&self, possible: &[bool]) -> f64 {
        let states = (0..possible.len()).filter(|&x| possible[x]);
        let sizes = states.flat_map(|x| SIDES.map(|side| self.values.at(side, x).magnitude()));
        sizes.filter(|&size| size > 0.0).fold(f64::INFINITY, f64::min)
    }
}

/// Encloses the least product of a number in `value` with the probability of the later evidence
/// from `state`. `evidence` has the least and minus the greatest of those, and the result has the
/// unit of the latter.
pub(super) fn least_product(value: Enclosure, evidence: &Scaled, state: usize) -> Enclosure {
    let not_negative = Enclosure::new(0.0, f64::INFINITY);
    let greatest = (-evidence.at(Side::Upper, state)).meet(not_negative);
    let shift = evidence.exponent(Side::Lower) - evidence.exponent(Side::Upper);
    let least = times_power_of_two(evidence.at(Side::Lower, state).meet(not_negative), shift);
    let least = least.meet(Enclosure::new(0.0, greatest.high));
    let at = |end: f64| if end >= 0.0 { product(least, end) } else { -product(greatest, -end) };
    Enclosure::new(at(value.low).low, at(value.high).high)
}

/// A run that a message crosses. Values go in and come out whole, so a halt leaves none half done.
struct Crossing<'a> {
    model: &'a Model,
    link: usize,
    /// The states that a process may visit during the run.
    visited: &'a [bool],
}

impl Crossing<'_> {
    /// The values `length` before `later`, in the proposed `parts`, which came from so many
    /// `recuts`.
    fn in_parts<'r>(
        &self,
        later: &Scaled,
        length: f64,
        parts: &[f64],
        recuts: usize,
        schedule: &mut impl Cutting<'r>,
    ) -> Halting<Scaled> {
        if !is_partition(self.model.time, length, parts.iter().copied()) {
            return Err(Halt::Breakdown);
        }
        let mut done = None;
        for &part in parts {
            let later = done.as_ref().unwrap_or(later);
            let passage =
                Passage { model: self.model, length: part, link: self.link, message: later };
            let mut values = self.in_pieces(later, part, &schedule.pieces(&passage))?;
            let sizes = values.rescale(self.visited);
            if let Some(halves) = schedule.recut(self.model, part, sizes, recuts) {
                values = self.in_parts(later, part, &halves, recuts + 1, schedule)?;
            }
            done = Some(values);
        }
        done.ok_or(Halt::Breakdown)
    }

    fn in_pieces(&self, later: &Scaled, length: f64, pieces: &[RunPiece]) -> Halting<Scaled> {
        if !is_partition(self.model.time, length, pieces.iter().map(|piece| piece.length)) {
            return Err(Halt::Breakdown);
        }
        let dynamics = Dynamics::plain(self.model);
        let mut values = later.clone();
        for piece in pieces {
            let not_negative = SIDES.map(|side| {
                let low = |x: usize| values.at(side, x).low;
                not_negative_before(self.model, low, piece.length, piece.signs)
            });
            let run = Run { layout: Scaled::layout(), ..piece.run };
            integrate(run, dynamics, &mut values.lanes, &[piece.length], &mut |_, _| {})?;
            for (side, states) in SIDES.into_iter().zip(not_negative) {
                states.into_iter().for_each(|x| values.raise_to_zero(side, x));
            }
        }
        Ok(values)
    }
}
