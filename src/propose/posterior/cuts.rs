//! How a backward message crosses a run.

use super::accuracy::effort_for;
use crate::certify::finite::flow::Run;
use crate::certify::posterior::{Cutting, Passage, RunPiece, SignProof, clock_rate};
use crate::model::Model;
use crate::numeric::UNDERFLOW;
use crate::query::Focus;
use crate::sets::Time;

/// How often a run in which the values fade away is halved.
const MOST_HALVINGS: usize = 14;

/// The holding times from which a run may be taken in implicit steps.
const STIFF_FROM: f64 = 1024.0;

/// The most pieces into which a run is cut to follow exact signs.
const MOST_PIECES: f64 = 4096.0;

/// How often the first and the last of those pieces are halved at most: to about 1e-12 of a tick.
const MOST_END_HALVINGS: f64 = 40.0;

pub(super) fn is_stiff(model: &Model, length: f64) -> bool {
    model.time == Time::Continuous && model.largest_exit_rate() * length > STIFF_FROM
}

/// Whether to spend scalar work on proving that values are not below 0.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signs {
    Enclosed,
    Exact,
}

/// The schedule of one round, and what it has learnt.
pub(super) struct Cuts<'a> {
    run: Run<'a>,
    signs: Signs,
    /// The fineness that should meet the tolerance, once a round has shown it.
    aimed_fineness: Option<f64>,
    /// For the links that have one.
    foci: &'a [Option<[Focus<'a>; 2]>],
    /// A smaller value had no digits left above the absolute error of the last passage.
    least_size: f64,
    /// The smallest size so far that a run left in a possible state, in that run's unit.
    pub smallest: f64,
    /// Whether a run was too long to follow exact signs through it.
    pub met_limit: bool,
}

impl<'a> Cuts<'a> {
    pub fn new(
        run: Run<'a>,
        signs: Signs,
        aimed_fineness: Option<f64>,
        foci: &'a [Option<[Focus<'a>; 2]>],
    ) -> Self {
        Self { run, signs, aimed_fineness, foci, least_size: 0.0, smallest: 1.0, met_limit: false }
    }

    /// Whether a value of this `size` has no digits left above the absolute error.
    pub fn is_lost(&self, size: f64) -> bool {
        size * self.run.effort.relative < self.run.effort.floor
    }

    /// Cuts a run, exactly, into pieces of one step or at most one tick, unless that takes too
    /// many.
    ///
    /// They get shorter towards both ends. The worst process often makes the evidence possible only
    /// for an instant there, which an even grid approaches slowly.
    fn short_lengths(&mut self, model: &Model, length: f64) -> Option<Vec<f64>> {
        let count = match model.time {
            Time::Discrete => length,
            Time::Continuous => (clock_rate(model) * length).max(2.0).log2().ceil().exp2(),
        };
        if count > MOST_PIECES {
            self.met_limit = true;
            return None;
        }
        if model.time == Time::Discrete {
            return Some(vec![1.0; count as usize]);
        }
        // The terms of the series would underflow, and so might the halves of a piece.
        if clock_rate(model).min(length) < UNDERFLOW.sqrt() {
            return None;
        }
        let whole = length / count;
        let halvings = (2.0 * self.run.effort.fineness.log2()).min(MOST_END_HALVINGS) as i32;
        let end = (1..=halvings).chain([halvings]).map(|k| whole * 0.5f64.powi(k));
        let middle = std::iter::repeat_n(whole, count as usize - 2);
        Some(end.clone().rev().chain(middle).chain(end).collect())
    }
}

impl<'a> Cutting<'a> for Cuts<'a> {
    fn pieces(&mut self, passage: &Passage) -> Vec<RunPiece<'a>> {
        let Passage { model, length, link, .. } = *passage;
        let effort = effort_for(passage, self.run.effort, self.aimed_fineness);
        self.least_size = effort.floor / self.run.effort.relative;
        let whole = Run { effort, ..self.run };
        if self.signs == Signs::Enclosed {
            let focus = self.foci.get(link).and_then(Option::as_ref);
            return vec![RunPiece { length, run: Run { focus, ..whole }, signs: SignProof::None }];
        }
        let (lengths, signs) = match self.short_lengths(model, length) {
            Some(lengths) => (lengths, SignProof::Rows),
            None => (vec![length], SignProof::Graph),
        };
        let piece = |(index, &short): (usize, &f64)| {
            let mut run = whole.part(index, lengths.len());
            run.effort = run.effort.with_fineness(|fineness| (fineness * short / length).max(1.0));
            RunPiece { length: short, run, signs }
        };
        lengths.iter().enumerate().map(piece).collect()
    }

    /// Staying in one state for a thousand holding times underflows within one run, so a part that
    /// loses a whole function in its absolute error is done again in two halves.
    fn recut(
        &self,
        model: &Model,
        length: f64,
        sizes: [f64; 2],
        recuts: usize,
    ) -> Option<[f64; 2]> {
        let has_faded = sizes.iter().any(|&size| size > 0.0 && size < self.least_size);
        let half = if model.time == Time::Discrete { (length / 2.0).floor() } else { length / 2.0 };
        (has_faded && recuts < MOST_HALVINGS && half > 0.0).then_some([half, length - half])
    }

    fn note_smallest(&mut self, size: f64) {
        self.smallest = self.smallest.min(size);
    }
}
