//! The table of the simplex method, in integers over one denominator.
//!
//! With each inequality scaled to integers, the denominator is the size of the basis's determinant.
//! By Cramer's rule the numerators are determinants too, so a pivot's division is exact, and no
//! fraction need be reduced.

use dashu_int::{IBig, UBig};
use dashu_ratio::{RBig, Relaxed};

use super::program::Inequality;
use crate::runtime::{RATIONAL_WORK, checkpoint};

/// Raising variable `j` by 1 lowers variable `basic[i]` by the [`entry`](Self::entry) at `i`, `j`.
#[derive(Clone)]
pub(super) struct Table {
    pub basic: Vec<usize>,
    numerators: Vec<Vec<IBig>>,
    denominator: UBig,
}

impl Table {
    /// The table in which the slacks are basic. They come after so many `entries`.
    pub fn of_slacks(entries: usize, inequalities: &[Inequality]) -> Self {
        // Weights are sums and products of floats, so their denominators are powers of 2.
        let scale = |inequality: &Inequality| {
            inequality.weights.iter().map(RBig::denominator).max().cloned().unwrap_or(UBig::ONE)
        };
        let denominator: UBig = inequalities.iter().map(scale).product();
        let variables = entries + inequalities.len();
        let row = |(i, inequality): (usize, &Inequality)| {
            checkpoint(RATIONAL_WORK * variables);
            let scaled = |weight: &RBig| weight.numerator() * (&denominator / weight.denominator());
            let mut row: Vec<IBig> = inequality.weights.iter().map(scaled).collect();
            row.resize(variables, IBig::ZERO);
            row[entries + i] = denominator.clone().into();
            row
        };
        let numerators = inequalities.iter().enumerate().map(row).collect();
        Self { basic: (entries..variables).collect(), numerators, denominator }
    }

    pub fn entry(&self, row: usize, variable: usize) -> RBig {
        checkpoint(RATIONAL_WORK * self.basic.len());
        RBig::from_parts(self.numerators[row][variable].clone(), self.denominator.clone())
    }

    pub fn is_zero(&self, row: usize, variable: usize) -> bool {
        self.numerators[row][variable].is_zero()
    }

    /// Each entry within one rounding, or NaN if underflow or overflow leaves no such float.
    pub fn rounded(&self) -> Vec<Vec<f64>> {
        let rounded = |numerator: &IBig| {
            checkpoint(RATIONAL_WORK);
            let entry = Relaxed::from_parts(numerator.clone(), self.denominator.clone());
            let nearest = entry.to_f64().value();
            if nearest.is_normal() || numerator.is_zero() { nearest } else { f64::NAN }
        };
        self.numerators.iter().map(|row| row.iter().map(rounded).collect()).collect()
    }

    /// Moves variables outside the basis by their `steps`, and the basic ones with them.
    pub fn shift(&self, values: &mut [RBig], steps: &[(usize, RBig)]) {
        for (&basic, row) in self.basic.iter().zip(&self.numerators) {
            checkpoint(RATIONAL_WORK * steps.len());
            let fall = steps.iter().fold(RBig::ZERO, |sum, (j, step)| sum + step * &row[*j]);
            values[basic] -= fall / &self.denominator;
        }
        steps.iter().for_each(|(j, step)| values[*j] += step);
    }

    /// The table in which the variable `entering` replaces that of the row `leaving`.
    pub fn pivot(&self, leaving: usize, entering: usize) -> Self {
        let pivot_row = &self.numerators[leaving];
        let pivot = &pivot_row[entering];
        let (sign, denominator) = pivot.clone().into_parts();
        let updated = |(i, row): (usize, &Vec<IBig>)| {
            let entry = |(own, in_pivot_row): (&IBig, &IBig)| {
                checkpoint(RATIONAL_WORK);
                if i == leaving {
                    return own.clone() * sign;
                }
                (own * pivot - in_pivot_row * &row[entering]) / &self.denominator * sign
            };
            row.iter().zip(pivot_row).map(entry).collect()
        };
        let numerators = self.numerators.iter().enumerate().map(updated).collect();
        let mut basic = self.basic.clone();
        basic[leaving] = entering;
        Self { basic, numerators, denominator }
    }
}
