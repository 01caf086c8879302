//! Explicit steps that follow the errors.
//!
//! The grid should meet the tolerance, so its work is about the most that is spent. Where no best
//! row changes, far longer steps of uniformisation do as well. Where rows change so often that the
//! grid is very fine, Picard steps are cheaper.

use super::budget::{ErrorBudget, Shares};
use super::picard::{LegReport, Picard, least_work_per_time};
use super::uniformisation::StepGrid;
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::certify::finite::uniformisation::Uniformisation;
use crate::runtime::Halting;

/// A long step is tried only if it would cut the work by this factor.
const LEAST_GAIN: f64 = 1.3;

/// The ticks of the first long step, at the start and whenever Picard steps find a calm.
const FIRST_LONG_TICKS: f64 = 8.0;

/// Values that have evolved for long already begin with this part of that time.
const FIRST_LONG_PART: f64 = 0.125;

/// After a step that added little error, the next is at most this many times as long.
const MOST_GROWTH: f64 = 4.0;

/// A step's error grows about as the square of its length. It aims at this part of what it may add.
const SAFETY: f64 = 0.25;

/// So many steps of less than a tick come between two looks at the errors, which take a pass or two.
const STEPS_PER_LOOK: usize = 4;

/// What the steps have left to spend on one horizon, which implicit steps may interrupt.
#[derive(Clone, Copy)]
pub(super) struct Adaptation {
    pub budget: ErrorBudget,
    /// The passes that Picard steps may still take. `None` rules them out.
    pub picard_credit: Option<f64>,
}

pub(super) struct AdaptiveSteps<'s, 'a> {
    grid: StepGrid<'a>,
    run: Run<'a>,
    left: &'s mut Adaptation,
    /// Those of the present errors.
    shares: Shares,
    uniformisation: Uniformisation<'a>,
    /// The length of a step of uniformisation that should keep to the budget, or 0.
    long_step: f64,
    /// Only while its values are those of the integration.
    picard: Option<Picard<'a>>,
}

impl<'s, 'a> AdaptiveSteps<'s, 'a> {
    pub fn new(
        integration: &Integration<'a>,
        run: Run<'a>,
        grid: StepGrid<'a>,
        left: &'s mut Adaptation,
    ) -> Self {
        let shares = left.budget.shares(integration);
        left.budget.follow(shares);
        Self {
            grid,
            run,
            shares,
            left,
            uniformisation: integration.uniformisation(),
            long_step: (FIRST_LONG_TICKS / integration.rate()).max(FIRST_LONG_PART * run.elapsed),
            picard: None,
        }
    }

    /// Goes some way toward `time`, or learns that one way won't do.
    pub fn step(&mut self, integration: &mut Integration<'a>, time: f64) -> Halting {
        let (now, rate) = (integration.now(), integration.rate());
        let planned = self.grid.step_length(now, time);
        let work_per_time = |length: f64| {
            let length = length.min(time - now);
            self.grid.passes_of_step(length) / length
        };
        let on_grid = work_per_time(planned);
        let by_picard = self
            .left
            .picard_credit
            .map_or(f64::INFINITY, |_| least_work_per_time(integration, self.run, time - now));
        match self.left.picard_credit {
            _ if LEAST_GAIN * work_per_time(self.long_step) < on_grid.min(by_picard) => {
                self.try_long_step(integration, time)?;
            }
            Some(credit) if by_picard < on_grid => self.try_picard(integration, time, credit)?,
            _ => {
                let steps = if rate * planned < 1.0 { STEPS_PER_LOOK } else { 1 };
                (self.shares, _) = self.uniformise(integration, planned, steps, time)?;
                self.picard = None;
            }
        }
        self.left.budget.follow(self.shares);
        if self.left.budget.overdraft(self.shares, integration.now()) > 1.0 {
            // Such errors would hide those of a long step.
            self.long_step = 0.0;
        }
        Ok(())
    }

    fn try_long_step(&mut self, integration: &mut Integration<'a>, time: f64) -> Halting {
        let before = integration.checkpoint();
        let (shares, excess) = self.uniformise(integration, self.long_step, 1, time)?;
        if excess <= 1.0 {
            (self.shares, self.picard) = (shares, None);
        } else {
            integration.restore(&before);
        }
        Ok(())
    }

    /// Takes some `steps` of about this `length` toward `time`, and learns how long the next could
    /// be. Returns the shares after them, and how many times what they may they have added.
    fn uniformise(
        &mut self,
        integration: &mut Integration<'a>,
        length: f64,
        steps: usize,
        time: f64,
    ) -> Halting<(Shares, f64)> {
        let start = integration.now();
        for _ in 0..steps {
            if integration.now() < time {
                self.grid.step(integration, &mut self.uniformisation, length, time)?;
            }
        }
        let (end, shares) = (integration.now(), self.left.budget.shares(integration));
        let excess = self.left.budget.excess([start, end], self.shares, shares);
        let taken = (end - start) / steps as f64;
        self.long_step = match (SAFETY / excess).sqrt() {
            // A step that was cut short at `time` says nothing against a longer one.
            MOST_GROWTH.. => length.max(MOST_GROWTH * taken),
            growth => growth * taken,
        };
        Ok((shares, excess))
    }

    fn try_picard(&mut self, integration: &mut Integration<'a>, time: f64, credit: f64) -> Halting {
        let now = integration.now();
        let mut picard = match self.picard.take() {
            Some(picard) => picard,
            None => Picard::new(integration, self.run, self.grid.step_length(now, time))?,
        };
        let end = picard.end_of_leg(integration, time);
        let LegReport { passes, is_calm } =
            picard.advance(integration, end, &self.left.budget, credit)?;
        self.picard = Some(picard);
        self.left.picard_credit = Some((credit - passes).max(0.0));
        self.shares = self.left.budget.shares(integration);
        self.long_step = if is_calm { FIRST_LONG_TICKS / integration.rate() } else { 0.0 };
        Ok(())
    }
}
