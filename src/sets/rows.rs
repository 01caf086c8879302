//! Sparse storage shared by the sets.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Result};
use crate::runtime::checkpoint;

/// A target that stands for any state: the entry's mass may go wherever it does most good or harm.
pub const ANYWHERE: usize = usize::MAX;

/// The most states that a set can have.
const MOST_STATES: usize = 1 << 30;

/// A square sparse matrix, stored by row. Entries with the same source and target add up.
#[derive(Debug, Clone, PartialEq)]
pub struct Rows<T> {
    offsets: Vec<usize>,
    targets: Vec<u32>,
    entries: Vec<T>,
}

impl<T> Rows<T> {
    /// Collects `(source, target, entry)` triples in any order. A target may be [`ANYWHERE`].
    pub fn new(
        states: usize,
        triples: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        check_states(states)?;
        let mut triples: Vec<_> = triples.into_iter().collect();
        let outside = |x: usize, y: usize| x >= states || (y >= states && y != ANYWHERE);
        if let Some(&(x, y, _)) = triples.iter().find(|t| outside(t.0, t.1)) {
            return Err(Error::new(
                ErrorKind::Mismatch,
                format!("the transition {x} -> {y} leaves the {states} states, which count from 0"),
            ));
        }
        triples.sort_by_key(|t| (t.0, t.1));
        let mut rows = Self::empty();
        let mut triples = triples.into_iter().peekable();
        for x in 0..states {
            while let Some((_, y, entry)) = triples.next_if(|t| t.0 == x) {
                rows.push(y.min(states) as u32, entry);
            }
            rows.end_row();
        }
        Ok(rows)
    }

    /// Takes compressed sparse rows: row `x` is `offsets[x]..offsets[x + 1]` of the other two.
    /// A target equal to the number of states means [`ANYWHERE`].
    pub fn compressed(offsets: Vec<usize>, targets: Vec<u32>, entries: Vec<T>) -> Result<Self> {
        let states = offsets.len().saturating_sub(1);
        check_states(states)?;
        let consistent = offsets[0] == 0
            && offsets.is_sorted()
            && offsets[states] == targets.len()
            && targets.len() == entries.len()
            && targets.iter().all(|&y| y as usize <= states);
        if !consistent {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "the offsets, targets and entries don't form a sparse matrix",
            ));
        }
        Ok(Self { offsets, targets, entries })
    }

    pub(crate) fn empty() -> Self {
        Self { offsets: vec![0], targets: Vec::new(), entries: Vec::new() }
    }

    pub(crate) fn push(&mut self, target: u32, entry: T) {
        self.targets.push(target);
        self.entries.push(entry);
    }

    pub(crate) fn end_row(&mut self) {
        checkpoint(1 + self.targets.len() - self.offsets[self.states()]);
        self.offsets.push(self.targets.len());
    }

    /// The number of rows.
    pub fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The targets and entries of one row. The target [`states`](Self::states) is [`ANYWHERE`].
    #[inline(always)]
    pub fn row(&self, state: usize) -> (&[u32], &[T]) {
        let span = self.span(state);
        (&self.targets[span.clone()], &self.entries[span])
    }

    /// The same matrix with each entry converted.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Rows<U> {
        let entries = self.entries.into_iter().map(convert).collect();
        Rows { offsets: self.offsets, targets: self.targets, entries }
    }

    #[inline(always)]
    fn span(&self, state: usize) -> Range<usize> {
        self.offsets[state]..self.offsets[state + 1]
    }

    pub(crate) fn row_mut(&mut self, state: usize) -> (&[u32], &mut [T]) {
        let span = self.span(state);
        checkpoint(1 + span.len());
        (&self.targets[span.clone()], &mut self.entries[span])
    }

    pub(super) fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }

    /// The number of entries.
    pub(crate) fn stored(&self) -> usize {
        self.targets.len()
    }
}

impl<T: Copy> Rows<T> {
    #[inline(always)]
    pub(crate) fn iter(&self, state: usize) -> impl Iterator<Item = (usize, T)> + Clone + '_ {
        /// A checkpoint in each row would slow the shortest loops, so one stands for so many.
        const ROWS_PER_CHECKPOINT: usize = 256;
        let (targets, entries) = self.row(state);
        if state % ROWS_PER_CHECKPOINT == ROWS_PER_CHECKPOINT - 1 {
            checkpoint(ROWS_PER_CHECKPOINT * (1 + targets.len()));
        }
        targets.iter().zip(entries).map(|(&y, &entry)| (y as usize, entry))
    }

    /// Rows of these `lengths`, whose entries have yet to be [written](Self::overwrite).
    pub(crate) fn blank(lengths: impl Iterator<Item = usize>) -> Self
    where
        T: Default,
    {
        let mut offsets = vec![0];
        lengths.for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
        let stored = offsets[offsets.len() - 1];
        Self { offsets, targets: vec![0; stored], entries: vec![T::default(); stored] }
    }

    /// Replaces the entries of one row, as far as both go. Returns whether that is a change.
    #[inline]
    pub(crate) fn overwrite(&mut self, state: usize, row: impl Iterator<Item = (u32, T)>) -> bool
    where
        T: PartialEq,
    {
        let span = self.span(state);
        let slots = self.targets[span.clone()].iter_mut().zip(&mut self.entries[span]);
        let mut has_changed = false;
        for ((target, entry), new) in slots.zip(row) {
            has_changed |= (*target, *entry) != new;
            (*target, *entry) = new;
        }
        has_changed
    }

    /// The matrix with a row for each of so many `targets`, and with `convert(source, entry)` for
    /// each entry.
    pub(crate) fn transposed<U: Copy + Default>(
        &self,
        targets: usize,
        convert: impl Fn(usize, T) -> U,
    ) -> Rows<U> {
        let mut lengths = vec![0; targets];
        self.targets.iter().for_each(|&y| lengths[y as usize] += 1);
        let mut transposed = Rows::blank(lengths.iter().copied());
        let mut free = lengths;
        free.copy_from_slice(&transposed.offsets[..targets]);
        for x in 0..self.states() {
            for (y, entry) in self.iter(x) {
                transposed.targets[free[y]] = x as u32;
                transposed.entries[free[y]] = convert(x, entry);
                free[y] += 1;
            }
        }
        transposed
    }

    /// Drops entries in place, so that a large matrix is never held twice.
    pub(crate) fn retain(&mut self, keep: impl Fn(usize, usize, T) -> bool) {
        let mut start = 0;
        let mut kept = 0;
        for x in 0..self.states() {
            checkpoint(1 + self.offsets[x + 1] - start);
            for i in start..self.offsets[x + 1] {
                if keep(x, self.targets[i] as usize, self.entries[i]) {
                    (self.targets[kept], self.entries[kept]) = (self.targets[i], self.entries[i]);
                    kept += 1;
                }
            }
            start = std::mem::replace(&mut self.offsets[x + 1], kept);
        }
        self.targets.truncate(kept);
        self.entries.truncate(kept);
    }

    /// Gives each empty row a self-loop, in place.
    pub(super) fn loop_empty_rows(&mut self, entry: T) {
        let mut missing = (0..self.states()).filter(|&x| self.span(x).is_empty()).count();
        self.targets.resize(self.targets.len() + missing, 0);
        self.entries.resize(self.targets.len(), entry);
        for x in (0..self.states()).rev() {
            let span = self.span(x);
            self.offsets[x + 1] += missing;
            if span.is_empty() {
                missing -= 1;
                let at = span.start + missing;
                (self.targets[at], self.entries[at]) = (x as u32, entry);
            } else if missing > 0 {
                self.targets.copy_within(span.clone(), span.start + missing);
                self.entries.copy_within(span.clone(), span.start + missing);
            }
        }
    }
}

fn check_states(states: usize) -> Result<()> {
    if (1..=MOST_STATES).contains(&states) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::TooLarge,
        format!("a chain needs 1 to {MOST_STATES} states, not {states}"),
    ))
}
