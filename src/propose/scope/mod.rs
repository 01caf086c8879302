//! Which states matter to an answer under an initial law: those to keep, and how much each counts.
//!
//! A [`Survey`] explores until the chance of leaving its states seems small beside the answer. The
//! [`Truncation`] to the likeliest of them then proves that chance, and if it is too large the
//! survey goes on. The occupancy of each side's best process becomes the run's
//! [`Focus`](crate::query::Focus).

mod mean_chain;
mod process;
mod sizes;
mod survey;

use mean_chain::MeanChain;
use process::Process;
use sizes::KnownSize;
use survey::Survey;

use super::effort::End;
use super::finite::steer_to_ceiling;
use crate::certify::Answers;
use crate::certify::finite::flow::Run;
use crate::certify::finite::horizon::FiniteHorizon;
use crate::certify::finite::truncation::{Truncation, spreads};
use crate::numeric::UNDERFLOW;
use crate::query::{Effort, Kind, Law, Memory, Options, Side};
use crate::runtime::{Halt, Halting};

/// With fewer states, or less work than this many entries take in one pass, nothing can be saved.
const FEWEST_STATES: usize = 50;
const LEAST_WORK: f64 = 1e6;

/// Uniformisation takes about this many passes more than its ticks.
const EXTRA_PASSES: f64 = 10.0;

/// A survey is given up once its size is one part in this many of the work of uniformisation. It
/// has then had about a tenth of that work.
const WORK_PER_SURVEYED: f64 = 1000.0;

/// A set in which one entry in this many is listed may have a kernel that a restriction would lose.
const DENSE_FROM_ONE_IN: f64 = 8.0;

/// A run is rough if it may err by more than this.
const ROUGH: f64 = 0.01;

/// A truncation aims to take this part of the allowed error, or the second in a rough run. It may
/// take the third number times its aim.
const LEAK_AIM: f64 = 0.05;
const ROUGH_LEAK_AIM: f64 = 1.0;
const MOST_OVER_AIM: f64 = 2.4;

/// The proved leak is expected to be this many times the guessed one.
const FIRST_EXCESS: f64 = 10.0;

/// After a leak that was too large, the expected excess grows by at least this factor, and by more
/// each time.
const LEAST_CORRECTION: f64 = 4.0;

/// The proof of a leak may err by this part of its aim.
const LEAK_ERROR: f64 = 0.1;

/// All the states that can be reached are kept if this part of them would be, which needs no leak.
const NEARLY_ALL_REACHED: f64 = 0.8;

/// The whole chain is solved if this part of it would be kept, which needs no copy.
const NEARLY_WHOLE: f64 = 0.7;

/// No answer is resolved more finely than to this part of the absolute tolerance.
const BELOW_TOLERANCE: f64 = 0.1;

/// The least size of an answer, beside which underflow is still negligible.
const LEAST_SIZE: f64 = 1e30 * UNDERFLOW;

/// A run that aims for less than this part of the last one's error gives the focus a new chance.
const FAR_FINER: f64 = 1e-3;

/// Best processes get this many rounds of policy iteration, but none in a rough run.
const MOST_IMPROVEMENTS: usize = 5;

/// The floor of a run is this part of the error that is allowed in its least answer.
const FLOOR: f64 = 2e-3;

pub(crate) struct Scope<'h> {
    horizon: &'h FiniteHorizon<'h>,
    law: &'h Law,
    atol: f64,
    chain: MeanChain<'h>,
    /// The greatest of the spreads, which a leak is multiplied by. It is infinite if no state that
    /// can be reached may be dropped.
    spread: f64,
    /// Whether a copy of some of the states would do the set justice.
    may_restrict: bool,
    /// How many times its guess a proved leak is expected to be.
    excess: f64,
    /// For each side.
    memory: [Memory; 2],
    /// The relative error that the last run aimed for.
    relative: f64,
}

/// One side's best process, and the least size of its answers.
struct Outlook {
    process: Process,
    size: f64,
}

impl<'h> Scope<'h> {
    /// `None` where looking would cost more than it can save.
    pub fn new(horizon: &'h FiniteHorizon<'h>, options: &'h Options<'h>) -> Option<Self> {
        let timeline = horizon.timeline();
        let law = options.start.as_ref().filter(|_| timeline.states >= FEWEST_STATES)?;
        let chain = MeanChain::new(horizon)?;
        let is_dense =
            timeline.size() as f64 * DENSE_FROM_ONE_IN > (timeline.states as f64).powi(2);
        let may_restrict = !is_dense && !timeline.models().any(|model| model.open);
        let spread = if may_restrict {
            spreads(horizon).into_iter().fold(0.0, f64::max)
        } else {
            f64::INFINITY
        };
        let (atol, excess, memory) = (options.atol, FIRST_EXCESS, Default::default());
        let scope =
            Self { horizon, law, atol, chain, spread, may_restrict, excess, memory, relative: 0.0 };
        (scope.work() >= LEAST_WORK).then_some(scope)
    }

    /// The entries that one round of uniformisation would read in the whole chain.
    fn work(&self) -> f64 {
        (self.chain.ticks + EXTRA_PASSES) * self.horizon.timeline().size() as f64
    }

    /// As [`FiniteHorizon::narrow`], from that `end` of the range.
    pub fn narrow(&mut self, run: Run, end: End, answers: &mut Answers) -> Halting {
        let Self { horizon, law, .. } = *self;
        // A coarser run may well have failed for its coarseness.
        if run.effort.relative
            < FAR_FINER * std::mem::replace(&mut self.relative, run.effort.relative)
        {
            self.memory = Default::default();
        }
        let origin = end.of(horizon.question().range());
        let known = [Side::Lower, Side::Upper].map(|side| KnownSize::of(answers, side, end));
        let mut survey = Survey::new(&self.chain, law, origin, run.runtime);
        let mut outlooks = Vec::new();
        let mut correction = LEAST_CORRECTION;
        let truncation = loop {
            if !self.explore(&mut survey, &mut outlooks, run, &known)? {
                drop(survey);
                return horizon.narrow(run, origin, answers);
            }
            let aim = self.leak_aim(run.effort, least_size(&outlooks));
            let kept = self.kept(&survey, aim);
            let Some(kept) = kept else { break None };
            let mut truncation = Truncation::new(horizon, law, &kept)?;
            bound_leak(&mut truncation, &survey, run, aim)?;
            if truncation.leak() <= MOST_OVER_AIM * aim {
                // The next round will be further out, where a guess is poorer still.
                self.excess *= (MOST_OVER_AIM * truncation.leak() / aim).max(1.0);
                break Some(truncation);
            }
            self.excess *= (truncation.leak() / aim).max(1.0) * correction;
            correction *= correction;
        };

        // The error of a total is divided by its time.
        let time =
            if horizon.question().kind == Kind::Average { horizon.shortest_time() } else { 1.0 };
        let states = truncation.as_ref().map_or(horizon.timeline().states, Truncation::states);
        let place =
            |x: usize| truncation.as_ref().map_or(Some(x), |truncation| truncation.place(x));
        let focus = [Side::Lower, Side::Upper].map(|side| {
            let index = run.layout.sides().iter().position(|&own| own == side).unwrap_or(0);
            let Outlook { process, size } = &outlooks[index];
            survey.focus(
                &process.occupancy,
                size * time,
                states,
                place,
                &self.memory[side as usize],
            )
        });
        let floor = (FLOOR * run.effort.relative * least_size(&outlooks) * time).max(UNDERFLOW);
        drop((survey, outlooks));
        let run = Run { focus: Some(&focus), effort: Effort { floor, ..run.effort }, ..run };
        match truncation {
            Some(truncation) => truncation.narrow(run, origin, answers),
            None => horizon.narrow(run, origin, answers),
        }
    }

    /// Grows the `survey` until its leak seems small enough, and keeps the `outlooks` of the run's
    /// sides up to date. Returns false if that isn't worth its work.
    fn explore(
        &self,
        survey: &mut Survey,
        outlooks: &mut Vec<Outlook>,
        run: Run,
        known: &[KnownSize; 2],
    ) -> Halting<bool> {
        let sides = run.layout.sides();
        let size = |side: Side, guess: f64| {
            let unresolved = BELOW_TOLERANCE * self.atol / run.effort.relative;
            known[side as usize].or(guess).max(unresolved).max(LEAST_SIZE)
        };
        let suffices = |survey: &Survey, least: f64| {
            survey.is_complete() || self.excess * survey.leak() <= self.leak_aim(run.effort, least)
        };
        // Best processes take work to find. Until they are needed, the last ones set the size.
        let mut least = least_size(outlooks);
        let improvements = if run.effort.relative > ROUGH { 0 } else { MOST_IMPROVEMENTS };
        while outlooks.is_empty() || !suffices(survey, least) {
            outlooks.clear();
            if survey.size() as f64 * WORK_PER_SURVEYED > self.work() {
                return Ok(false);
            }
            survey.grow()?;
            let straying = survey.straying_size();
            if suffices(
                survey,
                sides.iter().map(|&side| size(side, straying)).fold(least, f64::min),
            ) {
                let outlook = |&side: &Side| {
                    let process = Process::best(survey, side, improvements)?;
                    Ok(Outlook { size: size(side, process.size), process })
                };
                *outlooks = run.runtime.each(sides, outlook)?;
                least = least_size(outlooks);
            }
        }
        Ok(true)
    }

    /// The leak to aim for, where the `least` answer has this size.
    fn leak_aim(&self, effort: Effort, least: f64) -> f64 {
        let part = if effort.relative > ROUGH { ROUGH_LEAK_AIM } else { LEAK_AIM };
        (part * effort.relative * least / self.spread).min(1.0)
    }

    /// The states to keep for a leak of about `aim`, in the chain's own order. `None` for all.
    fn kept(&self, survey: &Survey, aim: f64) -> Option<Vec<u32>> {
        let mut kept = survey.likeliest(aim / self.excess);
        let reached = survey.opened();
        if survey.is_complete() && kept.len() as f64 > NEARLY_ALL_REACHED * reached.len() as f64 {
            kept = reached.to_vec();
        }
        kept.sort_unstable();
        let is_part = (kept.len() as f64) < NEARLY_WHOLE * self.chain.states as f64;
        (self.may_restrict && is_part).then_some(kept)
    }
}

fn least_size(outlooks: &[Outlook]) -> f64 {
    outlooks.iter().map(|outlook| outlook.size).fold(f64::INFINITY, f64::min)
}

/// Lowers the leak of a `truncation` of the `survey`, which should be about `aim`.
fn bound_leak(truncation: &mut Truncation, survey: &Survey, run: Run, aim: f64) -> Halting {
    if truncation.leak() <= aim {
        return Ok(());
    }
    let memory = Memory::default();
    let size = aim.max(LEAST_SIZE);
    let place = |x: usize| truncation.place(x);
    let focus = [(); 2]
        .map(|()| survey.focus(survey.occupancy(), size, truncation.states() + 1, place, &memory));
    let effort = Effort::first(LEAK_ERROR, LEAK_ERROR * size);
    let run =
        Run { steer: steer_to_ceiling, effort, focus: Some(&focus), progress: [0.0; 2], ..run };
    // A proof that breaks down leaves the leak as it was, and more states are kept.
    match truncation.bound_leak(run) {
        Err(Halt::Breakdown) => Ok(()),
        outcome => outcome,
    }
}
