//! Chooses between the product chain and the modules, for the polynomials of a system.

use super::by_modules::{AskedModule, ModularExpansion, ModuleQuestion};
use crate::certify::expansion::Expandable;
use crate::query::Side;
use crate::system::modules::{Statistic, undivided};
use crate::system::queries::{Measure, System};
use crate::system::tree::Element;

/// The modules leave a gap in an average, so the product is taken if it has few states, or if its
/// transitions times its jumps are few.
const FEW_STATES: usize = 60;
const LITTLE_WORK: f64 = 3e6;

/// What bounds one `side` of a measure by polynomials. The parameters are at these `places` of a box.
pub(super) fn expansion(
    system: &System,
    (measure, event): (Measure, Element),
    side: Side,
    time: f64,
    places: &[usize],
) -> Option<Box<dyn Expandable>> {
    let (statistic, span) = measure.statistic();
    let time = if statistic == Statistic::MeanTime { f64::INFINITY } else { time };
    let is_total = measure == Measure::TotalTime;
    let question = ModuleQuestion { statistic, is_total, time, ranges: &system.ranges, places };
    let structure = &system.structure;
    let split = structure.split(event.0, span).ok()?;
    let modular =
        || Some(Box::new(ModularExpansion::new(&split, question, side)?) as Box<dyn Expandable>);
    let of_product =
        |product: &AskedModule| Some(Box::new(product.blueprint(side)?) as Box<dyn Expandable>);
    if split.is_whole && split.modules[0].is_chain() {
        return of_product(&AskedModule::new(&split.modules[0], question)?);
    }
    if statistic == Statistic::Chance {
        return modular();
    }
    let whole = undivided(&structure.tree, &structure.links, event.0, span).ok();
    let product = whole.and_then(|whole| AskedModule::new(&whole, question));
    let is_cheap = |product: &AskedModule| {
        let timeline = &product.model.general().timeline;
        let work = |end| timeline.most_jumps(end) * timeline.size() as f64;
        timeline.states <= FEW_STATES
            || timeline.locate(time).is_ok_and(|end| work(end) <= LITTLE_WORK)
    };
    match product {
        Some(product) if is_cheap(&product) => of_product(&product),
        _ => modular().or_else(|| of_product(&product?)),
    }
}
