//! BiCGSTAB (van der Vorst 1992), preconditioned by incomplete factors.

use std::ops::ControlFlow;

use super::elimination::Factors;
use super::system::LinearSystem;
use crate::runtime::{Halting, Runtime};

/// How far one call reduces the residual, at most.
const REDUCTION: f64 = 1e-11;

/// The passes without a new best residual after which a call gives up.
const PATIENCE: usize = 600;

/// A squared residual is a new best if it is below this part of the last one.
const PROGRESS: f64 = 0.5;

/// The part of an equation's allowed residual that a call aims for.
const AIM: f64 = 0.5;

/// Its multiples, modulo 1, are spread evenly and never repeat.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let sums = a
        .iter()
        .zip(b)
        .fold([0.0; 4], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub(super) struct KrylovSolution {
    pub values: Vec<f64>,
    /// How many products with the matrix it took, if it converged.
    pub passes: Option<usize>,
}

/// The equations, each divided by its total rate.
struct ScaledSystem<'a> {
    system: &'a LinearSystem,
    factors: &'a Factors,
    totals: Vec<f64>,
    runtime: &'a Runtime<'a>,
}

impl ScaledSystem<'_> {
    /// Writes the preconditioned `direction` to `step`, and its product with the matrix to `image`.
    fn apply(&self, direction: &[f64], step: &mut [f64], image: &mut [f64]) -> Halting {
        let Self { system, totals, .. } = self;
        for (unscaled, (entry, total)) in image.iter_mut().zip(direction.iter().zip(totals)) {
            *unscaled = entry * total;
        }
        self.factors.solve(image, step);
        for (x, image) in image.iter_mut().enumerate() {
            let flows = system.rates.iter(x).map(|(y, rate)| rate * (step[x] - step[y]));
            *image = (flows.sum::<f64>() + system.exits[x] * step[x]) / totals[x];
        }
        self.runtime.count(1);
        self.runtime.spend(2 * system.size())
    }
}

/// The solution so far, with its scaled residual.
struct Approximation {
    values: Vec<f64>,
    residual: Vec<f64>,
    allowed: Vec<f64>,
    /// The first residual was divided by this, so that its largest entry is 1.
    size: f64,
    passes: usize,
    best_norm: f64,
    passes_since_best: usize,
    converged: bool,
}

impl Approximation {
    fn new(mut residual: Vec<f64>, allowed: &[f64], totals: &[f64]) -> Self {
        let sizes = residual.iter().zip(totals).map(|(entry, total)| entry.abs() / total);
        let size = sizes.fold(0.0, f64::max);
        residual.iter_mut().zip(totals).for_each(|(entry, total)| *entry = *entry / total / size);
        let scaled = |(allowed, total): (&f64, &f64)| (AIM * allowed / total / size).max(REDUCTION);
        Self {
            values: vec![0.0; residual.len()],
            allowed: allowed.iter().zip(totals).map(scaled).collect(),
            residual,
            size,
            passes: 0,
            best_norm: f64::INFINITY,
            passes_since_best: 0,
            converged: false,
        }
    }

    /// Moves by `length` times `step`, whose product with the matrix is `image`. Breaks if the
    /// iteration has converged, broken down or stalled.
    fn advance(&mut self, length: f64, step: &[f64], image: &[f64]) -> ControlFlow<()> {
        if !length.is_finite() {
            return ControlFlow::Break(());
        }
        let size = self.size;
        self.values.iter_mut().zip(step).for_each(|(value, step)| *value += length * step * size);
        self.residual.iter_mut().zip(image).for_each(|(entry, image)| *entry -= length * image);
        self.passes += 1;
        self.passes_since_best += 1;
        let norm = dot(&self.residual, &self.residual);
        if norm < PROGRESS * self.best_norm {
            self.best_norm = norm;
            self.passes_since_best = 0;
        }
        self.converged = self.residual.iter().zip(&self.allowed).all(|(r, most)| r.abs() <= *most);
        if self.converged || self.passes_since_best > PATIENCE {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}

/// Solves the `system` for the right-hand side `b`, aiming for the `allowed` residual in each
/// equation. The `factors` must be in the natural order. The letters are the method's usual ones.
pub(super) fn solve(
    system: &LinearSystem,
    factors: &Factors,
    b: Vec<f64>,
    allowed: &[f64],
    runtime: &Runtime,
) -> Halting<KrylovSolution> {
    let states = b.len();
    let total_rate = |x: usize| system.exits[x] + system.rates.row(x).1.iter().sum::<f64>();
    let scaled =
        ScaledSystem { system, factors, totals: (0..states).map(total_rate).collect(), runtime };
    let mut iterate = Approximation::new(b, allowed, &scaled.totals);
    // A fixed, irregular shadow vector avoids the breakdowns that a sparse right-hand side causes.
    let shadow: Vec<f64> = (0..states).map(|x| 0.5 + (x as f64 * GOLDEN_RATIO).fract()).collect();
    let [mut p, mut v, mut t, mut step] = [(); 4].map(|()| vec![0.0; states]);
    let [mut rho, mut alpha, mut omega] = [1.0; 3];
    loop {
        // A step of the biconjugate gradient method.
        let previous_rho = std::mem::replace(&mut rho, dot(&shadow, &iterate.residual));
        let beta = (rho / previous_rho) * (alpha / omega);
        for (p, (r, v)) in p.iter_mut().zip(iterate.residual.iter().zip(&v)) {
            *p = r + beta * (*p - omega * v);
        }
        scaled.apply(&p, &mut step, &mut v)?;
        alpha = rho / dot(&shadow, &v);
        if iterate.advance(alpha, &step, &v).is_break() {
            break;
        }
        // A step that minimises the residual.
        scaled.apply(&iterate.residual, &mut step, &mut t)?;
        omega = dot(&t, &iterate.residual) / dot(&t, &t);
        if iterate.advance(omega, &step, &t).is_break() {
            break;
        }
    }
    Ok(KrylovSolution {
        values: iterate.values,
        passes: iterate.converged.then_some(iterate.passes),
    })
}
