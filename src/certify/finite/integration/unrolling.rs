//! Takes an integration on by way of an unrolled chain, whose values don't oscillate.

use super::{Integration, Position, Validity, is_modest};
use crate::certify::finite::flow::Run;
use crate::certify::finite::moving::Motion;
use crate::model::unrolled::Unrolled;
use crate::numeric::Lanes;
use crate::runtime::{Halt, Halting};

impl Integration<'_> {
    /// Lets `run` steer the chain that is unrolled by this `period`, and moves to where that has
    /// got, by Lemma "Unrolling". Layer 0 starts from the present values. Any values will do for the
    /// other layers, and `guess` proposes them by layer and state.
    pub fn unroll(
        &mut self,
        run: Run,
        period: usize,
        guess: impl Fn(usize, usize) -> Lanes,
    ) -> Halting {
        self.check_not_lost()?;
        let Self { dynamics, layout, runtime, times, position, .. } = *self;
        let unrolled = Unrolled::new(dynamics, period, runtime)?;
        let states = dynamics.model.states;
        let mut values = Vec::with_capacity(period * states + 1);
        for layer in 0..period {
            runtime.spend(states)?;
            values.extend((0..states).map(|x| {
                let is_known = layer == 0 || dynamics.is_stopped(x);
                if is_known { self.values[x] } else { as_points(guess(layer, x)) }
            }));
        }
        values.push(Lanes::ZERO);
        if !values.iter().all(is_modest) {
            return Err(Halt::Breakdown);
        }

        // The remainder of two floats is exact.
        let residue = |time: f64| (time % period as f64) as usize;
        let true_layer = |time: f64| {
            let first = (residue(time) + period - residue(position.now)) % period * states;
            first..first + states
        };
        let mut reported = self.values.clone();
        let mut arrive = |index: usize, values: &[Lanes]| {
            reported[..states].copy_from_slice(&values[true_layer(times[index])]);
            (self.arrive)(index, &reported);
        };
        let motion = Motion::new(unrolled.dynamics(), layout, &values);
        let mut inner = Integration::new(&motion, layout, runtime, &mut values, times, &mut arrive);
        inner.position = Position { validity: inner.position.validity, ..position };
        inner.report();
        (run.steer)(&mut inner, run)?;
        inner.check_not_lost()?;
        let Position { now, validity, next } = inner.position;
        // Values that hold for ever have been reported up to the last time.
        let now =
            if validity == Validity::ForEver && next > 0 { now.max(times[next - 1]) } else { now };
        self.values[..states].copy_from_slice(&values[true_layer(now)]);
        self.position = Position { now, validity: Validity::Now, next };
        Ok(())
    }
}

/// Each side's enclosure in `lanes`, shrunk to a point.
fn as_points(Lanes([a, b, c, d]): Lanes) -> Lanes {
    let [first, last] = [a.midpoint(b), c.midpoint(d)];
    Lanes([first, first, last, last])
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::certify::finite::testing::{SIDES, drive, with_runtime};
    use crate::certify::operator::Layout;
    use crate::model::{Dynamics, JumpRewards, Model};
    use crate::query::Effort;
    use crate::sets::{ANYWHERE, Intervals, Rows, Time};

    fn step_to_each_time(integration: &mut Integration, _: Run) -> Halting {
        let mut steps = integration.discrete_steps();
        while let Some(time) = integration.next_time().filter(|&time| time < 20.0) {
            integration.step_discretely(&mut steps, (time - integration.now()) as u32)?;
            integration.report();
        }
        Ok(())
    }

    #[test]
    fn an_unrolled_chain_has_the_values_of_single_steps_whatever_its_other_layers_hold() {
        let entries = [
            (0, 0, [0.0, 0.25]),
            (0, 1, [0.5, 1.0]),
            (0, ANYWHERE, [0.0, 0.125]),
            (1, 0, [0.5, 0.875]),
            (1, 2, [0.125, 0.5]),
            (2, 0, [1.0, 1.0]),
        ];
        let set = Intervals::new(Time::Discrete, Rows::new(3, entries).unwrap()).unwrap();
        let model = Model::new(Arc::new(set)).unwrap();
        let jump_rewards = JumpRewards::new(3, &[], &[(0, 0, 2.0), (0, 2, -1.0)]).unwrap();
        let dynamics = Dynamics {
            rewards: Some(&[1.0, 0.0, 0.5]),
            jump_rewards: Some(&jump_rewards),
            stopped: Some(&[false, false, true]),
            discount: 0.1,
            ..Dynamics::plain(&model)
        };
        let with_period = |period: Option<usize>| {
            with_runtime(|runtime| {
                drive(
                    runtime,
                    dynamics,
                    &[3.0, -1.0, 2.0],
                    &[3.0, 4.0, 11.0, 23.0],
                    |integration| {
                        let mut steps = integration.discrete_steps();
                        integration.step_discretely(&mut steps, 2).unwrap();
                        let run = Run {
                            runtime: integration.runtime,
                            layout: Layout::new(SIDES),
                            steer: |integration, run| step_to_each_time(integration, run),
                            effort: Effort::first(0.0, 0.0),
                            focus: None,
                            progress: [0.0, 1.0],
                            elapsed: 0.0,
                        };
                        let wild = |layer: usize, x: usize| Lanes::splat(-1e3 * (layer + x) as f64);
                        match period {
                            Some(period) => integration.unroll(run, period, wild).unwrap(),
                            None => step_to_each_time(integration, run).unwrap(),
                        }
                        integration.step_discretely(&mut steps, 12).unwrap();
                    },
                )
            })
        };
        let expected = with_period(None).arrivals;
        for period in 1..=5 {
            let found = with_period(Some(period)).arrivals;
            assert_eq!(found.len(), 4);
            for ((_, found), (_, expected)) in found.iter().zip(&expected) {
                for (found, expected) in found.iter().zip(expected) {
                    assert!(found.hull(*expected).width() < 1e-10, "{found:?}, {expected:?}");
                }
            }
        }
    }
}
