//! Where to split one box, and how to bound its halves.
//!
//! A general bound falls short only because each row picks its own values, so a box is split across
//! the unknown for which that loses most. Splitting one in which all rows agree doesn't raise the
//! bound, so a monotone one is seldom split. Once a box is small enough for a polynomial to do about
//! as well, that takes over, and chooses the splits too.

use super::bracket_search::BracketSearch;
use super::charting::Charting;
use super::expanding::{Advice, ExpandedBox};
use super::searched::Searched;
use super::spacing::{fraction_of, point_at};
use crate::certify::homogeneous::{Cell, Cover, Halves, Tolerance};
use crate::runtime::Halting;

/// No unknown is split finer than this fraction of its range.
const FINEST: f64 = 1e-9;

/// A rise is slight if each unknown would need this many such to close the gap. It may then be
/// noise, or hidden behind a second place that is just as low.
const SLIGHT_RISES: usize = 16;

/// No further unknown is tried once a rise is this fraction of what the next one promises.
const GOOD_ENOUGH: f64 = 0.7;

/// A box is bounded to this fraction of the gap that it has to close, with an `rtol` of at most the
/// second number. The gap counts as at most so many tolerances.
const BOX_FRACTION: f64 = 0.02;
const COARSEST_RTOL: f64 = 1e-3;
const MOST_TOLERANCES: f64 = 1e3;

/// A polynomial needs all its variables to be narrow, so none is split that is this many times
/// narrower than another.
const MOST_SKEW: f64 = 3.0;

/// What is known of how to split a box.
#[derive(Clone)]
pub(super) struct SplitNote {
    /// The last general bound of the box, or of one around it.
    pub general: f64,
    /// What splitting each unknown is expected to add to that. It is infinite until
    /// that has been tried.
    pub rises: Vec<f64>,
    /// That of the last polynomial of the box, or of one around it.
    pub advice: Advice,
}

impl SplitNote {
    /// For the whole box, with so many `unknowns` to split.
    pub fn new(general: f64, unknowns: usize, advice: Advice) -> Self {
        Self { general, rises: vec![f64::INFINITY; unknowns], advice }
    }

    /// The same for a half with this `general` bound.
    fn with_general(&self, general: f64) -> Self {
        Self { general: general.max(self.general), ..self.clone() }
    }
}

/// The halves of one box, with what their polynomials gave.
pub(super) struct Bisected<'a> {
    pub halves: Halves<'a>,
    pub notes: [SplitNote; 2],
    pub expanded: Vec<ExpandedBox<'a>>,
}

impl<'a, S: Searched> BracketSearch<'a, S> {
    /// Splits the `selected` box, unless it is too small. Its halves get polynomials if its own was
    /// of use, or if the search `may_try` them.
    pub(super) fn bisected(
        &self,
        (cover, selected): (&Cover<'a, SplitNote>, usize),
        (charting, may_try): (&Charting, bool),
        goal: f64,
    ) -> Halting<Option<Bisected<'a>>> {
        let cell = &cover.selected()[selected];
        let advice = match cell.note.advice {
            Advice::Tame(_) if !may_try => Advice::Narrow,
            advice => advice,
        };
        let is_refined = matches!(advice, Advice::Refine(_));
        let advised = match advice {
            Advice::Refine(unknown) | Advice::Tame(unknown) => self.halve(cover, selected, unknown),
            Advice::Narrow | Advice::None => None,
        };
        let found = if let Some(mut halves) = advised {
            let mut general = [cell.note.general; 2];
            if !is_refined || charting.is_dear_beside(self.budget.query_work) {
                let tolerance = self.box_tolerance(goal - cell.bound(), goal);
                general = self.narrowing.bound_generally(&mut halves, tolerance)?;
            }
            Some((halves, general.map(|general| cell.note.with_general(general))))
        } else {
            let variables = (advice == Advice::Narrow).then(|| charting.variables(cell.ranges()));
            let splittable = variables.into_iter().flatten().filter(|&i| i < cell.note.rises.len());
            let widest = splittable.map(|i| self.width(cell, i)).fold(0.0, f64::max);
            self.best_halves(cover, selected, goal, widest / MOST_SKEW)?
        };
        let Some((mut halves, mut notes)) = found else { return Ok(None) };

        let mut expanded = Vec::new();
        for (i, note) in notes.iter_mut().enumerate() {
            let half = &halves.cells()[i];
            note.advice = if advice == Advice::None { Advice::None } else { Advice::Narrow };
            if (may_try || is_refined)
                && !self.is_closed(half.bound(), goal)
                && let Some(chart) = charting.chart(half.ranges())
            {
                let found = self.expanded(chart, [half.bound(), goal])?;
                found.proved.iter().for_each(|proved| halves.raise(proved));
                note.advice = found.advice;
                expanded.push(found);
            }
        }
        Ok(Some(Bisected { halves, notes, expanded }))
    }

    /// The part of an `unknown`'s whole range that a `cell` has.
    fn width(&self, cell: &Cell<SplitNote>, unknown: usize) -> f64 {
        let whole = self.narrowing.lineup().whole()[unknown];
        let [low, high] = cell.ranges()[unknown].map(|end| fraction_of(whole, end));
        high - low
    }

    /// Cuts the `selected` box in the middle of an `unknown`, unless that is too narrow.
    fn halve(
        &self,
        cover: &Cover<'a, SplitNote>,
        selected: usize,
        unknown: usize,
    ) -> Option<Halves<'a>> {
        let cell = &cover.selected()[selected];
        let middle = point_at(cell.ranges()[unknown], 0.5);
        cover.halve(selected, unknown, middle).filter(|_| self.width(cell, unknown) > FINEST)
    }

    /// The halves of the `selected` box that raise its general bound most, as far as a few trials
    /// tell, with their notes. Only an unknown of more than the `least_width` is split.
    fn best_halves(
        &self,
        cover: &Cover<'a, SplitNote>,
        selected: usize,
        goal: f64,
        least_width: f64,
    ) -> Halting<Option<(Halves<'a>, [SplitNote; 2])>> {
        let cell = &cover.selected()[selected];
        let mut note = cell.note.clone();
        let rises = &mut note.rises;
        let mut order: Vec<usize> =
            (0..rises.len()).filter(|&i| self.width(cell, i) > FINEST.max(least_width)).collect();
        order.sort_by(|&i, &j| rises[j].total_cmp(&rises[i]));
        let slight =
            (goal - note.general).min(f64::MAX) / (SLIGHT_RISES * order.len().max(1)) as f64;
        let tolerance = self.box_tolerance(goal - cell.bound(), goal);

        let mut trials = Vec::new();
        let mut greatest = 0.0;
        for i in order {
            if greatest > slight && greatest >= GOOD_ENOUGH * rises[i] {
                break;
            }
            if let Some(mut halves) = self.halve(cover, selected, i) {
                let general = self.narrowing.bound_generally(&mut halves, tolerance)?;
                rises[i] = (general[0].min(general[1]) - note.general).max(0.0);
                greatest = rises[i].max(greatest);
                trials.push((i, halves, general));
            }
        }
        // Where no trial tells, the widest unknown is split.
        let merit = |i: usize| if greatest > slight { rises[i] } else { self.width(cell, i) };
        let best = trials.into_iter().max_by(|a, b| merit(a.0).total_cmp(&merit(b.0)));
        Ok(best.map(|(i, halves, general)| {
            // What a box loses is about proportional to its width.
            note.rises[i] /= 2.0;
            (halves, general.map(|general| note.with_general(general)))
        }))
    }

    /// A box that is a wide `gap` below `goal` needs no more digits than it takes to see that.
    fn box_tolerance(&self, gap: f64, goal: f64) -> Tolerance {
        let tolerances = gap / self.allowed_gap(goal);
        let tolerances = if tolerances > 1.0 { tolerances.min(MOST_TOLERANCES) } else { 1.0 };
        self.tolerance(
            (BOX_FRACTION * self.options.rtol * tolerances).min(COARSEST_RTOL),
            tolerances,
        )
    }
}
