//! Phases that repeat for ever.

use crate::certify::Answers;
use crate::certify::periodic::Cycle;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Timeline;
use crate::numeric::Enclosure;
use crate::propose::effort::End;
use crate::propose::periodic::iteration::{
    IterationEnd, run_of_one_cycle, seek_average, seek_total,
};
use crate::propose::refinement::refine;
use crate::propose::scale::Guess;
use crate::query::{Kind, Question};
use crate::runtime::{Halt, Halting, Runtime};

/// Narrows `answers`, which are within `range`.
pub(crate) fn solve(
    timeline: &Timeline,
    question: Question,
    range: Enclosure,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<Result<()>> {
    if question.kind == Kind::Expectation {
        return Ok(Err(Error::new(
            ErrorKind::Undefined,
            "phases that repeat have no limit; ask for time_average instead",
        )));
    }
    let cycle = Cycle::new(timeline, question, &answers.starts(timeline.states));
    let size = question.first_guess(answers.options).scale;
    let scale = question.scale(size, timeline.period());
    let first_end = End::nearest(Enclosure::ZERO, range);
    let mut endings = Vec::new();
    refine(runtime, answers, Guess::new(first_end, scale), |end, effort, answers| {
        let run = run_of_one_cycle(runtime, effort);
        endings = if question.kind == Kind::Average {
            cycle.narrow_average(run, end.of(range), answers, seek_average)?
        } else {
            cycle.narrow_total(run, answers, |bounds| seek_total(bounds, effort))?
        };
        Ok(())
    })?;
    if endings.contains(&IterationEnd::OutOfCycles) && !answers.converged() {
        answers.note(Err(Halt::WorkLimit));
    }
    Ok(Ok(()))
}
