//! Proposes the straight line along which each state's error runs through a step.
//!
//! [`super::spreading`] finds lines for given rows. The frozen rows come first. Where an error is so
//! large that another row becomes the best, a state fails. Few failures are mended one by one. After
//! many, the states turn to the rows at fault, and lines are added for what was missed.

use std::collections::VecDeque;

use super::defects::{Defect, Ramp, Ramps, greatest};
use super::spreading::{Spreading, Tolerances};
use crate::certify::finite::implicit::{ErrorLine, ImplicitStep, Margins};
use crate::model::policy::Choice;
use crate::numeric::Lanes;
use crate::propose::linear::Resolvent;
use crate::runtime::{Halt, Halting};

/// What a state has missed is made up this many times over.
const MISS_MARGIN: f64 = 1.1;

/// After this many rounds, that grows by this factor in each, so that rows which tie come to rest.
const EARLY_ROUNDS: usize = 3;
const LATE_GROWTH: f64 = 1.5;

/// A smaller raise may be lost in the rounding of a check, which the defect includes. So from then on
/// a state that fails is taken to miss at least this part of its defect.
const VISIBLE_PART: f64 = 0.1;

/// The margins with which mending raises one state in turn. The row at fault may well be slower
/// than the frozen one, which a raise goes by.
const MENDING_MARGINS: [f64; 6] = [MISS_MARGIN, MISS_MARGIN, MISS_MARGIN, 2.0, 4.0, 8.0];

/// Turning to other rows takes a few rounds. After this many, a shorter step is the better hope.
const MOST_ROUNDS: usize = 10;

/// Rows that tie can close a fast cycle, in which what one state has missed is gathered for the
/// whole step, though the others have as much to spare. So if adding for it costs this part of the
/// allowed error, the lines are found afresh under the new rows, as in policy iteration.
const COSTLY_ADDITION: f64 = 0.5;

/// Mending may check this part of the states, before a new round is the cheaper. It is only tried
/// if it can check this many for each that has failed.
const MOST_MENDING: f64 = 0.3;
const CHECKS_PER_FAILURE: usize = 8;

/// How a state has fared in a check.
#[derive(Clone, Copy, Default)]
struct Standing {
    missed: Ramp,
    /// The control point with the greatest miss, if another row is better there.
    beaten_at: Option<u8>,
}

impl Standing {
    #[inline(always)]
    fn of(margins: &Margins, ramps: &Ramps) -> Self {
        if greatest(&margins.misses) == 0.0 {
            return Self::default();
        }
        let missed = ramps.above(&margins.misses);
        let flat = |points: [Lanes; _]| points.into_iter().flat_map(|points| points.0);
        let mut points = flat(margins.misses).zip(flat(margins.regrets));
        let beaten_at = points.position(|(miss, regret)| miss == missed.greatest() && regret > 0.0);
        Self { missed, beaten_at: beaten_at.map(|j| j as u8) }
    }

    fn fails(&self) -> bool {
        self.missed.greatest() > 0.0
    }
}

/// The search for the lines of one step.
pub(super) struct LineSearch<'l, 's, 'a> {
    pub step: &'l mut ImplicitStep<'s, 'a>,
    /// It holds the frozen rows, before and after.
    pub resolvent: &'l mut Resolvent<'a>,
    pub spreading: Spreading<'l>,
}

impl LineSearch<'_, '_, '_> {
    /// Offers lines to the step until they pass, or hope is lost. Returns the number of checks.
    pub fn run(mut self, defects: &[Defect]) -> Halting<usize> {
        let mut turned = vec![false; defects.len()];
        let checks = self.iterate(defects, &mut turned);
        for x in (0..turned.len()).filter(|&x| turned[x]) {
            self.resolvent.set_row(x, self.step.start().frozen().listed(x));
        }
        checks
    }

    /// `turned` marks the states whose rows in the resolvent may not be the frozen ones.
    fn iterate(&mut self, defects: &[Defect], turned: &mut [bool]) -> Halting<usize> {
        let (mut lines, mut slack) = self.fresh_lines(defects)?;
        let ramps = Ramps::new(self.step.polynomial());
        let mut standings = vec![Standing::default(); turned.len()];
        for round in 1..=MOST_ROUNDS {
            match self.step.propose(lines) {
                Err(Halt::Breakdown) => return Ok(round),
                other => other?,
            }
            self.step.check_all(
                &mut standings,
                #[inline(always)]
                |_, margins| Standing::of(margins, &ramps),
            )?;
            if self.step.is_proved() || self.mend(&mut standings, &ramps)? {
                return Ok(round);
            }
            self.turn_rows(&standings, turned);
            lines = self.step.withdraw();
            let margin = MISS_MARGIN * LATE_GROWTH.powi(round.saturating_sub(EARLY_ROUNDS) as i32);
            let missed = |x: usize| {
                let is_stubborn = round > EARLY_ROUNDS && standings[x].fails();
                let least =
                    if is_stubborn { VISIBLE_PART * defects[x].ramp.greatest() } else { 0.0 };
                standings[x].missed.at_least(least).times(margin)
            };
            let before = self.spreading.cost(&lines);
            self.spreading.add(self.resolvent, missed, &mut slack, &mut lines)?;
            // Under a focus an addition is carried, and may yet fade.
            let is_costly = self.spreading.cost(&lines) > before + COSTLY_ADDITION;
            if is_costly && !self.spreading.gauge.has_focus() {
                (lines, slack) = self.fresh_lines(defects)?;
            }
        }
        Ok(MOST_ROUNDS)
    }

    /// Lines for the `defects` alone, under the rows that the resolvent has now.
    fn fresh_lines(&mut self, defects: &[Defect]) -> Halting<(Vec<ErrorLine>, Tolerances)> {
        self.spreading.lines(self.resolvent, |x| self.step.opening_error(x), |x| defects[x].ramp)
    }

    /// Raises the lines of the states that fail, one by one, and then of those that fail for it.
    /// Returns whether that has come to an end in good time. The `standings` are kept up to date.
    fn mend(&mut self, standings: &mut [Standing], ramps: &Ramps) -> Halting<bool> {
        let model = self.step.start().dynamics().model;
        let mut raisings = vec![0_u8; model.states];
        let mut is_due: Vec<bool> = standings.iter().map(Standing::fails).collect();
        let mut due: VecDeque<usize> = (0..model.states).filter(|&x| is_due[x]).collect();
        let mut checks_left = (MOST_MENDING * model.states as f64) as usize;
        if model.open || CHECKS_PER_FAILURE * due.len() > checks_left {
            return Ok(false);
        }
        while let Some(x) = due.pop_front() {
            checks_left = if checks_left > due.len() { checks_left - 1 } else { 0 };
            is_due[x] = false;
            self.step.start().runtime().spend(1 + model.set.targets(x).len())?;
            standings[x] = Standing::of(&self.step.check(x), ramps);
            if !standings[x].fails() || checks_left == 0 {
                continue;
            }
            // A state that fails again and again is in a cycle, which only a solution can raise.
            let Some(&margin) = MENDING_MARGINS.get(usize::from(raisings[x])) else {
                checks_left = 0;
                continue;
            };
            raisings[x] += 1;
            let missed = standings[x].missed.times(margin);
            let line =
                self.spreading.raised_alone(self.step.lines()[x], missed, self.resolvent.total(x));
            if self.step.amend(x, line).is_err() {
                return Ok(false);
            }
            let affected = model.predecessors().next(x).chain([x]);
            due.extend(affected.filter(|&source| !std::mem::replace(&mut is_due[source], true)));
        }
        Ok(self.step.is_proved())
    }

    /// Gives each state that fails the row at fault, and marks it as `turned`.
    fn turn_rows(&mut self, standings: &[Standing], turned: &mut [bool]) {
        let (start, polynomial, lines) =
            (self.step.start(), self.step.polynomial(), self.step.lines());
        let (dynamics, degree) = (start.dynamics(), polynomial.degree());
        let (model, kept) = (dynamics.model, dynamics.discount_factors().kept);
        let error = |j: usize, x: usize| {
            let ErrorLine { first, last } = lines[x];
            first + (last - first) * (j as f64 / degree as f64)
        };
        let lowered = |j: usize, x: usize| polynomial.point(j, x) - error(j, x);
        let at_point = |j: usize| dynamics.candidates(0..model.states, |y| lowered(j, y));
        let candidates: Vec<_> = (0..=degree).map(at_point).collect();

        let mut row = Choice::default();
        for (x, standing) in standings.iter().enumerate().filter(|entry| entry.1.fails()) {
            if let Some(j) = standing.beaten_at.map(usize::from) {
                let change = |y: usize| polynomial.point(j, y).minus_to_f64(polynomial.point(j, x));
                let spread = |y: usize| error(j, y).minus_to_f64(error(j, x));
                let reward = |y: usize| start.side().sign() * dynamics.jump_reward(x, y);
                let cost = |y: usize| kept * (change(y) - spread(y)) + reward(y);
                let (least, receiver) = dynamics.resolve(x, model.states, &candidates[j], cost);
                row.minimise(
                    model,
                    x,
                    |y| if y < model.states { cost(y) } else { least },
                    receiver,
                );
                turned[x] = true;
                self.resolvent.set_row(x, row.listed(model, x));
            } else if turned[x] {
                self.resolvent.set_row(x, start.frozen().listed(x));
            }
        }
    }
}
