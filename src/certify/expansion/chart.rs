//! Sums of products of unknowns, as polynomials on a box. See Lemma "Forms".

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::monomials::Monomials;
use crate::numeric::rounding::homogeneous::{FORM_OPERATION, FORM_SLACK};
use crate::numeric::{Enclosure, UNDERFLOW};

/// A form is open if its free unknowns make up more than this part of its size.
const OPEN_WIDTH: f64 = 1e-9;

/// Any number in the `coefficient`, times some unknowns.
#[derive(Clone)]
pub(crate) struct Addend {
    pub coefficient: Enclosure,
    /// Their places in a box. One may come several times.
    pub unknowns: SmallVec<[usize; 2]>,
}

impl Addend {
    pub fn number(coefficient: Enclosure) -> Self {
        Self { coefficient, unknowns: SmallVec::new() }
    }
}

/// A monomial other than the constant, with its coefficient.
#[derive(Clone, Copy)]
pub(super) struct FormTerm {
    pub monomial: usize,
    pub degree: usize,
    pub coefficient: f64,
}

/// Some number in the `constant`, which may depend on the member, plus the `terms`.
#[derive(Clone)]
pub(super) struct Form {
    pub constant: Enclosure,
    pub terms: Vec<FormTerm>,
    /// Whether the constant holds a free unknown, and not only errors. It only guides choices.
    pub is_open: bool,
}

impl Form {
    pub fn number(constant: Enclosure) -> Self {
        Self { constant, terms: Vec::new(), is_open: false }
    }

    /// About the most that the terms come to.
    pub fn spread(&self) -> f64 {
        self.terms.iter().map(|term| term.coefficient.abs()).sum()
    }

    /// About the greatest size of a value.
    pub fn size(&self) -> f64 {
        self.constant.magnitude() + self.spread()
    }

    /// Encloses all its values.
    pub fn range(&self) -> Enclosure {
        let symmetric = |size: f64| Enclosure::new(-size, size);
        self.terms.iter().fold(self.constant, |sum, term| sum + symmetric(term.coefficient.abs()))
    }
}

/// An unknown that is `centre + radius * z`, for a variable `z` from -1 to 1.
#[derive(Clone, Copy)]
struct Axis {
    variable: usize,
    centre: f64,
    radius: f64,
}

/// A box, some of whose unknowns have a variable. The others are *free*.
pub(crate) struct Chart {
    pub(super) monomials: Arc<Monomials>,
    ranges: Vec<[f64; 2]>,
    axes: Vec<Option<Axis>>,
    /// The unknown of each variable.
    expanded: Vec<usize>,
}

impl Chart {
    /// The `monomials` have a variable for each of the `expanded` unknowns.
    pub fn new(ranges: &[[f64; 2]], expanded: Vec<usize>, monomials: Arc<Monomials>) -> Self {
        assert_eq!(expanded.len(), monomials.variables(), "each variable needs an unknown");
        let mut axes = vec![None; ranges.len()];
        for (variable, &unknown) in expanded.iter().enumerate() {
            let [low, high] = ranges[unknown];
            let centre = low.midpoint(high);
            let radius = (Enclosure::new(low, high) - Enclosure::point(centre)).magnitude();
            axes[unknown] = Some(Axis { variable, centre, radius });
        }
        Self { monomials, ranges: ranges.to_vec(), axes, expanded }
    }

    pub fn monomials(&self) -> &Monomials {
        &self.monomials
    }

    pub fn ranges(&self) -> &[[f64; 2]] {
        &self.ranges
    }

    /// The unknown of each variable.
    pub fn expanded(&self) -> &[usize] {
        &self.expanded
    }

    /// The box in which the variables have about these `values`.
    pub fn at(&self, values: &[f64]) -> Vec<[f64; 2]> {
        let place = |(&[low, high], axis): (&[f64; 2], &Option<Axis>)| match *axis {
            Some(Axis { variable, centre, radius }) => match values[variable] {
                ..=-1.0 => [low; 2],
                1.0.. => [high; 2],
                value => [(centre + radius * value).clamp(low, high); 2],
            },
            None => [low, high],
        };
        self.ranges.iter().zip(&self.axes).map(place).collect()
    }

    /// The sum of the `addends`, times a positive `scale`. `None` if that may lose its digits.
    pub(super) fn form(&self, addends: &[Addend], scale: f64) -> Option<Form> {
        let mut constant = Enclosure::ZERO;
        let mut terms: Vec<(usize, f64)> = Vec::new();
        let mut size = 0.0;
        let mut operations = 0;
        let mut free_width = 0.0;
        for addend in addends {
            let product = self.product(addend, scale)?;
            constant = constant + product.constant;
            size += product.size;
            if product.terms.is_empty() {
                free_width += product.constant.width();
            }
            operations += 2 * (product.terms.len() + addend.unknowns.len() + 1);
            terms.extend(product.terms);
        }
        let slack_error = FORM_SLACK * size;
        let operations_error = FORM_OPERATION * operations as f64 * size;
        let error = slack_error + operations_error;
        terms.sort_by_key(|&(monomial, _)| monomial);
        let joined = |alike: &[(usize, f64)]| FormTerm {
            monomial: alike[0].0,
            degree: self.monomials.degree_of(alike[0].0),
            coefficient: alike.iter().map(|&(_, coefficient)| coefficient).sum(),
        };
        size.is_finite().then(|| Form {
            constant: constant + Enclosure::new(-error, error),
            terms: terms.chunk_by(|a, b| a.0 == b.0).map(joined).collect(),
            is_open: free_width > OPEN_WIDTH * size,
        })
    }

    fn product(&self, addend: &Addend, scale: f64) -> Option<ExpandedProduct> {
        let mut coefficient = addend.coefficient.times(scale);
        let mut axes: SmallVec<[Axis; 2]> = SmallVec::new();
        let is_free = |&i: &usize| self.axes[i].is_none() && self.ranges[i][0] < self.ranges[i][1];
        let has_free = addend.unknowns.iter().any(is_free);
        for &unknown in &addend.unknowns {
            let [low, high] = self.ranges[unknown];
            match self.axes[unknown] {
                Some(axis) if !has_free && low < high => axes.push(axis),
                _ => coefficient = coefficient.product_with(Enclosure::new(low, high)),
            }
        }
        let mut size = coefficient.magnitude();
        if axes.is_empty() || size == 0.0 {
            return Some(ExpandedProduct { constant: coefficient, terms: SmallVec::new(), size });
        }
        // What the terms leave out: the coefficient's width, and products past the degree.
        let mut left_out = coefficient.width();
        let mut terms: SmallVec<[(usize, f64); 4]> = smallvec![(0, coefficient.low)];
        for Axis { variable, centre, radius } in axes {
            let reach = centre.abs() + radius;
            if size.min(size * reach) < UNDERFLOW {
                return None;
            }
            size *= reach;
            left_out *= reach;
            let products = self.monomials.products(variable + 1);
            for i in 0..terms.len() {
                let (monomial, old) = terms[i];
                terms[i].1 = old * centre;
                match products.get(monomial) {
                    Some(&raised) => terms.push((raised as usize, old * radius)),
                    None => left_out += (old * radius).abs(),
                }
            }
        }
        let (_, at_centre) = terms.remove(0);
        let truncation_error = left_out;
        let constant =
            Enclosure::point(at_centre) + Enclosure::new(-truncation_error, truncation_error);
        Some(ExpandedProduct { constant, terms, size })
    }
}

/// One addend, multiplied out.
struct ExpandedProduct {
    constant: Enclosure,
    /// Monomials with their coefficients. One may come several times.
    terms: SmallVec<[(usize, f64); 4]>,
    /// About the greatest size of the addend on the box.
    size: f64,
}
