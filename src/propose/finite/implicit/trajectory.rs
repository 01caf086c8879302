//! One side's implicit steps: attempts in turn, and what each teaches about the next.

use super::attempt::{Attempt, AttemptResult, StepCost};
use super::defects::Defect;
use super::gauge::{Attention, Gauge};
use super::gross::GrossValues;
use super::ledger::{Charge, Ledger};
use super::pace::{Pace, Taken};
use super::series::{Scheme, values_at};
use super::spreading::MOST_CARRYING_TICKS;
use super::start::{Start, frozen_resolvent};
use crate::certify::finite::flow::Run;
use crate::certify::finite::implicit::{Polynomial, SHORTEST_SPAN, WeightedEnclosure};
use crate::certify::finite::integration::Integration;
use crate::propose::finite::work::{StepBudget, check_work};
use crate::propose::linear::Resolvent;
use crate::query::Side;
use crate::runtime::Halting;
use crate::sets::Time;

/// At this relative error the steps give up.
const USELESS_ERROR: f64 = 0.5;

/// A carried error may grow by this part over the horizon at no cost, as the values themselves do
/// from one phase to the next.
const NATURAL_GROWTH: f64 = 0.05;

/// After a surprise the occupancy follows the frozen rows for this many times the time so far. It is
/// then good until the second number times that.
const WIDENING_TIME: f64 = 3.0;
const WIDENING_LASTS: f64 = 2.0;

/// From here on, floats leave out some whole numbers.
const EXACT_TIMES: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// How a run of implicit steps ends, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::propose::finite) enum Ending {
    /// At the time that it was asked to reach.
    Reached,
    /// Errors that the focus took for harmless have grown by themselves.
    Misled,
    /// It has used up its budget.
    OverBudget,
    /// No step can be proved with a useful error.
    Stuck,
}

pub(super) struct Trajectory<'a> {
    enclosure: WeightedEnclosure<'a>,
    /// It holds the frozen rows, from the first attempt to the last time. So sides that run in turn
    /// need the memory for only one.
    resolvent: Option<Resolvent<'a>>,
    scheme: &'static Scheme,
    attention: Option<Attention<'a>>,
    /// Where gains and losses cancel, these stand in for the weights of the proof.
    gross: Option<GrossValues>,
    /// The time until which the occupancy isn't widened again.
    widened_until: f64,
    pace: Pace,
    ledger: Ledger,
    /// `λ`, and the last time.
    rate: f64,
    horizon: f64,
    /// The nanoseconds of the linear equations, and the other work in checks.
    solving: f64,
    checks: usize,
}

impl<'a> Trajectory<'a> {
    /// Starts from the present values. Their error becomes a relative one up to `most_relative`.
    pub fn new(
        integration: &Integration<'a>,
        side: Side,
        run: Run<'a>,
        most_relative: f64,
    ) -> Halting<Self> {
        let Start { enclosure, attention, gross, scheme, pace } =
            Start::new(integration, side, run, most_relative)?;
        Ok(Self {
            resolvent: None,
            enclosure,
            scheme,
            attention,
            gross,
            widened_until: 0.0,
            pace,
            ledger: Ledger::default(),
            rate: integration.rate(),
            horizon: integration.horizon(),
            solving: 0.0,
            checks: 0,
        })
    }

    pub fn enclosure(&self) -> &WeightedEnclosure<'a> {
        &self.enclosure
    }

    /// Roughly the nanoseconds that the steps have taken.
    pub fn work(&self) -> f64 {
        let check = check_work(self.enclosure.dynamics().model, self.scheme.degree());
        self.checks as f64 * check + self.solving
    }

    /// The error of the states that move, apart from the multiple of their weights, as a relative
    /// one. Under gross values none is a multiple, and only what exceeds `most_relative` counts.
    pub fn error_beside_weight(&self, most_relative: f64) -> f64 {
        let enclosure = &self.enclosure;
        let error = |x: usize| {
            let error = enclosure.absolute_error() + enclosure.carried_errors()[x];
            if enclosure.dynamics().is_stopped(x) { 0.0 } else { error }
        };
        let attention = self.attention.as_ref();
        match &self.gross {
            Some(values) => {
                (Gauge::gross(values, attention).present(error) - most_relative).max(0.0)
            }
            None => Gauge::of(enclosure, attention).present(error),
        }
    }

    pub fn is_misled(&self) -> bool {
        self.attention.is_some() && self.ledger.shows_growth(self.pace.allowed)
    }

    /// Makes later runs on this side trust their focus less.
    pub fn blame_focus(&self) {
        if let Some(attention) = &self.attention {
            attention.memory().learn(|lessons| lessons.failures += 1);
        }
    }

    /// Takes steps until the time `end`, and tells `reach` of each time on the way.
    pub fn advance(
        &mut self,
        end: f64,
        budget: StepBudget,
        reach: impl Fn(f64),
    ) -> Halting<Ending> {
        while self.enclosure.time() < end {
            let now = self.enclosure.time();
            let [until, allowed] = self.pace.next(now, end, self.ledger.spent);
            if self.is_misled() {
                return Ok(Ending::Misled);
            }
            if self.enclosure.relative_error() > USELESS_ERROR || allowed > 1.0 {
                return Ok(Ending::Stuck);
            }
            if self.work() > budget.by(now) {
                return Ok(Ending::OverBudget);
            }
            let mut resolvent =
                self.resolvent.take().unwrap_or_else(|| frozen_resolvent(&self.enclosure));
            self.go_on(&mut resolvent, [until, end], allowed)?;
            self.solving = resolvent.work();
            self.resolvent = (self.enclosure.time() < self.horizon).then_some(resolvent);
            reach(self.enclosure.time());
        }
        Ok(Ending::Reached)
    }

    /// The next attempt, or single steps if time is discrete and that would be too short.
    fn go_on(
        &mut self,
        resolvent: &mut Resolvent<'a>,
        [until, end]: [f64; 2],
        allowed: f64,
    ) -> Halting {
        let (now, model) = (self.enclosure.time(), self.enclosure.dynamics().model);
        if model.time == Time::Continuous {
            return self.attempt(resolvent, until, allowed);
        }
        let earliest = now + SHORTEST_SPAN;
        if until >= earliest || earliest >= EXACT_TIMES {
            return self.attempt(resolvent, until.floor().max(earliest).min(end), allowed);
        }
        while self.enclosure.time() < earliest.min(end) {
            self.enclosure.step_once()?;
            self.checks += 1;
        }
        let values = self.enclosure.centre().to_vec();
        for x in self.enclosure.freeze(&values, 0..model.states) {
            resolvent.set_row(x, self.enclosure.frozen().listed(x));
        }
        self.pace.note_crossing(SHORTEST_SPAN);
        Ok(())
    }

    fn attempt(&mut self, resolvent: &mut Resolvent<'a>, until: f64, allowed: f64) -> Halting {
        let now = self.enclosure.time();
        let length = until - now;
        if self.gross.is_some() && self.rate * length > MOST_CARRYING_TICKS {
            self.enclosure.make_absolute();
        }
        let later = |values: &GrossValues| values.after(length, &self.enclosure, resolvent);
        let gross = self.gross.as_ref().map(later).transpose()?;
        let attempt = Attempt {
            resolvent,
            gross: gross.as_ref(),
            attention: self.attention.as_ref(),
            until,
            length,
            allowed,
            rate: self.rate,
            natural_growth: NATURAL_GROWTH * length / self.horizon,
        };
        let AttemptResult { roughness, kinks, checked, checks, result } =
            attempt.make(&mut self.enclosure, self.scheme)?;
        // Making the polynomial is about as much work as a check.
        self.checks += 1 + checks;
        self.pace.note_roughness(length, roughness);
        match result {
            Ok(StepCost { cost, leaves_carried }) => {
                self.gross = gross;
                let has_switched =
                    self.refreeze(resolvent, checked, 1.0, |defect| defect.is_beaten_at_end);
                let carrying = leaves_carried.then_some(cost);
                self.pace.note_step(length, Taken { kinks, has_switched, carrying });
                let caution = self.attention.as_ref().map_or(1.0, Attention::caution);
                let charge = Charge { cost, expected: (roughness + kinks) / caution };
                self.ledger.note_step(charge, allowed);
                self.learn(resolvent, now, charge)
            }
            Err(failure) => {
                self.ledger.note_failure(roughness.max(kinks));
                let fraction = self.pace.note_failure(length, failure);
                self.refreeze(resolvent, checked, fraction / 2.0, |defect| defect.regret > 0.0);
                Ok(())
            }
        }
    }

    /// Freezes the rows that are best at a `fraction` of a `checked` polynomial, where that `is_due`.
    /// Returns whether it is anywhere.
    fn refreeze(
        &mut self,
        resolvent: &mut Resolvent,
        checked: Option<(Polynomial, Vec<Defect>)>,
        fraction: f64,
        is_due: impl Fn(&Defect) -> bool,
    ) -> bool {
        let Some((polynomial, defects)) =
            checked.filter(|(_, defects)| defects.iter().any(&is_due))
        else {
            return false;
        };
        let due = (0..defects.len()).filter(|&x| is_due(&defects[x]));
        for x in self.enclosure.freeze(&values_at(&polynomial, fraction), due) {
            resolvent.set_row(x, self.enclosure.frozen().listed(x));
        }
        true
    }

    /// What the focus can take from a step that `began` at this time.
    fn learn(&mut self, resolvent: &Resolvent, began: f64, charge: Charge) -> Halting {
        let Some(attention) = &mut self.attention else { return Ok(()) };
        if began == 0.0 {
            attention.memory().learn(|lessons| lessons.first_stride = Some(self.pace.due()));
        }
        let now = self.enclosure.time();
        if charge.is_surprising() && now >= self.widened_until {
            attention.widen(resolvent, WIDENING_TIME * now, &self.enclosure)?;
            self.widened_until = WIDENING_LASTS * now;
        }
        Ok(())
    }
}
