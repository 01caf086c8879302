//! How the members of a subject are found.

use super::bracket_search::BracketSearch;
use crate::certify::homogeneous::{Brackets, Nested, Place, Subject, Tolerance};
use crate::runtime::Halting;

pub(crate) trait Searched: Subject + Sized {
    /// Whether a local search comes before the polynomials. If not, they find the members.
    const SEARCHES_FIRST: bool;

    /// What is kept of one value of the parameters.
    type Probe<'a>
    where
        Self: 'a;

    /// About the least value with these `parameters` and `intervals`, unless they have no member.
    fn probe<'a>(
        search: &BracketSearch<'a, Self>,
        parameters: Vec<f64>,
        intervals: &[[f64; 2]],
    ) -> Halting<Option<(f64, Self::Probe<'a>)>>;

    /// Offers the bracket a member of the `probe`, if that takes little work.
    fn offer<'a>(search: &mut BracketSearch<'a, Self>, probe: &Self::Probe<'a>) -> Halting;

    /// Offers it the best that can be found, after [`offer`](Self::offer).
    fn offer_best<'a>(search: &mut BracketSearch<'a, Self>, probe: &Self::Probe<'a>) -> Halting;

    /// Offers the member at `place` to the other brackets, if one query serves them all.
    fn share(_: &mut Brackets<Self>, _: Place, _: Tolerance, _: &Nested) -> Halting {
        Ok(())
    }
}
