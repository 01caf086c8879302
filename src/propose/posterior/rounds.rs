//! Rounds of growing effort, until each posterior is bracketed tightly enough.

use std::ops::Range;

use super::accuracy::COARSEST_RELATIVE;
use super::cuts::{Cuts, Signs};
use super::filter::{Stay, stays};
use super::passes::round;
use crate::certify::finite::flow::Run;
use crate::certify::operator::Layout;
use crate::certify::posterior::{BayesRule, PosteriorBrackets, SIDES};
use crate::numeric::UNDERFLOW;
use crate::propose::effort::{Next, in_rounds, steered_run};
use crate::propose::refinement::FALLBACK;
use crate::query::{Effort, Memory, Options, distance};
use crate::runtime::{Halt, Halting, Runtime};

/// The absolute error of the first round, beside values of about 1.
const FIRST_FLOOR: f64 = 1e-20;

/// The power to which the floor is raised once values are lost below it. Two such rounds take it
/// down to underflow.
const FLOOR_POWER: i32 = 4;

/// The fraction of the tolerance that the first round allows to each run.
const FIRST_FRACTION: f64 = 0.1;

/// Rounding rules out a relative tolerance below this.
const LEAST_TOLERANCE: f64 = 1e-13;

/// No run can aim at a smaller relative error.
const FINEST_RELATIVE: f64 = 1e-15;

/// The terms that cover underflow keep a bracket wider than this.
const LEAST_WIDTH: f64 = 1e3 * UNDERFLOW;

/// A round is finer than the last by this many times the shortfall, since that is only a guess.
const CAUTION: f64 = 3.0;

/// The limits on that refinement. A smaller one may leave the grid as it was, and a larger one may
/// be a great waste, above all after a round that didn't help.
const LEAST_REFINEMENT: f64 = 4.0;
const MOST_REFINEMENT: f64 = 256.0;
const MOST_REFINEMENT_AFTER_STALL: f64 = 16.0;

/// The second round aims at a relative error that is this many times less than the first's.
const FIRST_TIGHTENING: f64 = 2.0;

/// A greater shortfall is that of a bracket without a digit, and says nothing of the grid.
const MOST_SHORTFALL: f64 = 1e6;

/// A round has helped if it leaves less than this fraction of the shortfall.
const PROGRESS: f64 = 0.8;

/// Where the evidence is avoidable the progress can be too slow to be worth its work. There the
/// shortfall must fall as this power of the refinement.
const PROGRESS_POWER: f64 = -0.6;

/// The rounds in a row that may fail to help.
const MOST_STALLS: usize = 2;

/// Narrows all the `brackets` until they meet the tolerance, or more effort doesn't help.
pub(crate) fn narrow_all(
    brackets: &mut PosteriorBrackets,
    options: &Options,
    runtime: &Runtime,
) -> Halting {
    let laws = brackets.laws();
    let mut limit = narrow(brackets, 0..laws, options, runtime)?;
    if laws > 1 {
        // In a unit that suits all start states, the values of an unlikely one can underflow.
        limit = None;
        for law in 0..laws {
            limit = limit.or(narrow(brackets, law..law + 1, options, runtime)?);
        }
    }
    limit.map_or(Ok(()), Err)
}

/// Narrows the brackets of the `laws`. Returns the limit that kept them too wide, if one did.
fn narrow(
    brackets: &mut PosteriorBrackets,
    laws: Range<usize>,
    options: &Options,
    runtime: &Runtime,
) -> Halting<Option<Halt>> {
    if Shortfall::of(brackets, laws.clone(), options).worst <= 1.0 {
        return Ok(None);
    }
    let mut rule = BayesRule::new(brackets, laws, runtime)?;
    let stays = stays(rule.record(), rule.starts(), runtime)?;
    let mut limit = None;
    in_rounds(runtime, PosteriorEffort::first(options), |attempt| {
        let run = steered_run(runtime, Layout::new(&SIDES), attempt.effort);
        let memory: [Memory; 2] = Default::default();
        let size = attempt.effort.floor / attempt.effort.relative;
        let focus = |stay: &Option<Stay>| stay.as_ref().map(|stay| stay.focus(size, &memory));
        let foci: Vec<_> = stays.iter().map(focus).collect();
        // The times fill the round's progress, and a single run reports none.
        let mut cuts = Cuts::new(
            Run { progress: [0.0; 2], ..run },
            attempt.signs,
            attempt.aimed_fineness.filter(|_| attempt.may_follow_errors),
            &foci,
        );
        round(&mut rule, &mut cuts, options, runtime)?;
        let shortfall = Shortfall::of(rule.brackets(), rule.laws(), options);
        limit = (cuts.met_limit && shortfall.worst > 1.0).then_some(Halt::WorkLimit);
        if shortfall.worst <= 1.0 {
            return Ok(Next::Done);
        }
        // A finer grid can't help values that are below the floor, or are exactly 0.
        let is_stuck = shortfall.lacks_digits || shortfall.worst >= attempt.hoped_for;
        let lags = shortfall.worst >= attempt.expected;
        if (is_stuck || lags) && attempt.signs == Signs::Enclosed {
            let is_lost = is_stuck && cuts.is_lost(cuts.smallest);
            let may_avoid = rule.may_avoid_evidence(&mut cuts)?;
            if (is_lost || may_avoid) && attempt.effort.floor > UNDERFLOW {
                return Ok(Next::Round(attempt.with_lower_floor()));
            }
            if may_avoid {
                return Ok(Next::Round(PosteriorEffort { signs: Signs::Exact, ..attempt }));
            }
        }
        Ok(attempt.refined(shortfall.worst))
    })?;
    Ok(limit)
}

/// How hard a round tries, and what it is expected to achieve.
#[derive(Clone, Copy)]
struct PosteriorEffort {
    effort: Effort,
    signs: Signs,
    /// The fineness that should meet the tolerance. The effort's own may be less, since the guess is
    /// poor if it is far from what has been tried. A first round has none.
    aimed_fineness: Option<f64>,
    /// Steps that follow their errors can't see that the evidence is rare from the start. So once
    /// such a round hasn't helped, the others keep to their grids.
    may_follow_errors: bool,
    /// The round has helped if it leaves a smaller shortfall.
    hoped_for: f64,
    /// The round lags behind its refinement unless it leaves a smaller one.
    expected: f64,
    /// The rounds just before it that didn't help.
    stalls: usize,
}

impl PosteriorEffort {
    fn first(options: &Options) -> Self {
        let relative = (FIRST_FRACTION * options.rtol).clamp(LEAST_TOLERANCE, COARSEST_RELATIVE);
        let effort = Effort::first(relative, FIRST_FLOOR);
        Self {
            effort,
            signs: Signs::Enclosed,
            aimed_fineness: None,
            may_follow_errors: true,
            hoped_for: f64::INFINITY,
            expected: f64::INFINITY,
            stalls: 0,
        }
    }

    fn with_lower_floor(self) -> Self {
        let floor = self.effort.floor.powi(FLOOR_POWER).max(UNDERFLOW);
        Self { effort: Effort { floor, ..self.effort }, ..self }
    }

    /// What follows this attempt, which left the `shortfall`.
    fn refined(self, shortfall: f64) -> Next<Self> {
        let has_helped = shortfall < self.hoped_for;
        let has_followed_errors = self.may_follow_errors && self.aimed_fineness.is_some();
        let stalls = if has_helped || has_followed_errors { 0 } else { self.stalls + 1 };
        if stalls == MOST_STALLS {
            return Next::Done;
        }
        let most = if stalls > 0 { MOST_REFINEMENT_AFTER_STALL } else { MOST_REFINEMENT };
        let refinement = (CAUTION * shortfall).clamp(LEAST_REFINEMENT, most);
        // A first round's shortfall is mostly that of its grid.
        let tightening = if self.aimed_fineness.is_none() { FIRST_TIGHTENING } else { refinement };
        let needed = self
            .aimed_fineness
            .map_or(CAUTION * shortfall.min(MOST_SHORTFALL), |aimed| aimed * refinement);
        let effort = Effort {
            fineness: self.effort.fineness * refinement,
            aim: None,
            relative: (self.effort.relative / tightening).max(FINEST_RELATIVE),
            floor: (self.effort.floor / refinement).max(UNDERFLOW),
        };
        let expected = shortfall * refinement.powf(PROGRESS_POWER);
        let hoped_for = match self.signs {
            Signs::Enclosed => shortfall * PROGRESS,
            Signs::Exact => expected,
        };
        Next::Round(Self {
            effort,
            aimed_fineness: Some(needed),
            may_follow_errors: self.may_follow_errors && (has_helped || !has_followed_errors),
            hoped_for,
            expected,
            stalls,
            ..self
        })
    }
}

struct Shortfall {
    /// The greatest ratio of a bracket's width to a goal that rounding lets it meet.
    worst: f64,
    /// Whether some bracket has not even one digit yet.
    lacks_digits: bool,
}

impl Shortfall {
    fn of(brackets: &PosteriorBrackets, laws: Range<usize>, options: &Options) -> Self {
        let mut shortfall = Self { worst: 0.0, lacks_digits: false };
        let entries = laws.flat_map(|law| (0..brackets.times()).map(move |time| (law, time)));
        for (law, time) in entries {
            for &side in options.sides() {
                let bracket = brackets.get(law, time, side);
                let range = brackets.range(side);
                let scale = distance(bracket, range.low).min(distance(bracket, range.high));
                let tolerance = options.allowed(bracket, range);
                let is_attainable = tolerance >= LEAST_TOLERANCE * scale;
                let goal = if is_attainable { tolerance } else { FALLBACK * scale };
                let ratio = bracket.width() / goal.max(LEAST_WIDTH);
                shortfall.worst = shortfall.worst.max(ratio);
                shortfall.lacks_digits |= ratio > 1.0 && bracket.width() > scale;
            }
        }
        shortfall
    }
}
