//! The outer end: the least bound over boxes that cover the unknowns. See Lemma "Cover".

use std::collections::BinaryHeap;

use super::bracket::{Narrowing, Subject, Tolerance};
use super::lineup::Lineup;
use super::outer::PolynomialBound;
use crate::numeric::LeastFirst;
use crate::runtime::Halting;

/// A box of the unknowns with a bound, and a search's own `note` on it.
pub(crate) struct Cell<N> {
    ranges: Vec<[f64; 2]>,
    /// No more than the value of any member in the box.
    bound: f64,
    pub note: N,
}

impl<N> Cell<N> {
    pub fn ranges(&self) -> &[[f64; 2]] {
        &self.ranges
    }

    pub fn bound(&self) -> f64 {
        self.bound
    }
}

/// Two cells that hold all the members in the box `parent`.
pub(crate) struct Halves<'a> {
    lineup: &'a Lineup<'a>,
    parent: Vec<[f64; 2]>,
    cells: [Cell<()>; 2],
}

impl Halves<'_> {
    pub fn cells(&self) -> &[Cell<()>; 2] {
        &self.cells
    }

    /// Raises the bound of the half of which something was `proved`.
    pub fn raise(&mut self, proved: &PolynomialBound) {
        let is_own = std::ptr::addr_eq(self.lineup, proved.lineup);
        for cell in self.cells.iter_mut().filter(|cell| is_own && cell.ranges == proved.ranges) {
            cell.bound = cell.bound.max(proved.least().bound);
        }
    }
}

/// Cells that hold every member between them. Each is open, selected or settled.
pub(crate) struct Cover<'a, N> {
    lineup: &'a Lineup<'a>,
    open: BinaryHeap<LeastFirst<Cell<N>>>,
    /// The cells that are about to be split.
    selected: Vec<Cell<N>>,
    /// The least bound of the cells that will never be split. Nothing else is kept of them.
    settled: f64,
}

impl<'a, S: Subject> Narrowing<'a, S> {
    /// The cover by one cell, which has the outer end as its bound.
    pub fn cover<N>(&self, note: N) -> Cover<'a, N> {
        let lineup = self.lineup();
        let mut cover =
            Cover { lineup, open: BinaryHeap::new(), selected: Vec::new(), settled: f64::INFINITY };
        cover.reopen(Cell { ranges: lineup.whole().to_vec(), bound: self.bracket.outer(), note });
        cover
    }

    /// Raises the bound of each half to its general bound, and returns those.
    pub fn bound_generally(&self, halves: &mut Halves, tolerance: Tolerance) -> Halting<[f64; 2]> {
        self.check_owns(halves.lineup);
        let mut bounds = [f64::NEG_INFINITY; 2];
        for (cell, bound) in halves.cells.iter_mut().zip(&mut bounds) {
            *bound = self.general_bound(&cell.ranges, tolerance)?.low;
            cell.bound = cell.bound.max(*bound);
        }
        Ok(bounds)
    }

    /// Raises the outer end to the least bound in `cover`.
    pub fn raise_to<N>(&mut self, cover: &Cover<N>) {
        self.check_owns(cover.lineup);
        self.bracket.raise_outer(cover.bound());
    }
}

impl<'a, N> Cover<'a, N> {
    /// The open cell with the least bound.
    pub fn least_open(&self) -> Option<&Cell<N>> {
        self.open.peek().map(|least| &least.item)
    }

    pub fn open_cells(&self) -> usize {
        self.open.len()
    }

    /// Selects the open cell with the least bound.
    pub fn select_least(&mut self) {
        self.selected.extend(self.open.pop().map(|least| least.item));
    }

    pub fn selected(&self) -> &[Cell<N>] {
        &self.selected
    }

    /// Cuts the `selected` cell where `unknown` has the value `cut`. Both halves have its bound.
    /// `None` unless `cut` is strictly inside that unknown's range.
    pub fn halve(&self, selected: usize, unknown: usize, cut: f64) -> Option<Halves<'a>> {
        let cell = &self.selected[selected];
        let [low, high] = cell.ranges[unknown];
        let half = |range: [f64; 2]| {
            let mut ranges = cell.ranges.clone();
            ranges[unknown] = range;
            Cell { ranges: self.lineup.tightened(ranges), bound: cell.bound, note: () }
        };
        (low < cut && cut < high).then(|| Halves {
            lineup: self.lineup,
            parent: cell.ranges.clone(),
            cells: [[low, cut], [cut, high]].map(half),
        })
    }

    /// Replaces the selected cells, in order, by their halves, which take the notes beside them. A
    /// half is settled if its bound `is_enough`. A cell that gets no halves of its own opens again.
    pub fn split_selected(
        &mut self,
        splits: Vec<(Halves, [N; 2])>,
        is_enough: impl Fn(f64) -> bool,
    ) {
        let mut splits = splits.into_iter();
        for cell in std::mem::take(&mut self.selected) {
            let own = splits.next().filter(|(halves, _)| {
                std::ptr::addr_eq(halves.lineup, self.lineup) && halves.parent == cell.ranges
            });
            let Some((halves, notes)) = own else {
                self.reopen(cell);
                continue;
            };
            for (Cell { ranges, bound, note: () }, note) in halves.cells.into_iter().zip(notes) {
                if is_enough(bound) {
                    self.settled = self.settled.min(bound);
                } else {
                    self.reopen(Cell { ranges, bound, note });
                }
            }
        }
    }

    fn reopen(&mut self, cell: Cell<N>) {
        self.open.push(LeastFirst { bound: cell.bound, item: cell });
    }

    /// No more than the value of any member.
    fn bound(&self) -> f64 {
        let unsettled = self.selected.iter().chain(self.least_open());
        unsettled.map(Cell::bound).fold(self.settled, f64::min)
    }
}
