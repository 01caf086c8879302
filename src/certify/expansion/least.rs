//! The least value of a polynomial on its box, by branch and bound. See Lemma "Least of a polynomial".

use std::collections::BinaryHeap;

use super::minorant::Minorant;
use super::monomials::{Monomials, Power};
use super::step::{lower_by, norm};
use crate::numeric::rounding::homogeneous::polynomial_error;
use crate::numeric::{LeastFirst, UNDERFLOW};
use crate::runtime::checkpoint;

/// When the search may end. Its bound is valid whenever it does.
#[derive(Clone, Copy)]
pub(crate) struct LeastEffort {
    /// A bound of this much needs no more work.
    pub enough: f64,
    /// Nor does one that is this close to a value, or this part of that value's way to `enough`.
    pub precision: f64,
    pub part_of_shortfall: f64,
    /// The most work while the bound may yet be enough, and once a lower value has been found.
    pub most_work: f64,
    pub most_work_in_vain: f64,
}

pub(crate) struct LeastOfMinorant {
    /// No more than the polynomial anywhere on the box.
    pub bound: f64,
    /// The variables at the lowest point that was found, and about the value there.
    pub point: Vec<f64>,
    pub value: f64,
    /// About the multiplications that it took.
    pub work: f64,
}

/// A part of the box, with a polynomial in variables of its own whose least value is no greater.
#[derive(Clone)]
struct Patch {
    coefficients: Vec<f64>,
    /// For each variable, the centre of its range in the whole box, and half its width.
    axes: Vec<[f64; 2]>,
    /// The variable whose terms the bound treats worst.
    roughest: usize,
}

/// The work of a patch, for each variable of each monomial.
const POWER_WORK: usize = 10;

impl Minorant {
    pub fn least(&self, effort: LeastEffort) -> LeastOfMinorant {
        let monomials = &*self.monomials;
        let variables = monomials.variables();
        let powers: usize = (0..monomials.count()).map(|i| monomials.powers(i).len()).sum();
        let mut found = LeastOfMinorant {
            bound: f64::NEG_INFINITY,
            point: vec![0.0; variables],
            value: self.coefficients[0],
            work: 0.0,
        };
        let mut open = BinaryHeap::new();
        let mut add = |mut patch: Patch, open: &mut BinaryHeap<_>| {
            checkpoint(POWER_WORK * powers);
            found.work += (POWER_WORK * powers) as f64;
            patch.fix_monotone(monomials);
            let (bound, point) = patch.bound_terms(monomials);
            let value = patch.value_at(&point, monomials);
            if value < found.value {
                let in_whole = |(&[centre, radius], z): (&[f64; 2], f64)| centre + radius * z;
                found.point = patch.axes.iter().zip(point).map(in_whole).collect();
                found.value = value;
            }
            open.push(LeastFirst { bound, item: patch });
            (found.value, found.work)
        };
        let coefficients = self.coefficients.clone();
        let whole = Patch { coefficients, axes: vec![[0.0, 1.0]; variables], roughest: 0 };
        let (mut value, mut work) = add(whole, &mut open);
        let bound = loop {
            let least = open.pop().expect("each patch that is taken leaves two");
            let precision =
                effort.precision.max(effort.part_of_shortfall * (effort.enough - value));
            let is_close = least.bound >= effort.enough.min(value - precision);
            let most_work =
                if value < effort.enough { effort.most_work_in_vain } else { effort.most_work };
            if is_close || work > most_work || variables == 0 || !least.bound.is_finite() {
                break least.bound;
            }
            for centre in [-0.5, 0.5] {
                let mut half = least.item.clone();
                half.substitute(half.roughest, [centre, 0.5], monomials);
                (value, work) = add(half, &mut open);
            }
        };
        LeastOfMinorant { bound, ..found }
    }
}

impl Patch {
    /// Puts `centre + radius * z` in the place of a `variable`. The two are 0, 1/2 or 1 in size, and
    /// their sizes sum to 1.
    fn substitute(&mut self, variable: usize, [centre, radius]: [f64; 2], monomials: &Monomials) {
        let size = norm(&self.coefficients);
        let power_in = |monomial: usize| {
            monomials.powers(monomial).iter().find(|power| power.variable == variable)
        };
        // Each monomial gives only to earlier ones, which have had their turn.
        for monomial in 1..monomials.count() {
            let Some(&Power { exponent, .. }) = power_in(monomial) else { continue };
            let coefficient = std::mem::take(&mut self.coefficients[monomial]);
            let (mut receiver, mut binomial) = (monomial, 1.0);
            for taken in 0..=exponent {
                let weight =
                    binomial * centre.powi(taken as i32) * radius.powi((exponent - taken) as i32);
                self.coefficients[receiver] += weight * coefficient;
                receiver = power_in(receiver).map_or(0, |power| power.lowered);
                binomial = binomial * (exponent - taken) as f64 / (taken + 1) as f64;
            }
        }
        let rounding_error = polynomial_error(monomials.degree()) * size;
        lower_by(&mut self.coefficients, rounding_error + UNDERFLOW);
        let [old_centre, old_radius] = self.axes[variable];
        self.axes[variable] = [old_centre + old_radius * centre, old_radius * radius];
    }

    /// Fixes each variable whose derivative keeps one sign at its lower end.
    fn fix_monotone(&mut self, monomials: &Monomials) {
        let variables = monomials.variables();
        loop {
            let mut bends = vec![0.0; variables];
            for (monomial, coefficient) in self.coefficients.iter().enumerate().skip(variables + 1)
            {
                for power in monomials.powers(monomial) {
                    bends[power.variable] += power.exponent as f64 * coefficient.abs();
                }
            }
            let bend_inflation = 1.0 + polynomial_error(monomials.count());
            let end = |variable: usize| {
                let slope = self.coefficients[variable + 1];
                let is_monotone = slope.abs() > bends[variable] * bend_inflation + UNDERFLOW;
                is_monotone.then_some((variable, -slope.signum()))
            };
            let ends: Vec<(usize, f64)> = (0..variables).filter_map(end).collect();
            if ends.is_empty() {
                return;
            }
            ends.into_iter().for_each(|(i, end)| self.substitute(i, [end, 0.0], monomials));
        }
    }

    /// Bounds each variable's parabola exactly, and every other term by itself. Returns the sum,
    /// and the point at which the parabolas are least.
    fn bound_terms(&mut self, monomials: &Monomials) -> (f64, Vec<f64>) {
        let variables = monomials.variables();
        let mut curvatures = vec![0.0; variables];
        let mut roughness = vec![0.0; variables];
        let mut sum = 0.0;
        for (monomial, &coefficient) in self.coefficients.iter().enumerate().skip(variables + 1) {
            match monomials.powers(monomial) {
                &[Power { variable, exponent: 2, .. }] => curvatures[variable] = coefficient,
                powers => {
                    let is_square = powers.iter().all(|power| power.exponent % 2 == 0);
                    sum += if is_square { coefficient.min(0.0) } else { -coefficient.abs() };
                    for power in powers {
                        roughness[power.variable] += power.exponent as f64 * coefficient.abs();
                    }
                }
            }
        }
        let mut point = Vec::with_capacity(variables);
        for (&slope, curvature) in self.coefficients[1..].iter().zip(curvatures) {
            let is_inside = 2.0 * curvature > slope.abs();
            let z = if is_inside { -slope / (2.0 * curvature) } else { -slope.signum() };
            sum += z * (slope + curvature * z);
            point.push(z);
        }
        let mut bound = [self.coefficients[0] + sum];
        let rounding_error = polynomial_error(monomials.count()) * norm(&self.coefficients);
        lower_by(&mut bound, rounding_error + UNDERFLOW);
        let by_roughness = |&i: &usize, &j: &usize| roughness[i].total_cmp(&roughness[j]);
        self.roughest = (0..variables).max_by(by_roughness).unwrap_or(0);
        (bound[0].max(f64::NEG_INFINITY), point)
    }

    fn value_at(&self, point: &[f64], monomials: &Monomials) -> f64 {
        let mut at_point = vec![1.0; monomials.count()];
        for monomial in 1..monomials.count() {
            let Power { variable, lowered, .. } = monomials.powers(monomial)[0];
            at_point[monomial] = at_point[lowered] * point[variable];
        }
        at_point.iter().zip(&self.coefficients).map(|(a, b)| a * b).sum()
    }
}
