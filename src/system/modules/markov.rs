//! Solves a module that is a product chain.

use std::sync::Arc;

use super::corner::{corner, pinned};
use super::findings::{Findings, Inquiry, Reading, SIDES, Setting, Statistic};
use super::truncated::truncated;
use crate::certify::homogeneous::Member;
use crate::error::{ErrorKind, Result};
use crate::query::Options;
use crate::runtime::Halt;
use crate::system::kept::Kept;
use crate::system::product::{Circuit, Explored, MOST_PRODUCT_STATES, Plan, Span};
use crate::system::truncation::ReturnTimes;

/// A circuit with fewer components is explored sooner than its symmetries are found.
const FEWEST_FOR_SYMMETRY: usize = 7;

/// Repair keeps a process near its start, so a larger chain with repair is better truncated.
const MOST_STATES_WITH_REPAIR: usize = 30_000;

/// The most states of a chain that is searched for its extreme constant members.
const MOST_SEARCHED_STATES: usize = 200_000;

#[derive(Debug)]
pub(crate) struct MarkovModule {
    pub circuit: Circuit,
    pub span: Span,
    kept: Kept<Plan, Explored>,
}

impl MarkovModule {
    pub fn new(circuit: Circuit, span: Span) -> Self {
        Self { circuit, span, kept: Kept::default() }
    }

    /// The plan that merges the states which are symmetric for these `ranges`.
    pub fn merging(&self, ranges: &[[f64; 2]]) -> Plan {
        let is_large = self.circuit.components().count() >= FEWEST_FOR_SYMMETRY;
        Plan {
            classes: is_large.then(|| self.circuit.classes(ranges)).flatten(),
            ..self.exact(ranges)
        }
    }

    /// The plan in which each parameter stays with its own component.
    pub fn exact(&self, ranges: &[[f64; 2]]) -> Plan {
        Plan { span: self.span, classes: None, parameters: ranges.len() }
    }

    /// The chain, unless it has over `most` states.
    pub fn explored(&self, plan: Plan, most: usize) -> Result<Arc<Explored>> {
        let explored = self.kept.get(plan.clone(), || self.circuit.explore(&plan, most))?;
        if explored.states() > most { Err(self.circuit.too_large(most)) } else { Ok(explored) }
    }

    pub fn solve(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
        if inquiry.reading == Reading::General {
            return Ok(self.general(ranges, inquiry)?.0);
        }
        let finer = inquiry.scaled(0.125);
        let (general, _) = self.general(ranges, &finer)?;
        let mut findings = general.outer();
        for side in SIDES {
            // A later failure makes the mean time longer.
            let leaning = if inquiry.statistic == Statistic::MeanTime {
                SIDES[1 - side as usize]
            } else {
                side
            };
            let member = corner(&self.circuit.nodes, ranges, leaning);
            let (at_corner, choices) = self.general(&pinned(ranges, &member), &finer)?;
            for (finding, own) in findings.each.iter_mut().zip(at_corner.each) {
                // With a choice of orders, only the far end holds for a constant choice.
                let value = if choices { own.answer.guaranteed() } else { own.on(side) };
                finding.attain(side, value, Some(member.clone()));
            }
        }
        if inquiry.reading == Reading::Constant && !inquiry.is_met(&findings) {
            findings.narrow(self.searched(ranges, inquiry)?);
        }
        Ok(findings)
    }

    /// The bounds over all processes, and whether any order of failures is open.
    fn general(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<(Findings, bool)> {
        let plan = self.merging(ranges);
        let is_endless = inquiry.times.contains(&f64::INFINITY);
        let truncates_well = !self.circuit.is_permanent()
            && (!is_endless || ReturnTimes::new(&self.circuit, ranges).is_some());
        let most = if truncates_well { MOST_STATES_WITH_REPAIR } else { MOST_PRODUCT_STATES };
        let built = inquiry.in_time(|| {
            let explored = self.explored(plan.clone(), most)?;
            Ok((explored.chain(ranges)?, explored))
        });
        match built {
            Ok(Some((chain, explored))) => {
                let options = Options { start: Some(explored.law()), ..inquiry.options_now() };
                let query = inquiry.statistic.query(self.span, explored.mask(0));
                let bounds = query.answer(&chain, inquiry.times, &options)?;
                Ok((inquiry.counted(&bounds), explored.choices > 0))
            }
            Ok(None) => Ok((inquiry.nothing(Halt::TimeLimit), true)),
            Err(error)
                if error.kind() == ErrorKind::TooLarge && (truncates_well || !is_endless) =>
            {
                truncated(&self.circuit, &plan, ranges, inquiry)
            }
            Err(error) => Err(error),
        }
    }

    /// The bounds that a search among the constant chains proves.
    fn searched(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
        let built = inquiry.in_time(|| {
            let explored = self.explored(self.exact(ranges), MOST_SEARCHED_STATES)?;
            Ok((explored.homogeneous(ranges)?, explored))
        });
        let ((model, parameters), explored) = match built {
            Ok(Some(built)) => built,
            Ok(None) => return Ok(inquiry.nothing(Halt::TimeLimit)),
            Err(error) if error.kind() == ErrorKind::TooLarge => {
                return Ok(inquiry.nothing(Halt::ProductLimit));
            }
            Err(error) => return Err(error),
        };
        let options = Options { start: Some(explored.law()), ..inquiry.options_now() };
        let query = inquiry.statistic.query(self.span, explored.mask(0));
        let found = model.answer(&query, inquiry.times, &options)?;
        let setting = |member: &Arc<Member>| -> Setting {
            parameters.iter().copied().zip(member.parameter_values().iter().copied()).collect()
        };
        let mut findings = inquiry.counted(&found.bounds);
        for (i, finding) in findings.each.iter_mut().enumerate() {
            finding.members = [&found.lower_members, &found.upper_members]
                .map(|side| side[i].as_ref().map(setting));
        }
        Ok(findings)
    }
}
