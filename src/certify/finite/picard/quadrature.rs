//! Surveys every state on a step: on the whole of it, and then piece by piece where that leaves too
//! wide a gap.

use super::basis::{PieceBasis, StepPiece};
use super::path::{DriftSurvey, Path};
use super::workspace::{Bend, Workspace};
use crate::certify::operator::Roles;
use crate::numeric::{Lanes, vectorised};
use crate::runtime::{Halt, Halting};

impl Workspace<'_> {
    /// Surveys every state on the whole step. It refuses a `path` that is huge.
    pub fn survey(&mut self, path: Path) -> Halting {
        let is_modest = |vector: &[f64]| self.is_modest(vector.iter().copied());
        if !(is_modest(path.centre) && path.terms.iter().all(|term| is_modest(term))) {
            return Err(Halt::Breakdown);
        }
        let basis = PieceBasis::of(path.terms.len(), StepPiece::WHOLE);
        let [early, late] = &mut self.inputs;
        self.runtime.fill_both(
            &mut early[..self.model.states],
            late,
            #[inline(always)]
            |x, early, late| [*early, *late] = path.points(x, basis),
        )?;
        self.evaluate(basis, None)?;
        let Self { rates, outputs: [early, late], .. } = self;
        self.runtime.fill(
            &mut self.surveys,
            #[inline(always)]
            |x, survey| {
                *survey =
                    path.extend(x, rates[x], basis, [&early[x], &late[x]], DriftSurvey::default())
            },
        )
    }

    /// Surveys the increasing `states` again, on each half of the step. A piece is halved in turn
    /// where `is_wide(state, width)` says so of what it adds to the width.
    pub fn survey_in_pieces(
        &mut self,
        path: Path,
        states: &[u32],
        is_wide: impl Fn(usize, f64) -> bool,
    ) -> Halting {
        for x in states.iter().map(|&x| x as usize) {
            (self.surveys[x], self.bends[x]) = Default::default();
        }
        self.survey_halves(path, StepPiece::WHOLE, states, &is_wide)
    }

    /// Extends the surveys of the `states` from the start of a `piece` to its end.
    fn survey_halves(
        &mut self,
        path: Path,
        piece: StepPiece,
        states: &[u32],
        is_wide: &impl Fn(usize, f64) -> bool,
    ) -> Halting {
        let Some(halves) = piece.halves().filter(|_| !states.is_empty()) else { return Ok(()) };
        let read = self.neighbourhood.with_targets(self.model, states);
        for half in halves {
            let basis = PieceBasis::of(path.terms.len(), half);
            let [early, late] = &mut self.inputs;
            vectorised(
                #[inline(always)]
                || {
                    for y in read.iter().map(|&y| y as usize) {
                        [early[y], late[y]] = path.points(y, basis);
                    }
                },
            );
            self.evaluate(basis, Some(states))?;

            let Self { rates, surveys, bends, outputs: [early, late], .. } = self;
            let mut wide = Vec::new();
            vectorised(
                #[inline(always)]
                || {
                    for x in states.iter().map(|&x| x as usize) {
                        let extended =
                            path.extend(x, rates[x], basis, [&early[x], &late[x]], surveys[x]);
                        let width = extended.width() - surveys[x].width();
                        if half.halves().is_some() && is_wide(x, width) {
                            wide.push(x as u32);
                            continue;
                        }
                        surveys[x] = extended;
                        if width > bends[x].width {
                            bends[x] = Bend { start: half.start, width };
                        }
                    }
                },
            );
            self.survey_halves(path, half, &wide, is_wide)?;
        }
        Ok(())
    }

    /// Bounds `G` at the points of a `basis`, in some `states` or in all.
    fn evaluate(&mut self, basis: &PieceBasis, states: Option<&[u32]>) -> Halting {
        for (group, outward) in basis.outward.into_iter().enumerate() {
            let lanes = (basis.degree + 2).saturating_sub(group * Lanes::COUNT).min(Lanes::COUNT);
            self.drift.roles = Roles { outward, lanes, ..self.drift.roles };
            let (inputs, outputs) = (&mut self.inputs[group], &mut self.outputs[group]);
            match states {
                _ if lanes == 0 => {}
                Some(states) => self.drift.bound_among(states, inputs, outputs)?,
                None => self.drift.bound(inputs, outputs)?,
            }
        }
        Ok(())
    }
}
