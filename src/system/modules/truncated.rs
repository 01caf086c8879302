//! Solves a module on more and more of its states, until the rest no longer matter.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::corner::{corner, pinned};
use super::findings::{Findings, Inquiry, Statistic};
use crate::error::Result;
use crate::query::{Options, Side};
use crate::runtime::Halt;
use crate::system::product::{Circuit, Itinerary, Span};
use crate::system::truncation::{Abridged, KeptRegion, ReturnTimes, longest_return};

/// The part of the tolerance that each of the two solves has, and that the cut aims for.
const SOLVER_PART: f64 = 0.1;
const CUT_PART: f64 = 0.7;

/// Under a time limit the first round keeps about so many states, and each later one so many times
/// more, so that there are useful bounds whenever the time runs out.
const FIRST_ROOM: usize = 2_000;
const GROWTH_OF_ROOM: usize = 4;

/// No round lowers the aim by more than this factor.
const MOST_GAIN: f64 = 1e6;

/// One bound of a module that is truncated. Each side has states of its own that matter.
struct TruncatedSide<'a> {
    circuit: &'a Circuit,
    span: Span,
    ranges: &'a [[f64; 2]],
    side: Side,
    region: KeptRegion<'a>,
    return_times: Option<ReturnTimes>,
    /// The leak that the region has been grown for.
    aim: f64,
}

/// Whether Lemma "Stand-in" serves for the `inquiry`. An infinite time needs a return to the start.
pub(super) fn can_truncate(
    circuit: &Circuit,
    span: Span,
    ranges: &[[f64; 2]],
    inquiry: &Inquiry,
) -> bool {
    let has_return = || ReturnTimes::new(circuit, ranges).is_some();
    match inquiry.statistic {
        _ if !inquiry.times.contains(&f64::INFINITY) => true,
        Statistic::Chance => span == Span::Whole && circuit.is_precise(ranges) && has_return(),
        Statistic::Average | Statistic::MeanTime => has_return(),
    }
}

/// The bounds over all processes.
pub(super) fn truncated(
    circuit: &Circuit,
    plan: &Itinerary,
    ranges: &[[f64; 2]],
    inquiry: &Inquiry,
) -> Result<Findings> {
    let mut findings = inquiry.open();
    let side = |&side: &Side| TruncatedSide::new(circuit, plan, ranges, side, inquiry);
    let sides = inquiry.in_time(|| inquiry.options.sides().iter().map(side).collect())?;
    let Some(mut sides): Option<VecDeque<TruncatedSide>> = sides else {
        return Ok(inquiry.nothing(Halt::TimeLimit));
    };
    while let Some(mut side) = sides.pop_front() {
        if side.narrow(&mut findings, inquiry)?.is_continue() {
            sides.push_back(side);
        }
    }
    Ok(findings)
}

impl<'a> TruncatedSide<'a> {
    fn new(
        circuit: &'a Circuit,
        plan: &Itinerary,
        ranges: &'a [[f64; 2]],
        side: Side,
        inquiry: &Inquiry,
    ) -> Result<Self> {
        let guide =
            pinned(ranges, &corner(&circuit.nodes, ranges, inquiry.statistic.leaning(side)));
        let region = KeptRegion::new(circuit, plan, guide)?;
        Ok(Self {
            circuit,
            span: plan.span,
            ranges,
            side,
            region,
            return_times: ReturnTimes::new(circuit, ranges),
            aim: f64::INFINITY,
        })
    }

    /// One round, in which the region grows and is solved. It breaks once the `findings` on its side
    /// meet the tolerance, or can't.
    fn narrow(&mut self, findings: &mut Findings, inquiry: &Inquiry) -> Result<ControlFlow<()>> {
        let kept = self.region.kept.len();
        let room = match inquiry.options.max_seconds {
            Some(_) => FIRST_ROOM.max(GROWTH_OF_ROOM * kept),
            None => usize::MAX,
        };
        if inquiry.in_time(|| self.grow(room, inquiry))?.is_none() {
            findings.halt = Some(Halt::TimeLimit);
            return Ok(ControlFlow::Break(()));
        }
        let is_last = self.region.is_whole() || self.region.is_full();
        if is_last || self.region.kept.len() > kept {
            let (solved, earlier) = (self.solve(inquiry)?, findings.halt);
            let gave_up = solved.halt.is_some();
            findings.narrow(solved);
            findings.halt =
                findings.halt.or(earlier).or(self.region.is_full().then_some(Halt::WorkLimit));
            if is_last || gave_up {
                return Ok(ControlFlow::Break(()));
            }
        }
        let miss = inquiry.miss_on(findings, self.side);
        if miss <= 1.0 {
            return Ok(ControlFlow::Break(()));
        } else if self.region.kept.len() < room {
            self.aim /= (miss / CUT_PART).min(MOST_GAIN);
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Up to about `room` states. A leak costs as much as the process may then spend failed.
    fn grow(&mut self, room: usize, inquiry: &Inquiry) -> Result<()> {
        let horizon =
            inquiry.times.iter().copied().filter(|time| time.is_finite()).fold(0.0, f64::max);
        for _ in 0..2 {
            let longest =
                self.return_times.as_ref().map(|times| longest_return(&self.region, times));
            let cost = match self.span {
                Span::UntilFailure => 1.0,
                Span::Whole => horizon.max(longest.unwrap_or(0.0)),
            };
            self.aim = self.aim.min(CUT_PART * inquiry.options.rtol / cost.max(f64::MIN_POSITIVE));
            self.region.grow(self.aim, room)?;
        }
        Ok(())
    }

    /// The hull of the bounds with the stand-in working and with it failed. It may lead back to the
    /// start only where the time is infinite.
    fn solve(&mut self, inquiry: &Inquiry) -> Result<Findings> {
        let Self { circuit, span, ranges, side, .. } = *self;
        inquiry.by_parts(f64::is_infinite, |with_return, part| {
            let built = part.in_time(|| {
                let times = self.return_times.as_ref().filter(|_| with_return);
                let longest = times.map(|times| longest_return(&self.region, times));
                Abridged::new(circuit, &mut self.region, ranges, longest)
            })?;
            let Some(Abridged { chain, start, failed }) = built else {
                return Ok(part.nothing(Halt::TimeLimit));
            };
            // The limit of a precise chain is its average.
            let is_limit = with_return && span == Span::Whole;
            let statistic = if is_limit { Statistic::Average } else { part.statistic };
            let finer = part.scaled(SOLVER_PART);
            let [working, failed] = failed.map(|failed| {
                let options =
                    Options { start: Some(start.clone()), only: Some(side), ..finer.options_now() };
                let bounds = statistic.query(span, failed).answer(&chain, part.times, &options);
                bounds.map(|bounds| part.counted(&bounds))
            });
            let (working, failed) = (working?, failed?);
            let mut findings = Findings { halt: working.halt.or(failed.halt), ..part.open() };
            for (finding, (a, b)) in
                findings.each.iter_mut().zip(working.each.iter().zip(&failed.each))
            {
                finding.narrow(side, a.on(side).hull(b.on(side)), None);
            }
            Ok(findings)
        })
    }
}
