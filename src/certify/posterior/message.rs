//! Backward messages: the least expectation, from each state at one point of a record, of what
//! follows that point. See Lemma "Backward messages".

use super::record::{Link, Masks, Record};
use super::scaled::{SIDES, Scaled, product, times_power_of_two};
use super::schedule::{Cutting, Passage, Remains, SignProof, is_partition};
use super::signs::not_negative_before;
use crate::certify::finite::flow::{Run, integrate};
use crate::model::{Dynamics, Model};
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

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
                let crossing = Crossing { model, length, link: point, visited: &visited };
                self.values = crossing.piece(&self.values, length, schedule)?;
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
    length: f64,
    link: usize,
    /// The states that a process may visit during the run.
    visited: &'a [bool],
}

impl Crossing<'_> {
    /// The values `length` before `later`, in a new unit.
    fn piece<'r>(
        &self,
        later: &Scaled,
        length: f64,
        schedule: &mut impl Cutting<'r>,
    ) -> Halting<Scaled> {
        let Self { model, length: whole, link, visited } = *self;
        let passage = Passage { model, length, whole, link, visited, message: later };
        let parts = match schedule.cut(&passage) {
            Some(parts) => parts,
            None => {
                let (run, proof) = schedule.attempt(&passage);
                let mut values = self.at_once(later, length, run, proof)?;
                let has_lost_sign =
                    SIDES.map(|side| self.open(&values, side).any(|x| has_sign(later.at(side, x))));
                let remains = Remains { sizes: values.rescale(visited), has_lost_sign };
                let Some(parts) = schedule.recut(&passage, remains) else { return Ok(values) };
                parts
            }
        };
        if !is_partition(model.time, length, parts.into_iter()) {
            return Err(Halt::Breakdown);
        }
        let between = self.piece(later, parts[0], schedule)?;
        self.piece(&between, parts[1], schedule)
    }

    /// The same by one `run` of the finite-time solvers, in the old unit. The `proof` is tried where
    /// it may bring a sign back.
    fn at_once(&self, later: &Scaled, length: f64, run: Run, proof: SignProof) -> Halting<Scaled> {
        let mut values = later.clone();
        let run = Run { layout: Scaled::layout(), ..run };
        integrate(run, Dynamics::plain(self.model), &mut values.lanes, &[length], &mut |_, _| {})?;
        for side in SIDES {
            let low = |x: usize| later.at(side, x).low;
            // A discrete step may take a negative value to exactly 0.
            let may_be_proved = |x: usize| self.model.time == Time::Discrete || low(x) >= 0.0;
            if self.open(&values, side).any(may_be_proved) {
                let proved = not_negative_before(self.model, low, length, proof);
                proved.into_iter().for_each(|x| values.raise_to_zero(side, x));
            }
        }
        Ok(values)
    }

    /// The visited states in which `values` leave the sign open.
    fn open(&self, values: &Scaled, side: Side) -> impl Iterator<Item = usize> {
        (0..self.model.states).filter(move |&x| self.visited[x] && !has_sign(values.at(side, x)))
    }
}

fn has_sign(value: Enclosure) -> bool {
    value.low >= 0.0 || value.high < 0.0
}
