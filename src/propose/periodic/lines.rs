//! Straight lines that stay below the values for a while.

use crate::certify::periodic::LineRequest;
use crate::certify::residual::{Residual, Toward};
use crate::model::policy::Choice;
use crate::numeric::DoubleDouble;
use crate::runtime::{Halting, Runtime};

/// The slopes of single states are lowered so many times, before all are lowered together.
const MOST_SWEEPS: usize = 8;

/// A slope is lowered by this many times what seems enough, since lowering others takes some back.
const OVERSHOOT: f64 = 2.0;

/// Keeps a slope below its drift when both are rounded.
const ROUNDING_MARGIN: f64 = 1e-14;

/// The rises of two lines. The first follows each state's own drift, and is right to second order.
/// The second falls at one pace in all states that move, and is the better in a stiff chain.
pub(super) fn draw_lines(request: &LineRequest, runtime: &Runtime) -> Halting<Vec<Vec<f64>>> {
    let LineRequest { piece, length, .. } = *request;
    let dynamics = piece.dynamics();
    let states = dynamics.model.states;
    let at_start = drifts(request, &vec![0.0; states], runtime)?;
    let mut slopes = at_start.clone();
    let mut shortfall = 0.0;
    for sweep in 0..=MOST_SWEEPS {
        let at_end = drifts(request, &slopes, runtime)?;
        shortfall = (0..states).map(|x| slopes[x] - at_end[x]).fold(0.0, f64::max);
        if shortfall == 0.0 || sweep == MOST_SWEEPS {
            break;
        }
        for (x, slope) in slopes.iter_mut().enumerate() {
            let stiffness = 1.0 + length * dynamics.model.exits[x];
            *slope -= OVERSHOOT * (*slope - at_end[x]).max(0.0) / stiffness;
        }
    }
    let least = at_start.iter().copied().fold(0.0, f64::min);
    let line = |slope: &dyn Fn(usize) -> f64| {
        (0..states)
            .map(|x| length * if dynamics.is_stopped(x) { at_start[x] } else { slope(x) })
            .collect()
    };
    Ok(vec![line(&|x| slopes[x] - OVERSHOOT * shortfall), line(&|_| OVERSHOOT * least)])
}

/// A little less than the least drifts at the end of the line with these `slopes`.
fn drifts(request: &LineRequest, slopes: &[f64], runtime: &Runtime) -> Halting<Vec<f64>> {
    let dynamics = request.piece.dynamics();
    runtime.count(1);
    runtime.spend(4 * dynamics.model.size)?;
    let moved = |(&value, slope): (&DoubleDouble, &f64)| value + request.length * slope;
    let end: Vec<DoubleDouble> = request.values.iter().zip(slopes).map(moved).collect();
    let residual = Residual::new(&dynamics, request.side, &end);
    let mut row = Choice::default();
    let drift = |x: usize| residual.least(x, Toward::Below, &mut row);
    Ok((0..end.len()).map(drift).map(|drift| drift - ROUNDING_MARGIN * drift.abs()).collect())
}
