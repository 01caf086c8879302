//! Averages and mean times of an event with several modules: Lemma "Integrals".

use super::chances::chances;
use super::findings::{Findings, Inquiry, Reading, Statistic};
use super::module::Life;
use super::split::Split;
use crate::error::Result;
use crate::runtime::Halt;

/// The average up to each time.
pub(super) fn averages(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
    let as_chance = Inquiry { statistic: Statistic::Chance, ..inquiry.clone() };
    if split.modules.iter().all(|module| matches!(module.life, Life::Fixed(_))) {
        return chances(split, ranges, &as_chance);
    }
    let has_limit = split.modules.iter().all(|module| module.has_limit());
    inquiry.by_parts(
        |time| has_limit && time == f64::INFINITY,
        |is_limit, part| match is_limit {
            // The average of a constant chain is its limit.
            true if inquiry.reading == Reading::General => chances(
                split,
                ranges,
                &Inquiry { statistic: Statistic::Chance, reading: Reading::Both, ..part.clone() },
            ),
            true => {
                chances(split, ranges, &Inquiry { statistic: Statistic::Chance, ..part.clone() })
            }
            false => Ok(part.open()),
        },
    )
}

/// The mean time to the first failure.
pub(super) fn mean_time(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
    Ok(inquiry.open())
}
