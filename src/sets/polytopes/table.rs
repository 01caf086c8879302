//! The table of the simplex method, in integers over one denominator.
//!
//! Each inequality is scaled to integers, and its slack with it. The denominator is then the size
//! of the basis's determinant. By Cramer's rule the numerators are determinants too, so a pivot's
//! division is exact, and no fraction need be reduced.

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
    /// The numerators are for each variable times 2 to this power.
    exponents: Vec<usize>,
}

impl Table {
    /// The table in which the slacks are basic. They come after so many `entries`.
    pub fn of_slacks(entries: usize, inequalities: &[Inequality]) -> Self {
        let variables = entries + inequalities.len();
        let mut exponents = vec![0; entries];
        let mut numerators = Vec::new();
        for (slack, Inequality { weights, .. }) in (entries..).zip(inequalities) {
            checkpoint(RATIONAL_WORK * variables);
            // Weights are sums and products of floats, so their denominators are powers of 2.
            let bits = |weight: &RBig| weight.denominator().trailing_zeros().unwrap_or(0);
            let exponent = weights.iter().map(bits).max().unwrap_or(0);
            let scaled = |weight: &RBig| weight.numerator() << (exponent - bits(weight));
            let mut row: Vec<IBig> = weights.iter().map(scaled).collect();
            row.resize(variables, IBig::ZERO);
            row[slack] = IBig::ONE;
            numerators.push(row);
            exponents.push(exponent);
        }
        Self {
            basic: (entries..variables).collect(),
            numerators,
            denominator: UBig::ONE,
            exponents,
        }
    }

    pub fn entry(&self, row: usize, variable: usize) -> RBig {
        checkpoint(RATIONAL_WORK * self.basic.len());
        RBig::from_parts(self.numerator(row, variable), self.denominator(row))
    }

    fn numerator(&self, row: usize, variable: usize) -> IBig {
        &self.numerators[row][variable] << self.exponents[variable]
    }

    fn denominator(&self, row: usize) -> UBig {
        &self.denominator << self.exponents[self.basic[row]]
    }

    pub fn is_zero(&self, row: usize, variable: usize) -> bool {
        self.numerators[row][variable].is_zero()
    }

    /// Each entry within one rounding, or NaN if underflow or overflow leaves no such float.
    pub fn rounded(&self) -> Vec<Vec<f64>> {
        let rounded = |i: usize, j: usize| {
            if self.is_zero(i, j) {
                return 0.0;
            }
            checkpoint(RATIONAL_WORK);
            let entry = Relaxed::from_parts(self.numerator(i, j), self.denominator(i));
            Some(entry.to_f64().value()).filter(|nearest| nearest.is_normal()).unwrap_or(f64::NAN)
        };
        let row = |i| (0..self.exponents.len()).map(|j| rounded(i, j)).collect();
        (0..self.basic.len()).map(row).collect()
    }

    /// Moves variables outside the basis by their `steps`, and the basic ones with them.
    pub fn shift(&self, values: &mut [RBig], steps: &[(usize, RBig)]) {
        for (i, &basic) in self.basic.iter().enumerate() {
            checkpoint(RATIONAL_WORK * steps.len());
            let fall =
                steps.iter().fold(RBig::ZERO, |sum, (j, step)| sum + step * self.numerator(i, *j));
            values[basic] -= fall / self.denominator(i);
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
        Self { basic, numerators, denominator, exponents: self.exponents.clone() }
    }
}
