//! The least value of a long row without rationals: Lemma "Verified corner".
//!
//! The multipliers of a guessed corner bound the value from below, by weak duality. The corner
//! bounds it from above, once it is proved to exist. All of it is in enclosure arithmetic.

use dashu_ratio::RBig;

use super::guess::{RoughCorner, Status};
use super::program::{Inequality, Program, exact, rounded};
use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::sets::estimate::Estimate;
use crate::sets::speed::MOST_LOSS;

/// The most by which an approximate inverse may miss, in the maximum norm.
const MOST_INVERSE_MISS: f64 = 0.5;

/// A program in floats.
pub(super) struct EnclosedProgram {
    /// The interval of each entry as it was given, which is exact, and as it is widened.
    intervals: Vec<Enclosure>,
    widened_intervals: Vec<Enclosure>,
    conditions: Vec<Condition>,
    faint: f64,
}

/// An inequality.
struct Condition {
    /// Each holds the given weight and the widened one.
    weights: Vec<Enclosure>,
    /// The values that the weighted sum may take.
    allowed: Enclosure,
}

/// A condition that a corner meets with equality.
struct Binding<'a> {
    slack: usize,
    weights: &'a [Enclosure],
    sum: f64,
    /// It isn't negative if `sum` is only the greatest allowed, nor positive if only the least.
    multiplier: f64,
}

impl EnclosedProgram {
    pub fn new(given: &Program) -> Self {
        let widened = given.widened();
        let intervals = |program: &Program| {
            program.intervals.iter().map(|[low, high]| enclosed(low).hull(enclosed(high))).collect()
        };
        let condition = |(given, widened): (&Inequality, &Inequality)| {
            let weights = given.weights.iter().zip(&widened.weights);
            Condition {
                weights: weights.map(|(a, b)| enclosed(a).hull(enclosed(b))).collect(),
                allowed: Enclosure::new(given.least.unwrap_or(f64::NEG_INFINITY), given.bound),
            }
        };
        Self {
            intervals: intervals(given),
            widened_intervals: intervals(&widened),
            conditions: given
                .inequalities
                .iter()
                .zip(&widened.inequalities)
                .map(condition)
                .collect(),
            faint: given.faint(),
        }
    }

    /// The least value for finite `costs`, if the `guess` proves it closely. `row` gets the guess.
    pub fn least(&self, guess: &RoughCorner, costs: &[f64], row: &mut [f64]) -> Option<Estimate> {
        for (j, (mass, ends)) in row.iter_mut().zip(&self.intervals).enumerate() {
            *mass = match guess.statuses[j] {
                Status::Low => ends.low,
                Status::High => ends.high,
                Status::Basic => ends.low + guess.room[j][0],
            };
        }
        let least = self.enclose(guess, costs, row)?;
        let rough = Estimate::dot(row, costs);
        let error = size(least - Enclosure::point(rough.value));
        (error.is_finite() && error <= MOST_LOSS * rough.error)
            .then_some(Estimate { error, ..rough })
    }

    /// Encloses the least value, from a `row` near the corner of the `guess`.
    pub fn enclose(&self, guess: &RoughCorner, costs: &[f64], row: &[f64]) -> Option<Enclosure> {
        let mut numbers = guess.table.iter().chain(&guess.slopes).chain(row);
        if !numbers.all(|number| number.is_finite()) {
            return None;
        }
        let binding = self.binding(guess);
        let corner = self.corner(guess, &binding, row)?;
        let reduced_cost = |(j, &cost): (usize, &f64)| {
            let terms = binding.iter().map(|each| each.weights[j].times(each.multiplier));
            Enclosure::point(cost) + sum(terms)
        };
        let reduced_costs: Vec<Enclosure> = costs.iter().enumerate().map(reduced_cost).collect();
        let constant =
            sum(binding.iter().map(|each| Enclosure::point(each.sum).times(each.multiplier)));
        let value_over = |entries: &[Enclosure]| dot(&reduced_costs, entries) - constant;
        Some(Enclosure::new(value_over(&self.widened_intervals).low, value_over(&corner).high))
    }

    fn binding(&self, guess: &RoughCorner) -> Vec<Binding<'_>> {
        let slacks = (self.intervals.len()..).zip(&self.conditions);
        let binding = slacks.filter_map(|(slack, Condition { weights, allowed })| {
            let slope = guess.slopes[slack];
            let (sum, multiplier) = match guess.statuses[slack] {
                Status::Basic => return None,
                _ if allowed.low == allowed.high => (allowed.high, slope),
                Status::High if allowed.low.is_finite() => (allowed.low, slope.min(0.0)),
                _ => (allowed.high, slope.max(0.0)),
            };
            Some(Binding { slack, weights, sum, multiplier })
        });
        binding.collect()
    }

    /// Encloses a row of the given polytope near `row`, which meets the `binding` conditions with
    /// equality and has no faint entry.
    fn corner(
        &self,
        guess: &RoughCorner,
        binding: &[Binding],
        row: &[f64],
    ) -> Option<Vec<Enclosure>> {
        let mut corner: Vec<Enclosure> = row.iter().copied().map(Enclosure::point).collect();
        let residuals: Vec<Enclosure> = binding
            .iter()
            .map(|each| Enclosure::point(each.sum) - dot(each.weights, &corner))
            .collect();
        // The basic entries' rows hold an approximate inverse, in the binding slacks' columns.
        let basic: Vec<(usize, &[f64])> = guess.rows().filter(|&(j, _)| j < row.len()).collect();
        if basic.len() != binding.len() {
            return None;
        }
        let mut largest_correction: f64 = 0.0;
        for &(own, inverse) in &basic {
            checkpoint(basic.len() * basic.len());
            let inverse: Vec<f64> = binding.iter().map(|each| inverse[each.slack]).collect();
            let miss = |&(j, _): &(usize, &[f64])| {
                let product = weighted(binding.iter().map(|each| each.weights[j]), &inverse);
                Enclosure::point(size(Enclosure::point(f64::from(j == own)) - product))
            };
            if size(sum(basic.iter().map(miss))) > MOST_INVERSE_MISS {
                return None;
            }
            let correction = weighted(residuals.iter().copied(), &inverse);
            largest_correction = largest_correction.max(size(correction));
        }
        let corner_error = largest_correction / (1.0 - MOST_INVERSE_MISS);
        for &(j, _) in &basic {
            corner[j] = corner[j] + Enclosure::new(-corner_error, corner_error);
        }
        self.holds(&corner, guess).then_some(corner)
    }

    /// Whether all of `corner` is within the intervals and the conditions that don't bind, and is
    /// nowhere faint.
    fn holds(&self, corner: &[Enclosure], guess: &RoughCorner) -> bool {
        let is_within = |part: Enclosure, whole: Enclosure| {
            whole.contains(part.low) && whole.contains(part.high)
        };
        let fits = |(&mass, &ends): (&Enclosure, &Enclosure)| {
            let may_be_faint = ends.low == 0.0 && mass.high > 0.0 && mass.low < self.faint;
            is_within(mass, ends) && !may_be_faint
        };
        let mut loose = (self.conditions.iter().zip(&guess.statuses[corner.len()..]))
            .filter(|&(_, &status)| status == Status::Basic);
        corner.iter().zip(&self.intervals).all(fits)
            && loose
                .all(|(condition, _)| is_within(dot(&condition.weights, corner), condition.allowed))
    }
}

fn enclosed(value: &RBig) -> Enclosure {
    let nearest = rounded(value);
    if exact(nearest) == *value {
        return Enclosure::point(nearest);
    }
    Enclosure::new(nearest.next_down(), nearest.next_up())
}

/// Infinite if an end is NaN.
fn size(value: Enclosure) -> f64 {
    value.without_nan().magnitude()
}

fn weighted(terms: impl Iterator<Item = Enclosure>, factors: &[f64]) -> Enclosure {
    sum(terms.zip(factors).map(|(term, &factor)| term.times(factor)))
}

fn sum(terms: impl Iterator<Item = Enclosure>) -> Enclosure {
    terms.fold(Enclosure::ZERO, |sum, term| sum + term)
}

/// The `entries` must be finite.
fn dot(weights: &[Enclosure], entries: &[Enclosure]) -> Enclosure {
    checkpoint(weights.len());
    sum(weights.iter().zip(entries).map(|(weight, &Enclosure { low, high })| {
        if low == high { weight.times(low) } else { weight.times(low).hull(weight.times(high)) }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rational_lies_in_its_enclosure_whichever_way_it_rounds() {
        for value in [RBig::ONE / RBig::from(3), -RBig::ONE / RBig::from(3)] {
            let Enclosure { low, high } = enclosed(&value);
            assert!(exact(low) < value && value < exact(high));
        }
    }
}
