//! Dense matrices of intervals, and their exponential series.

use std::array::from_fn;

use super::interval::{Interval, Vector};
use crate::numeric::{Lanes, vectorised};
use crate::runtime::checkpoint;

/// A series ends once the rest is below this in every entry.
const NEGLIGIBLE: f64 = 1e-50;

/// The low and the high ends of four neighbouring entries.
type Block = [Lanes; 2];

/// A dense square matrix of intervals.
#[derive(Debug, Clone)]
pub(super) struct Square {
    size: usize,
    /// Row after row, each filled up with zeros.
    blocks: Vec<Block>,
}

impl Square {
    pub fn from_rows(size: usize, mut row: impl FnMut(usize) -> Vector) -> Self {
        let mut blocks = Vec::with_capacity(size * size.div_ceil(Lanes::COUNT));
        for x in 0..size {
            checkpoint(size);
            blocks.extend(row(x).chunks(Lanes::COUNT).map(packed));
        }
        Self { size, blocks }
    }

    pub fn new(size: usize, entry: impl Fn(usize, usize) -> Interval) -> Self {
        Self::from_rows(size, |x| (0..size).map(|y| entry(x, y)).collect())
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    fn blocks_of(&self, x: usize) -> &[Block] {
        let count = self.size.div_ceil(Lanes::COUNT);
        &self.blocks[x * count..][..count]
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> Interval {
        let [low, high] = &self.blocks_of(x)[y / Lanes::COUNT];
        Interval { low: low[y % Lanes::COUNT], high: high[y % Lanes::COUNT] }
    }

    pub fn row(&self, x: usize) -> Vector {
        (0..self.size).map(|y| self.at(x, y)).collect()
    }

    /// The product of a `row` and the matrix.
    pub fn after(&self, row: &[Interval]) -> Vector {
        checkpoint(self.blocks.len());
        let mut result = Vector::with_capacity(self.size.next_multiple_of(Lanes::COUNT));
        vectorised(
            #[inline(always)]
            || {
                for column in 0..self.size.div_ceil(Lanes::COUNT) {
                    let mut sums = Products::default();
                    for (x, &factor) in row.iter().enumerate() {
                        if factor != Interval::ZERO {
                            let factor = [Lanes::splat(factor.low), Lanes::splat(factor.high)];
                            sums.add(factor, self.blocks_of(x)[column]);
                        }
                    }
                    (0..Lanes::COUNT).for_each(|i| result.push(sums.read(self.size, |sum| sum[i])));
                }
            },
        );
        result.truncate(self.size);
        result
    }

    /// The product of the matrix and a `column`.
    pub fn apply(&self, column: &[Interval]) -> Vector {
        checkpoint(self.blocks.len());
        let column: smallvec::SmallVec<[Block; 8]> =
            column.chunks(Lanes::COUNT).map(packed).collect();
        let mut result = Vector::with_capacity(self.size);
        vectorised(
            #[inline(always)]
            || {
                for x in 0..self.size {
                    let mut sums = Products::default();
                    self.blocks_of(x).iter().zip(&column).for_each(|(&a, &b)| sums.add(a, b));
                    result.push(sums.read(self.size, Lanes::total));
                }
            },
        );
        result
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::from_rows(self.size, |x| other.after(&self.row(x)))
    }

    /// Whether non-zero entries lead from each row to each column.
    fn reach(&self) -> Vec<Vec<bool>> {
        let row = |x| (0..self.size).map(|y| self.at(x, y) != Interval::ZERO).collect();
        let mut reach: Vec<Vec<bool>> = (0..self.size).map(row).collect();
        for via in 0..self.size {
            let onward = reach[via].clone();
            for row in reach.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&onward).for_each(|(reached, onward)| *reached |= onward);
            }
        }
        reach
    }
}

#[inline(always)]
fn packed(entries: &[Interval]) -> Block {
    let entry = |i: usize| entries.get(i).copied().unwrap_or_default();
    [Lanes(from_fn(|i| entry(i).low)), Lanes(from_fn(|i| entry(i).high))]
}

/// Four sums of products of intervals, as in [`Interval::dot`].
#[derive(Default)]
struct Products {
    ends: Block,
    sizes: Block,
}

impl Products {
    #[inline(always)]
    fn add(&mut self, a: Block, b: Block) {
        let [w, x, y, z] = [a[0] * b[0], a[0] * b[1], a[1] * b[0], a[1] * b[1]];
        let (low, high) = (w.min(x).min(y.min(z)), w.max(x).max(y.max(z)));
        self.ends = [self.ends[0] + low, self.ends[1] + high];
        self.sizes = [self.sizes[0] + low.abs(), self.sizes[1] + high.abs()];
    }

    /// The sum that `pick` takes from the lanes, which has so many `terms`.
    #[inline(always)]
    fn read(&self, terms: usize, pick: impl Fn(Lanes) -> f64) -> Interval {
        let both = |[low, high]: Block| [pick(low), pick(high)];
        Interval::outward(both(self.ends), both(self.sizes), terms)
    }
}

/// The terms `Gᵏ / k!` of an exponential. The last stands for all that follow, by Lemma "Series".
pub(super) struct Powers(Vec<Square>);

impl Powers {
    /// The sizes of the entries in a row of `generator` must add up to at most 1/2.
    pub fn new(generator: &Square) -> Self {
        let size = generator.size;
        let sizes = |x| (0..size).map(move |y| Interval::point(generator.at(x, y).magnitude()));
        let norm = (0..size).map(|x| Interval::total(sizes(x)).high).fold(0.0, f64::max);
        debug_assert!(norm <= 0.5);
        let identity = Square::new(size, |x, y| Interval::point(f64::from(x == y)));
        let mut terms = vec![identity];
        let mut bound = Interval::ONE;
        loop {
            let share = Interval::around(1.0 / terms.len() as f64);
            bound = bound * Interval::point(norm) * share;
            if bound.high < NEGLIGIBLE {
                break;
            }
            let next = terms[terms.len() - 1].times(generator);
            terms.push(Square::new(size, |x, y| next.at(x, y) * share));
        }
        let (rest, reach) = (Interval::within(2.0 * bound.high), generator.reach());
        terms.push(Square::new(size, |x, y| if reach[x][y] { rest } else { Interval::ZERO }));
        Self(terms)
    }

    /// Encloses `exp(s G)` for each `s` in `step`, which lies from 0 to 1.
    pub fn exponential(&self, step: Interval) -> Square {
        self.weighted(step, |_| Interval::ONE)
    }

    /// Encloses the mean of `exp(s G)` over `s` from 0 to `step`.
    pub fn mean(&self, step: Interval) -> Square {
        self.weighted(step, |k| Interval::around(1.0 / (k + 1) as f64))
    }

    fn weighted(&self, step: Interval, factor: impl Fn(usize) -> Interval) -> Square {
        let powers = std::iter::successors(Some(Interval::ONE), |&power| Some(power * step));
        let weight = |(k, power): (usize, Interval)| power * factor(k);
        let weights: Vec<Interval> = powers.enumerate().map(weight).take(self.0.len()).collect();
        let terms = |x, y| self.0.iter().map(move |term| term.at(x, y));
        Square::new(self.0[0].size, |x, y| Interval::dot(terms(x, y).zip(weights.iter().copied())))
    }
}
