//! Asks the modules first, and the product chain where they leave a gap and it is affordable.

use std::sync::Arc;

use super::chances::chances;
use super::findings::{Diligence, Findings, Inquiry, Reading, Statistic};
use super::integrals::{averages, mean_time};
use super::module::{Life, Module};
use super::split::Split;
use crate::error::{ErrorKind, Result};
use crate::runtime::Halt;
use crate::system::diagram::Polarity;
use crate::system::product::{Explored, MOST_PRODUCT_STATES};

/// Bounds within this relative error serve most purposes, so only a small product is solved to
/// narrow them.
const USEFUL_ERROR: f64 = 1e-2;

/// The most states times phases of such a product, of one that is searched for constant members,
/// and of any other.
const SMALL_PRODUCT: f64 = 1e5;
const SEARCHED_PRODUCT: f64 = 2e4;
const LARGE_PRODUCT: f64 = 2e6;

/// The statistic of the event that is `split`. `undivided` gives its product chain.
pub(crate) fn investigate(
    split: &Split,
    undivided: impl FnOnce() -> Result<Arc<Module>>,
    ranges: &[[f64; 2]],
    inquiry: &Inquiry,
) -> Result<Findings> {
    if split.is_whole && split.modules[0].is_chain() {
        return split.modules[0].solve(ranges, inquiry);
    }
    let from_modules = || match inquiry.statistic {
        Statistic::Chance => chances(split, ranges, inquiry),
        Statistic::Average => averages(split, ranges, inquiry),
        Statistic::MeanTime => mean_time(split, ranges, inquiry),
    };
    let from_product = || match undivided().and_then(|product| product.solve(ranges, inquiry)) {
        Err(error) if matches!(error.kind(), ErrorKind::TooLarge | ErrorKind::Unsupported) => {
            Ok(inquiry.nothing(Halt::ProductLimit))
        }
        solved => solved,
    };
    let is_final = |findings: &Findings| {
        inquiry.is_met(findings)
            || matches!(findings.halt, Some(Halt::TimeLimit | Halt::Interrupted))
    };
    let size = || product_size(split, ranges, inquiry);

    // The quadrature of a mean time crosses each test in many lives, and the product's solver doesn't.
    let has_tests = || split.modules.iter().any(Module::has_tests);
    let is_affordable = || size() <= affordable_size(inquiry, &inquiry.open()).min(LARGE_PRODUCT);
    if inquiry.statistic == Statistic::MeanTime && has_tests() && is_affordable() {
        let mut findings = from_product()?;
        if !is_final(&findings) {
            findings.narrow(from_modules()?);
        }
        return Ok(findings);
    }
    let mut findings = from_modules()?;
    let is_enough = inquiry.diligence == Diligence::WithinSearch
        && findings.each.iter().any(|own| own.answer.guaranteed() != inquiry.statistic.range());
    if is_final(&findings) || is_enough || !may_leave_gap(split, ranges, inquiry) {
        return Ok(findings);
    }
    if size() <= affordable_size(inquiry, &findings) {
        findings.narrow(from_product()?);
    } else {
        findings.halt = findings.halt.or(Some(Halt::ProductLimit));
    }
    Ok(findings)
}

/// Whether the product chain could give narrower bounds than the modules do.
fn may_leave_gap(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> bool {
    let modules = || split.modules.iter().enumerate();
    let watches = |(i, module): (usize, &Module)| {
        module.can_react(ranges) && split.diagram.polarity(i) == Polarity::Both
    };
    // The complement of a module's chance near 1 has few digits.
    let is_complemented =
        |(i, _): (usize, &Module)| split.diagram.polarity(i) == Polarity::Negative;
    let is_inexact = inquiry.statistic != Statistic::Chance
        || !split.shared(ranges).is_empty()
        || modules().any(is_complemented)
        || (inquiry.reading == Reading::General && modules().any(watches));
    is_inexact && modules().any(|(_, module)| module.is_chain())
}

/// About the states of the product chain times its phases. It is infinite if there is no such chain.
fn product_size(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> f64 {
    let horizon = inquiry.times.iter().copied().fold(0.0, f64::max);
    let (mut states, mut phases) = (1.0, 1.0);
    for module in &split.modules {
        states *= match &module.life {
            Life::Fixed(_) => 2.0,
            Life::Markov(markov) => match markov.merged(ranges, SMALL_PRODUCT as usize) {
                Ok(explored) => {
                    phases += phases_until(&explored, horizon);
                    explored.states() as f64
                }
                Err(_) => return f64::INFINITY,
            },
            Life::Weibull(_) | Life::Foreign(..) => return f64::INFINITY,
        };
        if states > MOST_PRODUCT_STATES as f64 {
            return f64::INFINITY;
        }
    }
    states * phases
}

/// The greatest [`product_size`] that is worth solving, given the `findings` of the modules.
fn affordable_size(inquiry: &Inquiry, findings: &Findings) -> f64 {
    let mut useful = inquiry.clone();
    useful.options.rtol = USEFUL_ERROR;
    match inquiry.reading {
        _ if inquiry.options.max_seconds.is_some() => f64::MAX,
        Reading::Constant => SEARCHED_PRODUCT,
        _ if useful.is_met(findings) => SMALL_PRODUCT,
        _ => LARGE_PRODUCT,
    }
}

/// About how many phases of a `module` a solver crosses on its way to the `horizon`.
fn phases_until(module: &Explored, horizon: f64) -> f64 {
    /// An endless horizon takes about so many cycles.
    const ENDLESS: f64 = 30.0;
    let cycles = if horizon == f64::INFINITY { ENDLESS } else { horizon / module.period() };
    if module.cycle.is_empty() { 0.0 } else { cycles * module.cycle.len() as f64 }
}
