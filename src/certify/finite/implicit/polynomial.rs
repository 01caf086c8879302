//! A polynomial on one step, in Bernstein form.

use std::array::from_fn;

use crate::certify::residual::LARGEST_PROPOSAL;
use crate::numeric::{DoubleDouble, Lanes};

/// Control points come in groups that fill the lanes, and a polynomial has at most this many.
pub(crate) const MOST_GROUPS: usize = 3;

/// One polynomial for each state. The control points define them, so their rounding is no error.
pub(crate) struct Polynomial {
    /// How many groups of control points each state has.
    groups: usize,
    /// By state, and then by group. A control point is the exact sum of its head and its tail.
    heads: Vec<Lanes>,
    /// `None` if all are 0. Floats alone are too coarse where a process jumps billions of times.
    tails: Option<Vec<Lanes>>,
}

/// A computed sum, and the sum of the sizes of its terms.
#[derive(Clone, Copy)]
pub(super) struct SizedLanes {
    pub value: Lanes,
    pub size: Lanes,
}

impl Polynomial {
    /// `None` unless every state has the same number of `groups`, and every number is finite and
    /// not huge.
    pub fn new(groups: usize, heads: Vec<Lanes>, tails: Option<Vec<Lanes>>) -> Option<Self> {
        let is_modest = |points: &Lanes| points.0.iter().all(|part| part.abs() <= LARGEST_PROPOSAL);
        let is_sound = (1..=MOST_GROUPS).contains(&groups)
            && heads.len().is_multiple_of(groups)
            && tails.as_ref().is_none_or(|tails| tails.len() == heads.len())
            && heads.iter().chain(tails.iter().flatten()).all(is_modest);
        is_sound.then_some(Self { groups, heads, tails })
    }

    pub fn states(&self) -> usize {
        self.heads.len() / self.groups
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn degree(&self) -> usize {
        self.groups * Lanes::COUNT - 1
    }

    pub fn has_tails(&self) -> bool {
        self.tails.is_some()
    }

    /// Control point `j` of state `x`, exactly.
    #[inline(always)]
    pub fn point(&self, j: usize, x: usize) -> DoubleDouble {
        let (place, lane) = (x * self.groups + j / Lanes::COUNT, j % Lanes::COUNT);
        let head = self.heads[place][lane];
        match &self.tails {
            Some(tails) => DoubleDouble::sum(head, tails[place][lane]),
            None => head.into(),
        }
    }

    /// The control points of `x` in one `group`, within one rounding.
    #[inline(always)]
    pub(super) fn rounded(&self, group: usize, x: usize) -> Lanes {
        let place = x * self.groups + group;
        self.tails.as_ref().map_or(self.heads[place], |tails| self.heads[place] + tails[place])
    }

    /// The control points of `y` less those of `x`, within two roundings of the size.
    #[inline(always)]
    pub(super) fn difference(&self, group: usize, x: usize, y: usize) -> SizedLanes {
        let [from, to] = [x * self.groups + group, y * self.groups + group];
        self.of_both_parts(
            #[inline(always)]
            |points| points[to] - points[from],
        )
    }

    /// The control points of the derivative in state `x`, written at the polynomial's own degree,
    /// times the length of the step. They are within four roundings of the size.
    #[inline(always)]
    pub(super) fn rise(&self, group: usize, x: usize) -> SizedLanes {
        let place = x * self.groups + group;
        // A neighbour past either end has the factor 0, so any will do.
        let earlier = place - usize::from(group > 0);
        let later = place + usize::from(group + 1 < self.groups);
        let before = self.of_both_parts(
            #[inline(always)]
            |points| {
                let [a, b, c, _] = points[place].0;
                points[place] - Lanes([points[earlier][Lanes::COUNT - 1], a, b, c])
            },
        );
        let after = self.of_both_parts(
            #[inline(always)]
            |points| {
                let [_, b, c, d] = points[place].0;
                Lanes([b, c, d, points[later][0]]) - points[place]
            },
        );
        let [to_go, gone] = self.indices(group);
        SizedLanes {
            value: gone * before.value + to_go * after.value,
            size: gone * before.size + to_go * after.size,
        }
    }

    /// `m - j` and `j`, for the degree `m` and each control point `j` of a `group`.
    #[inline(always)]
    fn indices(&self, group: usize) -> [Lanes; 2] {
        let gone = Lanes::INDICES + (group * Lanes::COUNT) as f64;
        [Lanes::splat(self.degree() as f64) - gone, gone]
    }

    /// The shares that the two ends of a straight line have in its control points, within one
    /// rounding, for each group.
    pub fn shares(&self) -> [[Lanes; 2]; MOST_GROUPS] {
        let share = |indices: Lanes| Lanes(indices.0.map(|index| index / self.degree() as f64));
        from_fn(|group| self.indices(group).map(share))
    }

    /// A `difference` of control points, from that of their heads and that of their tails.
    #[inline(always)]
    fn of_both_parts(&self, difference: impl Fn(&[Lanes]) -> Lanes) -> SizedLanes {
        let heads = difference(&self.heads);
        match &self.tails {
            Some(tails) => {
                let tails = difference(tails);
                SizedLanes { value: heads + tails, size: heads.abs() + tails.abs() }
            }
            None => SizedLanes { value: heads, size: heads.abs() },
        }
    }
}
