//! The transitions that can happen at all, and a set that is kept to them.

use super::set::Intervals;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::Enclosure;
use crate::numeric::rounding::sets::STORED_ROW_ROUNDING;
use crate::sets::row_set::RowSet;
use crate::sets::rows::Rows;
use crate::sets::time::Time;
use crate::sets::total::{ANY_TOTAL, UNIT_TOTAL};

pub(super) const NOT_ALLOWED: &str = "it happens, but isn't among the allowed ones; add it to them";

/// The distinct targets of each state, in order. A step may always stay put, and a jump never does.
pub(super) fn allowed_targets(
    time: Time,
    states: usize,
    pairs: &[(usize, usize)],
) -> Result<Rows<()>> {
    if let Some((x, y)) = pairs.iter().find(|&&(x, y)| x.max(y) >= states) {
        return Err(Error::new(
            ErrorKind::Mismatch,
            format!("the allowed {x} -> {y} leaves the {states} states, which count from 0"),
        ));
    }
    let mut pairs: Vec<_> = pairs.iter().copied().chain((0..states).map(|x| (x, x))).collect();
    pairs.retain(|&(x, y)| time.has_effect(x, y));
    pairs.sort_unstable();
    pairs.dedup();
    Rows::new(states, pairs.into_iter().map(|(x, y)| (x, y, ())))
}

impl Intervals {
    /// The same set, but mass that may go anywhere can only stay put, or follow one of the `allowed`
    /// pairs of a source and a target. It is an error if the set lists any other transition.
    ///
    /// The result holds every such matrix. For an estimated or a contaminated set it holds no
    /// others, apart from rounding. See Lemma "Allowed transitions".
    pub fn with_allowed(self, allowed: &[(usize, usize)]) -> Result<Self> {
        let (time, states) = (self.time(), self.states());
        let allowed = allowed_targets(time, states, allowed)?;
        let mut rows = Rows::empty();
        let mut totals = Vec::with_capacity(states);
        for x in 0..states {
            let (targets, _) = allowed.row(x);
            let mut own = vec![Enclosure::ZERO; targets.len()];
            let mut free = Enclosure::ZERO;
            for (y, ends) in self.rows.iter(x) {
                let entry = match targets.binary_search(&(y as u32)) {
                    Ok(at) => &mut own[at],
                    Err(_) if y == states => &mut free,
                    Err(_) => {
                        let error = Error::new(ErrorKind::Mismatch, NOT_ALLOWED);
                        return Err(error.on_transition(x, y));
                    }
                };
                *entry = *entry + holding_exact(ends);
            }
            let mut total = self.total(x);
            if free.high == 0.0 {
                self.rows.iter(x).for_each(|(y, ends)| rows.push(y as u32, ends));
            } else {
                for (&y, &entry) in targets.iter().zip(&own) {
                    rows.push(y, [entry.low, (entry + free).high]);
                }
                let most = own.iter().fold(free, |sum, &entry| sum + entry).high;
                total = match time {
                    Time::Discrete => UNIT_TOTAL,
                    Time::Continuous if targets.len() < 2 => ANY_TOTAL,
                    Time::Continuous => [0.0, most],
                };
            }
            rows.end_row();
            totals.push(total);
        }
        Ok(Self::with_totals(time, rows, totals))
    }
}

/// Holds the exact ends for which stored ones stand.
fn holding_exact([low, high]: [f64; 2]) -> Enclosure {
    let stored_error = STORED_ROW_ROUNDING;
    let ends = Enclosure::new(low, high)
        .product_with(Enclosure::new(1.0 - stored_error, 1.0 + stored_error));
    Enclosure::new(ends.low.max(0.0), ends.high)
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;
    use crate::numeric::testing::exact;

    #[test]
    fn the_ends_and_the_total_hold_those_of_the_counts_in_rationals() {
        for time_spent in [3.0, 7.0, 0.1, 49.0, 1e-3, 11.0] {
            let counts = Rows::new(4, [(0, 1, 5.0), (0, 2, 1.0)]).unwrap();
            let set = Intervals::estimated_rates(counts, &[time_spent; 4], 2.0).unwrap();
            let set = set.with_allowed(&[(0, 2), (0, 1), (0, 3), (0, 1)]).unwrap();
            let rate = |count: u32| RBig::from(count) / exact(time_spent);
            assert_eq!((set.targets(0), set.targets(1)), (&[1, 2, 3][..], &[][..]));
            for (&[low, high], count) in set.rows.row(0).1.iter().zip([5, 1, 0]) {
                assert!(exact(low) <= rate(count) && rate(count + 2) <= exact(high));
            }
            let most = set.total(0)[1];
            assert!(exact(most * (1.0 - 1e-14)) < rate(8) && rate(8) <= exact(most));
        }
    }
}
