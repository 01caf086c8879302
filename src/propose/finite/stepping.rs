//! What every method does between its steps.

use crate::certify::finite::flow::Run;
use crate::certify::finite::integration::Integration;
use crate::query::Side;
use crate::runtime::Halting;

/// Mixed values are collapsed once the states differ by this fraction of the allowed error, which
/// leaves nearly all of it to the steps.
const NEGLIGIBLE_DIFFERENCE: f64 = 0.01;

/// They are also collapsed once the states differ by this fraction of the width that the steps have
/// left, which no later step would take back.
const SMALL_BESIDE_WIDTH: f64 = 0.1;

/// Takes steps until the time `limit` is reached, or the last time reported. `step` advances the
/// integration toward a time.
pub(super) fn step_until<'a>(
    integration: &mut Integration<'a>,
    run: Run,
    limit: f64,
    mut step: impl FnMut(&mut Integration<'a>, f64) -> Halting,
) -> Halting {
    while let Some(time) = integration.next_time().filter(|_| integration.now() < limit) {
        step(integration, time.min(limit))?;
        run.reach(integration.now() / integration.horizon());
        report(integration, run);
    }
    Ok(())
}

/// Ends the integration early if its values have mixed, and reports them where they are due.
pub(super) fn report(integration: &mut Integration, run: Run) {
    if integration.now() < integration.horizon() && has_mixed(integration, run) {
        integration.collapse();
    }
    integration.report();
}

/// Whether giving every state the range of all the values would lose little accuracy.
fn has_mixed(integration: &Integration, run: Run) -> bool {
    let Some([least, greatest]) = integration.mixing_envelope() else { return false };
    let is_close = |&side: &Side| {
        let range = run.layout.unpack(least.interleave(greatest), side);
        let difference = run.layout.unpack(greatest - least, side).magnitude();
        let allowed = run.effort.allowed(range.low.abs().min(range.high.abs()));
        let width = range.high - range.low;
        difference <= (NEGLIGIBLE_DIFFERENCE * allowed).max(SMALL_BESIDE_WIDTH * width)
    };
    run.layout.sides().iter().all(is_close)
}
