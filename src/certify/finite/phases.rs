//! Takes values backward through phases, by Lemma "Phases".
//!
//! Each stage's operator is monotone, so bounds on the values at its end give bounds at its start.
//!
//! Where stops differ between stages, a process that has stopped must not move on with the next
//! stage, and one that a stage finds in its stops ends there. Both follow from giving each stop its
//! payoff, in place of the value that later stages give it. A continuous stage does so at its end,
//! since the state just before that instant is almost surely the state at it. A discrete stage is
//! no longer in force when its last step lands, so it does so one step earlier.

use super::flow::{Run, integrate};
use crate::certify::operator::Layout;
use crate::model::timeline::Leg;
use crate::model::{Dynamics, Moment, Timeline};
use crate::numeric::{Enclosure, Lanes};
use crate::query::question::Outcome;
use crate::query::{Definition, Question};
use crate::runtime::Halting;
use crate::sets::Time;

/// A leg, or a part of one, under a single definition.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<'a> {
    pub stage: usize,
    /// The index of the definition.
    pub definition: usize,
    pub dynamics: Dynamics<'a>,
    /// A time or a number of steps, which may be 0.
    pub length: f64,
    pub is_jump: bool,
    /// The definition whose stops take their payoffs at the end of the stretch, if any do.
    stopping: Option<(&'a Definition, [Enclosure; 2])>,
    /// How many legs of the pass come later in time, and how many it has.
    later_legs: usize,
    legs: usize,
}

impl Stretch<'_> {
    /// The states that take a payoff at the end of the stretch.
    pub fn stops(&self) -> impl Iterator<Item = (usize, Outcome)> {
        self.stopping.iter().flat_map(|(definition, _)| definition.stops())
    }

    /// Gives those states their payoffs.
    pub fn pay(&self, layout: Layout, values: &mut [Lanes]) {
        let Some((definition, payoffs)) = self.stopping else { return };
        for (x, outcome) in definition.stops() {
            values[x] = layout.pack(|_| payoffs[outcome as usize]);
        }
    }

    /// This stretch's part of the `run` of a whole pass.
    pub fn part_of<'r>(&self, run: Run<'r>) -> Run<'r> {
        run.part(self.later_legs, self.legs)
    }

    /// Turns `values` at the end of the stretch into values at its start.
    pub fn backward_pass(&self, run: Run, values: &mut Vec<Lanes>) -> Halting {
        self.pay(run.layout, values);
        if self.length == 0.0 {
            return Ok(());
        }
        integrate(self.part_of(run), self.dynamics, values, &[self.length], &mut |_, _| {})
    }
}

impl Timeline {
    /// The dynamics of `stage` under the definition with this `index`. A jump takes no time, so it
    /// earns only its jump rewards.
    pub fn dynamics<'a>(
        &'a self,
        question: Question<'a>,
        stage: usize,
        index: usize,
    ) -> Dynamics<'a> {
        let timed = question.dynamics(&self.stages[stage].model, index);
        match self.stages[stage].duration {
            Some(_) => timed,
            None => Dynamics { rewards: None, discount: 0.0, loops_count: false, ..timed },
        }
    }

    /// The stretches between two moments, the latest first.
    pub fn stretches<'a>(
        &'a self,
        question: Question<'a>,
        span: [Moment; 2],
    ) -> impl Iterator<Item = Stretch<'a>> {
        let legs = self.legs(span).len();
        let backward = self.legs(span).rev().enumerate().filter(|(_, leg)| leg.length > 0.0);
        backward.flat_map(move |(later_legs, Leg { stage, cycle, length })| {
            let definition = question.definition_of(stage, cycle);
            let dynamics = self.dynamics(question, stage, definition);
            let is_jump = self.stages[stage].duration.is_none();
            let stopping = question.payoffs.map(|all| (&question.definitions[definition], all));
            let whole = Stretch {
                stage,
                definition,
                dynamics,
                length,
                is_jump,
                stopping,
                later_legs,
                legs,
            };
            if stopping.is_none() || dynamics.model.time == Time::Continuous {
                return [Some(whole), None].into_iter().flatten();
            }
            let last_step = Stretch { length: 1.0, stopping: None, ..whole };
            [Some(last_step), Some(Stretch { length: length - 1.0, ..whole })].into_iter().flatten()
        })
    }

    /// Turns `values` at the later moment of `span` into values at the earlier one.
    /// [`Moment::default`] is before a jump at time 0.
    pub fn backward_pass(
        &self,
        run: Run,
        question: Question,
        values: &mut Vec<Lanes>,
        span: [Moment; 2],
    ) -> Halting {
        self.stretches(question, span).try_for_each(|stretch| stretch.backward_pass(run, values))
    }
}
