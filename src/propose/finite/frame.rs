//! A small polytope around functions that lie close to a space of few dimensions.
//!
//! Its axes come from Gram-Schmidt orthogonalisation, each toward the function that the earlier
//! ones fit least well. Each state is measured in units of the error that is allowed there.

use crate::certify::finite::interpolation::Frame;
use crate::numeric::{Enclosure, UNDERFLOW, UNIT_ROUNDOFF};
use crate::propose::linear::dot;
use crate::query::Effort;

/// The fit itself rounds, so it can't come closer than this relative error.
const CLOSEST_FIT: f64 = 64.0 * UNIT_ROUNDOFF;

/// Keeps the outermost point inside the polytope, whatever the rounding.
const ROOM: f64 = 1.0 + 1e-9;

/// A frame that fits the `functions`, which lie in order along a curve, to within what `effort`
/// allows. `None` if that takes more than `most_axes`.
pub(super) fn fit(
    functions: usize,
    states: usize,
    value: impl Fn(usize, usize) -> Enclosure,
    effort: Effort,
    most_axes: usize,
) -> Option<Frame> {
    let middle = |i: usize, x: usize| value(i, x).low.midpoint(value(i, x).high);
    let unit = |x: usize| {
        let allowed = |value: Enclosure| {
            let size = value.magnitude();
            effort.allowed(size) + CLOSEST_FIT * size + (value.high - value.low)
        };
        (0..functions).map(|i| allowed(value(i, x))).fold(UNDERFLOW, f64::max)
    };
    let units: Vec<f64> = (0..states).map(unit).collect();
    let centre: Vec<f64> =
        (0..states).map(|x| middle(0, x).midpoint(middle(functions - 1, x))).collect();
    let from_centre =
        |i: usize| (0..states).map(|x| (middle(i, x) - centre[x]) / units[x]).collect();
    let mut misfits: Vec<Vec<f64>> = (0..functions).map(from_centre).collect();

    let mut frame = Frame { centre, axes: Vec::new(), coordinates: vec![Vec::new(); functions] };
    while misfits.iter().flatten().any(|misfit| misfit.abs() > 1.0) {
        if frame.axes.len() == most_axes {
            return None;
        }
        let lengths = misfits.iter().map(|misfit| (dot(misfit, misfit), misfit));
        let (squared_length, axis) = lengths.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let axis = axis.clone();
        for (misfit, point) in misfits.iter_mut().zip(&mut frame.coordinates) {
            let coordinate = dot(misfit, &axis) / squared_length;
            misfit.iter_mut().zip(&axis).for_each(|(entry, along)| *entry -= coordinate * along);
            point.push(coordinate);
        }
        frame.axes.push(axis);
    }
    stretch(&mut frame);
    for axis in &mut frame.axes {
        axis.iter_mut().zip(&units).for_each(|(entry, unit)| *entry *= unit);
    }
    Some(frame)
}

/// Lengthens the axes until the polytope holds every point. Short axes are stretched the most, so
/// that the corners stay near the functions, where the same policy is likely to be best.
fn stretch(frame: &mut Frame) {
    let shares: Vec<f64> = frame.axes.iter().map(|axis| dot(axis, axis).sqrt().sqrt()).collect();
    let reach =
        |point: &Vec<f64>| point.iter().zip(&shares).map(|(a, share)| a.abs() * share).sum();
    let farthest = ROOM * frame.coordinates.iter().map(reach).fold(0.0, f64::max);
    for (j, share) in shares.iter().enumerate() {
        frame.axes[j].iter_mut().for_each(|entry| *entry *= farthest / share);
        frame.coordinates.iter_mut().for_each(|point| point[j] *= share / farthest);
    }
}

/// Gives `frame` so many `axes`, the new ones of no length.
pub(super) fn pad(frame: &mut Frame, axes: usize) {
    frame.axes.resize(axes, vec![0.0; frame.centre.len()]);
    frame.coordinates.iter_mut().for_each(|point| point.resize(axes, 0.0));
}
