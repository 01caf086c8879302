//! The defect of a step, and the straight line along which its error moves: Lemma "Picard step".
//!
//! `H z` is the greatest rate at which any row lets an error `z` grow.

use super::workspace::Workspace;
use crate::numeric::rounding::picard::{DEFECT_INFLATION, LINE_ROUNDING};
use crate::numeric::{Lanes, UNDERFLOW};
use crate::runtime::{Halt, Halting};

/// A line that still fails after this many rounds of raising is given up.
const MOST_RAISES: usize = 200;

impl Workspace<'_> {
    /// Finds each state's `S` from the surveyed deviations, on a step of this `length`.
    pub fn bound_defects(&mut self, length: f64) -> Halting {
        if !self
            .is_modest(self.surveys.iter().map(|survey| survey.deviation[0] + survey.deviation[1]))
        {
            return Err(Halt::Breakdown);
        }
        let Self { runtime, surveys, rates, inputs: [inputs, _], outputs: [outputs, _], .. } = self;
        runtime.fill(
            &mut inputs[..surveys.len()],
            #[inline(always)]
            |x, input| {
                *input = Lanes::alternating(-surveys[x].deviation[0], -surveys[x].deviation[1])
            },
        )?;
        self.spread.roles.lanes = 2;
        self.spread.bound(inputs, outputs)?;
        runtime.fill(
            &mut self.defects,
            #[inline(always)]
            |x, found| {
                *found =
                    defect(length, rates[x], surveys[x].deviation, [-outputs[x][0], -outputs[x][1]])
            },
        )
    }

    /// Finds a line from `error` plus the defects that meets the lemma's condition at both ends.
    /// `raise(state, lack)` proposes how much to add to an end that lacks so much. It also
    /// gives the first ends their margin, with a `lack` of 0.
    pub fn find_line(
        &mut self,
        error: &[f64],
        length: f64,
        raise: impl Fn(usize, f64) -> f64 + Sync,
    ) -> Halting {
        let Self { runtime, defects, line, inputs: [inputs, _], .. } = self;
        runtime.fill_both(
            line,
            inputs,
            #[inline(always)]
            |x, line, input| {
                *line = [line_start(error[x], defects[x]); 2];
                *input = Lanes::splat(-line[0]);
            },
        )?;
        self.spread.roles.lanes = 1;
        self.spread_all()?;
        let Self {
            runtime, rates, defects, line, inputs: [inputs, _], outputs: [outputs, _], ..
        } = self;
        runtime.fill_both(
            line,
            inputs,
            #[inline(always)]
            |x, [start, end], input| {
                let least = least_end(*start, length, rates[x] * defects[x], -outputs[x][0]);
                *end = least + raise(x, 0.0).max(0.0);
                *input = Lanes::splat(-*end);
            },
        )?;
        self.spread_all()?;

        // From here on ends only rise, so the condition at the start stays true.
        let mut unchecked: Vec<u32> = (0..self.model.states as u32).collect();
        for _ in 0..MOST_RAISES {
            let raised = self.raise_ends(unchecked, length, &raise);
            if raised.is_empty() {
                return Ok(());
            }
            if !self.is_modest(raised.iter().map(|&x| self.line[x as usize][1])) {
                break;
            }
            unchecked = self.neighbourhood.with_sources(self.model, &raised);
            self.spread.bound_among(&unchecked, &mut self.inputs[0], &mut self.outputs[0])?;
        }
        Err(Halt::Breakdown)
    }

    /// Raises the ends of those `states` that fail the condition there, and returns them.
    fn raise_ends(
        &mut self,
        mut states: Vec<u32>,
        length: f64,
        raise: impl Fn(usize, f64) -> f64,
    ) -> Vec<u32> {
        let Self { rates, defects, line, inputs: [inputs, _], outputs: [outputs, _], .. } = self;
        let least =
            |x: usize, start: f64| least_end(start, length, rates[x] * defects[x], -outputs[x][0]);
        // Without a branch, since it can't be foreseen.
        let mut failed = 0;
        for i in 0..states.len() {
            let x = states[i];
            let [start, end] = line[x as usize];
            let passes = end >= least(x as usize, start);
            states[failed] = x;
            failed += usize::from(!passes);
        }
        states.truncate(failed);
        for x in states.iter().map(|&x| x as usize) {
            let [start, end] = &mut line[x];
            *end += raise(x, least(x, *start) - *end).max(0.0);
            inputs[x] = Lanes::splat(-*end);
        }
        states
    }

    /// Bounds `H` at the line's ends, which the first inputs hold with the opposite sign.
    fn spread_all(&mut self) -> Halting {
        if !self.is_modest(self.line.iter().map(|line| line[1])) {
            return Err(Halt::Breakdown);
        }
        self.spread.bound(&mut self.inputs[0], &mut self.outputs[0])
    }
}

/// No less than `S`, for a state with this `rate`, from `[D₀, D₂]` and bounds from above on `H` at
/// each of them.
#[inline(always)]
pub(super) fn defect(length: f64, rate: f64, deviation: [f64; 2], spreads: [f64; 2]) -> f64 {
    let of_part = |i: usize| 2.0 * rate * deviation[i] + spreads[i];
    let underflow_error = UNDERFLOW;
    let mean = of_part(0) + of_part(1) / 3.0 + underflow_error;
    (length * mean + underflow_error) * DEFECT_INFLATION
}

/// No less than `error + defect`.
#[inline(always)]
pub(super) fn line_start(error: f64, defect: f64) -> f64 {
    (error + defect) * DEFECT_INFLATION
}

/// No less than `start + length (source + spread)`, where `source` is within one rounding.
#[inline(always)]
pub(super) fn least_end(start: f64, length: f64, source: f64, spread: f64) -> f64 {
    let rounding_error = LINE_ROUNDING * (start + length * (source + spread.abs()));
    let underflow_error = UNDERFLOW;
    start + length * (source + spread + underflow_error) + (rounding_error + underflow_error)
}
