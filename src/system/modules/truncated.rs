//! Solves a module on more and more of its states, until the rest no longer matter.

use super::corner::{corner, pinned};
use super::findings::{Finding, Findings, Inquiry, SIDES, Statistic};
use crate::error::Result;
use crate::query::{Answer, Options, Side};
use crate::runtime::Halt;
use crate::system::product::{Circuit, Plan, Span};
use crate::system::truncation::{Abridged, Region, ReturnTimes, longest_returns};

/// The part of the tolerance that each of the two solves has, and that the cut aims for.
const SOLVER_PART: f64 = 0.15;
const CUT_PART: f64 = 0.4;

/// The first round aims for this relative error at least, since it shows what the guesses are worth.
const FIRST_ERROR: f64 = 0.05;

/// No round lowers an aim by more than this factor.
const MOST_GAIN: f64 = 1e4;

/// The bounds over all processes, and whether any order of failures may be open.
pub(super) fn truncated(
    circuit: &Circuit,
    plan: &Plan,
    ranges: &[[f64; 2]],
    inquiry: &Inquiry,
) -> Result<(Findings, bool)> {
    let mut findings = inquiry.nothing(Halt::TimeLimit);
    let Some(mut region) = inquiry.in_time(|| Region::new(circuit, plan, ranges))? else {
        return Ok((findings, true));
    };
    let lucky = pinned(ranges, &corner(&circuit.nodes, ranges, Side::Lower));
    let return_times = ReturnTimes::new(circuit, ranges)
        .zip(ReturnTimes::new(circuit, &lucky))
        .map(<[_; 2]>::from);
    let is_stopped = plan.span == Span::UntilFailure;
    let finite = inquiry.times.iter().copied().filter(|time| time.is_finite());
    let horizon = finite.fold(0.0, f64::max);
    let mut aims = [FIRST_ERROR / if is_stopped { 1.0 } else { horizon.max(1.0) }; 2];
    loop {
        let kept = region.kept.len();
        if inquiry.in_time(|| region.grow(aims))?.is_none() {
            findings.halt = Some(Halt::TimeLimit);
            break;
        }
        let is_whole = region.frontier().next().is_none();
        if region.kept.len() > kept || is_whole || region.is_full() {
            findings.narrow(solved(
                circuit,
                &mut region,
                ranges,
                return_times.as_ref(),
                plan.span,
                inquiry,
            )?);
            if inquiry.is_met(&findings) || findings.halt.is_some() || is_whole {
                break;
            }
            if region.is_full() {
                findings.halt = Some(Halt::WorkLimit);
                break;
            }
        }
        for side in SIDES {
            let miss = inquiry.miss_on(&findings, side);
            let lucky_side =
                if inquiry.statistic == Statistic::MeanTime { Side::Upper } else { Side::Lower };
            if miss > 1.0 {
                aims[usize::from(side != lucky_side)] /= (miss / CUT_PART).min(MOST_GAIN);
            }
        }
        if aims.contains(&0.0) && region.kept.len() == kept {
            break;
        }
    }
    Ok((findings, circuit.nodes.iter().any(|node| node.is_dependency())))
}

/// The hull of the bounds with the stand-in working and with it failed. It may lead back to the
/// start only where the time is infinite, and not for the chance of a first failure.
fn solved(
    circuit: &Circuit,
    region: &mut Region,
    ranges: &[[f64; 2]],
    return_times: Option<&[ReturnTimes; 2]>,
    span: Span,
    inquiry: &Inquiry,
) -> Result<Findings> {
    let returns = |time: f64| time == f64::INFINITY && inquiry.statistic != Statistic::Chance;
    inquiry.by_parts(returns, |with_return, part| {
        let built = part.in_time(|| {
            let longest =
                return_times.filter(|_| with_return).map(|times| longest_returns(region, times));
            Abridged::new(circuit, region, ranges, longest)
        })?;
        let Some(Abridged { chain, start, failed }) = built else {
            return Ok(part.nothing(Halt::TimeLimit));
        };
        let finer = part.scaled(SOLVER_PART);
        let [working, failed] = failed.map(|failed| {
            let options = Options { start: Some(start.clone()), ..finer.options_now() };
            let bounds = part.statistic.query(span, failed).answer(&chain, part.times, &options);
            bounds.map(|bounds| part.counted(&bounds))
        });
        let (working, failed) = (working?, failed?);
        let hull = |(a, b): (&Finding, &Finding)| {
            let [lower, upper] = SIDES.map(|side| a.on(side).hull(b.on(side)));
            Finding::from(Answer { lower, upper })
        };
        Ok(Findings {
            each: working.each.iter().zip(&failed.each).map(hull).collect(),
            halt: working.halt.or(failed.halt),
        })
    })
}
