//! The rule by which the finite-time solvers raise their effort: how fine the next round should
//! be, and from which end of the range it should measure.

use super::aim::AimEvidence;
use super::effort::{End, Next, in_rounds};
use super::scale::Guess;
use crate::certify::Answers;
use crate::certify::answers::Miss;
use crate::numeric::{UNDERFLOW, UNIT_ROUNDOFF};
use crate::query::{Effort, Options, distance};
use crate::runtime::{Halt, Halting, Runtime};

/// The relative error to aim for where rounding rules out the tolerance.
pub(crate) const FALLBACK: f64 = 1e-9;

/// The part of a tolerance that a method aims for, and the part that its floor may take.
const AIM: f64 = 0.5;
const FLOOR_AIM: f64 = 0.1;

/// The relative errors that a first round may aim for. Rounding rules out a smaller one, and a
/// larger one saves nothing.
const FINEST_OPENING: f64 = 1e-13;
const COARSEST_OPENING: f64 = 1e-3;

/// A long query first gets bounds that are right to a digit.
const ROUGH_TOLERANCE: f64 = 0.08;

/// The first round serves answers down to this fraction of the range. Rarer ones take another.
const RAREST_AT_FIRST: f64 = 1e-8;

/// The least factor by which a round lowers the floor.
const DEEPEST_FLOOR_CUT: f64 = 1e-30;

/// A floor above this part of a goal is a reason why the goal was missed.
const FLOOR_MATTERS: f64 = 0.3;

/// No error can be expected to come closer to the underflow term than this.
const LEAST_GOAL: f64 = 1e3 * UNDERFLOW;

/// A round has helped if the worst miss fell below this part of what it was.
const PROGRESS: f64 = 0.8;

/// After this many rounds in a row that didn't help, an end is given up.
const MOST_STALLS: usize = 3;

/// Steps that follow their errors are given up if they miss even an aim this strict.
const MOST_STRICTNESS: f64 = 8.0;

/// How much finer than predicted the next grid is made. The first grid predicts the error of a
/// fine one least well.
const FIRST_CAUTION: f64 = 3.0;
const CAUTION: f64 = 1.5;

/// The factors by which one round may multiply the fineness. A larger guess would be a poor one.
const LEAST_REFINEMENT: f64 = 2.0;
const MOST_REFINEMENT: f64 = 256.0;

/// The factor after a round that didn't help. A smaller one may leave the grid as it was, and a
/// larger one may be a great waste.
const STALLED_REFINEMENT: f64 = 8.0;

/// The most for a value that is still lost in its own error, which says nothing of how far there is
/// to go.
const BLIND_REFINEMENT: f64 = 16.0;

/// A finer grid also lowers the relative error that is aimed for, by up to this factor.
const MOST_TIGHTENING: f64 = 3.0;

/// If a round has cut the worst miss by no more than this factor, its grid wasn't what mattered. The
/// later ones then lower that error by all of their refinement.
const GAIN_WITHOUT_GRID: f64 = 1.5 * MOST_TIGHTENING;

/// A round makes about two roundings for each evaluation, and for this many more.
const EXTRA_EVALUATIONS: u64 = 16;

/// The far end can't serve an entry if rounding from there takes this part of its tolerance.
const ROUNDING_MATTERS: f64 = 0.1;

/// Nor can it if the entry is far nearer the other end, and the far end's relative error is far
/// above the tolerance. These are "far", and its inverse.
const FAR: f64 = 1e3;
const NEAR: f64 = 1e-3;

/// Calls `run` with growing effort until the `answers` are tight enough, or stop improving.
pub(crate) fn refine(
    runtime: &Runtime,
    answers: &mut Answers,
    guess: Guess,
    mut run: impl FnMut(End, Effort, &mut Answers) -> Halting,
) -> Halting {
    let mut opening =
        Round { end: guess.end, effort: opening_effort(answers.options, guess.scale) };
    if guess.starts_rough && !answers.converged() {
        runtime.start_round();
        let rough = Options { rtol: ROUGH_TOLERANCE, ..answers.options.clone() };
        let effort =
            Effort { relative: AIM * ROUGH_TOLERANCE, ..opening_effort(&rough, guess.scale) };
        // Where a rough round can't be had, a fine one may still be.
        if let Err(halt @ (Halt::TimeLimit | Halt::Interrupted)) = run(guess.end, effort, answers) {
            return Err(halt);
        }
        let is_far = |miss: Miss| {
            let [near, far] =
                [guess.end.other(), guess.end].map(|end| distance(miss.value, end.of(miss.range)));
            miss.range.width().is_finite() && near + miss.value.width() < far
        };
        if answers.misses().all(is_far) {
            opening.end = guess.end.other();
        }
    }
    if answers.converged() {
        return Ok(());
    }
    let mut histories = Histories::default();
    in_rounds(runtime, opening, |round| {
        let before = runtime.evaluations();
        run(round.end, round.effort, answers)?;
        if answers.converged() {
            return Ok(Next::Done);
        }
        let evaluations = runtime.evaluations() - before + EXTRA_EVALUATIONS;
        let noise = evaluations as f64 * 2.0 * UNIT_ROUNDOFF;
        Ok(histories.next(answers, Finished { round, noise }))
    })
}

fn opening_effort(&Options { rtol, atol, .. }: &Options, scale: f64) -> Effort {
    let relative = AIM * rtol.max(atol / scale);
    let floor = FLOOR_AIM * atol.max(rtol.max(UNIT_ROUNDOFF) * RAREST_AT_FIRST * scale);
    Effort::first(relative.clamp(FINEST_OPENING, COARSEST_OPENING), floor.max(UNDERFLOW))
}

#[derive(Clone, Copy)]
struct Round {
    end: End,
    effort: Effort,
}

/// The round that has just ended.
#[derive(Clone, Copy)]
struct Finished {
    round: Round,
    /// Roughly its relative error from rounding.
    noise: f64,
}

/// How the rounds from one end have gone.
#[derive(Default)]
struct History {
    /// The worst miss after the last of them, if there was one.
    worst: Option<f64>,
    /// How many in a row didn't help.
    stalls: usize,
    /// Whether one of them gained far less than its grid should have.
    has_lagged: bool,
}

#[derive(Default)]
struct Histories {
    ends: [History; 2],
    /// Once steps that follow their errors have been given up: the fineness that they stood in for.
    abandoned_aim: Option<f64>,
}

impl Histories {
    fn next(&mut self, answers: &Answers, last: Finished) -> Next<Round> {
        let Round { end, effort } = last.round;
        let same = Need::of(answers, end, last);
        let other = Need::of(answers, end.other(), last);

        let history = &mut self.ends[end as usize];
        let worst_before = history.worst.replace(same.worst).unwrap_or(f64::INFINITY);
        let helped = same.worst < PROGRESS * worst_before || same.floor < effort.floor;
        history.has_lagged |=
            same.worst > (worst_before / GAIN_WITHOUT_GRID).max(GAIN_WITHOUT_GRID);
        // A grid isn't to blame for the other steps, nor for being coarser than they were.
        let is_to_blame = match effort.aim {
            Some(_) => false,
            None => self.abandoned_aim.is_none_or(|fineness| effort.fineness >= fineness),
        };
        history.stalls = if helped || !is_to_blame { 0 } else { history.stalls + 1 };
        if let Some(aim) = effort.aim.filter(|aim| !helped || aim.strictness > MOST_STRICTNESS) {
            self.abandoned_aim = Some(aim.fineness);
        }

        let may_help = |end: End, need: &Need| {
            let History { worst, stalls, .. } = self.ends[end as usize];
            let asks_more = need.refinement > 1.0 || need.floor < effort.floor;
            stalls < MOST_STALLS && (asks_more || worst.is_none())
        };
        let can_stay = may_help(end, &same);
        let should_turn = other.exclusive && may_help(end.other(), &other);
        if should_turn && !(can_stay && same.exclusive) {
            Next::Round(self.round(end.other(), &other, effort))
        } else if can_stay {
            Next::Round(self.round(end, &same, effort))
        } else {
            Next::Done
        }
    }

    /// The round from `end` that should meet the `need` left by one with the `last` effort.
    fn round(&self, end: End, need: &Need, last: Effort) -> Round {
        let caution = if last.fineness == 1.0 { FIRST_CAUTION } else { CAUTION };
        let refinement = if need.refinement <= 1.0 {
            1.0
        } else if self.ends[end as usize].stalls > 0 {
            STALLED_REFINEMENT
        } else {
            (caution * need.refinement).max(LEAST_REFINEMENT)
        };
        let aim = need.evidence.aim(last, refinement, need.floor);
        let to_catch_up = self.abandoned_aim.map_or(1.0, |fineness| fineness / last.fineness);
        let tightening =
            if self.ends[end as usize].has_lagged { MOST_REFINEMENT } else { MOST_TIGHTENING };
        let effort = Effort {
            fineness: last.fineness * refinement.max(to_catch_up).min(MOST_REFINEMENT),
            relative: need.relative.min(last.relative / refinement.min(tightening)),
            floor: need.floor,
            aim: (aim.fineness > 1.0 && self.abandoned_aim.is_none()).then_some(aim),
        };
        Round { end, effort }
    }
}

/// What the entries that a run from one end can serve still need.
struct Need {
    /// The greatest ratio of an error to its goal.
    worst: f64,
    /// The same for the part of an error that the grid causes.
    refinement: f64,
    relative: f64,
    floor: f64,
    evidence: AimEvidence,
    /// Whether one of them is too near this end for a run from the other.
    exclusive: bool,
}

impl Need {
    fn of(answers: &Answers, end: End, last: Finished) -> Self {
        let Effort { relative, floor, .. } = last.round.effort;
        let evidence = AimEvidence::new(answers);
        let mut need =
            Self { worst: 0.0, refinement: 0.0, relative, floor, evidence, exclusive: false };
        answers.misses().for_each(|miss| need.include(&miss, end, last));
        need
    }

    fn include(&mut self, miss: &Miss, end: End, last: Finished) {
        let Effort { relative, floor, .. } = last.round.effort;
        let size_from = |end: End| distance(miss.value, end.of(miss.range));
        let nearest = End::nearest(miss.value, miss.range);
        // One end serves the far entries too, unless they are nearer the other than it can resolve.
        let far = size_from(nearest.other());
        let needs_nearest = last.noise * far > ROUNDING_MATTERS * miss.tolerance
            || (relative * far > FAR * miss.tolerance && size_from(nearest) < NEAR * far);
        if needs_nearest && end != nearest {
            return;
        }

        let size = size_from(end);
        let reachable = if last.noise * size > miss.tolerance { FALLBACK * size } else { 0.0 };
        let goal = reachable.max(miss.tolerance).max(LEAST_GOAL);
        let error = miss.value.width();
        if error <= goal {
            return;
        }
        self.exclusive |= needs_nearest;
        self.worst = self.worst.max(error / goal);
        self.relative = self.relative.min(AIM * goal / size);
        self.evidence.note_bearable(miss.side, AIM * goal, size, size_from(nearest));

        // The part of the error that a change of end or a lower floor removes needs no finer grid.
        let turns = needs_nearest && last.round.end != end;
        let mut explained = if turns { (last.noise + 2.0 * relative) * far } else { 0.0 };
        if floor > FLOOR_MATTERS * goal {
            self.floor = self.floor.min((FLOOR_AIM * goal).max(DEEPEST_FLOOR_CUT * floor));
            explained += 2.0 * floor;
        }
        let from_grid = (error - explained) / goal;
        let is_lost = size == 0.0 || error == f64::INFINITY;
        let refinement = if is_lost { from_grid.min(BLIND_REFINEMENT) } else { from_grid };
        self.refinement = self.refinement.max(refinement);
        self.evidence.note_refinement(refinement);
    }
}
