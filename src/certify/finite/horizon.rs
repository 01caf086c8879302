//! The answers to a question that ends at finite times.

use super::flow::{Run, integrate};
use super::passes::{Deliver, Share, StagePasses, one_by_one};
use crate::certify::Answers;
use crate::certify::operator::{Layout, Operator, shifted};
use crate::model::{Moment, Timeline};
use crate::numeric::{Enclosure, Lanes};
use crate::query::{Definition, Kind, Options, Question, Side};
use crate::runtime::Halting;

/// A question, asked at increasing `moments`.
pub(crate) struct FiniteHorizon<'q> {
    timeline: &'q Timeline,
    question: Question<'q>,
    moments: &'q [Moment],
    /// The exact time of each.
    times: Vec<Enclosure>,
    share: Share,
}

/// How the values of one question stand for those of another, by Lemma "Truncation".
#[derive(Clone, Copy)]
pub(super) struct Substitute<'a> {
    /// The state whose value stands for each of the other question's. Each start state has one.
    pub places: &'a [u32],
    /// For each time, how far apart the two answers can be.
    pub distances: &'a [f64],
}

impl<'q> FiniteHorizon<'q> {
    pub fn new(timeline: &'q Timeline, question: Question<'q>, moments: &'q [Moment]) -> Self {
        let times = moments.iter().map(|&moment| timeline.elapsed(moment)).collect();
        Self { timeline, question, moments, times, share: one_by_one }
    }

    /// A question that ends at `end` in the `timeline` of a witness. Its durations are rounded, and
    /// stand for ones whose exact sum is in `time`. See Lemma "Witness".
    pub fn of_witness(
        timeline: &'q Timeline,
        question: Question<'q>,
        end: &'q Moment,
        time: Enclosure,
    ) -> Self {
        Self {
            timeline,
            question,
            moments: std::slice::from_ref(end),
            times: vec![time],
            share: one_by_one,
        }
    }

    /// Another question at the same times, in a `timeline` with the same phases.
    pub(super) fn in_place_of(&self, timeline: &'q Timeline, question: Question<'q>) -> Self {
        Self { timeline, question, times: self.times.clone(), ..*self }
    }

    /// The first time after 0, or 1 if there is none.
    pub fn shortest_time(&self) -> f64 {
        self.times.iter().map(|time| time.low).find(|&time| time > 0.0).unwrap_or(1.0)
    }

    pub fn moments(&self) -> &'q [Moment] {
        self.moments
    }

    pub fn timeline(&self) -> &'q Timeline {
        self.timeline
    }

    pub fn question(&self) -> Question<'q> {
        self.question
    }

    pub fn times(&self) -> &[Enclosure] {
        &self.times
    }

    /// The same question, whose moments `share` their passes in this way.
    pub fn sharing(self, share: Share) -> Self {
        Self { share, ..self }
    }

    /// The whole range of possible values, at each time.
    pub fn answers<'a>(&self, options: &'a Options) -> Answers<'a> {
        let range = self.question.range();
        let ranges = self.times.iter().map(|&time| self.over(range, time)).collect();
        Answers::new(options, self.timeline.states, ranges)
    }

    /// The sides on which some of the `answers` are too wide. A precise chain's are one.
    fn open_sides(&self, answers: &Answers) -> &'static [Side] {
        let all = answers.options.sides();
        let is_open = |side: Side| answers.misses().any(|miss| miss.side == side);
        match [Side::Lower, Side::Upper].map(is_open) {
            _ if self.timeline.is_precise() => all,
            [true, false] => Side::Lower.alone(),
            [false, true] => Side::Upper.alone(),
            _ => all,
        }
    }

    /// The layout of the next run for the `answers`.
    pub fn layout(&self, answers: &Answers) -> Layout {
        Layout::new(self.open_sides(answers)).merged_if(self.timeline.is_precise())
    }

    /// Narrows the `answers` by one run, which measures values from `origin` if that is a finite
    /// end of the question's range, and otherwise from 0. Lemma "Change of origin" allows both.
    pub fn narrow(&self, run: Run, origin: f64, answers: &mut Answers) -> Halting {
        self.narrow_for(None, run, origin, answers)
    }

    /// The same, where the `answers` may be those of a question that this is a `substitute` for.
    pub(super) fn narrow_for(
        &self,
        substitute: Option<Substitute>,
        run: Run,
        origin: f64,
        answers: &mut Answers,
    ) -> Halting {
        let Self { timeline, question, moments, ref times, .. } = *self;
        let sides = self.open_sides(answers);
        let layout = self.layout(answers);
        let run = Run { layout, ..run };
        let range = question.range();
        let is_end = origin.is_finite() && (origin == range.low || origin == range.high);
        let origin = if is_end { origin } else { 0.0 };
        let measured = question.measured_from(origin);
        let measured = measured.question();

        let is_average = question.kind == Kind::Average;
        let start = times.iter().position(|&time| is_average && time == Enclosure::ZERO);
        let opening = start.map(|i| self.opening_rate(run, measured, moments[i])).transpose()?;
        let terminal =
            |last: &Definition| shifted(layout, last.terminal(), origin, timeline.states);
        let wanted = (0..times.len()).filter(|&i| answers.misses_at(i)).collect();
        self.backward_passes(run, measured, terminal, wanted, &mut |i, values| {
            let time = times[i];
            let origin = self.over(Enclosure::point(origin), time);
            let value = |side, x: usize| match &opening {
                Some(rates) if time == Enclosure::ZERO => layout.unpack(rates[x], side),
                _ if is_average => {
                    let total = layout.unpack(values[x], side);
                    at_both_ends(time, |time| total.over(time))
                }
                _ => layout.unpack(values[x], side),
            };
            answers.record_on(sides, i, origin, |side, x| match substitute {
                Some(Substitute { places, distances }) => {
                    value(side, places[x] as usize) + Enclosure::new(-distances[i], distances[i])
                }
                None => value(side, x),
            });
            answers.misses_at(i)
        })
    }

    /// Calls `deliver` with the index of each `wanted` moment, and the values at the start of a
    /// `question` that ends there with the `terminal` values of the definition in force. A plain
    /// chain has one integration for all its moments, wanted or not.
    fn backward_passes(
        &self,
        run: Run,
        question: Question,
        terminal: impl Fn(&Definition) -> Vec<Lanes>,
        mut wanted: Vec<usize>,
        deliver: &mut Deliver,
    ) -> Halting {
        let Self { timeline, moments, share, .. } = *self;
        if let Some(model) = timeline.model() {
            let times: Vec<f64> = moments.iter().map(|moment| moment.offset.head).collect();
            let mut values = terminal(&question.definitions[0]);
            let mut arrive = |index: usize, values: &[Lanes]| _ = deliver(index, values);
            return integrate(run, question.dynamics(model, 0), &mut values, &times, &mut arrive);
        }
        wanted.sort_by_key(|&i| moments[i].stage);
        let count = wanted.len();
        let mut done = 0;
        for in_stage in wanted.chunk_by_mut(|&i, &j| moments[i].stage == moments[j].stage) {
            let run = run.during(done..done + in_stage.len(), count);
            done += in_stage.len();
            let mut passes = StagePasses::new(
                timeline, question, run.layout, &terminal, moments, in_stage, deliver,
            );
            share(&mut passes, run)?;
        }
        Ok(())
    }

    /// What a value in the question's range comes to over `time`.
    fn over(&self, value: Enclosure, time: Enclosure) -> Enclosure {
        at_both_ends(time, |time| self.question.over(value, time))
    }

    /// The rate at which the process earns at `start`, which is after any jumps at time 0. That is
    /// its average over no time, by Lemma "Time averages".
    fn opening_rate(&self, run: Run, question: Question, start: Moment) -> Halting<Vec<Lanes>> {
        let definition = question.definition_of(start.stage, 0);
        let dynamics = self.timeline.dynamics(question, start.stage, definition);
        let mut zero = vec![Lanes::ZERO; self.timeline.states + 1];
        let mut rates = zero.clone();
        Operator::new(dynamics, run.layout.roles(), run.runtime).bound(&mut zero, &mut rates)?;
        let jumps = [Moment::default(), start];
        self.timeline.backward_pass(run, question.without_rewards(), &mut rates, jumps)?;
        Ok(rates)
    }
}

/// Encloses a function that is monotone in the time.
fn at_both_ends(time: Enclosure, function: impl Fn(f64) -> Enclosure) -> Enclosure {
    let at_low = function(time.low);
    if time.low == time.high { at_low } else { at_low.hull(function(time.high)) }
}
