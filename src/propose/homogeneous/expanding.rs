//! The polynomial of one box, and what it says of how to go on.

use super::bracket_search::BracketSearch;
use super::charting::{Charting, MOST_WORK, PolynomialCost};
use super::searched::Searched;
use crate::certify::expansion::{Chart, ExpansionEffort, LeastEffort, NoMinorant};
use crate::certify::homogeneous::PolynomialBound;
use crate::runtime::Halting;

/// A larger model has no polynomials.
const LARGEST_MODEL: usize = 1_000_000;

/// The most work for the least value of a polynomial, while it may settle its box and otherwise.
const LEAST_VALUE_WORK: f64 = 4e7;
const LEAST_VALUE_WORK_IN_VAIN: f64 = 1e6;

/// A probability is negligible at this fraction of the allowed gap, relative to a value above 1.
const NEGLIGIBLE_FRACTION: f64 = 1e-4;
const LEAST_NEGLIGIBLE: f64 = 1e-60;

/// The fractions of the allowed gap that a box's bound may fall short, and within which the least
/// value of a polynomial is found. Far from the goal a part of the way there will do.
const GAP_FOR_BOX: f64 = 0.9;
const GAP_FOR_LEAST: f64 = 0.1;
const PART_OF_SHORTFALL: f64 = 0.3;

/// A polynomial takes over unless it falls this many times further short than the box's other bound.
/// A narrower box won't help it if its highest terms are less than the second part of what it lacks.
const MOST_SHORTFALL: f64 = 8.0;
const LEAST_ROUGHNESS: f64 = 0.003;

/// Polynomials diverge first in the fastest rates. An unknown's weight is this power of its pace.
const PACE_EXPONENT: f64 = 0.1;

/// The lowest point of a polynomial is tried if it promises this fraction of the allowed gap.
const WORTH_TRYING: f64 = 0.1;

/// What a polynomial suggests for the next split of its box.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Advice {
    /// Across this unknown. The polynomials of the halves should beat their general bounds.
    Refine(usize),
    /// Across this one, which is likely to have made it diverge.
    Tame(usize),
    /// As the general bound likes, but so that all the variables get narrower.
    Narrow,
    /// As the general bound likes.
    None,
}

/// What came of expanding one box.
pub(super) struct ExpandedBox<'a> {
    pub chart: Chart,
    pub proved: Option<PolynomialBound<'a>>,
    pub cost: PolynomialCost,
    pub advice: Advice,
}

impl<'a, S: Searched> BracketSearch<'a, S> {
    /// Expands the whole box at rising degrees, until that takes the usual work. Returns the advice
    /// of the last.
    pub(super) fn first_expansion(&mut self) -> Halting<(Charting<'a>, Advice)> {
        let lineup = self.narrowing.lineup();
        let is_small = lineup.size() <= LARGEST_MODEL;
        let expandable = is_small.then(|| self.narrowing.expandable()).transpose()?;
        let mut charting = Charting::new(lineup, expandable.into_iter().flatten());
        let mut next = charting.first_chart();
        let mut last = None;
        while let Some(chart) = next.take() {
            if self.is_closed(self.outer(), self.inner()) || self.runs_out() {
                break;
            }
            let found = self.expanded(chart, [self.outer(), self.inner()])?;
            if found.cost.was_given_up {
                break;
            }
            found.proved.iter().for_each(|proved| self.narrowing.raise_to_whole(proved));
            next = charting.higher_chart(&found.chart, found.cost);
            last = Some(found);
        }
        self.try_lowest(last.iter())?;
        Ok((charting, last.map_or(Advice::None, |last| last.advice)))
    }

    /// Expands a box that has a `bound` short of the `goal`.
    pub(super) fn expanded(
        &self,
        chart: Chart,
        [bound, goal]: [f64; 2],
    ) -> Halting<ExpandedBox<'a>> {
        let gap = self.allowed_gap(goal);
        let relative = gap / self.history.size_of_parts.unwrap_or(goal.abs()).max(1.0);
        let negligible = (NEGLIGIBLE_FRACTION * relative).max(LEAST_NEGLIGIBLE);
        let effort = ExpansionEffort { most_work: MOST_WORK, negligible };
        let least_effort = LeastEffort {
            enough: goal - GAP_FOR_BOX * gap,
            precision: GAP_FOR_LEAST * gap,
            part_of_shortfall: PART_OF_SHORTFALL,
            most_work: LEAST_VALUE_WORK,
            most_work_in_vain: LEAST_VALUE_WORK_IN_VAIN,
        };
        let efforts = (effort, least_effort);
        let (proved, work) =
            self.narrowing.polynomial_bound(&chart, efforts, self.member_tolerance())?;
        self.budget.spend(work + proved.as_ref().map_or(0.0, |proved| proved.least().work));
        let advice = match &proved {
            Ok(proved) => {
                let shortfall = goal - proved.least().bound;
                let (roughest, roughness) =
                    greatest(&chart, |variable, _| proved.roughness[variable]);
                match shortfall <= gap || roughness >= LEAST_ROUGHNESS * shortfall {
                    true if shortfall <= MOST_SHORTFALL * (goal - bound) => {
                        Advice::Refine(roughest)
                    }
                    true => Advice::Narrow,
                    false => Advice::None,
                }
            }
            Err(NoMinorant::Diverged) => self.taming(&chart)?,
            Err(NoMinorant::TooMuchWork) => Advice::None,
        };
        let reason = proved.as_ref().err().copied();
        let cost = PolynomialCost {
            work,
            was_given_up: reason == Some(NoMinorant::TooMuchWork),
            has_diverged: reason == Some(NoMinorant::Diverged),
            was_wasted: !matches!(advice, Advice::Refine(_)),
        };
        Ok(ExpandedBox { chart, proved: proved.ok(), cost, advice })
    }

    /// The advice for a `chart` on which the polynomial has diverged.
    fn taming(&self, chart: &Chart) -> Halting<Advice> {
        let paces = self.narrowing.paces()?;
        let (wildest, spread) = greatest(chart, |_, unknown| {
            let [low, high] = chart.ranges()[unknown];
            paces[unknown].powf(PACE_EXPONENT) * (high - low) / (high.abs() + low.abs())
        });
        Ok(if spread > 0.0 { Advice::Tame(wildest) } else { Advice::None })
    }

    /// Looks for a member where the polynomial of one of the `boxes` is likeliest to have a better one.
    pub(super) fn try_lowest<'b>(
        &mut self,
        boxes: impl Iterator<Item = &'b ExpandedBox<'b>>,
    ) -> Halting {
        let enough = self.inner() - WORTH_TRYING * self.allowed_gap(self.inner());
        let promising = |each: &'b ExpandedBox| {
            let proved = each.proved.as_ref().filter(|proved| proved.least().value < enough)?;
            let likely_value = proved.least().value + proved.roughness.iter().sum::<f64>();
            Some((likely_value, each.chart.at(&proved.least().point)))
        };
        match boxes.filter_map(promising).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, ranges)) => self.search_locally(&ranges),
            None => Ok(()),
        }
    }
}

/// The expanded unknown with the greatest `score`, which takes its variable too, and that score.
fn greatest(chart: &Chart, score: impl Fn(usize, usize) -> f64) -> (usize, f64) {
    let scored = chart.expanded().iter().enumerate().map(|(variable, &i)| (i, score(variable, i)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a chart has a variable")
}
