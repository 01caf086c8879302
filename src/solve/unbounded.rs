//! Questions over unbounded time.

use super::periodic::endless;
use super::periodic::prefix::Prefix;
use crate::certify::Answers;
use crate::certify::periodic::Division;
use crate::certify::unbounded::equations::Approach;
use crate::certify::unbounded::range_at_infinity;
use crate::error::Result;
use crate::model::{Model, Timeline};
use crate::propose::unbounded::limit::solve_limit;
use crate::propose::unbounded::proposer::solve_equations;
use crate::query::{Options, Question};
use crate::runtime::{Halting, Runtime};

pub(crate) use crate::model::periods::is_ergodic;

/// Answers `question` at infinity.
pub(crate) fn unbounded<'a>(
    timeline: &Timeline,
    question: Question,
    options: &'a Options,
    runtime: &Runtime,
) -> Result<Answers<'a>> {
    let division = Division::new(timeline, question)?;
    let solve_rest = |answers: &mut Answers| {
        regular(division.rest(), division.rest_question(), answers, runtime)
    };
    let mut answers = division.answers(options);
    let outcome = runtime.abandonable(|| match division.end() {
        None => solve_rest(&mut answers),
        Some(end) => Prefix { division: &division, end, runtime }.solve(&mut answers, solve_rest),
    });
    match outcome {
        Ok(refusal) => refusal?,
        Err(halt) => answers.note(Err(halt)),
    }
    Ok(answers)
}

/// Answers for a plain chain, or for phases that repeat for ever.
fn regular(
    timeline: &Timeline,
    question: Question,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<Result<()>> {
    match timeline.model() {
        Some(model) => plain(model, question, answers, runtime),
        None => endless::solve(timeline, question, range_at_infinity(question), answers, runtime),
    }
}

fn plain(
    model: &Model,
    question: Question,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<Result<()>> {
    if answers.converged() {
        return Ok(Ok(()));
    }
    match Approach::new(model, question, runtime)? {
        Ok(Approach::Equations(equations)) => solve_equations(&equations, answers, runtime).map(Ok),
        Ok(Approach::Limit(limit)) => solve_limit(&limit, question, answers, runtime),
        Err(refusal) => Ok(Err(refusal)),
    }
}
