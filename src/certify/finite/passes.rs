//! The passes for all the moments in one stage, which share their work by Lemma "Shared passes".
//!
//! One integration takes the terminal function back to the start of the stage, from each *offset*
//! in it. From there on all moments have the same legs, and differ only in the number of cycles.

use std::ops::{ControlFlow, Range};

use super::flow::{Run, integrate};
use super::interpolation::{Between, Frame, Interpolation};
use crate::certify::operator::Layout;
use crate::model::{Moment, Timeline};
use crate::numeric::Lanes;
use crate::query::{Definition, Question};
use crate::runtime::Halting;

/// Chooses the passes for the moments of a stage. Whatever it does, all that is reported is valid.
pub(crate) type Share = fn(&mut StagePasses, Run) -> Halting;

/// Receives the index of a moment and its values, and says whether its answer is still too wide.
pub(super) type Deliver<'a> = dyn FnMut(usize, &[Lanes]) -> bool + 'a;

/// How the moments of an interpolation have fared so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub tried: usize,
    pub failed: usize,
}

/// A moment, by its index in the query and its cycle.
#[derive(Clone, Copy)]
struct Visit {
    index: usize,
    cycle: usize,
    /// The index of its offset.
    offset: usize,
}

/// The moments at one offset.
struct AtOffset {
    offset: f64,
    /// Those whose answers are too wide, in order.
    visits: Vec<Visit>,
    /// The values at the start of the stage, while they are held.
    values: Option<Vec<Lanes>>,
    /// The whole cycles through which they have been taken back, and which the visits leave out.
    cycles_taken: usize,
}

impl AtOffset {
    fn release(&mut self) {
        self.values = None;
        let taken = std::mem::take(&mut self.cycles_taken);
        self.visits.iter_mut().for_each(|visit| visit.cycle += taken);
    }
}

pub(crate) struct StagePasses<'a, 'd> {
    timeline: &'a Timeline,
    question: Question<'a>,
    /// That of all the values, whatever a run says.
    layout: Layout,
    /// The start of the stage, in a cycle in which one of the moments lies.
    start: Moment,
    terminal: Vec<Lanes>,
    /// By increasing offset.
    positions: Vec<AtOffset>,
    deliver: &'a mut Deliver<'d>,
}

/// The plainest way to [`Share`]: a pass for each offset.
pub(super) fn one_by_one(passes: &mut StagePasses, run: Run) -> Halting {
    let count = passes.offsets();
    (0..count).try_for_each(|offset| {
        let run = run.during(offset..offset + 1, count);
        let legs = 1 + passes.earlier_legs(offset);
        passes.hold(run.during(0..1, legs), offset..offset + 1)?;
        passes.carry(run.during(1..legs, legs), offset)
    })
}

impl<'a, 'd> StagePasses<'a, 'd> {
    /// For the `moments` with the `wanted` indices, of which there are some, all in one stage. The
    /// question ends at each with the `terminal` values of the definition in force.
    pub(super) fn new(
        timeline: &'a Timeline,
        question: Question<'a>,
        layout: Layout,
        terminal: impl Fn(&Definition) -> Vec<Lanes>,
        moments: &[Moment],
        wanted: &mut [usize],
        deliver: &'a mut Deliver<'d>,
    ) -> Self {
        let offset = |i: usize| moments[i].offset.head;
        wanted.sort_by_key(|&i| (offset(i).to_bits(), moments[i].cycle));
        let position = |(rank, alike): (usize, &[usize])| {
            let visit = |&index: &usize| Visit { index, cycle: moments[index].cycle, offset: rank };
            AtOffset {
                offset: offset(alike[0]),
                visits: alike.iter().map(visit).collect(),
                values: None,
                cycles_taken: 0,
            }
        };
        let positions = wanted.chunk_by(|&i, &j| offset(i) == offset(j)).enumerate().map(position);
        let start = Moment { offset: 0.0.into(), ..moments[wanted[0]] };
        let terminal = terminal(question.at(start));
        Self {
            timeline,
            question,
            layout,
            start,
            terminal,
            positions: positions.collect(),
            deliver,
        }
    }

    pub fn states(&self) -> usize {
        self.timeline.states
    }

    /// The number of distinct offsets. They are known by their indices, in increasing order.
    pub fn offsets(&self) -> usize {
        self.positions.len()
    }

    /// The time since the stage began, at the offset with this `index`.
    pub fn offset(&self, index: usize) -> f64 {
        self.positions[index].offset
    }

    /// Whether some answer at this `offset` is still too wide.
    pub fn is_wanted(&self, offset: usize) -> bool {
        !self.positions[offset].visits.is_empty()
    }

    /// How many legs that take time come before the last of those.
    pub fn earlier_legs(&self, offset: usize) -> usize {
        let cycles = self.positions[offset].visits.last().map_or(0, |visit| visit.cycle);
        self.timeline.spans_before(Moment { cycle: cycles, ..self.start })
    }

    /// How many legs that take time a cycle has.
    pub fn legs_per_cycle(&self) -> usize {
        self.timeline.spans_before(Moment { cycle: 1, ..Moment::default() })
    }

    /// The values at the start of the stage for this `offset`, if they are held.
    pub fn held(&self, offset: usize) -> Option<&[Lanes]> {
        self.positions[offset].values.as_deref()
    }

    /// Finds and holds the values at the start of the stage for these `offsets`, in place of any
    /// others. If it is halted, it holds those that it has reached.
    pub fn hold(&mut self, run: Run, offsets: Range<usize>) -> Halting {
        self.positions.iter_mut().for_each(AtOffset::release);
        let positions = &mut self.positions[offsets];
        let visits = positions.iter().flat_map(|position| &position.visits);
        let cycle = visits.map(|visit| visit.cycle).max().unwrap_or(0);
        let legs = self.timeline.legs([Moment::default(), Moment { cycle, ..self.start }]).len();
        let run = Run { layout: self.layout, effort: run.effort.shared(legs), ..run };

        let mut values = self.terminal.clone();
        let (at_start, later) =
            positions.split_at_mut(positions.partition_point(|p| p.offset == 0.0));
        at_start.iter_mut().for_each(|position| position.values = Some(values.clone()));
        let Some(longest) = later.last().map(|position| position.offset) else { return Ok(()) };
        let span = [self.start, Moment { offset: longest.into(), ..self.start }];
        let stretches: Vec<_> = self.timeline.stretches(self.question, span).collect();
        let Some((first, closing)) = stretches.split_last() else { return Ok(()) };
        closing.iter().try_for_each(|stretch| stretch.backward_pass(run, &mut values))?;
        // That is 0, or the last step of a discrete leg.
        let taken = longest - first.length;
        let times: Vec<f64> = later.iter().map(|position| position.offset - taken).collect();
        first.pay(run.layout, &mut values);
        let mut arrive = |i: usize, values: &[Lanes]| later[i].values = Some(values.to_vec());
        integrate(run, first.dynamics, &mut values, &times, &mut arrive)
    }

    /// Answers the moments at one `offset`, whose values are held, by a pass of their own.
    pub fn carry(&mut self, run: Run, offset: usize) -> Halting {
        let Some(values) = self.positions[offset].values.take() else { return Ok(()) };
        let visits = std::mem::take(&mut self.positions[offset].visits);
        self.through_cycles(run, vec![values], &visits, Self::report)
    }

    fn report(&mut self, visit: Visit, values: &[Vec<Lanes>]) -> ControlFlow<()> {
        (self.deliver)(visit.index, &values[0]);
        ControlFlow::Continue(())
    }

    /// Takes the values that are held for one `offset` back through a whole cycle, which its moments
    /// then have one fewer of. A moment in the first cycle is answered instead.
    pub fn take_back_a_cycle(&mut self, run: Run, offset: usize) -> Halting {
        let Self { timeline, question, start, .. } = *self;
        // Jumps that close the last cycle may have stops of their own.
        if start.stage == timeline.stages.len() {
            return Ok(());
        }
        let Some(mut values) = self.positions[offset].values.take() else { return Ok(()) };
        let visits = std::mem::take(&mut self.positions[offset].visits);
        let (first, later) = visits.split_at(visits.partition_point(|visit| visit.cycle == 0));
        self.through_cycles(run.during(0..0, 1), vec![values.clone()], first, Self::report)?;
        let Some(last) = later.last() else { return Ok(()) };

        let in_cycle = |cycle: usize| Moment { cycle, ..start };
        let all_legs = timeline.legs([Moment::default(), in_cycle(last.cycle)]).len();
        let effort = run.effort.part(timeline.stages.len(), all_legs);
        let run = Run { layout: self.layout, effort, ..run };
        timeline.backward_pass(run, question, &mut values, [0, 1].map(in_cycle))?;
        let position = &mut self.positions[offset];
        position
            .visits
            .extend(later.iter().map(|&visit| Visit { cycle: visit.cycle - 1, ..visit }));
        position.values = Some(values);
        position.cycles_taken += 1;
        Ok(())
    }

    /// Answers the moments at several `offsets`, whose values are held, by a pass for each anchor
    /// of the `frames`. Does nothing if those are unfit.
    ///
    /// A moment has failed, and stays wanted, if its answer is too wide and `is_gap` holds in some
    /// state. After each cycle `go_on` may end the passes, and the later moments stay wanted too.
    pub fn interpolate(
        &mut self,
        run: Run,
        offsets: &[usize],
        frames: &[Frame],
        is_gap: impl Fn(Between) -> bool + Copy,
        go_on: impl Fn(Tally) -> ControlFlow<()>,
    ) -> Halting {
        let functions: Option<Vec<_>> = offsets.iter().map(|&offset| self.held(offset)).collect();
        let fitted = functions.and_then(|all| Interpolation::new(self.layout, &all, frames));
        let Some((interpolation, anchors)) = fitted else { return Ok(()) };
        let mut functions = vec![0; self.offsets()];
        let mut visits = Vec::new();
        for (function, &offset) in offsets.iter().enumerate() {
            functions[offset] = function;
            visits.append(&mut self.positions[offset].visits);
        }
        visits.sort_by_key(|visit| visit.cycle);
        let mut found = vec![Lanes::ZERO; self.states() + 1];
        let mut tally = Tally::default();
        self.through_cycles(run, anchors, &visits, |passes, visit, values| {
            let has_gap = interpolation.write(functions[visit.offset], values, &mut found, is_gap);
            tally.tried += 1;
            if (passes.deliver)(visit.index, &found) && has_gap {
                tally.failed += 1;
                passes.positions[visit.offset].visits.push(visit);
            }
            go_on(tally)
        })?;
        visits[tally.tried..]
            .iter()
            .for_each(|&visit| self.positions[visit.offset].visits.push(visit));
        Ok(())
    }

    /// Takes `vectors` of values from the start of the stage to time 0, for each of the `visits` in
    /// the order of their cycles, and hands them to `arrive`, which may make this cycle the last.
    fn through_cycles(
        &mut self,
        run: Run,
        mut vectors: Vec<Vec<Lanes>>,
        visits: &[Visit],
        mut arrive: impl FnMut(&mut Self, Visit, &[Vec<Lanes>]) -> ControlFlow<()>,
    ) -> Halting {
        let Self { timeline, question, layout, start, .. } = *self;
        let legs = |span: [Moment; 2]| timeline.legs(span).len();
        let legs_to = |cycle: usize| legs([Moment::default(), Moment { cycle, ..start }]);
        let all_legs = visits.last().map_or(0, |visit| legs_to(visit.cycle));
        let pass = |run: Run, vectors: &mut [Vec<Lanes>], span: [Moment; 2]| {
            let count = vectors.len();
            let run = Run { layout, effort: run.effort.part(legs(span), all_legs), ..run };
            vectors.iter_mut().enumerate().try_for_each(|(k, values)| {
                timeline.backward_pass(run.during(k..k + 1, count), question, values, span)
            })
        };
        // From here on all cycles are alike, so a later moment is an earlier one with more of them.
        let regular = question.regular_from();
        let mut reached: Option<usize> = None;
        for alike in visits.chunk_by(|a, b| a.cycle == b.cycle) {
            let cycle = alike[0].cycle;
            let from = match reached {
                Some(reached) => Moment { cycle: cycle - reached, ..regular },
                None => Moment { cycle, ..start },
            };
            let now = legs_to(cycle);
            pass(
                run.during(reached.map_or(0, legs_to)..now, all_legs),
                &mut vectors,
                [regular, from],
            )?;
            reached = Some(cycle);

            let mut opened = Vec::new();
            if regular != Moment::default() {
                opened = vectors.clone();
                pass(run.during(now..now, all_legs), &mut opened, [Moment::default(), regular])?;
            }
            let values = if regular == Moment::default() { &vectors } else { &opened };
            let mut next = ControlFlow::Continue(());
            for &visit in alike {
                run.runtime.spend(vectors.len() * timeline.states)?;
                next = arrive(self, visit, values);
            }
            if next.is_break() {
                break;
            }
        }
        Ok(())
    }
}
