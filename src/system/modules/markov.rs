//! Solves a module that is a product chain.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::corner::{corner, pinned};
use super::findings::{Diligence, Findings, Inquiry, Reading, SIDES, Setting};
use super::hastening::hastening_ends;
use super::monotone::extreme_corners;
use super::truncated::{can_truncate, truncated};
use crate::certify::homogeneous::Member;
use crate::error::{ErrorKind, Result};
use crate::query::{Options, Side};
use crate::runtime::Halt;
use crate::system::kept::Kept;
use crate::system::product::{Circuit, Exchanging, Explored, Itinerary, MOST_PRODUCT_STATES, Span};
use crate::system::tree::is_uncertain;

/// A circuit with fewer components is solved sooner than its structure is put to use.
const MANY_COMPONENTS: usize = 7;

/// Repair keeps a process near its start, so a larger chain with repair is better truncated while
/// it is explored. The solver of first failures truncates well by itself, and takes more.
const MOST_STATES_WITH_REPAIR: usize = 30_000;
const MOST_STATES_UNTIL_FAILURE: usize = 300_000;

/// The part of the tolerance that the outer end and a corner each have.
const CORNER_PART: f64 = 0.125;

/// The most states of a chain that is searched for its extreme constant members.
const MOST_SEARCHED_STATES: usize = 200_000;

#[derive(Debug)]
pub(crate) struct MarkovModule {
    pub circuit: Circuit,
    pub span: Span,
    /// The original of each parameter that the circuit has beyond those of the tree.
    copies: Vec<u32>,
    kept: Kept<Itinerary, Explored>,
}

impl MarkovModule {
    /// For a tree with so many `parameters`.
    pub fn new(mut circuit: Circuit, span: Span, parameters: usize) -> Self {
        let copies = circuit.copy_repeated_parameters(parameters);
        Self { circuit, span, copies, kept: Kept::default() }
    }

    /// The `ranges` of the tree's parameters, and then those of the copies.
    fn with_copies<'a>(&self, ranges: &'a [[f64; 2]]) -> Cow<'a, [[f64; 2]]> {
        let mut all = Cow::Borrowed(ranges);
        self.copies.iter().for_each(|&original| all.to_mut().push(ranges[original as usize]));
        all
    }

    /// The chain with the fewest states that serves the general reading, unless it has over `most`.
    pub fn merged(&self, ranges: &[[f64; 2]], most: usize) -> Result<Arc<Explored>> {
        self.explored(self.merging(&self.with_copies(ranges), Exchanging::LikeRanges), most)
    }

    /// The chain in which each parameter is one of the tree's and stays in its place, if there is one
    /// of at `most` so many states.
    pub fn faithful(&self, ranges: &[[f64; 2]], most: usize) -> Result<Option<Arc<Explored>>> {
        if !self.copies.is_empty() {
            return Ok(None);
        }
        match self.explored(self.merging(ranges, Exchanging::NoParameters), most) {
            Err(error) if error.kind() == ErrorKind::TooLarge => Ok(None),
            explored => explored.map(Some),
        }
    }

    /// Merges the states that are symmetric for the `ranges` of all the circuit's parameters.
    fn merging(&self, ranges: &[[f64; 2]], exchanging: Exchanging) -> Itinerary {
        let classes = self.is_large().then(|| self.circuit.classes(ranges, exchanging)).flatten();
        Itinerary { span: self.span, classes, parameters: ranges.len() }
    }

    fn explored(&self, plan: Itinerary, most: usize) -> Result<Arc<Explored>> {
        let explored = self.kept.get(plan.clone(), || self.circuit.explore(&plan, most))?;
        if explored.states() > most { Err(self.circuit.too_large(most)) } else { Ok(explored) }
    }

    pub fn solve(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
        let all_ranges = self.with_copies(ranges);
        let corners =
            self.is_large().then(|| extreme_corners(&self.circuit, &all_ranges)).flatten();
        if let Some(corners) = corners.filter(|corners| !corners[0].is_empty()) {
            return self.at_corners(ranges, corners, inquiry);
        }
        let has_free_copies = self.copies.iter().any(|&original| is_uncertain(ranges, original));
        if inquiry.reading == Reading::General && !has_free_copies {
            return Ok(self.general(ranges, inquiry)?.0);
        }
        let finer = inquiry.scaled(CORNER_PART);
        let (general, _) = self.general(ranges, &finer)?;
        let mut findings = general.outer();
        for side in SIDES {
            let guess = corner(&self.circuit.nodes, &all_ranges, inquiry.statistic.leaning(side));
            // In the general reading only the copies need a constant member.
            let is_pinned = |parameter: &u32| match inquiry.reading {
                Reading::General => self.copies.contains(parameter),
                _ => (*parameter as usize) < ranges.len(),
            };
            let member: Setting =
                guess.iter().copied().filter(|(parameter, _)| is_pinned(parameter)).collect();
            let (at_corner, choices) = self.general(&pinned(ranges, &member), &finer)?;
            let is_loose = choices && inquiry.reading != Reading::General;
            for (finding, own) in findings.each.iter_mut().zip(at_corner.each) {
                // With a choice of orders, only the far end holds for a constant choice.
                let value = if is_loose { own.answer.guaranteed() } else { own.on(side) };
                finding.attain(side, value, Some(member.clone()));
            }
        }
        let may_search =
            inquiry.reading == Reading::Constant && inquiry.diligence == Diligence::Full;
        if may_search && !inquiry.is_met(&findings) {
            self.search(ranges, inquiry, &mut findings)?;
        }
        Ok(findings)
    }

    /// The bounds in every reading, from the two `corners` that are known to be extreme. A precise
    /// chain is solved sooner, and fewer of its states matter.
    fn at_corners(
        &self,
        ranges: &[[f64; 2]],
        corners: [Setting; 2],
        inquiry: &Inquiry,
    ) -> Result<Findings> {
        let mut findings = inquiry.open();
        for (done, &side) in inquiry.options.sides().iter().enumerate() {
            let member = &corners[inquiry.statistic.leaning(side) as usize];
            let mut one_side = inquiry.with_part_of_time(inquiry.options.sides().len() - done);
            one_side.options.only = Some(side);
            let (found, _) = self.general(&pinned(ranges, member), &one_side)?;
            for (finding, own) in findings.each.iter_mut().zip(found.each) {
                finding.narrow(side, own.on(side), Some(member.clone()));
            }
            findings.halt = findings.halt.or(found.halt);
        }
        Ok(findings)
    }

    fn is_large(&self) -> bool {
        self.circuit.components().count() >= MANY_COMPONENTS
    }

    /// The bounds over all processes, and whether any order of failures is open.
    fn general(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<(Findings, bool)> {
        let ranges = &*self.with_copies(ranges);
        let plan = self.merging(ranges, Exchanging::LikeRanges);
        let can_truncate = can_truncate(&self.circuit, self.span, ranges, inquiry);
        let most = match self.span {
            _ if !can_truncate || self.circuit.is_permanent() => MOST_PRODUCT_STATES,
            Span::UntilFailure => MOST_STATES_UNTIL_FAILURE,
            Span::Whole => MOST_STATES_WITH_REPAIR,
        };
        let built = inquiry.in_time(|| {
            let explored = self.explored(plan.clone(), most)?;
            Ok((explored.chain(ranges)?, explored))
        });
        match built {
            Ok(Some((chain, explored))) => {
                // The sides of a precise chain are one, and it is solved best as such.
                let only = inquiry.options.only.filter(|_| !self.circuit.is_precise(ranges));
                let options =
                    Options { start: Some(explored.law()), only, ..inquiry.options_now() };
                let query = inquiry.statistic.query(self.span, explored.mask(0));
                let bounds = query.answer(&chain, inquiry.times, &options)?;
                Ok((inquiry.counted(&bounds), explored.choices > 0))
            }
            Ok(None) => Ok((inquiry.nothing(Halt::TimeLimit), true)),
            Err(error) if error.kind() == ErrorKind::TooLarge && can_truncate => {
                let may_choose = self.circuit.nodes.iter().any(|node| node.is_dependency());
                Ok((truncated(&self.circuit, &plan, ranges, inquiry)?, may_choose))
            }
            Err(error) => Err(error),
        }
    }

    /// Narrows the `findings` among the constant chains. A parameter that only hastens the event
    /// has a known end on each side.
    fn search(
        &self,
        ranges: &[[f64; 2]],
        inquiry: &Inquiry,
        findings: &mut Findings,
    ) -> Result<()> {
        let ends = |side: Side| match self.copies[..] {
            [] => hastening_ends(&self.circuit, ranges, inquiry.statistic.leaning(side)),
            _ => Setting::default(),
        };
        if ends(Side::Lower).is_empty() {
            findings.narrow(self.searched(ranges, inquiry)?);
            return Ok(());
        }
        let is_open = |&side: &Side| inquiry.miss_on(findings, side) > 1.0;
        let open: Vec<Side> = inquiry.options.sides().iter().copied().filter(is_open).collect();
        findings.halt = None;
        for (done, &side) in open.iter().enumerate() {
            let mut one_side = inquiry.with_part_of_time(open.len() - done);
            one_side.options.only = Some(side);
            let found = self.searched(&pinned(ranges, &ends(side)), &one_side)?;
            for (finding, own) in findings.each.iter_mut().zip(found.each) {
                let with_ends = |member: &Setting| {
                    let all: BTreeMap<u32, f64> =
                        member.iter().chain(&*ends(side)).copied().collect();
                    all.into_iter().collect()
                };
                finding.narrow(side, own.on(side), own.member(side).as_ref().map(with_ends));
            }
            findings.halt = findings.halt.or(found.halt);
        }
        Ok(())
    }

    /// The bounds that a search among the constant chains proves.
    fn searched(&self, ranges: &[[f64; 2]], inquiry: &Inquiry) -> Result<Findings> {
        let built = inquiry.in_time(|| {
            let explored = self.faithful(ranges, MOST_SEARCHED_STATES)?;
            explored.map(|explored| Ok((explored.homogeneous(ranges)?, explored))).transpose()
        });
        let ((model, parameters), explored) = match built? {
            Some(Some(built)) => built,
            Some(None) => return Ok(inquiry.nothing(Halt::SearchLimit)),
            None => return Ok(inquiry.nothing(Halt::TimeLimit)),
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
        if explored.choices > 0 {
            // An order of failures stays open even where the rates are constant, so only the members count.
            let mut attained = Findings { halt: findings.halt, ..inquiry.open() };
            for (finding, own) in attained.each.iter_mut().zip(findings.each) {
                SIDES.into_iter().for_each(|side| {
                    finding.attain(side, own.on(side), own.members[side as usize].clone())
                });
            }
            return Ok(attained);
        }
        Ok(findings)
    }
}
