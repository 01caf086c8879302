//! Phases that repeat for ever.

use crate::certify::Answers;
use crate::certify::periodic::Cycle;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Timeline;
use crate::numeric::Enclosure;
use crate::propose::effort::End;
use crate::propose::periodic::proposer::{CyclePolicies, Iterates};
use crate::propose::refinement::refine;
use crate::propose::scale::Guess;
use crate::query::{Kind, Question};
use crate::runtime::{Halting, Runtime};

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
    let cycle = Cycle::new(timeline, question, &answers.starts(timeline.states), runtime);
    let size = question.first_guess(answers.options).scale;
    let scale = question.scale(size, timeline.period());
    let first_end = End::nearest(Enclosure::ZERO, range);
    let iterates = Iterates::default();
    let mut shortfall = None;
    refine(runtime, answers, Guess::new(first_end, scale), |end, effort, answers| {
        let origin = if question.kind == Kind::Average { end.of(range) } else { 0.0 };
        let discounts = question.discount > 0.0;
        let proposer = CyclePolicies {
            iterates: &iterates,
            effort,
            origin,
            range,
            discounts,
            runtime,
            shortfall: Default::default(),
        };
        cycle.narrow(origin, answers, &proposer)?;
        shortfall = proposer.shortfall.into_inner();
        Ok(())
    })?;
    if !answers.converged() {
        answers.note(shortfall.map_or(Ok(()), Err));
    }
    Ok(Ok(()))
}
