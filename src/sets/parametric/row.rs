//! One row of terms, as intervals plus hulls.

use smallvec::smallvec;

use super::corners::{Corners, ExactVertex};
use super::products::{Few, MOST_JOINED, Product, groups};
use super::term::Term;
use crate::error::{Error, ErrorKind, Result, check_interval};
use crate::numeric::DoubleDouble;
use crate::sets::hulls::Vertex;
use crate::sets::last_bits::{clamp_probability, holding_decimals};
use crate::sets::rows::Rows;
use crate::sets::time::Time;
use crate::sets::total::end_sums;
use crate::sets::union::{position, union};

#[derive(Default)]
pub(super) struct ParametricRow {
    pub targets: Vec<u32>,
    pub intervals: Vec<[f64; 2]>,
    pub hulls: Vec<Vec<Vertex>>,
    pub has_products: bool,
    /// The total width that comes from parameters.
    pub parameter_width: f64,
    /// The total width that comes from [`Term::Interval`]s.
    pub interval_width: f64,
}

impl ParametricRow {
    /// The row of state `x`.
    pub fn new(time: Time, terms: &Rows<Term>, x: usize, ranges: &[[f64; 2]]) -> Result<Self> {
        let (term_targets, terms) = terms.row(x);
        let terms = (term_targets.iter().copied().zip(terms))
            .filter(|&(y, _)| time.has_effect(x, y as usize));
        let with_product = terms.clone().filter(|(_, term)| matches!(term, Term::Product { .. }));
        let targets = union(with_product.map(|(y, _)| y));

        let mut products = Vec::new();
        let mut plain = Vec::new();
        for (y, term) in terms {
            let fault = |error: Error| error.on_transition(x, y as usize);
            match *term {
                Term::Interval(ends) => {
                    let ends @ [_, high] =
                        if time == Time::Discrete { ends.map(clamp_probability) } else { ends };
                    check_interval(time.entry(), ends).map_err(fault)?;
                    plain.extend((high > 0.0).then_some((y, ends)));
                }
                Term::Product { coefficient, correction, ref parameters } => {
                    let coefficient = DoubleDouble::sum(coefficient, correction);
                    let product =
                        Product::new(position(&targets, y), coefficient, parameters, ranges);
                    products.push(product.map_err(fault)?);
                }
            }
        }

        let corners =
            corners(time, products, ranges, targets.len()).map_err(|error| error.in_state(x))?;
        let mut row = Self::of_corners(targets, &corners);
        let what = match time {
            Time::Continuous => "least rate",
            Time::Discrete => "least probability",
        };
        for (&y, &ends) in row.targets.iter().zip(&row.intervals) {
            check_interval(what, ends).map_err(|error| error.on_transition(x, y as usize))?;
        }
        // Plain intervals stay entries of their own: adding them would round their ends.
        for (y, [low, high]) in plain {
            row.targets.push(y);
            row.intervals.push([low, high]);
            row.interval_width += high - low;
        }
        Ok(row)
    }

    /// A group that changes only one entry widens that entry's interval. Any other is a hull.
    fn of_corners(targets: Vec<u32>, corners: &Corners) -> Self {
        let mut widths: Few<_> = smallvec![DoubleDouble::ZERO; targets.len()];
        let mut row = Self { has_products: !targets.is_empty(), targets, ..Self::default() };
        for vertices in corners.hulls() {
            let mut entries = vertices.iter().flatten();
            let Some(&(position, first)) = entries.clone().next() else { continue };
            let widest = entries.clone().fold(first, |a, &(_, b)| if b > a { b } else { a });
            row.parameter_width += widest.head;
            if entries.all(|&(other, _)| other == position) {
                widths[position as usize] += widest;
            } else {
                let rounded =
                    |vertex: &ExactVertex| vertex.iter().map(|&(i, mass)| (i, mass.head)).collect();
                row.hulls.push(vertices.iter().map(rounded).collect());
            }
        }
        row.intervals = widths.iter().enumerate().map(|(i, &w)| corners.interval(i, w)).collect();
        row
    }

    /// The least and the greatest total of the row.
    pub fn total_range(&self) -> [DoubleDouble; 2] {
        let total =
            |vertex: &Vertex| vertex.iter().map(|&(_, mass)| mass).sum::<DoubleDouble>().head;
        let [mut least, mut most] = end_sums(&self.intervals);
        for hull in &self.hulls {
            least += hull.iter().map(total).fold(f64::INFINITY, f64::min);
            most += hull.iter().map(total).fold(0.0, f64::max);
        }
        [least, most]
    }
}

fn corners(
    time: Time,
    products: Vec<Product>,
    ranges: &[[f64; 2]],
    positions: usize,
) -> Result<Corners> {
    // A difference such as `1 - p` magnifies the rounding of a range's ends.
    let subtracts = products.iter().any(|product| {
        product.coefficient.head < 0.0
            || product.free.iter().any(|&parameter| ranges[parameter as usize][0] < 0.0)
    });
    let groups = groups(products);
    let mut sizes = groups.iter().map(|group| group.parameters.len());
    if let Some(joined) = sizes.find(|&joined| joined > MOST_JOINED) {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!(
                "{joined} of its parameters are joined by products, and the limit is \
                 {MOST_JOINED}; make a product one parameter"
            ),
        ));
    }
    let given = |parameter: u32| ranges[parameter as usize];
    if !subtracts {
        return Ok(Corners::new(time, groups, given, positions));
    }
    let widened = |parameter: u32| holding_decimals(given(parameter));
    let mut corners = Corners::new(time, groups.clone(), widened, positions);
    if corners.lifts_a_shared_entry() {
        corners.also_hold(Corners::new(time, groups, given, positions));
    }
    Ok(corners)
}
