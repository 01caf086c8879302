//! Questions at infinity whose timeline becomes regular only after a finite prefix, as one that
//! ends with a phase of infinite duration does.
//!
//! The answer is the value of the prefix whose terminal function is the answer from its end. A
//! long-run average forgets what the prefix earns. See Lemma "Prefix".

use super::cycle::{listed_transitions, record};
use super::extended::backward_pass;
use super::level::admissible;
use crate::certify::Answers;
use crate::certify::finite::flow::Run;
use crate::certify::operator::Layout;
use crate::model::{Moment, Timeline};
use crate::numeric::Enclosure;
use crate::query::{Kind, Options, Question, Side};
use crate::runtime::Halting;

/// Takes answers from the end of the prefix to answers from its start.
pub(crate) struct PrefixMap<'a> {
    timeline: &'a Timeline,
    question: Question<'a>,
    end: Moment,
    /// The states that a process may visit before the end. No other state's value reaches a start.
    is_visited: Vec<bool>,
    starts: Vec<bool>,
}

impl<'a> PrefixMap<'a> {
    /// The prefix up to `end`, which is the start of a stage other than the first. `starts` marks
    /// the states whose answers are wanted.
    pub fn new(
        timeline: &'a Timeline,
        question: Question<'a>,
        end: Moment,
        starts: Vec<bool>,
    ) -> Self {
        let transitions = listed_transitions(&timeline.stages[..end.stage], question);
        let question =
            if question.kind == Kind::Average { question.without_rewards() } else { question };
        Self { timeline, question, end, is_visited: transitions.reachable(&starts), starts }
    }

    /// The states whose answers from the end of the prefix are needed.
    pub fn visited(&self) -> &[bool] {
        &self.is_visited
    }

    /// The time that the prefix takes, roughly.
    pub fn duration(&self) -> f64 {
        self.timeline.stages[..self.end.stage].iter().filter_map(|stage| stage.duration).sum()
    }

    /// The sides to solve. One serves for both if the chain is precise.
    pub fn sides(&self, options: &Options) -> &'static [Side] {
        match options.only {
            None => Layout::new(options.sides()).merged_if(self.timeline.is_precise()).sides(),
            Some(_) => options.sides(),
        }
    }

    /// Narrows `answers` with those that `later` has for each state at the end of the prefix. They
    /// are measured from `origin`, which may be any number.
    pub fn narrow(&self, run: Run, origin: f64, later: &Answers, answers: &mut Answers) -> Halting {
        // A total may be discounted or infinite, and neither can be shifted.
        let is_total = self.question.kind == Kind::Total;
        let origin = if is_total { 0.0 } else { admissible(origin.into()).head };
        let shifted =
            |value: Enclosure| if origin == 0.0 { value } else { value - Enclosure::point(origin) };
        let payoffs = self.question.payoffs.map(|payoffs| payoffs.map(shifted));
        let question = Question { payoffs, ..self.question };
        let found = run.runtime.each(self.sides(answers.options), |&side| {
            let at_end = |x: usize| {
                if self.is_visited[x] { shifted(later.of_state(side, x)) } else { Enclosure::ZERO }
            };
            let values: Vec<Enclosure> = (0..self.timeline.states).map(at_end).collect();
            backward_pass(self.timeline, run, side, question, &values, self.end)
        })?;
        record(answers, origin, &found, &self.starts);
        Ok(())
    }
}
