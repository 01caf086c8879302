//! The outer end: the least general bound over boxes that cover the unknowns. See Lemma "Cover".

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::bracket::{Narrowing, Problem, Tolerance};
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
    problem: &'a Problem<'a>,
    parent: Vec<[f64; 2]>,
    cells: [Cell<()>; 2],
}

impl Halves<'_> {
    /// The lesser of the two bounds.
    pub fn bound(&self) -> f64 {
        self.cells[0].bound.min(self.cells[1].bound)
    }
}

/// Cells that hold every member between them. Each is open, selected or settled.
pub(crate) struct Cover<'a, N> {
    problem: &'a Problem<'a>,
    open: BinaryHeap<Cell<N>>,
    /// The cells that are about to be split.
    selected: Vec<Cell<N>>,
    /// The least bound of the cells that will never be split. Nothing else is kept of them.
    settled: f64,
}

impl<'a> Narrowing<'a> {
    /// The cover by one cell, which has the outer end as its bound.
    pub fn cover<N>(&self, note: N) -> Cover<'a, N> {
        let ranges = self.unknowns().whole().to_vec();
        let open = BinaryHeap::from([Cell { ranges, bound: self.bracket.outer(), note }]);
        Cover { problem: self.problem, open, selected: Vec::new(), settled: f64::INFINITY }
    }

    /// Cuts the `selected` cell of `cover` where `unknown` has the value `cut`, and bounds each
    /// half. `None` unless `cut` is strictly inside that unknown's range.
    pub fn halve<N>(
        &self,
        cover: &Cover<N>,
        selected: usize,
        unknown: usize,
        cut: f64,
        tolerance: Tolerance,
    ) -> Halting<Option<Halves<'a>>> {
        self.check_owns(cover.problem);
        let cell = &cover.selected[selected];
        let [low, high] = cell.ranges[unknown];
        if !(low < cut && cut < high) {
            return Ok(None);
        }
        let half = |range: [f64; 2]| {
            let mut ranges = cell.ranges.clone();
            ranges[unknown] = range;
            let ranges = self.unknowns().tightened(ranges);
            let bound = match self.built(|unknowns| unknowns.covering(&ranges))? {
                Some(chain) => self.least_value(&chain, tolerance)?.low.max(cell.bound),
                None => cell.bound,
            };
            Ok(Cell { ranges, bound, note: () })
        };
        let cells = [half([low, cut])?, half([cut, high])?];
        Ok(Some(Halves { problem: self.problem, parent: cell.ranges.clone(), cells }))
    }

    /// Raises the outer end to the least bound in `cover`.
    pub fn raise_to<N>(&mut self, cover: &Cover<N>) {
        self.check_owns(cover.problem);
        self.bracket.raise_outer(cover.bound().min(self.bracket.inner()));
    }
}

impl<N> Cover<'_, N> {
    /// The open cell with the least bound.
    pub fn least_open(&self) -> Option<&Cell<N>> {
        self.open.peek()
    }

    pub fn open_cells(&self) -> usize {
        self.open.len()
    }

    /// Selects the open cell with the least bound.
    pub fn select_least(&mut self) {
        self.selected.extend(self.open.pop());
    }

    pub fn selected(&self) -> &[Cell<N>] {
        &self.selected
    }

    /// Replaces the selected cells, in order, by their halves, which take the note beside them. A
    /// half is settled if its bound `is_enough`. A cell that gets no halves of its own opens again.
    pub fn split_selected(&mut self, splits: Vec<(Halves, N)>, is_enough: impl Fn(f64) -> bool)
    where
        N: Clone,
    {
        let mut splits = splits.into_iter();
        for cell in std::mem::take(&mut self.selected) {
            let own = splits.next().filter(|(halves, _)| {
                std::ptr::addr_eq(halves.problem, self.problem) && halves.parent == cell.ranges
            });
            let Some((halves, note)) = own else {
                self.open.push(cell);
                continue;
            };
            for Cell { ranges, bound, note: () } in halves.cells {
                if is_enough(bound) {
                    self.settled = self.settled.min(bound);
                } else {
                    self.open.push(Cell { ranges, bound, note: note.clone() });
                }
            }
        }
    }

    /// No more than the value of any member.
    fn bound(&self) -> f64 {
        let unsettled = self.selected.iter().chain(self.least_open());
        unsettled.map(Cell::bound).fold(self.settled, f64::min)
    }
}

/// The heap's greatest cell is the one with the least bound.
impl<N> Ord for Cell<N> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl<N> PartialOrd for Cell<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<N> PartialEq for Cell<N> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<N> Eq for Cell<N> {}
