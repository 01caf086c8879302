//! One row's linear program, in rationals.

use dashu_ratio::RBig;

use crate::numeric::LAST_BITS;
use crate::runtime::{RATIONAL_WORK, checkpoint};

/// How many times the widening of a whole row a [faint](Program::faint) mass can be. Constraints
/// can magnify the widening, and this allows for weights that differ a few hundredfold.
const FAINT_WIDENINGS: f64 = 256.0;

/// The rational that a finite float is.
pub(super) fn exact(value: f64) -> RBig {
    checkpoint(RATIONAL_WORK);
    RBig::try_from(value).unwrap_or_default()
}

pub(super) fn rounded(value: &RBig) -> f64 {
    value.to_f64().value()
}

/// The nearest float that is 0 only if `mass` is, so that no transition is lost.
pub(super) fn rounded_mass(mass: &RBig) -> f64 {
    if mass.is_zero() { 0.0 } else { rounded(mass).max(f64::from_bits(1)) }
}

/// The condition `least <= weights · entries <= bound`. Only a row's total has a `least`.
#[derive(Clone)]
pub(super) struct Inequality {
    pub weights: Vec<RBig>,
    /// The magnitude of the given numbers behind each weight. A total's weights are exact: 0.
    pub sizes: Vec<RBig>,
    pub bound: f64,
    pub least: Option<f64>,
}

#[derive(Clone)]
pub(super) struct Program {
    pub intervals: Vec<[RBig; 2]>,
    pub inequalities: Vec<Inequality>,
}

impl Program {
    /// The [widened](crate::sets::last_bits) program. Entries aren't negative, so lower weights
    /// relax an inequality.
    pub fn widened(&self) -> Self {
        let widening_error = LAST_BITS;
        let last_bits = |number: &RBig| exact(widening_error) * number * number.sign();
        let mut wide = self.clone();
        for [low, high] in &mut wide.intervals {
            *low -= last_bits(low);
            *high += last_bits(high);
        }
        for Inequality { weights, sizes, .. } in &mut wide.inequalities {
            weights.iter_mut().zip(sizes).for_each(|(weight, size)| *weight -= last_bits(size));
        }
        wide
    }

    /// How far widening relaxes each inequality at the point `entries`.
    pub fn relaxations(&self, entries: &[f64]) -> Vec<f64> {
        let size = |inequality: &Inequality| -> f64 {
            inequality.sizes.iter().zip(entries).map(|(size, entry)| rounded(size) * entry).sum()
        };
        let widening_error = LAST_BITS;
        self.inequalities.iter().map(|inequality| widening_error * size(inequality)).collect()
    }

    /// A mass below which an entry may owe its existence to rounding.
    pub fn faint(&self) -> f64 {
        FAINT_WIDENINGS * LAST_BITS * self.highs().iter().sum::<f64>()
    }

    pub fn highs(&self) -> Vec<f64> {
        self.intervals.iter().map(|[_, high]| rounded(high)).collect()
    }
}
