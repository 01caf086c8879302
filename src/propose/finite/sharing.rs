//! Which of the moments in one stage are interpolated together, and which get a pass of their own.

use std::ops::{ControlFlow, Range};

use super::frame::{fit, pad};
use crate::certify::finite::flow::Run;
use crate::certify::finite::interpolation::{Between, Frame};
use crate::certify::finite::passes::{StagePasses, Tally};
use crate::query::{Effort, Side};
use crate::runtime::Halting;

/// The values that are held at once have at most this many entries, which is 128 MB, or else are
/// those of this many offsets.
const MOST_HELD: usize = 1 << 22;
const FEWEST_HELD: usize = 4;

/// An error in the held values would send every later pass into another round. So their grid is
/// finer, by the number of offsets that share it, up to this.
const MOST_CARE: usize = 100;

/// The offsets of a group are within this factor of each other. Values often grow in proportion to
/// the offset, and a polytope around a wider group would reach below 0, where other rows are best.
const WIDEST_GROUP: f64 = 4.0;

/// A group is first taken back through a cycle if that is no more work than this many whole passes.
const SETTLING_PASSES: usize = 2;

/// Interpolation is tried if it takes at most this part of the work of a pass for each offset, or
/// this part once it has failed in the stage.
const WORK_AT_FIRST: f64 = 0.8;
const WORK_AFTER_FAILURE: f64 = 0.4;

/// A group is halved, or cut into this many pieces if interpolation has failed for most of it. The
/// gap falls with the square of a group's width.
const PIECES_AFTER_FAILURE: usize = 4;

/// More axes than this take long to find, and make a polytope too wide to be of use.
const MOST_AXES: usize = 16;

/// Interpolation multiplies the errors of rounding, so it isn't used for a smaller relative error.
const FINEST: f64 = 1e-11;

/// It doubles the anchors' errors, so they may have one part in this many of the allowed error.
const ANCHOR_PARTS: usize = 2;

/// A misfit counts four times, and is measured beside the largest values of the group. So it may be
/// one part in this many, and so may a gap that isn't worth closing.
const MISFIT_PARTS: usize = 20;

/// A gap that is this part of a value's width is to blame for it.
const GAP_IN_WIDTH: f64 = 0.1;

/// Fewer failures than this, or than one for this many offsets, say little about later cycles.
const FEWEST_FAILURES: usize = 4;
const OFFSETS_PER_FAILURE: usize = 10;

/// Answers all the moments of a stage.
pub(crate) fn share(passes: &mut StagePasses, run: Run) -> Halting {
    let count = passes.offsets();
    let at_once = (MOST_HELD / passes.states()).max(FEWEST_HELD);
    let mut sharing = Sharing { passes, most_work: WORK_AT_FIRST };
    for first in (0..count).step_by(at_once) {
        let offsets = first..count.min(first + at_once);
        sharing.answer_all(run.during(offsets.clone(), count), offsets)?;
    }
    Ok(())
}

/// Whether a `value` is wide through a gap, which calls for a smaller group and not for more effort.
fn is_gap(value: Between, effort: Effort) -> bool {
    let hull = value.hull();
    let negligible = effort.shared(MISFIT_PARTS).allowed(hull.magnitude());
    value.gap() > negligible.max(GAP_IN_WIDTH * hull.width())
}

/// Gaps seldom close in further cycles, so an interpolation ends once most of its moments fail.
fn go_on(Tally { tried, failed }: Tally, group: usize) -> ControlFlow<()> {
    let has_failed =
        failed >= FEWEST_FAILURES.max(group / OFFSETS_PER_FAILURE) && 2 * failed > tried;
    if has_failed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

struct Sharing<'s, 'a, 'd> {
    passes: &'s mut StagePasses<'a, 'd>,
    /// What an interpolation may take, as a part of the work that it would save.
    most_work: f64,
}

impl Sharing<'_, '_, '_> {
    /// Holds the values of the `offsets`, and answers them group by group.
    fn answer_all(&mut self, run: Run, offsets: Range<usize>) -> Halting {
        let (near, far): (Vec<_>, Vec<_>) =
            offsets.clone().partition(|&offset| self.passes.earlier_legs(offset) == 0);
        let legs = 1 + self.most_legs(&far);
        let effort =
            run.effort.with_fineness(|fineness| fineness * far.len().clamp(1, MOST_CARE) as f64);
        let careful = Run { effort, ..run.during(0..1, legs) };
        let outcome = self.passes.hold(careful, offsets);
        // These take no more work, so they are answered even if time has run out.
        near.iter().try_for_each(|&offset| self.passes.carry(run.during(1..1, legs), offset))?;
        outcome?;

        let mut left = far.as_slice();
        while let Some(&last) = left.last() {
            let least = self.passes.offset(last) / WIDEST_GROUP;
            let done = far.len() - left.len();
            let group;
            (left, group) = left.split_at(left.partition_point(|&i| self.passes.offset(i) < least));
            let run = run.during(1..legs, legs).during(done..done + group.len(), far.len());
            self.settle(run.during(0..0, 1), group)?;
            self.answer(run, &self.still_wanted(group))?;
        }
        Ok(())
    }

    /// Takes each offset of the `group` back through one cycle, if that is little work beside an
    /// interpolation. Fast transients die in it, and so do the changes of rows that they cause.
    fn settle(&mut self, run: Run, group: &[usize]) -> Halting {
        let work = group.len() * self.passes.legs_per_cycle();
        if group.len() == 1 || work > SETTLING_PASSES * self.most_legs(group) {
            return Ok(());
        }
        group.iter().try_for_each(|&offset| self.passes.take_back_a_cycle(run, offset))
    }

    /// Interpolates in the `group` of offsets if that saves work, and divides what that leaves.
    fn answer(&mut self, mut run: Run, group: &[usize]) -> Halting {
        if let &[offset] = group {
            return self.passes.carry(run, offset);
        }
        let mut pieces = 2;
        if let Some(frames) = self.frames(run, group) {
            let anchors = Run { effort: run.effort.shared(ANCHOR_PARTS), ..run.during(0..1, 2) };
            let is_gap = |value: Between| is_gap(value, run.effort);
            self.passes
                .interpolate(anchors, group, &frames, is_gap, |tally| go_on(tally, group.len()))?;
            run = run.during(1..2, 2);
            if 2 * self.still_wanted(group).len() > group.len() {
                (pieces, self.most_work) = (PIECES_AFTER_FAILURE, WORK_AFTER_FAILURE);
            }
        }
        let left = self.still_wanted(group);
        let mut smaller = left.chunks(left.len().div_ceil(pieces).max(1)).enumerate();
        smaller.try_for_each(|(k, piece)| self.answer(run.during(k..k + 1, pieces), piece))
    }

    /// A frame for each side, if passes for their anchors are less work than one for each offset.
    fn frames(&self, run: Run, group: &[usize]) -> Option<Vec<Frame>> {
        if run.effort.relative < FINEST {
            return None;
        }
        let all_legs: usize = group.iter().map(|&offset| self.passes.earlier_legs(offset)).sum();
        let most_legs = (self.most_work * all_legs as f64) as usize;
        let most_anchors = most_legs.checked_div(self.most_legs(group))?;
        let most_axes = (most_anchors.checked_sub(1)? / 2).min(MOST_AXES);
        let functions = group.iter().map(|&i| self.passes.held(i)).collect::<Option<Vec<_>>>()?;
        let of_side = |&side: &Side| {
            let value = |i: usize, x: usize| run.layout.unpack(functions[i][x], side);
            let misfit = run.effort.shared(MISFIT_PARTS);
            fit(group.len(), self.passes.states(), value, misfit, most_axes)
        };
        let mut frames = run.layout.sides().iter().map(of_side).collect::<Option<Vec<_>>>()?;
        let axes = frames.iter().map(|frame| frame.axes.len()).max()?;
        frames.iter_mut().for_each(|frame| pad(frame, axes));
        Some(frames)
    }

    /// The legs of the longest pass that the `group` needs.
    fn most_legs(&self, group: &[usize]) -> usize {
        group.iter().map(|&offset| self.passes.earlier_legs(offset)).max().unwrap_or(0)
    }

    fn still_wanted(&self, group: &[usize]) -> Vec<usize> {
        group.iter().copied().filter(|&offset| self.passes.is_wanted(offset)).collect()
    }
}
