//! The top of one module's band, over all times up to a horizon.

use super::curve::Curve;
use super::integral::Integral;
use super::ticks::Ticks;
use crate::query::Side;
use crate::runtime::{Halt, Limits, Runtime};
use crate::system::diagram::{Connective, Diagram, Formula};

/// A regret below this share of the probability isn't refined.
const REGRET_SHARE: f64 = 0.1;

/// No less than the chance that any process has the module failed, at any time before `horizon`.
/// See Lemma "Integral of the band".
pub(crate) fn highest_chance(curve: &Curve, ranges: &[[f64; 2]], horizon: f64) -> f64 {
    let mut formula = Formula::default();
    let root = formula.push(Connective::Variable(0));
    let Ok(diagram) = &Diagram::new(&formula, root, 1) else { return 1.0 };
    let integral = Integral { diagram, curves: std::slice::from_ref(curve), ranges };
    let highest = |runtime: &Runtime| {
        let ticks = Ticks::up_to(horizon, integral.chains()).ok_or(Halt::WorkLimit)?;
        let end = ticks.count(horizon).ok_or(Halt::WorkLimit)?;
        let members = integral.members(Side::Upper, Some(horizon));
        let sweep = integral.reference(&members, (ticks, end), REGRET_SHARE, runtime)?;
        Ok::<f64, Halt>(sweep.run(0, &[end], &[f64::INFINITY], runtime)?[0].highest)
    };
    if integral.has_large_module() {
        return 1.0;
    }
    Runtime::run(Limits::default(), 0, highest).map_or(1.0, |found| found.unwrap_or(1.0).min(1.0))
}
