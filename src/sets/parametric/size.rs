//! Refuses a set whose corners would not fit in memory, before any of them is formed.

use super::products::{MOST_JOINED, ParameterGroup, Product, groups};
use super::term::Term;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::DoubleDouble;
use crate::runtime::checkpoint;
use crate::sets::rows::Rows;
use crate::sets::union::union;

/// The corners of so few joined parameters take little more room than the terms do.
const FEW_JOINED: usize = 4;

/// The most values at the corners of larger groups. Each takes up to 100 bytes while its row is
/// built, and 20 from then on.
const MOST_CORNER_VALUES: usize = 50_000_000;

pub(super) fn check_corners(terms: &Rows<Term>, ranges: &[[f64; 2]]) -> Result<()> {
    let is_free = |parameter: &u32| ranges.get(*parameter as usize).is_some_and(|r| r[0] < r[1]);
    if ranges.len() <= FEW_JOINED {
        return Ok(());
    }
    let mut values = 0;
    for x in 0..terms.states() {
        let (targets, terms) = terms.row(x);
        checkpoint(1 + terms.len());
        let factors = terms.iter().map(|term| match term {
            Term::Product { parameters, .. } => &parameters[..],
            Term::Interval(_) => &[],
        });
        let links: usize = factors.clone().map(|factors| factors.len().saturating_sub(1)).sum();
        if links < FEW_JOINED {
            continue;
        }
        let product = |(&y, factors): (&u32, &[u32])| Product {
            position: y as usize,
            coefficient: DoubleDouble::ZERO,
            free: factors.iter().copied().filter(is_free).collect(),
        };
        let products = targets.iter().zip(factors).map(product).collect();
        values += groups(products).iter().map(corner_values).sum::<usize>();
        if values > MOST_CORNER_VALUES {
            let problem = format!(
                "the transitions have over {MOST_CORNER_VALUES} values at the ends of parameters \
                 that are joined by products; make a product one parameter"
            );
            return Err(Error::new(ErrorKind::TooLarge, problem));
        }
    }
    Ok(())
}

/// A group in one transition becomes an interval, and one that is too large is refused by its row.
fn corner_values(ParameterGroup { parameters, products }: &ParameterGroup) -> usize {
    let transitions = union(products.iter().map(|product| product.position as u32)).len();
    let counts = transitions > 1 && (FEW_JOINED + 1..=MOST_JOINED).contains(&parameters.len());
    if counts { transitions << parameters.len() } else { 0 }
}
