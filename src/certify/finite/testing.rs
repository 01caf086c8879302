//! A question with a closed form, and exact arithmetic for the tests of finite time.

use std::sync::Arc;

use dashu_ratio::RBig;

use super::integration::Integration;
use super::moving::Motion;
use crate::certify::operator::{Layout, shifted};
use crate::model::{Dynamics, Model};
use crate::numeric::testing::exact;
use crate::numeric::{DoubleDouble, Enclosure, Lanes, UNIT_ROUNDOFF};
use crate::query::Side;
use crate::runtime::{Halting, Limits, Runtime};
use crate::sets::{Intervals, Rows, Time};

pub const SIDES: &[Side] = &[Side::Lower, Side::Upper];

/// This many roundings, as a relative error.
pub fn roundings(count: i32) -> RBig {
    RBig::from(count) * exact(UNIT_ROUNDOFF)
}

pub fn exact_sum(value: DoubleDouble) -> RBig {
    exact(value.head) + exact(value.tail)
}

/// `exp(x)` by its series, within a relative 1e-40 for `|x| <= 8`.
pub fn exp(x: f64) -> RBig {
    (1..80).rev().fold(RBig::ONE, |inner, k| RBig::ONE + inner * exact(x) / RBig::from(k))
}

pub fn encloses(enclosure: Enclosure, truth: &RBig) -> bool {
    exact(enclosure.low) <= *truth && *truth <= exact(enclosure.high)
}

/// Whether the even lanes are at most `truth`, and the odd ones at least.
pub fn lanes_enclose(lanes: Lanes, truth: &RBig) -> bool {
    let layout = Layout::new(&[Side::Lower]);
    encloses(layout.unpack(lanes, Side::Lower), truth)
}

/// Two states, of which the first moves to the second with a mass in this range.
pub fn one_way(time: Time, range: [f64; 2]) -> Model {
    let rows = Rows::new(2, [(0, 1, range)]).unwrap();
    Model::new(Arc::new(Intervals::new(time, rows).unwrap())).unwrap()
}

pub fn with_runtime<T: Send>(job: impl FnOnce(&Runtime) -> T + Send) -> T {
    Runtime::run(Limits::default(), 0, job).unwrap()
}

/// What an integration has reported, and how it has ended.
pub struct Reports {
    /// The index of each time, with the enclosures of the first state on both sides.
    pub arrivals: Vec<(usize, [Enclosure; 2])>,
    pub outcome: Halting,
}

/// Lets `steer` drive an integration of `dynamics` from `terminal`, on both sides.
pub fn drive(
    runtime: &Runtime,
    dynamics: Dynamics,
    terminal: &[f64],
    times: &[f64],
    steer: impl for<'a> FnOnce(&mut Integration<'a>),
) -> Reports {
    let layout = Layout::new(SIDES);
    let mut values = shifted(layout, Some(terminal), 0.0, terminal.len());
    let motion = Motion::new(dynamics, layout, &values);
    let mut arrivals = Vec::new();
    let mut arrive = |index: usize, values: &[Lanes]| {
        arrivals
            .push((index, [Side::Lower, Side::Upper].map(|side| layout.unpack(values[0], side))));
    };
    let mut integration =
        Integration::new(&motion, layout, runtime, &mut values, times, &mut arrive);
    steer(&mut integration);
    let outcome = integration.finish();
    Reports { arrivals, outcome }
}

/// Drives a question whose best rate changes on both sides. State 0 is worth 4 at the end, and
/// moves at a rate from 1 to 2 to state 1, which earns 1 in each unit of time.
pub fn drive_switching(
    times: &[f64],
    steer: impl for<'a> FnOnce(&mut Integration<'a>) + Send,
) -> Reports {
    let model = one_way(Time::Continuous, [1.0, 2.0]);
    let dynamics = Dynamics { rewards: Some(&[0.0, 1.0]), ..Dynamics::plain(&model) };
    with_runtime(|runtime| drive(runtime, dynamics, &[4.0, 0.0], times, steer))
}

/// The exact bound of that question from state 0. It solves `v' = q (t - v)`, where the best `q`
/// changes when `v = t`: at `ln 3` on the lower side, and at `ln 5` on the upper.
pub fn switching_value(side: Side, time: f64) -> RBig {
    let solution =
        |rate: f64, size: f64| exact(time) - exact(1.0 / rate) + exact(size) * exp(-rate * time);
    match side {
        Side::Lower if time < 3_f64.ln() => solution(2.0, 4.5),
        Side::Lower => solution(1.0, 3.0),
        Side::Upper if time < 5_f64.ln() => solution(1.0, 5.0),
        Side::Upper => solution(2.0, 12.5),
    }
}
