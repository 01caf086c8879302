//! Gauss-Seidel sweeps, sped up by a Krylov method.
//!
//! With the matrix split as `D - L - U`, a sweep takes `z` to `(D - L)⁻¹ (b + U z)`. The residual
//! that it leaves is `U` times the change that it has made.

use super::bicgstab::{Aim, Iterated, add_multiple, bicgstab};
use super::levels::Levels;
use crate::runtime::{Halting, Runtime};
use crate::sets::Rows;

/// The equations `(exit - Q) z = b`.
#[derive(Clone, Copy)]
pub(super) struct Sweeps<'a> {
    pub rates: &'a Rows<f64>,
    pub exit: f64,
    /// One over the diagonal.
    pub stays: &'a [f64],
    pub runtime: &'a Runtime<'a>,
}

impl Sweeps<'_> {
    fn sweep(&self, b: impl Fn(usize) -> f64, z: &mut [f64]) -> Halting {
        for (x, stay) in self.stays.iter().enumerate() {
            z[x] = self.rates.iter(x).fold(b(x), |sum, (y, rate)| sum + rate * z[y]) * stay;
        }
        self.count()
    }

    fn count(&self) -> Halting {
        self.runtime.count(1);
        self.runtime.spend(self.rates.stored() + self.stays.len())
    }

    /// For each state, how much a sweep's change there weighs in the residual that it leaves, if
    /// the equations have the given `weights`.
    pub fn weights_of_changes(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; weights.len()];
        for (x, weight) in weights.iter().enumerate() {
            self.rates
                .iter(x)
                .filter(|&(y, _)| y > x)
                .for_each(|(y, rate)| sums[y] += weight * rate);
        }
        sums
    }

    /// Improves `z` by a Krylov method on the fixed point of a sweep, which needs no other product
    /// with the matrix. The weights of the `aim` are those of changes.
    pub fn solve(&self, b: &[f64], aim: Aim, z: &mut [f64]) -> Halting<Iterated> {
        let mut change = z.to_vec();
        self.sweep(|x| b[x], &mut change)?;
        add_multiple(&mut change, -1.0, z);
        let taken_by_sweep = |direction: &[f64], image: &mut [f64]| {
            image.copy_from_slice(direction);
            self.sweep(|_| 0.0, image)?;
            image.iter_mut().zip(direction).for_each(|(swept, before)| *swept = before - *swept);
            Ok(())
        };
        let iterated = bicgstab(taken_by_sweep, aim, &mut change, z)?;
        add_multiple(z, 1.0, &change);
        Ok(Iterated { products: iterated.products + 1, ..iterated })
    }

    /// Finds `z` by a Krylov method whose preconditioner sweeps, corrects on the `levels`, and
    /// sweeps again. The weights of the `aim` are those of the equations.
    pub fn solve_on(
        &self,
        levels: &Levels,
        b: &[f64],
        aim: Aim,
        z: &mut [f64],
    ) -> Halting<Iterated> {
        let precondition = |b: &[f64], z: &mut [f64]| {
            z.fill(0.0);
            self.sweep(|x| b[x], z)?;
            levels.correct(self.rates, self.exit, b, z);
            self.count()?;
            self.sweep(|x| b[x], z)
        };
        let apply = |direction: &[f64], image: &mut [f64]| {
            precondition(direction, z)?;
            for (x, image) in image.iter_mut().enumerate() {
                let flows: f64 = self.rates.iter(x).map(|(y, rate)| rate * (z[x] - z[y])).sum();
                *image = flows + self.exit * z[x];
            }
            self.count()
        };
        let mut preconditioned = vec![0.0; b.len()];
        let iterated = bicgstab(apply, aim, &mut b.to_vec(), &mut preconditioned)?;
        precondition(&preconditioned, z)?;
        Ok(Iterated { products: iterated.products + 1, ..iterated })
    }
}
