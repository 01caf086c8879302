//! The proof of one implicit step.

use super::conditions::{Conditions, ErrorLine, Margins, RowRoom};
use super::difference::SHORTEST_SPAN;
use super::polynomial::Polynomial;
use super::weighted::WeightedEnclosure;
use crate::certify::residual::is_admissible;
use crate::numeric::{Lanes, vectorised};
use crate::runtime::{Halt, Halting, rows_per_block};
use crate::sets::Time;

/// The work of checking one transition at one group of control points, in units of a pass's.
const CHECK_WORK: usize = 2;

/// A proposed step from an enclosure, with what has been proved of it so far.
pub(crate) struct ImplicitStep<'s, 'a> {
    start: &'s mut WeightedEnclosure<'a>,
    polynomial: Polynomial,
    until: f64,
    length: f64,
    /// Each state's error, once some has been proposed. Each passes [`covers`](Self::covers).
    lines: Option<Vec<ErrorLine>>,
    /// Which states are known to meet the conditions of Lemma "Error line" for those.
    passed: Vec<bool>,
    room: RowRoom,
}

impl<'s, 'a> ImplicitStep<'s, 'a> {
    /// A step along `polynomial` to the time `until`. `None` if the lemmas wouldn't apply to it.
    pub fn new(
        start: &'s mut WeightedEnclosure<'a>,
        polynomial: Polynomial,
        until: f64,
    ) -> Option<Self> {
        let states = start.centre().len();
        let length = until - start.time();
        let pace = 1.0 / length;
        let fits_time = start.dynamics().model.time == Time::Continuous
            || (until.fract() == 0.0 && length >= SHORTEST_SPAN);
        let is_sound = polynomial.states() == states
            && pace > 0.0
            && pace.is_normal()
            && fits_time
            && start.can_step();
        let (passed, room) = (vec![false; states], RowRoom::default());
        is_sound.then_some(Self { start, polynomial, until, length, lines: None, passed, room })
    }

    pub fn start(&self) -> &WeightedEnclosure<'a> {
        self.start
    }

    pub fn polynomial(&self) -> &Polynomial {
        &self.polynomial
    }

    /// The errors that were last proposed; none at first.
    pub fn lines(&self) -> &[ErrorLine] {
        self.lines.as_deref().unwrap_or_default()
    }

    /// The least error with which state `x` may begin the step.
    pub fn opening_error(&self, x: usize) -> f64 {
        self.start.error_around(x, self.polynomial.point(0, x))
    }

    pub fn is_proved(&self) -> bool {
        self.lines.is_some() && !self.passed.contains(&false)
    }

    /// Proposes each state's error, in place of any earlier ones. They are refused if one is huge,
    /// ends below 0, or begins below its [`opening_error`](Self::opening_error).
    pub fn propose(&mut self, lines: Vec<ErrorLine>) -> Halting {
        self.lines = None;
        self.passed.fill(false);
        let is_complete = lines.len() == self.passed.len();
        if !is_complete || !lines.iter().enumerate().all(|(x, &line)| self.covers(x, line)) {
            return Err(Halt::Breakdown);
        }
        self.lines = Some(lines);
        Ok(())
    }

    /// Takes the proposed errors back.
    pub fn withdraw(&mut self) -> Vec<ErrorLine> {
        self.lines.take().unwrap_or_default()
    }

    /// Checks every state, and writes what `summary` makes of its margins. Before any errors have
    /// been proposed, the misses are the polynomial's defects.
    pub fn check_all<T: Send>(
        &mut self,
        findings: &mut [T],
        summary: impl Fn(usize, &Margins) -> T + Sync,
    ) -> Halting {
        let Self { start, polynomial, length, lines, passed, .. } = self;
        let conditions = conditions(start, polynomial, lines, *length);
        let (model, runtime) = (start.dynamics().model, start.runtime());
        runtime.count((polynomial.degree() + 1) * if model.precise { 1 } else { 2 });

        let work_per_row = CHECK_WORK * polynomial.groups() * (1 + model.size / model.states);
        let rows = rows_per_block(work_per_row);
        let blocks = findings.chunks_mut(rows).zip(passed.chunks_mut(rows)).enumerate();
        runtime.in_pieces(blocks, |(block, (findings, passed))| {
            let mut room = RowRoom::default();
            vectorised(
                #[inline(always)]
                || {
                    for ((x, finding), passed) in (block * rows..).zip(findings).zip(passed) {
                        let margins = conditions.of(x, &mut room);
                        *passed = passes(&margins);
                        *finding = summary(x, &margins);
                    }
                },
            );
            runtime.spend(work_per_row * rows)
        })
    }

    /// Changes the error of state `x` alone. Then it and the states that list it as a target must
    /// be checked again. Where mass may go anywhere that would be all, so the change is refused.
    pub fn amend(&mut self, x: usize, line: ErrorLine) -> Halting {
        let model = self.start.dynamics().model;
        let is_allowed = !model.open && self.covers(x, line);
        let lines = self.lines.as_mut().filter(|_| is_allowed).ok_or(Halt::Breakdown)?;
        lines[x] = line;
        model.predecessors().next(x).chain([x]).for_each(|source| self.passed[source] = false);
        Ok(())
    }

    /// Checks state `x` alone.
    pub fn check(&mut self, x: usize) -> Margins {
        let Self { start, polynomial, length, lines, room, .. } = self;
        let conditions = conditions(start, polynomial, lines, *length);
        let margins = vectorised(
            #[inline(always)]
            || conditions.of(x, room),
        );
        self.passed[x] = passes(&margins);
        margins
    }

    /// Moves the enclosure to the end of the step, if that is proved. It counts `relative` more of
    /// its error as a multiple of the weight, and carries the rest. Returns the polynomial.
    pub fn take(self, relative: f64) -> Polynomial {
        if let (true, Some(lines)) = (self.is_proved(), &self.lines) {
            let end = |x: usize| self.polynomial.point(self.polynomial.degree(), x);
            self.start.move_to(self.until, end, |x| lines[x].last.head, relative);
        }
        self.polynomial
    }

    /// Leaves the enclosure where it was.
    pub fn abandon(self) -> Polynomial {
        self.polynomial
    }

    fn covers(&self, x: usize, ErrorLine { first, last }: ErrorLine) -> bool {
        is_admissible(first)
            && is_admissible(last)
            && first >= self.opening_error(x).into()
            && last.head >= 0.0
    }
}

fn conditions<'c>(
    start: &'c WeightedEnclosure,
    polynomial: &'c Polynomial,
    lines: &'c Option<Vec<ErrorLine>>,
    length: f64,
) -> Conditions<'c> {
    Conditions::new(
        start.dynamics(),
        start.side(),
        start.frozen(),
        start.hints(),
        polynomial,
        lines.as_deref(),
        length,
    )
}

#[inline(always)]
fn passes(margins: &Margins) -> bool {
    !margins.misses.into_iter().fold(Lanes::ZERO, Lanes::max).any_positive()
}

#[cfg(test)]
mod tests;
