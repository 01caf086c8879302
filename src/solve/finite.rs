//! Questions that end at a finite time.

use crate::certify::Answers;
use crate::certify::finite::horizon::FiniteHorizon;
use crate::propose::effort::steered_run;
use crate::propose::finite::repays_a_rough_round;
use crate::propose::refinement::refine;
use crate::propose::scale::Guess;
use crate::propose::scope::Scope;
use crate::query::{Kind, Options};
use crate::runtime::Runtime;

/// Answers the question of `horizon` at each of its times.
pub(crate) fn finite_horizon<'a>(
    horizon: &FiniteHorizon,
    options: &'a Options,
    runtime: &Runtime,
    after_round: impl Fn(&Answers),
) -> Answers<'a> {
    let question = horizon.question();
    let mut answers = horizon.answers(options);
    let at_first = question.first_guess(options);
    let guess = Guess {
        scale: question.scale(at_first.scale, horizon.shortest_time()),
        starts_rough: repays_a_rough_round(horizon),
        ..at_first
    };
    let outcome = runtime.abandonable(|| {
        let mut scope = Scope::new(horizon, options);
        refine(runtime, &mut answers, guess, |end, mut effort, answers| {
            // The error of a total is divided by its time.
            if question.kind == Kind::Average {
                effort = effort.over(horizon.shortest_time());
            }
            let run = steered_run(runtime, horizon.layout(answers), effort);
            let outcome = match &mut scope {
                Some(scope) => scope.narrow(run, end, answers),
                None => horizon.narrow(run, end.of(question.range()), answers),
            };
            after_round(answers);
            outcome
        })
    });
    answers.note(outcome);
    answers
}
