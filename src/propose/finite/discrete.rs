//! The steps of a discrete chain.

use super::stepping::step_until;
use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::runtime::Halting;

/// The discrete steps between two looks at whether the values have mixed, which takes a pass
/// itself.
const STEPS_PER_LOOK: f64 = 32.0;

/// Takes a discrete chain to its last time.
pub(super) fn iterate(integration: &mut Integration, run: Run) -> Halting {
    let mut steps = integration.discrete_steps();
    step_until(integration, run, f64::INFINITY, |integration, time| {
        let count = (time - integration.now()).min(STEPS_PER_LOOK).ceil();
        integration.step_discretely(&mut steps, count as u32)
    })
}
