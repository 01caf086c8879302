//! BiCGSTAB (van der Vorst 1992), for any linear map. The letters are the method's usual ones.

use std::array::from_fn;

use crate::numeric::{Lanes, vectorised};
use crate::runtime::Halting;

/// How far one call reduces the residual, at most.
const REDUCTION: f64 = 1e-12;

/// 2³² over the golden ratio. Its multiples, modulo 2³², are spread evenly.
const GOLDEN: u32 = 0x9E37_79B9;

/// When a residual is small enough: once this measure of its entries, each times its weight, is 1.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Norm {
    Sum,
    Largest,
}

/// What an iteration aims for, and how long it may take.
#[derive(Clone, Copy)]
pub(super) struct Aim<'a> {
    pub weights: &'a [f64],
    pub norm: Norm,
    pub most_products: usize,
}

/// How an iteration has ended.
#[derive(Clone, Copy)]
pub(super) struct Iterated {
    pub products: usize,
    pub converged: bool,
}

/// Adds to `z` a solution for the right-hand side `r`, and leaves there the residual. `apply`
/// writes the image of a vector.
pub(super) fn bicgstab(
    mut apply: impl FnMut(&[f64], &mut [f64]) -> Halting,
    aim: Aim,
    r: &mut [f64],
    z: &mut [f64],
) -> Halting<Iterated> {
    let weights = aim.weights;
    let size = |r: &[f64]| aim.norm.of(weights, r);
    let first_size = size(r);
    let goal = (REDUCTION * first_size).max(1.0);
    let mut ended = Iterated { products: 0, converged: first_size <= goal };
    if ended.converged {
        return Ok(ended);
    }
    // In this unit no square overflows.
    let unit = 1.0 / first_size;
    let dot =
        |a: &[f64], b: &[f64]| sum_of([weights, a, b], |[w, a, b]| (w * a * unit) * (w * b * unit));
    // An irregular shadow vector avoids the breakdowns that a symmetric chain causes.
    let irregular = |x: u32| 0.5 + f64::from(x.wrapping_mul(GOLDEN)) / f64::from(u32::MAX);
    let shadow: Vec<f64> =
        weights.iter().zip(0..).map(|(weight, x)| weight * irregular(x)).collect();
    let shadowed = |a: &[f64]| sum_of([&shadow, a], |[shadow, a]| shadow * a);

    let [mut p, mut v, mut t] = [(); 3].map(|()| vec![0.0; z.len()]);
    let [mut rho, mut alpha, mut omega] = [1.0; 3];
    while !ended.converged && ended.products < aim.most_products {
        // A step of the biconjugate gradient method.
        let previous_rho = std::mem::replace(&mut rho, shadowed(r));
        let beta = (rho / previous_rho) * (alpha / omega);
        let beta = if ended.products == 0 { 0.0 } else { beta };
        p.iter_mut().zip(&*r).zip(&v).for_each(|((p, r), v)| *p = r + beta * (*p - omega * v));
        apply(&p, &mut v)?;
        alpha = rho / shadowed(&v);
        if !alpha.is_finite() {
            break;
        }
        add_multiple(z, alpha, &p);
        add_multiple(r, -alpha, &v);
        ended = Iterated { products: ended.products + 1, converged: size(r) <= goal };
        if ended.converged {
            break;
        }
        // A step that minimises the residual.
        apply(r, &mut t)?;
        omega = dot(&t, r) / dot(&t, &t);
        if !omega.is_finite() {
            break;
        }
        add_multiple(z, omega, r);
        add_multiple(r, -omega, &t);
        ended = Iterated { products: ended.products + 1, converged: size(r) <= goal };
    }
    Ok(ended)
}

impl Norm {
    /// It is NaN if an entry is.
    pub(super) fn of(self, weights: &[f64], vector: &[f64]) -> f64 {
        let term = |[weight, entry]: [Lanes; 2]| (weight * entry).abs();
        let [sums, largest] =
            fold_lanes([weights, vector], [Lanes::ZERO; 2], |[sum, largest], entries| {
                [sum + term(entries), largest.max(term(entries))]
            });
        let sum = sums.total();
        if self == Self::Sum || sum.is_nan() {
            sum
        } else {
            largest.0.into_iter().fold(0.0, f64::max)
        }
    }
}

pub(super) fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term),
    );
}

#[inline(always)]
fn sum_of<const N: usize>(vectors: [&[f64]; N], term: impl Fn([Lanes; N]) -> Lanes) -> f64 {
    fold_lanes(vectors, Lanes::ZERO, |sum, entries| sum + term(entries)).total()
}

/// Folds the entries of some `vectors` of one length, which are padded with zeros.
#[inline(always)]
fn fold_lanes<const N: usize, T>(
    vectors: [&[f64]; N],
    first: T,
    next: impl Fn(T, [Lanes; N]) -> T,
) -> T {
    let split = vectors.map(<[f64]>::as_chunks::<{ Lanes::COUNT }>);
    let rest = split.map(|(_, rest)| Lanes(from_fn(|i| rest.get(i).copied().unwrap_or(0.0))));
    vectorised(
        #[inline(always)]
        || {
            let mut folded = next(first, rest);
            for i in 0..split[0].0.len() {
                folded = next(folded, from_fn(|vector| Lanes(split[vector].0[i])));
            }
            folded
        },
    )
}
