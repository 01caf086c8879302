//! The products of one row, and the groups of parameters that they join.

use smallvec::{SmallVec, smallvec};

use crate::error::{Error, ErrorKind, Result, check_finite};
use crate::numeric::DoubleDouble;
use crate::sets::union::{position, union};

/// The most parameters that may be joined by products in one row. Each doubles the corners.
pub(super) const MOST_JOINED: usize = 16;

/// A list that seldom has more than two items. A row has dozens of these, and a study builds a set
/// at each of its points, so allocating them would take most of the building.
pub(super) type Few<T> = SmallVec<[T; 2]>;

/// A product at one position of a row, with its fixed parameters multiplied in.
#[derive(Clone)]
pub(super) struct Product {
    pub position: usize,
    pub coefficient: DoubleDouble,
    /// The parameters whose ranges are wider than a point.
    pub free: Few<u32>,
}

impl Product {
    pub fn new(
        position: usize,
        mut coefficient: DoubleDouble,
        parameters: &[u32],
        ranges: &[[f64; 2]],
    ) -> Result<Self> {
        let mut largest = coefficient.head;
        check_no_underflow(coefficient.head, parameters, ranges)?;
        let mut free = Few::new();
        for (i, &parameter) in parameters.iter().enumerate() {
            let Some(&[low, high]) = ranges.get(parameter as usize) else {
                return Err(Error::new(
                    ErrorKind::Mismatch,
                    format!("parameter {parameter} has no range; give one for each"),
                ));
            };
            if parameters[..i].contains(&parameter) {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    format!("parameter {parameter} multiplies itself; keep each one affine"),
                ));
            }
            largest *= low.abs().max(high.abs());
            if low == high {
                coefficient = coefficient * low;
            } else {
                free.push(parameter);
            }
        }
        check_finite("largest value of a term", largest)?;
        Ok(Self { position, coefficient, free })
    }
}

/// Refuses a product that underflows at some ends of its `parameters`. It would lose its digits,
/// and if it were rounded to 0 its transition too.
fn check_no_underflow(coefficient: f64, parameters: &[u32], ranges: &[[f64; 2]]) -> Result<()> {
    let least_size =
        |ends: &[f64]| ends.iter().map(|end| end.abs()).filter(|&size| size > 0.0).reduce(f64::min);
    let ends = parameters.iter().filter_map(|&parameter| ranges.get(parameter as usize));
    let mut factors_other_than_one = 0;
    let mut least_partial_product = 1.0;
    for ends in std::iter::once(&[coefficient; 2]).chain(ends) {
        // The product is exact if a factor is always 0.
        let Some(size) = least_size(ends) else { return Ok(()) };
        factors_other_than_one += usize::from(size != 1.0);
        // The factors may be multiplied in any order.
        least_partial_product *= size.min(1.0);
    }
    // It is also exact if all factors but one are 1.
    if factors_other_than_one <= 1 || least_partial_product >= f64::MIN_POSITIVE {
        return Ok(());
    }
    let problem = format!(
        "a product of its parameters can fall below {:.0e}, where floats lose their digits; use a \
         longer unit of time, or 0 for a low end that is negligible",
        f64::MIN_POSITIVE
    );
    Err(Error::new(ErrorKind::InvalidNumber, problem))
}

/// Products that share no free parameter with any other group.
#[derive(Clone, Default)]
pub(super) struct ParameterGroup {
    pub parameters: Few<u32>,
    pub products: Few<Product>,
}

/// Splits `products` into as many groups as possible. The constants form one of their own.
pub(super) fn groups(products: Vec<Product>) -> Vec<ParameterGroup> {
    let parameters = union(products.iter().flat_map(|product| &product.free).copied());
    let alone = |&parameter: &u32| ParameterGroup {
        parameters: smallvec![parameter],
        products: Few::new(),
    };
    let mut groups: Vec<ParameterGroup> =
        parameters.iter().map(alone).chain([ParameterGroup::default()]).collect();
    let constants = parameters.len();
    let mut group_of: Few<usize> = (0..parameters.len()).collect();
    let index = |&parameter: &u32| position(&parameters, parameter);
    for product in products {
        let home = product.free.first().map_or(constants, |first| group_of[index(first)]);
        for parameter in &product.free {
            let other = group_of[index(parameter)];
            if other != home {
                let joined = std::mem::take(&mut groups[other]);
                joined.parameters.iter().for_each(|moved| group_of[index(moved)] = home);
                groups[home].parameters.extend(joined.parameters);
                groups[home].products.extend(joined.products);
            }
        }
        groups[home].products.push(product);
    }
    groups.retain(|group| !group.products.is_empty());
    groups
}
