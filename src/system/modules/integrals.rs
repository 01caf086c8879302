//! Averages and mean times of an event with several modules: Lemma "Integrals".

use super::chances::chances;
use super::findings::{Finding, Findings, Inquiry, Reading, Setting, Statistic};
use super::module::Life;
use super::split::Split;
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::{Halt, PARALLEL_FROM, Runtime};
use crate::system::curves::{Curve, Integral, MOST_CURVE_STATES, Quadrature, Untied};

/// The average up to each time.
pub(super) fn averages(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
    if split.modules.iter().all(|module| matches!(module.life, Life::Fixed(_))) {
        return chances(
            split,
            ranges,
            &Inquiry { statistic: Statistic::Chance, ..inquiry.clone() },
        );
    }
    let has_limit = split.modules.iter().all(|module| module.has_limit());
    inquiry.by_parts(f64::is_infinite, |is_long_run, part| {
        if !(is_long_run && has_limit) {
            return by_quadrature(split, ranges, part);
        }
        // The average of a constant chain is its limit.
        let reading = if part.reading == Reading::General { Reading::Both } else { part.reading };
        chances(split, ranges, &Inquiry { statistic: Statistic::Chance, reading, ..part.clone() })
    })
}

/// The mean time to the first failure. It is infinite for a process that may never fail.
pub(super) fn mean_time(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
    let mut findings = by_quadrature(split, ranges, inquiry)?;
    if !inquiry.is_met(&findings) {
        let ever =
            chances(split, ranges, &Inquiry { statistic: Statistic::Chance, ..inquiry.clone() })?;
        for side in [Side::Lower, Side::Upper] {
            let leaning = Statistic::MeanTime.leaning(side);
            if ever.each[0].on(leaning).high < 1.0 {
                let member = ever.each[0].members[leaning as usize].clone();
                findings.each[0].narrow(side, Enclosure::point(f64::INFINITY), member);
            }
        }
    }
    Ok(findings)
}

/// The times are all finite, or all infinite. Nothing is found if a module is too large, or has no terms.
fn by_quadrature(split: &Split, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
    let curve = |life: &Life| match life {
        Life::Fixed(chance) => Ok(Some(Curve::Fixed(chance.clone()))),
        Life::Weibull(life) => Ok(Some(Curve::Weibull(life.clone()))),
        Life::Foreign(..) => Ok(None),
        Life::Markov(markov) => Ok(markov.faithful(ranges, MOST_CURVE_STATES)?.map(Curve::Markov)),
    };
    let curves: Result<Option<Vec<Curve>>> =
        split.modules.iter().map(|module| curve(&module.life)).collect();
    let Some(curves) = curves? else { return Ok(inquiry.nothing(Halt::ProductLimit)) };
    let is_general = inquiry.reading == Reading::General;
    let untied = is_general.then(|| Untied::new(&curves, ranges));
    let (curves, ranges) =
        untied.as_ref().map_or((&curves[..], ranges), |own| (&own.curves, &own.ranges));
    let integral = Integral { diagram: &split.diagram, curves, ranges };
    let options = inquiry.options_now();
    // The two sides are worth a thread each.
    let (quadrature, work) = Runtime::run(options.limits(), PARALLEL_FROM, |runtime| {
        let found = match (inquiry.statistic, inquiry.times) {
            (Statistic::MeanTime, _) => integral.mean_time(&options, runtime),
            (_, [f64::INFINITY, ..]) => integral.long_run(&options, runtime),
            (_, times) => integral.average(times, &options, runtime),
        };
        (found, runtime.spent())
    })?;
    // The quadrature has its own reason for any halt.
    inquiry.runtime.spend(work).ok();
    let Some(Quadrature { answers, members, halt }) = quadrature else {
        return Ok(inquiry.nothing(inquiry.runtime.look_now().err().unwrap_or(Halt::ProductLimit)));
    };
    let members =
        members.map(|values| (!is_general).then(|| (0..).zip(values).collect::<Setting>()));
    let each = answers
        .into_iter()
        .cycle()
        .take(inquiry.times.len())
        .map(|answer| Finding { answer, members: members.clone() });
    Ok(Findings { each: each.collect(), halt })
}
