//! A matrix of terms, and the set that it gives for some ranges.

use super::row::ParametricRow;
use super::size::check_corners;
use super::term::Term;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::LAST_BITS;
use crate::sets::hulls::{Hulls, Vertices};
use crate::sets::intervals::Intervals;
use crate::sets::rows::Rows;
use crate::sets::time::Time;
use crate::sets::total::ANY_TOTAL;
use crate::sets::validation::{
    MOST_ENDS_MISS, RowSums, check_ranges, prepare_discrete_row, prepare_probabilities, shown,
};

/// A matrix of [`Term`]s, which gives a set for any ranges of its parameters.
#[derive(Debug, Clone)]
pub struct Parametric {
    pub(crate) time: Time,
    pub(crate) terms: Rows<Term>,
}

impl Parametric {
    /// Terms with the same source and target add up.
    pub fn new(time: Time, terms: Rows<Term>) -> Self {
        Self { time, terms }
    }

    /// The set in which parameter `i` lies in `ranges[i]`, and each row picks its own values.
    ///
    /// A discrete row must sum to 1 whatever its parameters are. Intervals may take up the rest
    /// only where each parameter is in one transition.
    pub fn set(&self, ranges: &[[f64; 2]]) -> Result<Hulls> {
        check_ranges(ranges)?;
        check_corners(&self.terms, ranges)?;
        let mut base = Rows::empty();
        let mut totals = Vec::with_capacity(self.terms.states());
        let mut vertices = Vertices::new();
        let mut check = TotalsCheck::default();
        for x in 0..self.terms.states() {
            let mut row = ParametricRow::new(self.time, &self.terms, x, ranges)?;
            totals.push(match self.time {
                Time::Continuous => ANY_TOTAL,
                Time::Discrete => check.prepare(x, &mut row)?,
            });
            row.targets.iter().zip(&row.intervals).for_each(|(&y, &entry)| base.push(y, entry));
            base.end_row();
            row.hulls.iter().for_each(|hull| vertices.push_hull(&row.targets, hull));
            vertices.end_state();
        }
        check.precise_rows.check_probabilities()?;
        // Four roundings are within those that every entry is allowed.
        let total_miss = (check.largest_miss > LAST_BITS).then_some(check.largest_miss);
        Ok(Hulls::from_parts(Intervals::with_totals(self.time, base, totals), vertices, total_miss))
    }
}

/// Checks that rows of probabilities sum to 1.
#[derive(Default)]
struct TotalsCheck {
    precise_rows: RowSums,
    /// How far from 1 the total can be, in a row that has nothing to take up the rest.
    largest_miss: f64,
}

impl TotalsCheck {
    /// Checks the row of state `x`, and returns the bounds on the total of its intervals.
    fn prepare(&mut self, x: usize, row: &mut ParametricRow) -> Result<[f64; 2]> {
        if row.targets.is_empty() {
            row.targets.push(x as u32);
            row.intervals.push([1.0; 2]);
        }
        let [least, most] = row.total_range();
        let excess = (most - 1.0).head;
        let shortfall = -(least - 1.0).head;
        let miss = excess.max(shortfall);

        let intervals_take_up_rest = row.interval_width > 0.0
            && row.hulls.is_empty()
            && miss <= row.interval_width + MOST_ENDS_MISS;
        if row.parameter_width == 0.0 || intervals_take_up_rest {
            let sums = &mut self.precise_rows;
            if !row.has_products {
                return prepare_discrete_row(x, &row.targets, &mut row.intervals, sums);
            }
            // Fixing a parameter may pin the rest of its row, which is no mistake.
            return prepare_probabilities(x, &mut row.intervals, sums)
                .map_err(|error| error.in_state(x));
        }
        if row.interval_width > 0.0 {
            let problem = "it mixes parameters with intervals; write the intervals as parameters \
                           too, and the last probability as 1 minus the others";
            return Err(Error::new(ErrorKind::Unsupported, problem).in_state(x));
        }
        if miss <= MOST_ENDS_MISS {
            self.largest_miss = self.largest_miss.max(miss);
            return Ok(ANY_TOTAL);
        }
        let [least, most] = [least.head, most.head].map(shown);
        let problem = format!(
            "its probabilities sum to anything from {least} to {most}; make them sum to 1 for \
             every value of the parameters, as p and 1 - p do"
        );
        Err(Error::new(ErrorKind::RowSum, problem).in_state(x))
    }
}
