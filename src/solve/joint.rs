//! A function of the states at several times.

use crate::certify::Answers;
use crate::certify::finite::joint::JointExpectation;
use crate::certify::operator::Layout;
use crate::model::{Moment, Timeline};
use crate::propose::effort::steered_run;
use crate::propose::refinement::refine;
use crate::query::{Options, OwnedQuestion};
use crate::runtime::Runtime;

/// `function` has an axis for each of the increasing `moments`, the last one varying fastest.
pub(crate) fn joint<'a>(
    timeline: &Timeline,
    function: &[f64],
    moments: &[Moment],
    options: &'a Options,
    runtime: &Runtime,
) -> Answers<'a> {
    let expectation = JointExpectation { timeline, function, moments };
    let mut answers = expectation.answers(options);
    let layout = Layout::new(options.sides()).merged_if(timeline.is_precise());
    let owned = OwnedQuestion::terminal(function);
    let range = owned.question().range();
    let guess = owned.question().first_guess(&Options::default());
    let outcome = runtime.abandonable(|| {
        refine(runtime, &mut answers, guess, |end, effort, answers| {
            let run = steered_run(runtime, layout, effort.shared(moments.len()));
            expectation.narrow(run, end.of(range), answers)
        })
    });
    answers.note(outcome);
    answers
}
