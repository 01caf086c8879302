//! The least expectation over a set of initial laws. See Lemma "Initial law".

use crate::numeric::{Enclosure, extremes};
use crate::query::Law;
use crate::sets::{Wanted, minimise_knapsack};

impl Law {
    /// Encloses the least expectation of a function whose values are enclosed by `value`.
    pub(crate) fn least(&self, value: impl Fn(usize) -> Enclosure) -> Enclosure {
        if let [state] = self.states()[..] {
            return value(state);
        }
        let values: Vec<Enclosure> =
            self.states().iter().map(|&state| value(state).without_nan()).collect();
        let mut row = vec![0.0; values.len()];
        let mut least = |costs: Vec<f64>| {
            let mean =
                minimise_knapsack(&self.intervals, self.total, &costs, &mut row, Wanted::Value);
            // The exact least mean lies in this range: see the lemma.
            let used = extremes(costs.iter().zip(&row).filter(|e| *e.1 > 0.0).map(|e| *e.0));
            if used.magnitude() == f64::INFINITY {
                return Enclosure::point(if used.low == f64::NEG_INFINITY {
                    used.low
                } else {
                    used.high
                });
            }
            // Taking out the common part keeps a constant exact, and an availability's nines.
            let mean = mean.value;
            let end = if mean - used.low < used.high - mean { used.low } else { used.high };
            // Values on both sides of 0 may have a mean far smaller than either end.
            let origin =
                if mean.abs() < (mean - end).abs() && used.contains(0.0) { 0.0 } else { end };
            let shifted: Vec<f64> = costs.iter().map(|cost| cost - origin).collect();
            let rest =
                minimise_knapsack(&self.intervals, self.total, &shifted, &mut row, Wanted::Value);
            (Enclosure::point(origin) + rest.enclosure()).meet(used)
        };
        let low = least(values.iter().map(|value| value.low).collect()).low;
        Enclosure::new(low, least(values.iter().map(|value| value.high).collect()).high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_that_is_not_a_number_is_not_replaced_by_the_other_states() {
        let law = Law::new([(0, [0.5; 2]), (1, [0.5; 2])]).unwrap();
        let values = [Enclosure::new(f64::NAN, 1.0), Enclosure::point(1.0)];
        assert_eq!(law.least(|x| values[x]), Enclosure::new(f64::NEG_INFINITY, 1.0));
    }
}
