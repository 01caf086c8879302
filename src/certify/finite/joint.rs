//! The expectation of a function of the states at several times.

use super::flow::Run;
use crate::certify::Answers;
use crate::certify::operator::{Layout, shifted};
use crate::model::{Moment, Timeline};
use crate::numeric::{Enclosure, Lanes, extremes};
use crate::query::{Options, OwnedQuestion};
use crate::runtime::{Halt, Halting};

/// `function` has an axis for each of the increasing `moments`, the last one varying fastest.
pub(crate) struct JointExpectation<'a> {
    pub timeline: &'a Timeline,
    pub function: &'a [f64],
    pub moments: &'a [Moment],
}

impl JointExpectation<'_> {
    /// The whole range of the function.
    pub fn answers<'a>(&self, options: &'a Options) -> Answers<'a> {
        Answers::new(options, self.timeline.states, vec![extremes(self.function.iter().copied())])
    }

    /// Narrows the `answers` by one run over each gap for each history, with values measured from
    /// `origin` if that is in the function's range, and otherwise from 0.
    ///
    /// Lemma "Joint expectations" removes the last time: for each history of the earlier states,
    /// solve over the last gap, and read the result at the history's last state.
    pub fn narrow(&self, run: Run, origin: f64, answers: &mut Answers) -> Halting {
        let Self { timeline, function, moments } = *self;
        if !moments.is_sorted() {
            return Err(Halt::Breakdown);
        }
        let origin = if extremes(function.iter().copied()).contains(origin) { origin } else { 0.0 };
        let states = timeline.states;
        let layout = Layout::new(answers.options.sides()).merged_if(timeline.is_precise());
        let expectation = OwnedQuestion::terminal(function);
        let mut table = shifted(layout, Some(function), origin, function.len());
        table.truncate(function.len());

        let mut values = Vec::new();
        for last in (0..moments.len()).rev() {
            let previous = last.checked_sub(1).map_or(Moment::default(), |i| moments[i]);
            let gap = [previous, moments[last]];
            let histories = table.len() / states;
            for history in 0..histories {
                values.clear();
                values.extend(&table[history * states..][..states]);
                values.push(Lanes::ZERO);
                run.runtime.spend(states)?;
                let progress = [history, history + 1].map(|i| i as f64 / histories as f64);
                let run = Run { layout, progress, ..run };
                timeline.backward_pass(run, expectation.question(), &mut values, gap)?;
                table[history] = values[history % states];
            }
            table.truncate(histories);
        }
        // The first gap has only the empty history, so `values` are those at the start.
        answers.record(0, Enclosure::point(origin), |side, x| layout.unpack(values[x], side));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::certify::finite::testing::{SIDES, encloses, exp, one_way, with_runtime};
    use crate::propose::effort::steered_run;
    use crate::query::{Effort, Side};
    use crate::sets::Time;

    /// The lower probability of being in the first state at both `times`, from that state.
    fn stays(times: [f64; 2], origin: f64) -> Halting<Enclosure> {
        let timeline = &Timeline::plain(Arc::new(one_way(Time::Continuous, [1.0, 2.0])));
        let moments = &times.map(|time| timeline.locate(time).unwrap());
        let expectation = JointExpectation { timeline, function: &[1.0, 0.0, 0.0, 0.0], moments };
        with_runtime(|runtime| {
            let options = Options::default();
            let mut answers = expectation.answers(&options);
            let effort = Effort::first(1e-6, 1e-30);
            let run = steered_run(runtime, Layout::new(SIDES), effort);
            expectation.narrow(run, origin, &mut answers)?;
            Ok(answers.of_state(Side::Lower, 0))
        })
    }

    #[test]
    fn an_origin_outside_the_range_is_ignored() {
        for origin in [0.5, 1e308, f64::INFINITY, f64::NAN] {
            let found = stays([0.5, 1.0], origin).unwrap();
            assert!(encloses(found, &exp(-2.0)) && found.width() < 1e-6);
        }
    }

    #[test]
    fn moments_out_of_order_are_refused() {
        assert_eq!(stays([1.0, 0.5], 0.0), Err(Halt::Breakdown));
    }
}
