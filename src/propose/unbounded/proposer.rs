//! Policy iteration as the source of every candidate, and its rounds.

use std::sync::OnceLock;

use super::average::solve_gains;
use super::policy_iteration::PolicyIteration;
use super::slack::Slack;
use super::stopping::solve_stopping;
use crate::certify::Answers;
use crate::certify::answers::Miss;
use crate::certify::unbounded::Proposer;
use crate::certify::unbounded::equations::Equations;
use crate::certify::unbounded::gain::GainCertificate;
use crate::certify::unbounded::stopping::StoppingCertificate;
use crate::propose::effort::{End, Next, in_rounds};
use crate::runtime::{Halt, Halting, Runtime};

/// Each repeat of the rounds can settle one more group of states with huge values.
const MOST_REPEATS: usize = 16;

/// Narrows `answers` until they are tight enough. A round leaves out the states that only tight
/// answers depend on, so the rounds may fare better a second time.
pub(crate) fn solve_equations(
    equations: &Equations,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting {
    let open = |answers: &Answers| answers.open_starts(equations.states());
    let mut before = open(answers);
    for _ in 0..MOST_REPEATS {
        let shortfall = with_ever_less_slack(equations, answers, runtime)?;
        let after = open(answers);
        if answers.converged() || after == before {
            answers.note(shortfall.map_or(Ok(()), Err));
            return Ok(());
        }
        before = after;
    }
    answers.note(Err(Halt::WorkLimit));
    Ok(())
}

/// Takes a round with each slack, and returns why the last gave up, if it did.
fn with_ever_less_slack(
    equations: &Equations,
    answers: &mut Answers,
    runtime: &Runtime,
) -> Halting<Option<Halt>> {
    let mut shortfall = None;
    let [first, later @ ..] = Slack::rounds(answers.options);
    let ends: &[End] =
        if equations.takes_an_origin() { &[End::Least, End::Greatest] } else { &[End::Least] };
    let mut later = later.into_iter().flat_map(|slack| ends.iter().map(move |&end| (slack, end)));
    in_rounds(runtime, (first, 0.0), |(slack, origin)| {
        let proposer = PolicyProposer::new(slack, runtime);
        equations.narrow(answers, origin, &proposer)?;
        if answers.converged() {
            return Ok(Next::Done);
        }
        // Rounding is relative to the distance from the origin, as the tolerance is to that from
        // the nearer end.
        let serves =
            |end: End, miss: &Miss| ends.len() == 1 || End::nearest(miss.value, miss.range) == end;
        let useful = |(slack, end): (Slack, End)| {
            answers.misses().find(|miss| serves(end, miss)).map(|miss| (slack, end.of(miss.range)))
        };
        let Some(next) = later.find_map(useful) else {
            shortfall = proposer.shortfall();
            return Ok(Next::Done);
        };
        Ok(Next::Round(next))
    })?;
    Ok(shortfall)
}

/// Proposes by policy iteration with one slack.
pub(crate) struct PolicyProposer<'a> {
    slack: Slack,
    runtime: &'a Runtime<'a>,
    shortfall: OnceLock<Halt>,
}

impl<'a> PolicyProposer<'a> {
    pub fn new(slack: Slack, runtime: &'a Runtime<'a>) -> Self {
        Self { slack, runtime, shortfall: OnceLock::new() }
    }

    /// Why one of its iterations gave up, if any did.
    pub fn shortfall(&self) -> Option<Halt> {
        self.shortfall.get().copied()
    }

    fn note_shortfall(&self, iteration: &PolicyIteration) {
        if let Some(halt) = iteration.shortfall() {
            self.shortfall.get_or_init(|| halt);
        }
    }
}

impl Proposer for PolicyProposer<'_> {
    fn solve_stopping(&self, certificate: &mut StoppingCertificate) -> Halting {
        let mut iteration =
            PolicyIteration::for_stopping(certificate.problem(), self.slack, self.runtime)?;
        solve_stopping(&mut iteration, certificate)?;
        self.note_shortfall(&iteration);
        Ok(())
    }

    fn solve_gains(&self, certificate: &mut GainCertificate) -> Halting {
        let Self { slack, runtime, .. } = *self;
        let mut iteration =
            PolicyIteration::for_gains(certificate.dynamics(), certificate.side(), slack, runtime);
        solve_gains(&mut iteration, certificate, slack)?;
        self.note_shortfall(&iteration);
        Ok(())
    }
}
