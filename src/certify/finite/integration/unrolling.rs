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
