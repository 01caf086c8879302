//! One step of a discrete chain, for an enclosure that otherwise takes implicit steps. It crosses a
//! change of row, or a gap, for which those are too long. See Lemma "Single step".

use super::weighted::WeightedEnclosure;
use crate::certify::residual::{Toward, is_admissible};
use crate::model::policy::Choice;
use crate::numeric::rounding::discrete::SINGLE_STEP_ROUNDING;
use crate::numeric::{DoubleDouble, UNIT_ROUNDOFF};
use crate::runtime::{Halt, Halting};
use crate::sets::Time;

impl WeightedEnclosure<'_> {
    /// Moves on by one step, and carries its error. Refuses if the lemma wouldn't apply.
    pub fn step_once(&mut self) -> Halting {
        let (model, until) = (self.dynamics().model, self.time() + 1.0);
        if model.time != Time::Discrete || until - self.time() != 1.0 || !self.can_step() {
            return Err(Halt::Breakdown);
        }
        let [below, above] = [self.step_from(Toward::Below)?, self.step_from(Toward::Above)?];
        let halfway = |((centre, below), above): ((&DoubleDouble, &NextValue), &NextValue)| {
            *centre + below.drift.midpoint(above.drift)
        };
        let centre: Vec<_> = self.centre().iter().zip(&below).zip(&above).map(halfway).collect();
        let error = |x: usize| below[x].distance(centre[x]).max(above[x].distance(centre[x]));
        if !(0..model.states).all(|x| is_admissible(centre[x]) && is_admissible(error(x).into())) {
            return Err(Halt::Breakdown);
        }
        self.move_to(until, |x| centre[x], error, 0.0);
        Ok(())
    }

    /// Bounds one step from the centre moved by its error, both `toward` one side.
    fn step_from(&self, toward: Toward) -> Halting<Vec<NextValue>> {
        let moved = |(x, &centre): (usize, &DoubleDouble)| {
            let carried_error = self.error_around(x, centre);
            let rounding_error =
                SINGLE_STEP_ROUNDING * (carried_error + 2.0 * UNIT_ROUNDOFF * centre.head.abs());
            centre + toward.sign() * (carried_error + rounding_error)
        };
        let values: Vec<DoubleDouble> = self.centre().iter().enumerate().map(moved).collect();
        if !values.iter().copied().all(is_admissible) {
            return Err(Halt::Breakdown);
        }
        let (residual, mut row) = (self.residual(&values), Choice::default());
        self.runtime().count(1);
        let step = |(x, &from): (usize, &DoubleDouble)| {
            self.runtime().spend(4 + 4 * self.dynamics().model.set.targets(x).len())?;
            Ok(NextValue { from, drift: residual.least(x, toward, &mut row) })
        };
        values.iter().enumerate().map(step).collect()
    }
}

/// A bound on one state's next value: the exact sum of the two numbers.
struct NextValue {
    from: DoubleDouble,
    drift: f64,
}

impl NextValue {
    /// No less than the distance of that sum from `point`.
    fn distance(&self, point: DoubleDouble) -> f64 {
        let apart = self.from.minus_to_f64(point);
        let rounding_error = SINGLE_STEP_ROUNDING * (apart.abs() + self.drift.abs());
        (apart + self.drift).abs() + rounding_error
    }
}
