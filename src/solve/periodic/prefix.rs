//! Questions at infinity whose timeline becomes regular only after a finite prefix.

use crate::certify::Answers;
use crate::certify::operator::Layout;
use crate::certify::periodic::{Division, PrefixMap};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Moment;
use crate::propose::effort::steered_run;
use crate::propose::periodic::prefix::{scale, tolerance_fractions};
use crate::propose::refinement::refine;
use crate::propose::scale::Guess;
use crate::query::Options;
use crate::runtime::{Halting, Runtime};

pub(crate) struct Prefix<'a> {
    pub division: &'a Division<'a>,
    /// Where the prefix ends.
    pub end: Moment,
    pub runtime: &'a Runtime<'a>,
}

impl Prefix<'_> {
    /// Narrows `answers`. `solve_rest` answers the question from the end of the prefix on.
    pub fn solve(
        &self,
        answers: &mut Answers,
        solve_rest: impl Fn(&mut Answers) -> Halting<Result<()>>,
    ) -> Halting<Result<()>> {
        let Self { division, runtime, .. } = *self;
        let timeline = division.timeline();
        let question = division.question();
        let range = division.range();
        let prefix = PrefixMap::new(timeline, question, self.end, answers.starts(timeline.states));
        let layout = Layout::new(prefix.sides(answers.options));
        let Guess { end: first_end, scale: size, .. } = question.first_guess(answers.options);
        for &fraction in tolerance_fractions(range) {
            let options = Options { start: None, ..answers.options.scaled(fraction) };
            let mut later = division.rest_answers(&options, prefix.visited().to_vec());
            if let Err(refusal) = solve_rest(&mut later)? {
                return Ok(Err(of_last_phase(refusal)));
            }
            let scale = scale(&prefix, question, &later, size);
            refine(runtime, answers, Guess::new(first_end, scale), |end, effort, answers| {
                prefix.narrow(steered_run(runtime, layout, effort), end.of(range), &later, answers)
            })?;
            answers.note(later.outcome());
            if answers.converged() || !later.converged() {
                break;
            }
        }
        Ok(Ok(()))
    }
}

/// An expectation that oscillates in a state of the last phase may still have a limit from the
/// start, so the `refusal` mustn't deny that.
fn of_last_phase(refusal: Error) -> Error {
    let Error::State { state, kind: ErrorKind::Undefined, .. } = refusal else { return refusal };
    let problem = "the last phase is periodic here, and the expectation oscillates from some of \
                   its states; ask for time_average instead";
    Error::new(ErrorKind::Undefined, problem).in_state(state)
}
