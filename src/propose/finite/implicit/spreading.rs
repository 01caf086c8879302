//! Straight lines that lie above the solution of `z' = Q z - α z + ρ`, for given rows `Q`.
//!
//! A line's slope must make up for `ρ` and for what flows in, at both ends of the step.
//!
//! 1. An implicit Euler step meets the condition at the last end.
//! 2. In two sweeps each state meets the other too, given its neighbours. A slow state takes a
//!    steeper line, and a fast one starts higher.
//! 3. Where much is still unmet, as it is in a fast cluster, linear solutions do the same for all
//!    the states at once.
//! 4. What is left is a source. If `ζ / 2h + α ζ - Q ζ` equals that, the line from `ζ` to `2 ζ`
//!    meets it. That holds whatever the shape of the chain, but it charges the source up to four
//!    times over.
//!
//! The first three only serve errors that may be carried, which the last alone would multiply at
//! every step.

use super::defects::Ramp;
use super::gauge::Gauge;
use crate::certify::finite::implicit::ErrorLine;
use crate::model::Dynamics;
use crate::numeric::{DoubleDouble, UNIT_ROUNDOFF};
use crate::propose::linear::{Norm, Resolvent};
use crate::runtime::Halting;
use crate::sets::Rows;

/// The source is this many times what is unmet, so that an inexact solution still passes.
const SOURCE_MARGIN: f64 = 1.2;

/// A solution may miss by this fraction of the source, which is within that margin.
const SOLVER_ERROR: f64 = 0.15;

/// The source also gets this part of the terms that have cancelled in it.
const CANCELLED_MARGIN: f64 = 0.01;

/// And it gets this part of the allowed error, so that no state's margin is minute beside the flows
/// from its neighbours.
const EVEN_MARGIN: f64 = 1e-3;

/// The states that hardly count may share this part of the allowed error as a margin, though none
/// gets more than the second part of its weight.
const UNNOTICED_MARGIN: f64 = 1e-2;
const MOST_UNNOTICED: f64 = 1e-5;

/// The solutions before the last may miss by this part of the allowed error.
const ROUGH_ERROR: f64 = 0.01;

/// What is unmet may be left to the last stage if it is below either of these parts: of the defect,
/// and of the allowed error. Otherwise the lines jump, at most this often.
const HARMLESS_BESIDE_OWN: f64 = 0.3;
const HARMLESS_BESIDE_ALLOWED: f64 = 0.02;
const MOST_JUMPS: usize = 3;

/// A jump gathers what is unmet over one part in this many of the step.
const JUMPS_PER_STEP: f64 = 4.0;

/// A state is fast if it is left more than this many times in a step.
const FAST: f64 = 2.0;

/// Floats hold `ζ` well enough while a step has no more ticks than this.
const MOST_TICKS_IN_FLOATS: f64 = 1e-4 / UNIT_ROUNDOFF;

/// The first three stages are in floats, whose rounding the last charges once for each tick. So a step
/// of more ticks than this would multiply a carried error.
pub(super) const MOST_CARRYING_TICKS: f64 = 1e-2 / UNIT_ROUNDOFF;

pub(super) struct Spreading<'a> {
    pub dynamics: Dynamics<'a>,
    /// The rate at which a discount takes values away.
    pub drain: f64,
    pub gauge: &'a Gauge<'a>,
    pub length: f64,
    /// The relative error allowed to the step.
    pub allowed: f64,
    /// `λ` times the length.
    pub ticks: f64,
}

/// By place: how far each equation for `ζ` may be missed.
pub(super) struct Tolerances(Vec<f64>);

impl Spreading<'_> {
    /// Lines that start from at least the `opening` errors, and meet the `defects` with some margin.
    pub fn lines(
        &self,
        resolvent: &mut Resolvent,
        opening: impl Fn(usize) -> f64,
        defects: impl Fn(usize) -> Ramp,
    ) -> Halting<(Vec<ErrorLine>, Tolerances)> {
        let mut ends = resolvent.placed(|x| [opening(x); 2]);
        let mut source = self.meet(resolvent, &resolvent.placed(defects), &mut ends)?;
        let margins = resolvent.placed(|x| self.even_margin(x));
        source.iter_mut().zip(margins).for_each(|(source, margin)| *source += margin);
        let tolerances = Tolerances(source.iter().map(|source| SOLVER_ERROR * source).collect());
        let mut lines = vec![ErrorLine::default(); ends.len()];
        self.complete(resolvent, &ends, &source, &tolerances, &mut lines)?;
        Ok((lines, tolerances))
    }

    /// By state: roughly the error that the `defects` alone leave at the end of the step.
    pub fn fresh_errors(
        &self,
        resolvent: &mut Resolvent,
        defects: impl Fn(usize) -> Ramp,
    ) -> Halting<Vec<f64>> {
        let source = resolvent.placed(|x| defects(x).greatest());
        let errors = self.solve_roughly(resolvent, 1.0 / self.length, &source)?;
        Ok((0..errors.len()).map(|x| errors[resolvent.place(x)]).collect())
    }

    /// The errors that `lines` end with, as a multiple of the allowed one.
    pub fn cost(&self, lines: &[ErrorLine]) -> f64 {
        self.gauge.present(|x| lines[x].last.head) / self.allowed
    }

    /// Raises `lines` so that they meet what they have `missed` too.
    pub fn add(
        &self,
        resolvent: &mut Resolvent,
        missed: impl Fn(usize) -> Ramp,
        tolerances: &mut Tolerances,
        lines: &mut [ErrorLine],
    ) -> Halting {
        let mut ends = vec![[0.0; 2]; lines.len()];
        let missed = resolvent.placed(missed);
        let source = self.meet(resolvent, &missed, &mut ends)?;
        for (tolerance, source) in tolerances.0.iter_mut().zip(&source) {
            *tolerance = tolerance.max(SOLVER_ERROR * source);
        }
        self.complete(resolvent, &ends, &source, tolerances, lines)
    }

    /// The `line` of a state that leaves at the rate `total`, raised to meet what it has `missed`
    /// while the other states stay as they are.
    pub fn raised_alone(&self, line: ErrorLine, missed: Ramp, total: f64) -> ErrorLine {
        let ticks = self.length * (total + self.drain);
        let gains = [missed.first, missed.last].map(|gain| self.length * gain);
        let [first, last] = own_line(0.0, gains, ticks);
        ErrorLine { first: line.first + first, last: line.last + last }
    }

    /// The stages before the last, on the `ends` of the lines. Returns the source for the last.
    fn meet(
        &self,
        resolvent: &mut Resolvent,
        defects: &[Ramp],
        ends: &mut [[f64; 2]],
    ) -> Halting<Vec<f64>> {
        let length = self.length;
        let may_carry =
            self.gauge.has_focus() || (self.gauge.is_gross() && self.ticks <= MOST_CARRYING_TICKS);
        if may_carry {
            let source = |(end, defect): (&[f64; 2], &Ramp)| end[0] / length + defect.last;
            let b: Vec<f64> = ends.iter().zip(defects).map(source).collect();
            let lasts = self.solve_roughly(resolvent, 1.0 / length, &b)?;
            ends.iter_mut().zip(lasts).for_each(|(end, last)| end[1] = last);
            self.sweep(resolvent.rates(), defects, ends);
        }
        let mut unmet = self.unmet(resolvent.rates(), defects, ends);

        let mean = |resolvent: &Resolvent, rate: &dyn Fn(usize) -> f64| {
            length * self.gauge.carried(|x| rate(resolvent.place(x)))
        };
        let own = mean(resolvent, &|place| defects[place].greatest());
        let harmless = (HARMLESS_BESIDE_OWN * own).max(HARMLESS_BESIDE_ALLOWED * self.allowed);
        for _ in 0..MOST_JUMPS {
            let charge = mean(resolvent, &|place| unmet[place][0]);
            if !may_carry || charge <= harmless {
                break;
            }
            self.jump(resolvent, &unmet, ends)?;
            self.sweep(resolvent.rates(), defects, ends);
            unmet = self.unmet(resolvent.rates(), defects, ends);
        }

        let source = |((defect, end), [first, last]): ((&Ramp, &[f64; 2]), [f64; 2])| {
            let cancelled = defect.greatest() + (end[1] - end[0]).abs() / length;
            SOURCE_MARGIN * first.max(last / 2.0) + CANCELLED_MARGIN * cancelled
        };
        Ok(defects.iter().zip(&*ends).zip(unmet).map(source).collect())
    }

    /// The solution for the right-hand side `b` and this `pace` of ending, cut off at 0.
    fn solve_roughly(&self, resolvent: &mut Resolvent, pace: f64, b: &[f64]) -> Halting<Vec<f64>> {
        let accuracy = self.length / (ROUGH_ERROR * self.allowed);
        let weights = resolvent.placed(|x| accuracy * self.gauge.importance(x));
        let mut solution =
            resolvent.solutions(pace + self.drain, weights, Norm::Sum).solve(b, None)?;
        solution.iter_mut().for_each(|entry| *entry = entry.max(0.0));
        Ok(solution)
    }

    /// Errors flow against the unlikely moves first, and then against the likely ones.
    fn sweep(&self, rates: &Rows<f64>, defects: &[Ramp], ends: &mut [[f64; 2]]) {
        let places = 0..ends.len();
        places.clone().rev().for_each(|x| self.meet_alone(rates, x, defects[x], ends));
        places.for_each(|x| self.meet_alone(rates, x, defects[x], ends));
    }

    /// Starts the lines higher by what is `unmet` at first, gathered over a short time. That leaves
    /// a smooth source, for which a second Euler step makes them steeper.
    fn jump(
        &self,
        resolvent: &mut Resolvent,
        unmet: &[[f64; 2]],
        ends: &mut [[f64; 2]],
    ) -> Halting {
        let pace = JUMPS_PER_STEP / self.length;
        let at_first: Vec<f64> = unmet.iter().map(|unmet| unmet[0]).collect();
        let jumps = self.solve_roughly(resolvent, pace, &at_first)?;
        let source =
            |(jump, unmet): (&f64, &[f64; 2])| (jump * pace).max(unmet[1]) + jump / self.length;
        let b: Vec<f64> = jumps.iter().zip(unmet).map(source).collect();
        let rises = self.solve_roughly(resolvent, 1.0 / self.length, &b)?;
        for ((end, jump), rise) in ends.iter_mut().zip(jumps).zip(rises) {
            *end = [end[0] + jump, end[1] + rise];
        }
        Ok(())
    }

    /// How far lines with these `ends` fall short, at both ends.
    fn unmet(&self, rates: &Rows<f64>, defects: &[Ramp], ends: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let Self { length, drain, .. } = *self;
        let unmet = |(x, (defect, &[first, last])): (usize, (&Ramp, &[f64; 2]))| {
            let mut needs = [defect.first - drain * first, defect.last - drain * last];
            for (y, rate) in rates.iter(x) {
                needs =
                    [needs[0] + rate * (ends[y][0] - first), needs[1] + rate * (ends[y][1] - last)];
            }
            let slope = (last - first) / length;
            needs.map(|need| (need - slope).max(0.0))
        };
        defects.iter().zip(ends).enumerate().map(unmet).collect()
    }

    /// Gives the state at place `x` the least line that meets its conditions.
    #[inline(always)]
    fn meet_alone(&self, rates: &Rows<f64>, x: usize, defect: Ramp, ends: &mut [[f64; 2]]) {
        let [mut total, mut downstream] = [0.0; 2];
        let mut gains = [defect.first, defect.last];
        for (y, rate) in rates.iter(x) {
            gains = [gains[0] + rate * ends[y][0], gains[1] + rate * ends[y][1]];
            total += rate;
            downstream += if y < x { rate } else { 0.0 };
        }
        let ticks = self.length * (total + self.drain);
        // If the hub of a fast cycle started higher, the whole cycle would follow, again and again.
        let is_hub = ticks > FAST && 2.0 * downstream < total;
        if !is_hub {
            ends[x] = own_line(ends[x][0], gains.map(|gain| self.length * gain), ticks);
        }
    }

    fn even_margin(&self, x: usize) -> f64 {
        let weight = self.gauge.weight(x);
        let states = self.dynamics.model.states as f64;
        let unnoticed = UNNOTICED_MARGIN * self.allowed / (states * self.gauge.importance(x));
        // A stop has no occupancy, but passes its error to all that reach it.
        let most = if self.dynamics.is_stopped(x) { 0.0 } else { MOST_UNNOTICED * weight };
        (EVEN_MARGIN * self.allowed * weight).max(unnoticed.min(most)) / self.length
    }

    /// Adds to `lines`, which are by state, the `ends` and the lines for a `source`.
    fn complete(
        &self,
        resolvent: &mut Resolvent,
        ends: &[[f64; 2]],
        source: &[f64],
        tolerances: &Tolerances,
        lines: &mut [ErrorLine],
    ) -> Halting {
        let exit = 0.5 / self.length + self.drain;
        let weights = tolerances.0.iter().map(|tolerance| 1.0 / tolerance).collect();
        let mut solutions = resolvent.solutions(exit, weights, Norm::Largest);
        let added = if self.ticks > MOST_TICKS_IN_FLOATS {
            solutions.solve_accurately(source)?
        } else {
            solutions.solve(source, None)?.into_iter().map(DoubleDouble::from).collect()
        };
        for (x, line) in lines.iter_mut().enumerate() {
            let place = resolvent.place(x);
            let added = if added[place].head > 0.0 { added[place] } else { DoubleDouble::ZERO };
            line.first += added + ends[place][0];
            line.last +=
                DoubleDouble { head: 2.0 * added.head, tail: 2.0 * added.tail } + ends[place][1];
        }
        Ok(())
    }
}

/// The ends of a line that starts at `least` or above, in a state that is left `ticks` times in the
/// step and gathers these `gains` at the rates of its two ends.
#[inline(always)]
fn own_line(least: f64, [at_first, at_last]: [f64; 2], ticks: f64) -> [f64; 2] {
    if ticks > FAST {
        // From any lower, the first condition would make the line overshoot.
        let first = least.max((at_first * (1.0 + ticks) - at_last) / (ticks * ticks));
        return [first, (first + at_last) / (1.0 + ticks)];
    }
    [least, ((least + at_last) / (1.0 + ticks)).max(least + at_first - ticks * least)]
}
