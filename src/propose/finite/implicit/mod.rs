//! Implicit steps for stiff horizons, whose work grows only with `log λt`.
//!
//! A step freezes one row for each state, and proposes a polynomial that nearly solves that linear
//! equation, and then a line for each state's error. [`crate::certify::finite::implicit`] checks
//! both.

mod attempt;
mod ceiling;
mod defects;
mod error_lines;
mod gauge;
mod gross;
mod ledger;
mod pace;
mod series;
mod spreading;
mod start;
mod switch;
mod trajectory;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub(super) use ceiling::raise_ceiling;
use start::least_weight;
pub(super) use trajectory::Ending;
use trajectory::Trajectory;

use super::stepping::report;
use super::work::StepBudget;
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::Halting;

/// The sides meet each time that the time has grown by this factor, to see whether the values have
/// mixed. Each meeting cuts a step short, so they are few.
const GROWTH_BETWEEN_MEETINGS: f64 = 16.0;

/// A meeting is skipped if the next time is within this factor of it.
const CLOSE_TO_NEXT_TIME: f64 = 2.0;

/// Roughly the greatest error of the present values, relative to their weights.
pub(super) fn incoming_error(integration: &Integration, run: Run) -> f64 {
    let of_side = |&side: &Side| {
        let least = least_weight(run, side);
        let relative =
            |value: Enclosure| (value.high - value.low) / 2.0 / (value.magnitude() + least);
        integration.values(side).map(relative).fold(0.0, f64::max)
    };
    run.layout.sides().iter().map(of_side).fold(0.0, f64::max)
}

/// Implicit steps for all the sides of an integration. Each side has its own lengths.
pub(super) struct Implicit<'a> {
    run: Run<'a>,
    most_relative: f64,
    trajectories: Vec<Trajectory<'a>>,
}

impl<'a> Implicit<'a> {
    /// Starts from the present values. Their error becomes a relative one up to `most_relative`.
    pub fn new(integration: &Integration<'a>, run: Run<'a>, most_relative: f64) -> Halting<Self> {
        let start = |&side| Trajectory::new(integration, side, run, most_relative);
        let trajectories = run.layout.sides().iter().map(start).collect::<Halting<_>>()?;
        Ok(Self { run, most_relative, trajectories })
    }

    /// The greatest error that isn't a multiple of the weights, as a relative one.
    pub fn error_beside_weight(&self) -> f64 {
        let of_side = |side: &Trajectory| side.error_beside_weight(self.most_relative);
        self.trajectories.iter().map(of_side).fold(0.0, f64::max)
    }

    /// Roughly the nanoseconds that the steps have taken.
    pub fn work(&self) -> f64 {
        self.trajectories.iter().map(Trajectory::work).sum()
    }

    /// Only the sides that weren't misled, for a new start to [`resume`](Self::resume).
    pub fn without_misled(mut self) -> Self {
        self.trajectories.retain(|side| !side.is_misled());
        self
    }

    /// Goes on from where the sides of an `earlier` start had got to, unless that is past the next
    /// time to report.
    pub fn resume(&mut self, earlier: Self, integration: &Integration) {
        let ahead = integration.now()..=integration.next_time().unwrap_or(0.0);
        for trajectory in earlier.trajectories {
            let side = trajectory.enclosure().side();
            let own = self.trajectories.iter_mut().find(|own| own.enclosure().side() == side);
            if let Some(own) = own.filter(|_| ahead.contains(&trajectory.enclosure().time())) {
                *own = trajectory;
            }
        }
    }

    /// Takes the integration to its last time, within a `budget` for all sides together. A side that
    /// is [misled](Ending::Misled) starts again from the last meeting, and trusts its focus less.
    pub fn finish(
        &mut self,
        integration: &mut Integration<'a>,
        budget: StepBudget,
    ) -> Halting<Ending> {
        loop {
            let ending = self.try_to_finish(integration, budget)?;
            if ending != Ending::Misled {
                return Ok(ending);
            }
            for trajectory in self.trajectories.iter_mut().filter(|side| side.is_misled()) {
                trajectory.blame_focus();
                let side = trajectory.enclosure().side();
                *trajectory = Trajectory::new(integration, side, self.run, self.most_relative)?;
            }
        }
    }

    /// The same, but it ends where a side is misled.
    pub fn try_to_finish(
        &mut self,
        integration: &mut Integration<'a>,
        budget: StepBudget,
    ) -> Halting<Ending> {
        let budget = budget.shared(self.trajectories.len());
        // With a focus, the states that hardly count may stay too wide to mix.
        let may_mix = integration.dynamics().only_mixes() && self.run.focus.is_none();
        while let Some(time) = integration.next_time() {
            let tick = 1.0 / integration.rate();
            let meeting = (GROWTH_BETWEEN_MEETINGS * integration.now()).max(tick);
            let end = if may_mix && CLOSE_TO_NEXT_TIME * meeting < time { meeting } else { time };
            let worst = self.advance(integration, end, budget)?.into_iter().max();
            if let Some(ending) = worst.filter(|&ending| ending != Ending::Reached) {
                return Ok(ending);
            }
            let enclosures: Vec<_> = self.trajectories.iter().map(Trajectory::enclosure).collect();
            integration.adopt(&enclosures)?;
            report(integration, self.run);
        }
        Ok(Ending::Reached)
    }

    /// Advances each side to the time `end`. Progress goes by the logarithm of the time.
    fn advance(
        &mut self,
        integration: &Integration,
        end: f64,
        budget: StepBudget,
    ) -> Halting<Vec<Ending>> {
        let (run, rate, horizon) = (self.run, integration.rate(), integration.horizon());
        let fraction = |time: f64| (rate * time).ln_1p() / (rate * horizon).ln_1p();
        let reached =
            |side: &Trajectory| AtomicU64::new(fraction(side.enclosure().time()).to_bits());
        let fractions: Vec<AtomicU64> = self.trajectories.iter().map(reached).collect();
        let sides = self.trajectories.iter_mut().zip(&fractions);
        run.runtime.each(sides, |(side, own)| {
            side.advance(end, budget, |time| {
                own.store(fraction(time).to_bits(), Relaxed);
                let all = fractions.iter().map(|fraction| f64::from_bits(fraction.load(Relaxed)));
                run.reach(all.sum::<f64>() / fractions.len() as f64);
            })
        })
    }
}
