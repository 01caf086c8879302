//! Enclosures of a value at the time reached, which only certified steps can change.
//!
//! Each public method keeps the invariant of Lemma "Flow", whatever its arguments and whatever was
//! called before. A step that can't be certified is refused with [`Halt::Breakdown`].

mod unrolling;

use std::marker::PhantomData;

use super::implicit::{Sizes, WeightProposal, WeightedEnclosure};
use super::moving::Motion;
use super::picard::CentredEnclosure;
use super::poisson::Poisson;
use super::side::SideEnclosure;
use super::uniformisation::Uniformisation;
use crate::certify::operator::{Layout, Operator, envelope};
use crate::model::Dynamics;
use crate::numeric::{Enclosure, Lanes};
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

/// A side's enclosure with a larger end, or one that is NaN, is refused. So differences of values
/// never overflow.
const LARGEST_ADOPTED: f64 = 1e305;

/// Receives the index of a time, and the values then. Times come in order, but after a return to a
/// checkpoint some come again, with other valid values.
pub(crate) type Arrive<'a> = dyn FnMut(usize, &[Lanes]) + 'a;

/// The times at which the values enclose the exact one.
#[derive(Clone, Copy, PartialEq)]
enum Validity {
    /// The time reached.
    Now,
    /// The time reached and every later one.
    ForEver,
    /// None, since a step was halted or refused part of the way.
    Lost(Halt),
}

/// How far an integration has come.
#[derive(Clone, Copy)]
struct Position {
    now: f64,
    validity: Validity,
    /// The index of the first time that hasn't been reported. No step goes past that time.
    next: usize,
}

/// A state of an [`Integration`], to which it can return.
pub(crate) struct Checkpoint<'a> {
    values: Vec<Lanes>,
    position: Position,
    integration: PhantomData<&'a ()>,
}

/// The memory that discrete steps reuse.
pub(crate) struct DiscreteSteps<'a> {
    operator: Operator<'a>,
    next: Vec<Lanes>,
}

/// The solution of `v' = G v`, or the iterates of `T`, on its way through increasing times.
pub(crate) struct Integration<'a> {
    motion: &'a Motion<'a>,
    dynamics: Dynamics<'a>,
    only_mixes: bool,
    layout: Layout,
    runtime: &'a Runtime<'a>,
    times: &'a [f64],
    arrive: &'a mut Arrive<'a>,
    /// One entry for each state, and a spare one.
    values: &'a mut Vec<Lanes>,
    position: Position,
}

impl<'a> Integration<'a> {
    pub(super) fn new(
        motion: &'a Motion<'a>,
        layout: Layout,
        runtime: &'a Runtime<'a>,
        values: &'a mut Vec<Lanes>,
        times: &'a [f64],
        arrive: &'a mut Arrive<'a>,
    ) -> Self {
        let dynamics = motion.dynamics();
        let only_mixes = dynamics.only_mixes();
        let is_constant = motion.constants.len() == dynamics.model.states;
        let validity = if is_constant { Validity::ForEver } else { Validity::Now };
        let position = Position { now: 0.0, validity, next: 0 };
        Self { motion, dynamics, only_mixes, layout, runtime, times, arrive, values, position }
    }

    /// `Ok` only if the values are those at the last time.
    pub(super) fn finish(mut self) -> Halting {
        self.check_not_lost()?;
        self.report();
        if self.next_time().is_none() { Ok(()) } else { Err(Halt::Breakdown) }
    }

    pub fn dynamics(&self) -> Dynamics<'a> {
        self.dynamics
    }

    /// `λ`.
    pub fn rate(&self) -> f64 {
        self.motion.rate
    }

    /// The time reached.
    pub fn now(&self) -> f64 {
        self.position.now
    }

    /// The first time that hasn't been reported, if one is left.
    pub fn next_time(&self) -> Option<f64> {
        self.times.get(self.position.next).copied()
    }

    /// All the times to report.
    pub fn times(&self) -> &'a [f64] {
        self.times
    }

    /// The last time.
    pub fn horizon(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }

    /// The enclosures at the time reached, on one of the layout's sides.
    pub fn values(&self, side: Side) -> impl Iterator<Item = Enclosure> + Clone {
        let layout = self.layout;
        self.values[..self.dynamics.model.states]
            .iter()
            .map(move |&lanes| layout.unpack(lanes, side))
    }

    /// The same on all sides, as the layout holds them.
    pub fn lanes(&self) -> &[Lanes] {
        &self.values[..self.dynamics.model.states]
    }

    /// The least and the greatest entry of each lane, if the values only mix.
    pub fn mixing_envelope(&self) -> Option<[Lanes; 2]> {
        self.only_mixes.then(|| envelope(&self.values[..self.dynamics.model.states]))
    }

    /// Hands the values to the caller, for each time at which they are valid.
    pub fn report(&mut self) {
        let Position { now, validity, .. } = self.position;
        let is_valid = |time: f64| match validity {
            Validity::Now => time == now,
            Validity::ForEver => time >= now,
            Validity::Lost(_) => false,
        };
        while self.next_time().is_some_and(is_valid) {
            (self.arrive)(self.position.next, self.values);
            self.position.next += 1;
        }
    }

    /// If the values only mix, gives every state their whole range, which holds for ever by
    /// Lemma "Mixing".
    pub fn collapse(&mut self) {
        if let (Some([least, greatest]), Validity::Now) =
            (self.mixing_envelope(), self.position.validity)
        {
            self.values.fill(least.interleave(greatest));
            self.position.validity = Validity::ForEver;
        }
    }

    pub fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint {
            values: self.values.clone(),
            position: self.position,
            integration: PhantomData,
        }
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint<'a>) {
        self.values.clone_from(&checkpoint.values);
        self.position = checkpoint.position;
    }

    pub fn discrete_steps(&self) -> DiscreteSteps<'a> {
        let operator = Operator::new(self.dynamics, self.layout.roles(), self.runtime);
        DiscreteSteps { operator, next: self.values.clone() }
    }

    /// Takes `count` steps of a discrete chain, by Lemma "Discrete steps".
    pub fn step_discretely(&mut self, steps: &mut DiscreteSteps<'a>, count: u32) -> Halting {
        let end = self.now() + f64::from(count);
        if end - self.now() != f64::from(count) {
            return Err(Halt::Breakdown);
        }
        self.advance(Time::Discrete, end, |values| {
            for _ in 0..count {
                steps.operator.bound(values, &mut steps.next)?;
                std::mem::swap(values, &mut steps.next);
            }
            Ok(())
        })
    }

    pub fn uniformisation(&self) -> Uniformisation<'a> {
        let operator = Operator::new(self.dynamics, self.layout.roles(), self.runtime);
        Uniformisation::new(operator, self.layout, self.rate())
    }

    /// Takes one step of uniformisation to the time `end`, with `ticks` ticks or as many more as
    /// the proof needs. `terms` proposes where to cut off the two sums. It receives their weights,
    /// and the factor by which the last of the weights' tails will widen the result.
    pub fn uniformise(
        &mut self,
        method: &mut Uniformisation<'a>,
        end: f64,
        ticks: usize,
        terms: impl FnOnce(&Poisson, f64) -> usize,
    ) -> Halting {
        let length = end - self.now();
        self.advance(Time::Continuous, end, |values| method.step(values, length, ticks, terms))
    }

    /// The values of one of the layout's sides, in the form that implicit steps advance. `weight`
    /// proposes how their error is measured.
    pub fn weighted(
        &self,
        side: Side,
        weight: impl FnOnce(Sizes) -> WeightProposal,
    ) -> Halting<WeightedEnclosure<'a>> {
        self.check_may_part(side)?;
        let given = |x: usize| self.layout.unpack(self.values[x], side);
        WeightedEnclosure::new(self.dynamics, side, self.runtime, self.now(), given, weight)
    }

    /// The same in the form that Picard steps advance.
    pub fn centred(&self, side: Side) -> Halting<CentredEnclosure<'a>> {
        self.check_may_part(side)?;
        if self.dynamics.model.time != Time::Continuous {
            return Err(Halt::Breakdown);
        }
        Ok(CentredEnclosure::new(self.dynamics, side, self.runtime, self.now(), self.values(side)))
    }

    /// Takes the values from one enclosure for each of the layout's sides, all at one later time.
    #[expect(private_bounds, reason = "no proposer may supply values")]
    pub fn adopt(&mut self, enclosures: &[&impl SideEnclosure]) -> Halting {
        let layout = self.layout;
        let states = self.dynamics.model.states;
        let sides = enclosures.iter().map(|enclosure| enclosure.place().0);
        if !sides.eq(layout.sides().iter().copied()) {
            return Err(Halt::Breakdown);
        }
        let [first, last] = [enclosures[0], enclosures[enclosures.len() - 1]];
        let (first_side, time) = first.place();
        if last.place().1 != time {
            return Err(Halt::Breakdown);
        }
        let of_side = |side: Side| if side == first_side { first } else { last };
        self.advance(self.dynamics.model.time, time, |values| {
            for (x, lanes) in values[..states].iter_mut().enumerate() {
                *lanes = layout.pack(|side| of_side(side).enclosure(x));
                if !is_modest(lanes) {
                    return Err(Halt::Breakdown);
                }
            }
            Ok(())
        })
    }

    /// Whether the values of `side` can take steps of their own.
    fn check_may_part(&self, side: Side) -> Halting {
        self.check_not_lost()?;
        if self.layout.sides().contains(&side) { Ok(()) } else { Err(Halt::Breakdown) }
    }

    fn check_not_lost(&self) -> Halting {
        if let Validity::Lost(halt) = self.position.validity { Err(halt) } else { Ok(()) }
    }

    /// Moves to the time `end` by a `step` that is certified for chains in this kind of `time`.
    fn advance(
        &mut self,
        time: Time,
        end: f64,
        step: impl FnOnce(&mut Vec<Lanes>) -> Halting,
    ) -> Halting {
        self.check_not_lost()?;
        let is_ahead = self.next_time().is_some_and(|next| self.now() <= end && end <= next);
        if time != self.dynamics.model.time || !is_ahead {
            return Err(Halt::Breakdown);
        }
        step(self.values).inspect_err(|&halt| self.position.validity = Validity::Lost(halt))?;
        // Rounding has widened these, though their exact values are as they were.
        self.motion.constants.iter().for_each(|&(x, value)| self.values[x] = value);
        self.position = Position { now: end, validity: Validity::Now, ..self.position };
        Ok(())
    }
}

fn is_modest(lanes: &Lanes) -> bool {
    lanes.0.iter().all(|end| end.abs() <= LARGEST_ADOPTED)
}

#[cfg(test)]
mod tests;
