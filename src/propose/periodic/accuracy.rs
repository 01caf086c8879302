//! How a round's allowed error is shared between the slack and the passes of many cycles.

use crate::certify::finite::flow::Run;
use crate::certify::operator::Layout;
use crate::numeric::{Enclosure, UNDERFLOW};
use crate::propose::effort::steered_run;
use crate::query::{Bearable, Effort, ErrorAim, Side, distance};
use crate::runtime::Runtime;

/// The part of a round's allowed error that the slack of one bound may take.
const PART_FOR_SLACK: f64 = 0.05;

/// The part of the relative error that one cycle may have, since those of many add up. A finer
/// round divides it by its fineness, up to a limit.
const PART_FOR_A_CYCLE: f64 = 0.01;
const MOST_TIGHTENING: f64 = 1e3;

/// Rounding rules out a smaller relative error.
const FINEST: f64 = 1e-13;

/// The part of the negligible error that all cycles together may have.
const PART_OF_FLOOR: f64 = 0.01;

/// An exit just before the end of a phase gains very little, so it needs this factor less.
const FLOOR_BESIDE_EXITS: f64 = 1e-20;

/// How accurately one side is solved in one round.
#[derive(Clone, Copy)]
pub(super) struct Accuracy<'a> {
    pub runtime: &'a Runtime<'a>,
    pub discounts: bool,
    pub effort: Effort,
    /// Of the minimised question.
    pub range: Enclosure,
    /// What a cycle's error is divided by in the answer.
    pub period: f64,
}

impl<'a> Accuracy<'a> {
    /// The size to which the tolerance of `value` is relative.
    pub fn scale(&self, value: Enclosure) -> f64 {
        let ends = [self.range.low, self.range.high, 0.0];
        ends.map(|end| distance(value, end)).into_iter().fold(f64::MAX, f64::min)
    }

    /// The error that slack may cause in `value`.
    pub fn allowed(&self, value: Enclosure) -> f64 {
        PART_FOR_SLACK * self.effort.allowed(self.scale(value))
    }

    /// The same for the `gain` of a cycle.
    pub fn allowed_in_gain(&self, gain: f64) -> f64 {
        self.period * self.allowed(Enclosure::point(gain / self.period))
    }

    /// The greatest part of a movement that is taken as slack.
    pub fn most_slack(&self) -> f64 {
        PART_FOR_SLACK * self.effort.relative
    }

    /// The absolute error that each of so many `cycles` may have.
    pub fn floor(&self, cycles: f64) -> f64 {
        (PART_OF_FLOOR * self.effort.floor * self.period / cycles).max(UNDERFLOW)
    }

    /// The run through one of so many `cycles`.
    pub fn run(&self, cycles: f64, has_exits: bool) -> Run<'a> {
        let Effort { fineness, relative, aim, .. } = self.effort;
        let for_exits = if has_exits { FLOOR_BESIDE_EXITS } else { 1.0 };
        let of_cycle = |bearable: Bearable| Bearable {
            relative: PART_FOR_SLACK * bearable.relative.min(bearable.relative_to_ends),
            relative_to_ends: 0.0,
            floor: (PART_FOR_SLACK * bearable.floor * self.period / cycles).max(UNDERFLOW),
        };
        let effort = Effort {
            fineness,
            relative: (PART_FOR_A_CYCLE * relative / fineness.min(MOST_TIGHTENING)).max(FINEST),
            floor: (for_exits * self.floor(cycles)).max(UNDERFLOW),
            aim: aim
                .filter(|_| !has_exits)
                .map(|aim| ErrorAim { bearable: aim.bearable.map(of_cycle), ..aim }),
        };
        steered_run(self.runtime, Layout::new(Side::Lower.alone()), effort)
    }
}
