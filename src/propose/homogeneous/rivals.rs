//! The members of a comparison: a value of the parameters, and the best of each model there.

use super::bracket_search::BracketSearch;
use super::searched::Searched;
use crate::certify::homogeneous::Rivalry;
use crate::runtime::Halting;

impl Searched for Rivalry<'_> {
    /// The general bound of a difference is seldom close, so a good member would close nothing.
    const SEARCHES_FIRST: bool = false;

    type Probe<'a>
        = Vec<f64>
    where
        Self: 'a;

    fn probe(
        search: &BracketSearch<Self>,
        parameters: Vec<f64>,
        intervals: &[[f64; 2]],
    ) -> Halting<Option<(f64, Vec<f64>)>> {
        let points = parameters.iter().map(|&value| [value; 2]);
        let ranges: Vec<[f64; 2]> = points.chain(intervals.iter().copied()).collect();
        let least = search.narrowing.general_bound(&ranges, search.member_tolerance())?;
        Ok(Some((least.high, parameters)))
    }

    fn offer(search: &mut BracketSearch<Self>, parameters: &Vec<f64>) -> Halting {
        if search.narrowing.bracket().member().is_none() {
            search.narrowing.offer_point(parameters, search.member_tolerance())?;
        }
        Ok(())
    }

    /// The tolerance follows the inner end, so a first value may show that a finer one is needed.
    fn offer_best(search: &mut BracketSearch<Self>, parameters: &Vec<f64>) -> Halting {
        let first = search.member_tolerance();
        search.narrowing.offer_point(parameters, first)?;
        if search.member_tolerance().rtol < FINER * first.rtol {
            search.narrowing.offer_point(parameters, search.member_tolerance())?;
        }
        Ok(())
    }
}

/// A tolerance below this fraction of another is worth a second query.
const FINER: f64 = 0.5;
