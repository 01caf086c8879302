//! Rates and probabilities that are polynomials in a tree's parameters.

use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

use smallvec::SmallVec;

use crate::error::{Error, ErrorKind, Result, check_finite};
use crate::numeric::{DoubleDouble, Enclosure};
use crate::query::Answer;
use crate::runtime::checkpoint;
use crate::sets::{Term, holding_decimals};

/// The most uncertain parameters whose corners are listed for one expression.
const MOST_UNCERTAIN: usize = 16;

/// A rate or a probability: a sum of products of parameters, affine in each.
///
/// Make one from a number, or with [`FaultTree::parameter`](crate::FaultTree::parameter), and
/// combine them with `+`, `-` and `*`. Coefficients keep about 32 digits.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Expression {
    /// In the order of their parameters, with no two alike and none that is 0.
    monomials: Vec<Monomial>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Monomial {
    /// In increasing order.
    pub parameters: SmallVec<[u32; 4]>,
    pub coefficient: DoubleDouble,
}

impl Expression {
    pub(crate) fn parameter(number: u32) -> Self {
        Self::of(vec![Monomial {
            parameters: [number].into_iter().collect(),
            coefficient: 1.0.into(),
        }])
    }

    /// The sum of any `monomials`.
    pub(crate) fn of(mut monomials: Vec<Monomial>) -> Self {
        checkpoint(monomials.len());
        monomials.iter_mut().for_each(|monomial| monomial.parameters.sort_unstable());
        monomials.sort_by(|a, b| a.parameters.cmp(&b.parameters));
        monomials.dedup_by(|next, kept| {
            let is_alike = next.parameters == kept.parameters;
            if is_alike {
                kept.coefficient += next.coefficient;
            }
            is_alike
        });
        monomials.retain(|monomial| monomial.coefficient.head != 0.0);
        Self { monomials }
    }

    pub(crate) fn monomials(&self) -> &[Monomial] {
        &self.monomials
    }

    /// Whether it is 0 whatever the parameters are.
    pub(crate) fn is_zero(&self) -> bool {
        self.monomials.is_empty()
    }

    pub(crate) fn is_one(&self) -> bool {
        matches!(&self.monomials[..], [only] if only.parameters.is_empty() && only.coefficient == 1.0.into())
    }

    /// 1 minus it.
    pub(crate) fn complement(&self) -> Self {
        Self::from(1.0) - self.clone()
    }

    /// Its parameters, some of them more than once.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = u32> + '_ {
        self.monomials.iter().flat_map(|monomial| monomial.parameters.iter().copied())
    }

    /// The same, with a new `number` for each parameter.
    pub(crate) fn renumbered(&self, number: impl Fn(u32) -> u32) -> Self {
        let renumbered = |monomial: &Monomial| Monomial {
            parameters: monomial.parameters.iter().copied().map(&number).collect(),
            coefficient: monomial.coefficient,
        };
        Self::of(self.monomials.iter().map(renumbered).collect())
    }

    /// Whether no parameter multiplies itself.
    pub(crate) fn is_affine(&self) -> bool {
        self.monomials.iter().all(|monomial| monomial.parameters.is_sorted_by(|a, b| a < b))
    }

    /// Its summands, in which each parameter has a new `number`.
    pub(crate) fn terms(&self, number: impl Fn(u32) -> u32) -> impl Iterator<Item = Term> {
        self.monomials.iter().map(move |Monomial { parameters, coefficient }| Term::Product {
            coefficient: coefficient.head,
            correction: coefficient.tail,
            parameters: parameters.iter().copied().map(&number).collect(),
        })
    }

    /// The exact ends of its range, if it is a float or a bare parameter.
    pub(crate) fn plain_range(&self, range: impl Fn(u32) -> [f64; 2]) -> Option<[f64; 2]> {
        let [Monomial { parameters, coefficient }] = &self.monomials[..] else { return None };
        match parameters[..] {
            _ if coefficient.tail != 0.0 => None,
            [] => Some([coefficient.head; 2]),
            [parameter] if coefficient.head == 1.0 => Some(range(parameter)),
            _ => None,
        }
    }

    /// Encloses its value where each parameter lies in its enclosure.
    pub(crate) fn at(&self, value: impl Fn(u32) -> Enclosure) -> Enclosure {
        let product = |Monomial { parameters, coefficient }: &Monomial| {
            parameters.iter().fold(Enclosure::from(*coefficient), |so_far, &parameter| {
                let Enclosure { low, high } = value(parameter);
                so_far.times(low).hull(so_far.times(high))
            })
        };
        self.monomials.iter().map(product).fold(Enclosure::ZERO, Add::add)
    }

    /// Encloses its least and its greatest value, which lie at corners by Lemma "Corners". Each end
    /// of a range stands for the decimals that round to it.
    pub(crate) fn extremes(&self, ranges: &[[f64; 2]]) -> Extremes {
        let mut uncertain: Vec<u32> =
            self.parameters().filter(|&p| is_uncertain(ranges, p)).collect();
        uncertain.sort_unstable();
        uncertain.dedup();
        let end = |corner: usize, parameter: u32| {
            let bit = uncertain.binary_search(&parameter).map_or(0, |i| corner >> i & 1);
            ranges[parameter as usize][bit]
        };
        let value = |corner: usize| {
            checkpoint(self.monomials.len());
            self.at(|parameter| {
                let [low, high] = holding_decimals([end(corner, parameter); 2]);
                Enclosure::new(low, high)
            })
        };
        let values: Vec<Enclosure> = (0..1 << uncertain.len()).map(value).collect();
        let each = values.iter().map(|&value| Answer { lower: value, upper: value });
        let corner_with_least = |key: fn(&Enclosure) -> f64| {
            let order = |a: &usize, b: &usize| key(&values[*a]).total_cmp(&key(&values[*b]));
            let corner = (0..values.len()).min_by(order).unwrap_or(0);
            uncertain.iter().map(|&parameter| (parameter, end(corner, parameter))).collect()
        };
        Extremes {
            values: each.reduce(Answer::or).expect("a box has a corner"),
            corners: [corner_with_least(|value| value.high), corner_with_least(|value| -value.low)],
        }
    }

    /// Refuses what isn't affine in each of a tree's `parameters`, or has too many corners.
    pub(crate) fn check_form(&self, what: &str, parameters: usize) -> Result<()> {
        for Monomial { parameters: factors, coefficient } in &self.monomials {
            check_finite(what, coefficient.head)?;
            if factors.iter().any(|&parameter| parameter as usize >= parameters) {
                let problem = format!("the {what} has a parameter of another tree");
                return Err(Error::new(ErrorKind::Mismatch, problem));
            }
        }
        if !self.is_affine() {
            let problem = format!(
                "a parameter multiplies itself in the {what}; make the product a parameter"
            );
            return Err(Error::new(ErrorKind::Unsupported, problem));
        }
        let mut distinct: Vec<u32> = self.parameters().collect();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct.len() > MOST_UNCERTAIN {
            let problem = format!(
                "the {what} has {} parameters, and the limit is {MOST_UNCERTAIN}; merge some",
                distinct.len()
            );
            return Err(Error::new(ErrorKind::TooLarge, problem));
        }
        Ok(())
    }
}

/// The least and greatest value of an expression.
pub(crate) struct Extremes {
    pub values: Answer,
    /// For each side, values of the uncertain parameters that give one within its enclosure.
    pub corners: [Vec<(u32, f64)>; 2],
}

/// Whether the range of `parameter` is wider than a point.
pub(crate) fn is_uncertain(ranges: &[[f64; 2]], parameter: u32) -> bool {
    let [low, high] = ranges[parameter as usize];
    low < high
}

impl From<f64> for Expression {
    fn from(value: f64) -> Self {
        Self::of(vec![Monomial { parameters: SmallVec::new(), coefficient: value.into() }])
    }
}

impl<T: Into<Self>> Add<T> for Expression {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        self.monomials.extend(other.into().monomials);
        Self::of(self.monomials)
    }
}

impl<T: Into<Self>> Sub<T> for Expression {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + other.into() * -1.0
    }
}

impl<T: Into<Self>> Mul<T> for Expression {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let product = |a: &Monomial, b: &Monomial| Monomial {
            parameters: a.parameters.iter().chain(&b.parameters).copied().collect(),
            coefficient: a.coefficient * b.coefficient.head + a.coefficient * b.coefficient.tail,
        };
        let row = |a| other.monomials.iter().map(move |b| product(a, b));
        Self::of(self.monomials.iter().flat_map(row).collect())
    }
}

impl From<&Expression> for Expression {
    fn from(expression: &Expression) -> Self {
        expression.clone()
    }
}

impl Sum for Expression {
    fn sum<I: Iterator<Item = Self>>(summands: I) -> Self {
        Self::of(summands.flat_map(|summand| summand.monomials).collect())
    }
}
