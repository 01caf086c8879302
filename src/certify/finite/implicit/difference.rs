//! What takes the place of the derivative in discrete time: Lemma "Forward difference".

use std::array::from_fn;

use super::polynomial::{MOST_GROUPS, Polynomial, SizedLanes};
use crate::numeric::Lanes;
use crate::numeric::rounding::discrete::DIFFERENCE_INFLATION;

const MOST_POINTS: usize = MOST_GROUPS * Lanes::COUNT;

/// An implicit step spans at least this many steps of a discrete chain, which is more than any
/// polynomial's degree. A power of two can be added to a late time without falling short.
pub(crate) const SHORTEST_SPAN: f64 = MOST_POINTS.next_power_of_two() as f64;

/// Takes `w(k + 1) - w(k)` of the polynomials over one span.
pub(super) struct ForwardDifference {
    /// `j / (h - j)` for each control point `j`, within three roundings.
    odds: [f64; MOST_POINTS],
}

impl ForwardDifference {
    /// The `length` is at least [`SHORTEST_SPAN`], and exact unless it is beyond 2⁵³.
    pub fn new(length: f64) -> Self {
        Self { odds: from_fn(|j| j as f64 / (length - j as f64)) }
    }

    /// The control points of the difference in state `x`, times the length. They are within four
    /// roundings of the size.
    pub fn rise(&self, polynomial: &Polynomial, group: usize, x: usize) -> SizedLanes {
        let [mut previous, mut previous_size] = [0.0; 2];
        let mut rise = SizedLanes { value: Lanes::ZERO, size: Lanes::ZERO };
        for (group, odds) in self.odds.chunks(Lanes::COUNT).enumerate().take(group + 1) {
            rise = polynomial.rise(group, x);
            for (lane, odds) in odds.iter().enumerate() {
                let (slope, size) = (rise.value[lane], rise.size[lane]);
                previous = slope + odds * (slope - previous);
                previous_size = (size + odds * (size + previous_size)) * DIFFERENCE_INFLATION;
                (rise.value[lane], rise.size[lane]) = (previous, previous_size);
            }
        }
        rise
    }
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;
    use crate::certify::finite::testing::{exact_sum, roundings};
    use crate::numeric::testing::{exact, size};
    use crate::sets::tests::random::Random;

    fn binomial(n: &RBig, k: usize) -> RBig {
        (0..k).fold(RBig::ONE, |product, i| product * (n - RBig::from(i)) / RBig::from(i + 1))
    }

    /// The path with these control `points` after `k` of `h` steps, by its definition.
    fn path(points: &[RBig], k: &RBig, h: &RBig) -> RBig {
        let degree = points.len() - 1;
        let term = |j: usize| &points[j] * binomial(k, j) * binomial(&(h - k), degree - j);
        (0..=degree).map(term).fold(RBig::ZERO, |sum, term| sum + term) / binomial(h, degree)
    }

    #[test]
    fn four_roundings_of_a_size_cover_the_ten_of_its_lemma() {
        let polynomial = Polynomial::new(1, vec![Lanes([1.0, 3.0, 2.0, 7.0])], None).unwrap();
        let slopes = polynomial.rise(0, 0).size;
        let sizes = ForwardDifference::new(17.0).rise(&polynomial, 0, 0).size;
        let terms = exact(slopes[1]) + (exact(slopes[1]) + exact(sizes[0])) / exact(16.0);
        assert!(exact(sizes[1]) * roundings(4) >= terms * roundings(10));
    }

    #[test]
    fn the_control_points_of_a_difference_give_each_step_within_four_roundings() {
        let random = &mut Random::new(0);
        for groups in 1..=MOST_GROUPS {
            for length in [SHORTEST_SPAN, 17.0, 1e3, 1e20] {
                let heads = (0..groups).map(|_| Lanes(from_fn(|_| random.unit()))).collect();
                let polynomial = Polynomial::new(groups, heads, None).unwrap();
                let all = 0..=polynomial.degree();
                let points: Vec<RBig> = all.map(|j| exact_sum(polynomial.point(j, 0))).collect();
                let rise = |group| ForwardDifference::new(length).rise(&polynomial, group, 0);
                let rises: Vec<RBig> =
                    (0..groups).flat_map(|g| rise(g).value.0).map(exact).collect();
                let sizes: Vec<RBig> =
                    (0..groups).flat_map(|g| rise(g).size.0).map(exact).collect();
                let h = exact(length);
                for k in [RBig::ZERO, RBig::from(7), exact((length / 2.0).floor()), &h - RBig::ONE]
                {
                    let step = path(&points, &(&k + RBig::ONE), &h) - path(&points, &k, &h);
                    let error = size(&(path(&rises, &k, &h) - step * &h));
                    assert!(error <= path(&sizes, &k, &h) * roundings(4), "{groups}, {length}");
                }
            }
        }
    }
}
