//! A compass search over the parameters: each moves both ways, and the step halves when no move
//! lowers the value.
//!
//! The first step reaches the ends, so a monotone model is done after one round. Where intervals
//! remain, the general bound at a point stands in for its best matrix.

use super::bracket_search::BracketSearch;
use super::searched::Searched;
use super::spacing::{fraction_of, point_at};
use crate::runtime::Halting;

/// The last step, as a fraction of a parameter's range. At a smooth optimum the value is then
/// within about the square of this.
const FINEST_STEP: f64 = 1.0 / 4096.0;

/// Ends a search that creeps along a ridge. Branch and bound starts others.
const MOST_ROUNDS: usize = 60;

/// A value for each parameter, as a fraction of its whole range.
struct Point<'a, S: Searched + 'a> {
    fractions: Vec<f64>,
    /// With its value, unless there is no member there.
    probe: Option<(f64, S::Probe<'a>)>,
}

/// A new fraction for one parameter.
#[derive(Clone, Copy)]
struct CompassMove {
    parameter: usize,
    fraction: f64,
}

impl<S: Searched> Point<'_, S> {
    fn value(&self) -> f64 {
        self.probe.as_ref().map_or(f64::INFINITY, |(value, _)| *value)
    }

    /// The fractions after each of the `moves` in turn.
    fn after(&self, moves: impl IntoIterator<Item = CompassMove>) -> Vec<f64> {
        let mut fractions = self.fractions.clone();
        moves.into_iter().for_each(|each| fractions[each.parameter] = each.fraction);
        fractions
    }
}

impl<'a, S: Searched> BracketSearch<'a, S> {
    /// Looks for a better member, starting from the middle of the box `ranges`.
    pub fn search_locally(&mut self, ranges: &[[f64; 2]]) -> Halting {
        self.search_down_to(FINEST_STEP, ranges)
    }

    /// Looks for one among the corners of the whole box.
    pub fn search_corners(&mut self) -> Halting {
        self.search_down_to(0.5, self.narrowing.lineup().whole())
    }

    fn search_down_to(&mut self, finest_step: f64, ranges: &[[f64; 2]]) -> Halting {
        let lineup = self.narrowing.lineup();
        let (whole, whole_intervals) = lineup.whole().split_at(lineup.parameters().len());
        let intervals = &ranges[whole.len()..];
        let ends = |i: usize| ranges[i].map(|end| fraction_of(whole[i], end));
        let free: Vec<usize> = (0..whole.len()).filter(|&i| whole[i][0] < whole[i][1]).collect();
        let half_widths = free.iter().map(|&i| ends(i)).map(|[low, high]| (high - low) / 2.0);
        let mut step = half_widths.fold(0.0, f64::max);
        let middle = (0..whole.len()).map(ends).map(|[low, high]| low.midpoint(high)).collect();

        let mut best = self.evaluate(middle, intervals)?;
        for _ in 0..MOST_ROUNDS {
            if let Some((_, probe)) = &best.probe {
                S::offer(self, probe)?;
            }
            let is_corner = free.iter().all(|&i| [0.0, 1.0].contains(&best.fractions[i]));
            if (is_corner && self.is_closed(self.outer(), best.value()))
                || step < finest_step
                || self.is_solver_gap(best.value())
                || self.runs_out()
            {
                break;
            }
            match self.improved(&best, &free, step, intervals)? {
                Some(better) => best = better,
                None => step /= 2.0,
            }
        }

        let Some((value, probe)) = best.probe else { return Ok(()) };
        if intervals == whole_intervals {
            self.history.least_slice = self.history.least_slice.min(value);
        }
        S::offer(self, &probe)?;
        if self.narrowing.bracket().would_keep(value) {
            S::offer_best(self, &probe)?;
        }
        Ok(())
    }

    /// Offers a member from the middle of the whole box.
    pub fn try_middle(&mut self) -> Halting {
        let lineup = self.narrowing.lineup();
        let mut ranges = lineup.whole().to_vec();
        for range in &mut ranges[..lineup.parameters().len()] {
            *range = [point_at(*range, 0.5); 2];
        }
        self.search_locally(&ranges)
    }

    /// A better point than `from`, if a `step` in one of the `free` parameters finds one.
    fn improved(
        &self,
        from: &Point<S>,
        free: &[usize],
        step: f64,
        intervals: &[[f64; 2]],
    ) -> Halting<Option<Point<'a, S>>> {
        let both_ways = |&parameter: &usize| {
            let moved = |by: f64| (from.fractions[parameter] + by).clamp(0.0, 1.0);
            [-step, step].map(|by| CompassMove { parameter, fraction: moved(by) })
        };
        let mut moves: Vec<CompassMove> = free.iter().flat_map(both_ways).collect();
        moves.retain(|each| each.fraction != from.fractions[each.parameter]);
        // Only the values are kept, since the sets of a large model take much memory.
        let value_at = |fractions| Ok(self.evaluate(fractions, intervals)?.value());
        let points = moves.iter().map(|&each| from.after([each]));
        let values = self.budget.nested().runtime().each(points, value_at)?;

        let mut helpful: Vec<(f64, CompassMove)> =
            values.into_iter().zip(moves).filter(|&(value, _)| value < from.value()).collect();
        // The best move comes last, so that it wins where a parameter has two.
        helpful.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some(&(least, best_move)) = helpful.last() else { return Ok(None) };
        let together =
            self.evaluate(from.after(helpful.iter().map(|&(_, each)| each)), intervals)?;
        if together.value() <= least {
            return Ok(Some(together));
        }
        self.evaluate(from.after([best_move]), intervals).map(Some)
    }

    fn evaluate(&self, fractions: Vec<f64>, intervals: &[[f64; 2]]) -> Halting<Point<'a, S>> {
        let ranges = self.narrowing.lineup().whole().iter();
        let parameters = ranges.zip(&fractions).map(|(&range, &at)| point_at(range, at)).collect();
        Ok(Point { fractions, probe: S::probe(self, parameters, intervals)? })
    }
}
