//! The entries of one row at the corners of its parameters, in double length.
//!
//! An entry is its least value, plus a mass from each group of parameters. Where its terms cancel
//! to within their rounding, 0 may have been meant, and the set holds both readings. That is
//! decided corner by corner: in `q * (1 - p - 0.1)` the rounding is as small as `q`, so what one
//! corner loses to rounding says nothing about another. Lemma "Cancelling entries" bounds what this
//! changes.

use smallvec::smallvec;

use super::products::{Few, MOST_JOINED, ParameterGroup, Product};
use crate::numeric::{DoubleDouble, LAST_BITS};
use crate::runtime::checkpoint;
use crate::sets::last_bits::clamp_probability;
use crate::sets::time::Time;

/// Corners whose values differ by less than this fraction of their terms are equal. It is the error
/// of double length in two products of [`MOST_JOINED`] factors, and in as many sums.
const CORNER_NOISE: f64 = 4.0 * MOST_JOINED as f64 * DoubleDouble::ROUNDOFF;

/// Positions in a row, with their masses in double length.
pub(super) type ExactVertex = Few<(u32, DoubleDouble)>;

pub(super) struct Corners {
    groups: Vec<GroupCorners>,
    /// By position.
    least: Few<Least>,
    /// The corners of a smaller box, which the set must hold too.
    inner: Option<Box<Corners>>,
}

/// One group's part of the row. Bit `i` of a corner's number says at which end parameter `i` is.
struct GroupCorners {
    parameters: usize,
    columns: Few<Column>,
}

/// What a group adds to one position.
struct Column {
    position: usize,
    corners: Few<Sum>,
    lowest: Sum,
    /// The value from which masses are measured. A corner below it has none.
    floor: DoubleDouble,
}

/// A sum of terms.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: DoubleDouble,
    /// The magnitude of the terms. Each counts once for each free factor, since each is rounded.
    size: f64,
}

/// The value of an entry when every group is at its floor.
#[derive(Clone, Copy, Default)]
struct Least {
    sum: Sum,
    may_be_zero: bool,
    /// Whether it was negative before any floor was raised.
    has_deficit: bool,
}

impl Corners {
    pub fn new(
        time: Time,
        groups: Vec<ParameterGroup>,
        range: impl Fn(u32) -> [f64; 2],
        positions: usize,
    ) -> Self {
        let groups: Vec<_> =
            groups.into_iter().map(|group| GroupCorners::new(group, &range)).collect();
        let mut least: Few<Least> = smallvec![Least::default(); positions];
        for column in groups.iter().flat_map(|group| &group.columns) {
            let sum = &mut least[column.position].sum;
            sum.value += column.lowest.value;
            sum.size += column.lowest.size;
        }
        for Least { sum: Sum { value, size }, may_be_zero, has_deficit } in &mut least {
            *has_deficit = value.head < 0.0;
            *may_be_zero = value.head.abs() < LAST_BITS * *size
                || (time == Time::Discrete && clamp_probability(value.head) == 0.0);
        }
        let mut corners = Self { groups, least, inner: None };
        corners.raise_floors();
        corners
    }

    /// A least value that is negative by rounding becomes 0. That lifts every corner of the entry,
    /// which would swamp a corner with far smaller terms. So the floors first take up what they
    /// can: those with such a corner within the rounding, and then those of products.
    fn raise_floors(&mut self) {
        for column in self.groups.iter_mut().flat_map(|group| &mut group.columns) {
            let least = &mut self.least[column.position];
            least.may_be_zero |= least.sum.value.head >= 0.0
                && column.corners.iter().any(|&corner| column.cancels(corner, least));
            column.raise_floor(least, LAST_BITS * column.lowest.size - least.sum.value.head);
        }
        let of_products = self.groups.iter_mut().filter(|group| group.parameters > 1);
        for column in of_products.flat_map(|group| &mut group.columns) {
            column.raise_floor(&mut self.least[column.position], f64::INFINITY);
        }
    }

    /// Whether an entry with a deficit shares a parameter with another entry. Lifting it then
    /// changes how the two compare, which no other value of the parameter makes up for.
    pub fn lifts_a_shared_entry(&self) -> bool {
        let shared = self.groups.iter().filter(|g| g.parameters > 0 && g.columns.len() > 1);
        shared
            .flat_map(|group| &group.columns)
            .any(|column| self.least[column.position].has_deficit)
    }

    /// Adds the corners of the same groups over a smaller box, where deficits are smaller or
    /// absent. An entry without a deficit keeps this box's base and floors, which lie below the
    /// `inner` ones.
    pub fn also_hold(&mut self, mut inner: Self) {
        let columns = self.groups.iter().flat_map(|group| &group.columns);
        let inner_columns = inner.groups.iter_mut().flat_map(|group| &mut group.columns);
        for (column, inner_column) in columns.zip(inner_columns) {
            let least = self.least[column.position];
            if !least.has_deficit {
                inner_column.floor = column.floor;
                inner.least[column.position] = least;
            }
        }
        self.inner = Some(Box::new(inner));
    }

    /// The vertices of each group.
    pub fn hulls(&self) -> impl Iterator<Item = Few<ExactVertex>> {
        self.groups.iter().enumerate().map(|(i, group)| {
            let mut vertices = group.vertices(&self.least);
            if let Some(inner) = &self.inner {
                vertices.extend(inner.groups[i].vertices(&inner.least));
            }
            vertices
        })
    }

    /// The interval from the least value at `position` over a `width`. If 0 may have been meant, it
    /// starts at 0, and ends at the highest of the readings.
    pub fn interval(&self, position: usize, width: DoubleDouble) -> [f64; 2] {
        let Least { sum: Sum { value: least, .. }, may_be_zero, .. } = self.least[position];
        if !may_be_zero {
            return [least.head, (least + width).head];
        }
        let inner = self.inner.iter().map(|inner| inner.least[position].sum.value);
        let highest =
            inner.chain([least]).fold(DoubleDouble::ZERO, |a, b| if b > a { b } else { a });
        [0.0, (highest + width).head]
    }
}

impl GroupCorners {
    fn new(
        ParameterGroup { parameters, mut products }: ParameterGroup,
        range: impl Fn(u32) -> [f64; 2],
    ) -> Self {
        let ranges: Few<[f64; 2]> = parameters.iter().copied().map(range).collect();
        let sum_at = |products: &[Product], corner: usize| {
            checkpoint(products.len() * parameters.len());
            products.iter().fold(Sum::default(), |Sum { value, size }, product| {
                let term = (parameters.iter().enumerate())
                    .filter(|(_, parameter)| product.free.contains(parameter))
                    .map(|(bit, _)| ranges[bit][corner >> bit & 1])
                    .fold(product.coefficient, |term, factor| term * factor);
                let factors = product.free.len().max(1) as f64;
                Sum { value: value + term, size: size + factors * term.head.abs() }
            })
        };
        let column = |products: &[Product]| {
            let corners: Few<Sum> =
                (0..1 << parameters.len()).map(|corner| sum_at(products, corner)).collect();
            let lowest =
                corners.iter().fold(corners[0], |a, &b| if b.value < a.value { b } else { a });
            Column { position: products[0].position, corners, lowest, floor: lowest.value }
        };
        products.sort_by_key(|product| product.position);
        let columns = products.chunk_by(|a, b| a.position == b.position).map(column).collect();
        Self { parameters: parameters.len(), columns }
    }

    /// The masses at each corner. A corner with masses that may be 0 comes again without them.
    fn vertices(&self, least: &[Least]) -> Few<ExactVertex> {
        let mut vertices = Few::new();
        for corner in 0..1 << self.parameters {
            checkpoint(self.columns.len());
            let mut all = Few::new();
            let mut certain = Few::new();
            for column in &self.columns {
                let sum = column.corners[corner];
                let mass = sum.value - column.floor;
                if mass.head > CORNER_NOISE * sum.size {
                    all.push((column.position as u32, mass));
                    if !column.cancels(sum, &least[column.position]) {
                        certain.push((column.position as u32, mass));
                    }
                }
            }
            if certain.len() < all.len() {
                vertices.push(certain);
            }
            vertices.push(all);
        }
        vertices
    }
}

impl Column {
    /// Whether the entry is within the rounding of `corner`, once the other groups are least.
    fn cancels(&self, corner: Sum, least: &Least) -> bool {
        (least.sum.value + (corner.value - self.floor)).head < LAST_BITS * corner.size
    }

    /// Raises the floor to take up a negative `least`, but only as far as a corner that has at most
    /// half the terms of the lowest one, and lies within `reach` of it.
    ///
    /// The floor and the least value rise by the same amount, up to [`CORNER_NOISE`].
    fn raise_floor(&mut self, Least { sum: least, may_be_zero, .. }: &mut Least, reach: f64) {
        if !*may_be_zero || least.value.head >= 0.0 {
            return;
        }
        let Self { lowest, floor, .. } = *self;
        let highest = (self.corners.iter())
            .filter(|at| 2.0 * at.size <= lowest.size && (at.value - lowest.value).head <= reach)
            .fold(floor, |highest, at| if at.value > highest { at.value } else { highest });
        let raised = least.value + (highest - floor);
        self.floor =
            if raised.head <= CORNER_NOISE * least.size { highest } else { floor - least.value };
        least.value = if raised.head < 0.0 { raised } else { DoubleDouble::ZERO };
    }
}
