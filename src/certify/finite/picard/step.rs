//! The proof of one Picard step.

use super::basis::{MOST_DEGREE, Terms};
use super::enclosure::CentredEnclosure;
use super::path::Path;
use crate::numeric::UNDERFLOW;
use crate::numeric::rounding::picard::{CENTRE_ROUNDING, DEFECT_INFLATION, RISE_ROUNDING};
use crate::runtime::{Halt, Halting};

/// A proposed step from an enclosure. It changes nothing unless it is [taken](Self::take).
pub(crate) struct PicardStep<'s, 'a> {
    start: &'s mut CentredEnclosure<'a>,
    until: f64,
    length: f64,
    halved: Vec<u32>,
}

impl<'s, 'a> PicardStep<'s, 'a> {
    /// A step to the time `until`, along the polynomial that adds the `terms` to the centre. A
    /// state's step is halved while a piece leaves it a greater error than `allowed_gap`. The step
    /// is refused if the lemmas wouldn't apply to it.
    pub fn new(
        start: &'s mut CentredEnclosure<'a>,
        terms: &Terms,
        until: f64,
        allowed_gap: impl Fn(usize) -> f64,
    ) -> Halting<Self> {
        let CentredEnclosure { centre, workspace, time, .. } = start;
        let length = until - *time;
        let is_sound = length > 0.0
            && length.is_normal()
            && (1..=MOST_DEGREE).contains(&terms.len())
            && terms.iter().all(|term| term.len() == centre.len());
        if !is_sound {
            return Err(Halt::Breakdown);
        }
        let path = Path { centre, terms, length };
        workspace.survey(path)?;
        let is_wide = |x: usize, width: f64| length * width / 2.0 > allowed_gap(x);
        let surveys = (0..).zip(&workspace.surveys);
        let halved: Vec<u32> = surveys
            .filter(|(x, survey)| is_wide(*x as usize, survey.width()))
            .map(|(x, _)| x)
            .collect();
        workspace.survey_in_pieces(path, &halved, is_wide)?;
        workspace.bound_defects(length)?;
        Ok(Self { start, until, length, halved })
    }

    /// Roughly the error that the step adds in state `x`: its defect, and the gap that is left.
    #[inline(always)]
    pub fn new_error(&self, x: usize) -> f64 {
        let workspace = &self.start.workspace;
        workspace.defects[x] + self.length * workspace.surveys[x].width() / 2.0
    }

    /// The states whose step was halved, each with roughly the part of it before its best row changes.
    pub fn bends(&self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        self.halved.iter().map(|&x| (x as usize, self.start.workspace.bends[x as usize].start))
    }

    /// The states whose best rows have changed: those whose step was halved, and those in which the
    /// polynomial is off by more than `least` for a reason that its degree doesn't explain.
    pub fn bent_states(&self, least: impl Fn(usize) -> f64) -> Vec<u32> {
        let surveys = (0..).zip(&self.start.workspace.surveys);
        let strays = surveys.filter(|(x, survey)| survey.deviation[0] > least(*x as usize));
        let mut states: Vec<u32> =
            strays.map(|(x, _)| x).chain(self.halved.iter().copied()).collect();
        states.sort();
        states.dedup();
        states
    }

    /// Moves the enclosure to the end of the step, unless no line is found for its error.
    /// `raise(state, lack)` proposes how much to add to an error at the end that lacks so much.
    pub fn take(self, raise: impl Fn(usize, f64) -> f64 + Sync) -> Halting {
        let Self { start, until, length, .. } = self;
        start.workspace.find_line(&start.error, length, raise)?;
        let found = start.workspace.surveys.iter().zip(&start.workspace.line);
        for ((centre, error), (survey, line)) in
            start.centre.iter_mut().zip(&mut start.error).zip(found)
        {
            [*centre, *error] = moved(*centre, line[1], length, survey.drift);
        }
        start.time = until;
        Ok(())
    }
}

/// A centre and an error that hold everything within `error` of `centre + length * drift`.
#[inline(always)]
pub(super) fn moved(centre: f64, error: f64, length: f64, [low, high]: [f64; 2]) -> [f64; 2] {
    let [low, high] = [length * low, length * high];
    let centre = centre + (low + high) / 2.0;
    let gap_error = (high - low).abs() / 2.0;
    let rise_error = RISE_ROUNDING * (low.abs() + high.abs());
    let centre_error = CENTRE_ROUNDING * centre.abs();
    let underflow_error = UNDERFLOW;
    [centre, (error + gap_error + rise_error + centre_error + underflow_error) * DEFECT_INFLATION]
}
