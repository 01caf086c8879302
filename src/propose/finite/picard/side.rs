//! The Picard steps of one side: their lengths, their degrees, and the margins of their errors.

use super::linearised::Linearised;
use super::stride::Stride;
use crate::certify::finite::picard::{CentredEnclosure, MOST_DEGREE, PicardStep};
use crate::model::Dynamics;
use crate::numeric::vectorised;
use crate::propose::finite::budget::{Allowed, ErrorBudget};
use crate::query::Side;
use crate::runtime::{Halt, Halting, Runtime};

/// Terms are added until the next would cause this many margins of error. Every step has such an
/// error, so it may not use what is free for changes of row.
const SMOOTH_MARGINS: f64 = 4.0;

/// The quadrature may leave a part between these on each piece.
const LEAST_GAP_PART: f64 = 0.02;
const MOST_GAP_PART: f64 = 0.25;

/// Halving is cheap while few states need it. So that part rises when more than this fraction do,
/// and falls otherwise.
const MANY_HALVED: f64 = 0.1;
const GAP_RISE: f64 = 2.0;
const GAP_FALL: f64 = 0.75;

/// An average of late is over about so many steps.
const REMEMBERED_STEPS: f64 = 8.0;

/// A row is found afresh if its change causes this part.
const STALE_PART: f64 = 1e-3;

/// A step that would add this many times the error that it may is tried again, shorter.
const MOST_EXCESS: f64 = 2.0;

/// Errors up to this many times what the budget tolerates are left to a stricter round. Greater ones
/// are out of hand.
const MOST_OVERDRAFT: f64 = 5.0;

/// The end of an error line is raised by this many times what it lacks, and by a margin, so that few
/// must be raised twice.
const OVERSHOOT: f64 = 1.2;

/// A raise drains away by itself, at about this part of the state's greatest exit rate.
const DRAINED_PART: f64 = 0.6;

pub(super) struct SideSteps<'a> {
    side: Side,
    runtime: &'a Runtime<'a>,
    enclosure: CentredEnclosure<'a>,
    linearised: Linearised<'a>,
    /// `λ`.
    rate: f64,
    exits: &'a [f64],
    terms: Vec<Vec<f64>>,
    /// The error that the present step may add in each state.
    allowed: Vec<f64>,
    margins: Vec<f64>,
    gap_part: f64,
    /// The part of the states whose rows have changed in a step, on average of late.
    bent_part: f64,
    pub stride: Stride,
}

impl<'a> SideSteps<'a> {
    pub fn new(
        dynamics: Dynamics<'a>,
        side: Side,
        runtime: &'a Runtime<'a>,
        rate: f64,
        first_length: f64,
        enclosure: CentredEnclosure<'a>,
    ) -> Halting<Self> {
        let states = dynamics.model.states;
        let mut linearised = Linearised::new(dynamics, side, runtime);
        linearised.refresh(enclosure.centre(), &Vec::from_iter(0..states as u32))?;
        Ok(Self {
            side,
            runtime,
            enclosure,
            linearised,
            rate,
            exits: &dynamics.model.exits,
            terms: vec![vec![0.0; states]; MOST_DEGREE],
            allowed: vec![0.0; states],
            margins: vec![0.0; states],
            stride: Stride::new(first_length, rate),
            gap_part: MOST_GAP_PART,
            bent_part: 1.0,
        })
    }

    pub fn enclosure(&self) -> &CentredEnclosure<'a> {
        &self.enclosure
    }

    /// Whether its errors suit the `budget`.
    pub fn keeps_to(&self, budget: &ErrorBudget) -> bool {
        let enclosure = &self.enclosure;
        let values = enclosure.centre().iter().copied().zip(enclosure.error().iter().copied());
        budget.overdraft(budget.shares_on(self.side, values), enclosure.now())
            < MOST_OVERDRAFT * budget.strictness()
    }

    /// Goes toward the time `end`, with at most so many attempts at a step. Returns their number.
    pub fn advance(
        &mut self,
        end: f64,
        budget: &ErrorBudget,
        most_attempts: usize,
    ) -> Halting<usize> {
        let mut attempts = 0;
        while self.enclosure.now() < end && attempts < most_attempts && !self.stride.has_stalled() {
            attempts += 1;
            match self.attempt(end, budget) {
                Err(Halt::Breakdown) => break,
                outcome => outcome?,
            }
        }
        Ok(attempts)
    }

    /// Takes a step toward `end`, or finds that it has to be shorter.
    fn attempt(&mut self, end: f64, budget: &ErrorBudget) -> Halting {
        let now = self.enclosure.now();
        let until = self.stride.end(now, end);
        let length = until - now;
        let allowance = budget.step(self.side, [now, until], self.bent_part);
        let (centre, error) = (self.enclosure.centre(), self.enclosure.error());
        self.runtime.fill_both(
            &mut self.allowed,
            &mut self.margins,
            #[inline(always)]
            |x, allowed, margin| {
                Allowed { error: *allowed, margin: *margin } = allowance.of(centre[x], error[x]);
            },
        )?;
        let Expansion { degree, roughness } = self.expand(length)?;

        let Self { enclosure, terms, allowed, margins, exits, .. } = self;
        let gap = self.gap_part;
        let step = PicardStep::new(enclosure, &terms[..degree], until, |x| gap * allowed[x])?;
        let excess = greatest_ratio((0..allowed.len()).map(|x| step.new_error(x)), allowed);
        if excess > MOST_EXCESS {
            let bends = step.bends().map(|(x, start)| (start, step.new_error(x) / allowed[x]));
            self.stride.reject(length, excess, bends);
            return Ok(());
        }
        let stale = step.bent_states(|x| STALE_PART * allowed[x]);
        let bent_part = step.bends().len() as f64 / allowed.len() as f64;
        let change = if bent_part > MANY_HALVED { GAP_RISE } else { GAP_FALL };
        self.gap_part = (gap * change).clamp(LEAST_GAP_PART, MOST_GAP_PART);
        self.bent_part += (bent_part - self.bent_part) / REMEMBERED_STEPS;
        step.take(|x, lack| {
            margins[x] + OVERSHOOT * lack / (1.0 + DRAINED_PART * length * exits[x])
        })?;
        self.linearised.refresh(self.enclosure.centre(), &stale)?;
        self.stride.accept(length, excess, roughness);
        Ok(())
    }

    /// Writes as many Taylor terms as a step of this `length` needs, or may have.
    fn expand(&mut self, length: f64) -> Halting<Expansion> {
        let Self { enclosure, linearised, terms, margins, .. } = self;
        let centre = enclosure.centre();
        linearised.drift(centre, length, &mut terms[0])?;
        let ticks = self.rate * length;
        let mut found = Expansion { degree: 1, roughness: f64::INFINITY };
        while found.degree < MOST_DEGREE && found.roughness > 1.0 {
            let (earlier, later) = terms.split_at_mut(found.degree);
            let (last, term, degree) =
                (&earlier[found.degree - 1], &mut later[0], found.degree + 1);
            linearised.change(centre, last, length / degree as f64, term)?;
            // The next term is about `ticks / degree` of this one, and its defect `ticks` times that.
            let defect =
                ticks * ticks / degree as f64 * greatest_ratio(term.iter().copied(), margins);
            found = Expansion { degree, roughness: defect / SMOOTH_MARGINS };
        }
        Ok(found)
    }
}

struct Expansion {
    degree: usize,
    /// How many times what they may the terms that are left out cause.
    roughness: f64,
}

/// The greatest ratio of the size of an error to what is `allowed` in its state.
fn greatest_ratio(errors: impl Iterator<Item = f64>, allowed: &[f64]) -> f64 {
    // Sizes are in the order of their bits, and integers can be compared side by side.
    let ratios =
        errors.zip(allowed).map(|(error, allowed)| (error / allowed).abs().to_bits() as i64);
    f64::from_bits(vectorised(
        #[inline(always)]
        || ratios.fold(0, i64::max) as u64,
    ))
}
