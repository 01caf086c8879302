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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use dashu_ratio::RBig;

    use super::*;
    use crate::certify::finite::implicit::{Sign, WeightProposal};
    use crate::certify::finite::testing::{encloses, exact_sum, with_runtime};
    use crate::model::{Dynamics, Model};
    use crate::numeric::Enclosure;
    use crate::numeric::testing::{exact, size};
    use crate::query::Side;
    use crate::sets::tests::random::Random;
    use crate::sets::{Intervals, Rows};

    #[test]
    fn single_steps_enclose_the_powers_of_the_least_probability_from_both_ends() {
        let entries = [(0, 0, [0.25, 0.75]), (0, 1, [0.25, 0.75]), (1, 1, [1.0, 1.0])];
        let set = Intervals::new(Time::Discrete, Rows::new(2, entries).unwrap()).unwrap();
        let model = Model::new(Arc::new(set)).unwrap();
        let given = [Enclosure::new(0.1, 0.3), Enclosure::ZERO];
        let after_twenty_steps = |relative: f64| {
            with_runtime(|runtime| {
                let weight = |_| WeightProposal { sign: Sign::Plus, offset: 0.0 };
                let dynamics = Dynamics::plain(&model);
                let mut enclosure = WeightedEnclosure::new(
                    dynamics,
                    Side::Lower,
                    runtime,
                    0.0,
                    |x| given[x],
                    weight,
                )
                .unwrap();
                enclosure.make_relative(relative);
                let mut stays = RBig::ONE;
                for _ in 0..20 {
                    let centre = enclosure.centre()[0];
                    let lowest = exact_sum(centre) - exact(enclosure.error_around(0, centre));
                    assert!(
                        exact_sum(enclosure.step_from(Toward::Below).unwrap()[0].from) <= lowest
                    );
                    enclosure.step_once().unwrap();
                    stays *= exact(0.25);
                    let found = enclosure.value(0);
                    assert!([0.1, 0.3].iter().all(|&end| encloses(found, &(exact(end) * &stays))));
                }
                assert_eq!(enclosure.time(), 20.0);
                enclosure.value(0)
            })
        };
        assert!(after_twenty_steps(0.0).high < 0.300_000_1 * 0.25_f64.powi(20));
        // A carried error grows beside a large relative one, so this only has to enclose.
        after_twenty_steps(0.25);
    }

    #[test]
    fn a_distance_covers_what_cancels_in_it() {
        let random = &mut Random::new(0);
        for _ in 0..64 {
            let [from, point] = [(); 2].map(|()| DoubleDouble::product(random.unit(), 0.1));
            let next = NextValue { from, drift: point.head - from.head };
            let distance = size(&(exact_sum(from) + exact(next.drift) - exact_sum(point)));
            assert!(exact(next.distance(point)) >= distance);
        }
    }
}
