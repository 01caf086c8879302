//! Some of a set's rows, with other names for their targets. See Lemma "Restriction".

use std::sync::Arc;

use super::estimate::Estimate;
use super::input::Request;
use super::last_bits::Wanted;
use super::restriction::Restriction;
use super::row_set::RowSet;
use super::time::Time;
use crate::numeric::Lanes;

/// The `set` under a `restriction` of it. `is_precise` may hold only if it does for `set`.
pub(crate) fn restricted(
    set: &Arc<dyn RowSet>,
    restriction: Restriction,
    is_precise: bool,
) -> Arc<dyn RowSet> {
    let copy = set.restricted(&restriction);
    copy.unwrap_or_else(|| Arc::new(Restricted { whole: set.clone(), restriction, is_precise }))
}

/// A restricted set that asks the whole one for every row.
struct Restricted {
    whole: Arc<dyn RowSet>,
    restriction: Restriction,
    is_precise: bool,
}

impl Restricted {
    fn source(&self, state: usize) -> usize {
        self.restriction.sources[state] as usize
    }
}

impl RowSet for Restricted {
    fn time(&self) -> Time {
        self.whole.time()
    }

    fn states(&self) -> usize {
        self.restriction.sources.len()
    }

    fn targets(&self, state: usize) -> &[u32] {
        self.restriction.targets.row(state).0
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.whole.minimise(self.source(state), costs, row)
    }

    fn minimise_for(
        &self,
        wanted: Wanted,
        state: usize,
        costs: &[f64],
        row: &mut [f64],
    ) -> Estimate {
        self.whole.minimise_for(wanted, self.source(state), costs, row)
    }

    fn support(&self, state: usize, allowed: &[bool], reached: &mut [bool]) -> bool {
        self.whole.support(self.source(state), allowed, reached)
    }

    fn is_merged(&self, state: usize) -> bool {
        self.whole.is_merged(self.source(state))
    }

    fn hinted_rows(&self) -> usize {
        self.whole.hinted_rows()
    }

    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        self.whole.least_in_lanes(self.source(state), costs, least, request);
    }

    fn is_precise(&self) -> bool {
        self.is_precise
    }
}
