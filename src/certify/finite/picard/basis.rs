//! A polynomial on one step, and its control points on any piece of that step.
//!
//! Time is measured by the fraction `θ` of the step that has passed.

use std::array::from_fn;
use std::sync::OnceLock;

use crate::numeric::Lanes;

/// The control points of a polynomial and their mean fill this many groups of lanes.
pub(super) const GROUPS: usize = 2;
pub(super) const POINTS: usize = GROUPS * Lanes::COUNT;
pub(crate) const MOST_DEGREE: usize = POINTS - 2;

/// After more halvings, the sums in [`symmetric_sums`] could be rounded.
const MOST_HALVINGS: u32 = 6;

/// The coefficients of `θ, θ², …`, each with one entry for each state.
pub(crate) type Terms = [Vec<f64>];

/// One number for each control point, and then for their mean.
pub(super) type Points = [Lanes; GROUPS];

/// A part of a step that halving leads to.
#[derive(Debug, Clone, Copy)]
pub(super) struct StepPiece {
    /// The whole is number 1, and the halves of `i` are `2 i` and `2 i + 1`.
    number: usize,
    pub start: f64,
    pub length: f64,
}

impl StepPiece {
    pub const WHOLE: Self = Self { number: 1, start: 0.0, length: 1.0 };

    /// `None` if it may not be halved again.
    pub fn halves(self) -> Option<[Self; 2]> {
        let first = Self { number: 2 * self.number, length: self.length / 2.0, ..self };
        let second = Self { number: first.number + 1, start: self.start + first.length, ..first };
        (self.number.ilog2() < MOST_HALVINGS).then_some([first, second])
    }
}

/// The numbers that a polynomial of some degree `p` needs on one piece, each within one rounding.
/// The integral of a drift has the *raised* degree `p + 1`, whose control points are followed by zeros.
pub(super) struct PieceBasis {
    pub piece: StepPiece,
    pub degree: usize,
    /// The control points of each power of `θ`. All the lanes after them hold their mean.
    pub powers: [Points; MOST_DEGREE],
    /// Control points are bounded from below, and their mean from above.
    pub outward: Points,
    /// The control points of each power at the raised degree.
    pub raised: [Points; MOST_DEGREE],
    /// One over those of `θ²`, or 0 where that is 0.
    pub over_square: Points,
    /// What each control point of the drift adds to those of its integral.
    pub integral: [Points; MOST_DEGREE + 1],
}

impl PieceBasis {
    /// The `degree` is from 1 to [`MOST_DEGREE`].
    pub fn of(degree: usize, piece: StepPiece) -> &'static Self {
        const PIECES: usize = 2 << MOST_HALVINGS;
        static BASES: [[OnceLock<Box<PieceBasis>>; PIECES]; MOST_DEGREE] =
            [const { [const { OnceLock::new() }; PIECES] }; MOST_DEGREE];
        BASES[degree - 1][piece.number].get_or_init(|| Box::new(Self::new(degree, piece)))
    }

    fn new(degree: usize, piece: StepPiece) -> Self {
        let sum = |degree: usize, j: usize, k: usize| symmetric_sums(degree, j, piece)[k];
        let power = |k: usize| {
            let total: f64 = (0..=degree).map(|j| sum(degree, j, k)).sum();
            let mean = total / (binomial(degree, k) * (degree + 1) as f64);
            points(|j| if j <= degree { sum(degree, j, k) / binomial(degree, k) } else { mean })
        };
        let raised = degree + 1;
        let at_raised =
            |value: &dyn Fn(usize) -> f64| points(|j| if j <= raised { value(j) } else { 0.0 });
        let raised_power = |k: usize| at_raised(&|j| sum(raised, j, k) / binomial(raised, k));
        let over_square = |j: usize| match sum(raised, j, 2) {
            0.0 => 0.0,
            sum => binomial(raised, 2) / sum,
        };
        let part = piece.length / raised as f64;
        Self {
            piece,
            degree,
            powers: from_fn(|i| power(degree.min(i + 1))),
            outward: points(|j| if j <= degree { -1.0 } else { 1.0 }),
            raised: from_fn(|i| raised_power(degree.min(i + 1))),
            over_square: at_raised(&over_square),
            integral: from_fn(|i| at_raised(&|j| if i < j { part } else { 0.0 })),
        }
    }
}

fn points(value: impl Fn(usize) -> f64) -> Points {
    from_fn(|group| Lanes(from_fn(|lane| value(group * Lanes::COUNT + lane))))
}

/// The elementary symmetric sums of `degree` numbers, of which `j` are the end of the `piece` and
/// the rest its start. Control point `j` of `θᵏ` is sum `k` over its number of terms.
fn symmetric_sums(degree: usize, j: usize, piece: StepPiece) -> [f64; POINTS] {
    let mut sums = [0.0; POINTS];
    sums[0] = 1.0;
    for i in 0..degree {
        let number = if i < j { piece.start + piece.length } else { piece.start };
        (1..=i + 1).rev().for_each(|k| sums[k] += number * sums[k - 1]);
    }
    sums
}

fn binomial(n: usize, k: usize) -> f64 {
    (0..k).fold(1, |product, i| product * n.saturating_sub(i) / (i + 1)) as f64
}
