//! One attempt at a step: how good its polynomial is, and what its proof costs.
//!
//! Roughness, kinks and costs are errors as multiples of the allowed one.

use super::defects::{Defect, defects};
use super::error_lines::LineSearch;
use super::gauge::{Attention, Gauge, SplitError};
use super::gross::GrossValues;
use super::pace::Failure;
use super::series::{Precision, Scheme, Series};
use super::spreading::Spreading;
use super::switch::earliest_switch;
use crate::certify::finite::implicit::{ImplicitStep, Polynomial, WeightedEnclosure};
use crate::numeric::UNIT_ROUNDOFF;
use crate::propose::linear::{Norm, Resolvent};
use crate::runtime::Halting;

/// The linear equations may spend this part of the allowed error on each term. Their errors stay in
/// the fast states and roughen the next step, so it is small.
const SOLVER_ERROR: f64 = 4e-4;

/// A control point in floats is off by about this much of itself, as far as its defect shows. They
/// will do while that takes no more than the second part of the allowed error.
const FLOAT_ERROR: f64 = 30.0 * UNIT_ROUNDOFF;
const AFFORDABLE_ROUNDING: f64 = 0.05;

/// After more ticks than this, the values in a fast cycle may differ by less than floats can show.
const FLOAT_TICKS: f64 = 1e-6 / UNIT_ROUNDOFF;

/// A step errs by about this many times the last term of its series, and by about this many times
/// its length times its defect.
const ERROR_PER_LAST_TERM: f64 = 25.0;
const ERROR_PER_DEFECT: f64 = 3.0;

/// An attempt that is expected to err by more than this isn't worth proving.
const HOPELESS: f64 = 3.0;

/// A step that may carry errors is taken up to this cost, since much of it comes from earlier ones.
const MOST_CARRYING_COST: f64 = 10.0;

/// Adding to the relative error may lose this much of it to rounding.
const ADDITION_ERROR: f64 = 4.0 * UNIT_ROUNDOFF;

pub(super) struct Attempt<'t, 'a> {
    /// It holds the frozen rows, before and after.
    pub resolvent: &'t mut Resolvent<'a>,
    pub attention: Option<&'t Attention<'a>>,
    /// Those at the end of the step, if errors are measured by them.
    pub gross: Option<&'t GrossValues>,
    pub until: f64,
    pub length: f64,
    /// The relative error that the step may add.
    pub allowed: f64,
    /// `λ`.
    pub rate: f64,
    /// The part by which the carried errors may grow at no cost.
    pub natural_growth: f64,
}

/// What an attempt has found.
pub(super) struct AttemptResult {
    pub roughness: f64,
    pub kinks: f64,
    /// The polynomial with its defects, if it was smooth enough to check.
    pub checked: Option<(Polynomial, Vec<Defect>)>,
    /// How many passes the checks have made.
    pub checks: usize,
    /// The cost of the step, if it was taken.
    pub result: Result<StepCost, Failure>,
}

#[derive(Clone, Copy)]
pub(super) struct StepCost {
    pub cost: f64,
    pub leaves_carried: bool,
}

impl AttemptResult {
    fn too_rough(roughness: f64) -> Self {
        Self {
            roughness,
            kinks: 0.0,
            checked: None,
            checks: 0,
            result: Err(Failure::Rough(roughness)),
        }
    }
}

impl<'a> Attempt<'_, 'a> {
    /// Moves the `enclosure` to the end of the step if that adds about the allowed error, or less.
    pub fn make(
        mut self,
        enclosure: &mut WeightedEnclosure<'a>,
        scheme: &Scheme,
    ) -> Halting<AttemptResult> {
        let Series { polynomial, last_term } = self.series(enclosure, scheme)?;
        let Some(polynomial) = polynomial else {
            return Ok(AttemptResult::too_rough(f64::INFINITY));
        };
        let end = |x: usize| polynomial.point(polynomial.degree(), x);
        let gauge = match self.gross {
            Some(values) => Gauge::gross(values, self.attention),
            None => Gauge::new(enclosure, end, self.until, self.attention),
        };
        let by_last_term = ERROR_PER_LAST_TERM * gauge.worst(|x| last_term[x].abs()) / self.allowed;
        drop(last_term);
        let is_promising = gauge.has_focus() || by_last_term <= HOPELESS;
        let Some(mut step) =
            ImplicitStep::new(enclosure, polynomial, self.until).filter(|_| is_promising)
        else {
            return Ok(AttemptResult::too_rough(by_last_term));
        };

        let defects = defects(&mut step, &gauge, self.matters())?;
        let smooth = |x: usize| (defects[x].ramp.greatest() - defects[x].regret).max(0.0);
        let roughness = by_last_term.min(gauge.mean(smooth) / self.matters());
        let mut kinks = self.kinks(&defects, &gauge);
        let mut checks = 1;
        let mut split = SplitError { relative: f64::INFINITY, cost: f64::INFINITY };
        let mut cost = f64::INFINITY;
        if roughness.max(kinks) <= HOPELESS {
            checks += self.prove(&mut step, &defects, &gauge)?;
            if step.is_proved() {
                (split, cost) = self.account(&step, &defects, &gauge)?;
            }
        }

        // Without an occupancy, only the proof shows what the kinks of a fast cycle come to.
        let has_switch = defects.iter().any(|defect| defect.matters_from.is_some());
        if !gauge.has_focus() && has_switch && cost.is_finite() {
            kinks = kinks.max(cost - roughness);
        }
        let most = if gauge.has_focus() { MOST_CARRYING_COST } else { 1.0 };
        let (result, polynomial) = if step.is_proved() && cost <= most {
            let relative = split.relative + ADDITION_ERROR * step.start().relative_error();
            (
                Ok(StepCost { cost, leaves_carried: split.cost > split.relative }),
                step.take(relative),
            )
        } else {
            (Err(self.failure(&step, &defects, &gauge, [roughness, kinks])), step.abandon())
        };
        Ok(AttemptResult { roughness, kinks, checked: Some((polynomial, defects)), checks, result })
    }

    /// How the errors of a proved `step` are held, and its cost.
    fn account(
        &mut self,
        step: &ImplicitStep<'_, 'a>,
        defects: &[Defect],
        gauge: &Gauge,
    ) -> Halting<(SplitError, f64)> {
        if gauge.is_gross() {
            // Earlier errors move between states whatever the length, so only the new ones count.
            let fresh =
                self.spreading(step, gauge).fresh_errors(self.resolvent, |x| defects[x].ramp)?;
            let cost = gauge.carried(|x| fresh[x]) / self.allowed;
            return Ok((SplitError { relative: 0.0, cost: 0.0 }, cost));
        }
        let scaling = 1.0 + step.start().relative_error();
        let split = gauge.split(|x| step.lines()[x].last.head * scaling, self.allowed);
        let carried = gauge.present(|x| step.start().carried_errors()[x]);
        Ok((split, (split.cost - carried * (1.0 + self.natural_growth)).max(0.0) / self.allowed))
    }

    /// A defect of this size, over a state's importance, would use all the allowed error.
    fn matters(&self) -> f64 {
        self.allowed / (ERROR_PER_DEFECT * self.length)
    }

    /// How many times less than a slow state's the defect of `x` counts, if it is entered only once.
    fn haste(&self, x: usize) -> f64 {
        1.0 + 2.0 * self.length * self.resolvent.total(x)
    }

    /// The polynomial, as accurate as the allowed error needs.
    fn series(&mut self, start: &WeightedEnclosure, scheme: &Scheme) -> Halting<Series> {
        let Self { length, allowed, .. } = *self;
        let gauge = match self.gross {
            Some(values) => Gauge::gross(values, self.attention),
            None => Gauge::of(start, self.attention),
        };
        // A value is about as large as its weight makes it, or will soon be.
        let size = |x: usize| start.centre()[x].head.abs().max(gauge.weight(x) - start.offset());
        // A short step among long ones must keep the digits by which those choose their rows.
        let span =
            if self.rate * start.time() > FLOAT_TICKS { length.max(start.time()) } else { length };
        let rounding = gauge.least(|x| FLOAT_ERROR * size(x) * span * self.resolvent.total(x));
        let needs_tails = rounding > AFFORDABLE_ROUNDING * allowed;
        let precision = if needs_tails { Precision::Double } else { Precision::Single };

        let accuracy = length / (SOLVER_ERROR * allowed);
        let weights = self.resolvent.placed(|x| accuracy * gauge.importance(x));
        let norm = if gauge.has_focus() { Norm::Sum } else { Norm::Largest };
        drop(gauge);
        scheme.series(start, length, precision, self.resolvent, weights, norm)
    }

    /// The error that the regrets should come to.
    fn kinks(&self, defects: &[Defect], gauge: &Gauge) -> f64 {
        let regret = if gauge.has_focus() {
            gauge.least(|x| defects[x].regret)
        } else {
            gauge.worst(|x| defects[x].regret / self.haste(x))
        };
        regret / self.matters()
    }

    /// Looks for lines that pass, and returns the number of checks.
    fn prove(
        &mut self,
        step: &mut ImplicitStep<'_, 'a>,
        defects: &[Defect],
        gauge: &Gauge,
    ) -> Halting<usize> {
        let spreading = self.spreading(step, gauge);
        LineSearch { step, resolvent: self.resolvent, spreading }.run(defects)
    }

    fn spreading<'g>(&self, step: &ImplicitStep<'_, 'a>, gauge: &'g Gauge) -> Spreading<'g>
    where
        'a: 'g,
    {
        let Self { length, allowed, rate, .. } = *self;
        Spreading {
            dynamics: *step.start().dynamics(),
            drain: step.start().dynamics().discount_factors().drain,
            gauge,
            length,
            allowed,
            ticks: rate * length,
        }
    }

    fn failure(
        &self,
        step: &ImplicitStep,
        defects: &[Defect],
        gauge: &Gauge,
        [roughness, kinks]: [f64; 2],
    ) -> Failure {
        if roughness > HOPELESS {
            return Failure::Rough(roughness);
        }
        match earliest_switch(step, defects, gauge, self.matters(), |x| self.haste(x)) {
            Some(1.0) => Failure::WrongRows,
            Some(fraction) => Failure::Switch(fraction),
            None if kinks > roughness.max(1.0) => Failure::Kinked(kinks),
            None if roughness > 1.0 => Failure::Rough(roughness),
            None => Failure::Unexplained,
        }
    }
}
