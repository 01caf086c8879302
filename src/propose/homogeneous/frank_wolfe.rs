//! Good constant matrices from a slice, whose rows are independent.
//!
//! Over unbounded time the best policy is one. At a finite time each row moves toward the one that
//! its set finds least against the gradient, from a few [starts](super::starts).

use super::active_set::ActiveSet;
use super::adjoint::directions;
use super::bracket_search::BracketSearch;
use super::euler::Euler;
use super::objective::Objective;
use super::searched::Searched;
use super::starts::AskedSlice;
use crate::certify::homogeneous::{Brackets, Mixture, Nested, Place, Posed, Slice, Tolerance};
use crate::runtime::Halting;

/// The most steps from one start. Few searches take so many before their patience ends.
const MOST_STEPS: usize = 60;

/// A search ends after this many steps in a row that each lower the least value by no more than
/// this fraction of the tolerance.
const PATIENCE: usize = 8;
const SLIGHT_PROGRESS: f64 = 0.01;

impl Searched for Posed<'_> {
    const SEARCHES_FIRST: bool = true;

    type Probe<'a>
        = Slice<'a>
    where
        Self: 'a;

    fn probe<'a>(
        search: &BracketSearch<'a, Self>,
        parameters: Vec<f64>,
        intervals: &[[f64; 2]],
    ) -> Halting<Option<(f64, Slice<'a>)>> {
        let slice = search.narrowing.slice(parameters, intervals, search.member_tolerance())?;
        Ok(slice.map(|slice| (slice.value(), slice)))
    }

    fn offer(search: &mut BracketSearch<Self>, slice: &Slice) -> Halting {
        search.narrowing.offer_slice(slice);
        Ok(())
    }

    fn offer_best(search: &mut BracketSearch<Self>, slice: &Slice) -> Halting {
        if slice.chain().timeline.is_precise() { Ok(()) } else { search.choose_matrices(slice) }
    }

    fn share(
        brackets: &mut Brackets<Self>,
        place: Place,
        tolerance: Tolerance,
        nested: &Nested,
    ) -> Halting {
        brackets.offer_to_all(place, tolerance, nested)
    }
}

impl BracketSearch<'_, Posed<'_>> {
    /// Offers the bracket some members of `slice`.
    fn choose_matrices(&mut self, slice: &Slice) -> Halting {
        let Ok(asked) = AskedSlice::new(slice, self.narrowing.subproblem()) else { return Ok(()) };
        if self.is_stationary() {
            if let Some(policy) = self.best_policy(&asked)? {
                let tolerance = self.member_tolerance();
                self.narrowing.offer_mixtures(slice, &[&Mixture::pure(policy)], tolerance)?;
            }
            return Ok(());
        }
        for (tried, start) in self.starts(&asked)?.into_iter().enumerate() {
            if tried > 0 && self.is_done_with(slice) {
                break;
            }
            self.frank_wolfe(&asked, start)?;
        }
        Ok(())
    }

    /// Whether no member of `slice` can be much better than the best so far, or no work is left.
    fn is_done_with(&mut self, slice: &Slice) -> bool {
        self.is_closed(slice.value(), self.inner()) || self.runs_out()
    }

    /// Offers the bracket each member on the way down from `start`, which has a mixture for each
    /// distinct matrix.
    fn frank_wolfe(&mut self, asked: &AskedSlice, start: Vec<Mixture>) -> Halting {
        let (slice, question) = (asked.slice, asked.question.question());
        let subproblem = self.narrowing.subproblem();
        let timeline = &slice.chain().timeline;
        let mut sets: Vec<ActiveSet> = start.into_iter().map(ActiveSet::new).collect();
        let mut least = f64::INFINITY;
        let mut idle_steps = 0;
        // A member that rules out the evidence has no value, and then the last one's serves.
        let mut last_value = 0.0;
        for _ in 0..MOST_STEPS {
            let mixtures: Vec<&Mixture> = sets.iter().map(ActiveSet::mixture).collect();
            let value = self.narrowing.offer_mixtures(slice, &mixtures, self.member_tolerance())?;
            let is_progress = value < least - SLIGHT_PROGRESS * self.allowed_gap(value);
            idle_steps = if is_progress { 0 } else { idle_steps + 1 };
            least = least.min(value);
            if value.is_finite() {
                last_value = value;
            }
            if idle_steps >= PATIENCE || self.is_done_with(slice) {
                break;
            }

            let answer = subproblem.side.sign() * last_value;
            let Ok(objective) =
                Objective::new(&asked.query, question, timeline, subproblem.time, answer)
            else {
                break;
            };
            let matrices: Vec<_> = mixtures.into_iter().map(Mixture::matrix).collect();
            let chain = Euler {
                model: self.narrowing.subject().unknowns.model(),
                timeline,
                matrices: &matrices,
                question,
                sign: subproblem.side.sign(),
                runtime: self.budget.nested().runtime(),
            };
            let directions = directions(&chain, &objective, self.narrowing.start())?;
            let mut moved = false;
            for (set, direction) in sets.iter_mut().zip(&directions) {
                moved |= set.step(direction);
            }
            if !moved {
                break;
            }
        }
        Ok(())
    }
}
