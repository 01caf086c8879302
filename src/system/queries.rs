//! A system of components, and what it answers.

use std::sync::Arc;
use std::time::Instant;

use super::kept::Kept;
use super::modules::{
    Diligence, Finding, Findings, Inquiry, Module, Reading, Setting, Split, Statistic, investigate,
    undivided,
};
use super::product::{Circuit, Explored, Itinerary, MOST_PRODUCT_STATES, Remarks, Span, Watched};
use super::tree::{Element, FaultTree, Gate, Links};
use crate::error::{Error, ErrorKind, Result, check_amount};
use crate::model::Chain;
use crate::query::{Bounds, Law, Options, Side};
use crate::runtime::{Halt, Runtime};
use crate::solve::check_answers;

/// Components under a fault tree. It means the product of their chains, but is solved from its
/// independent modules wherever that is exact. A clone shares all that has been built.
///
/// ```
/// use imarkov::{Component, FaultTree, Gate, Options, System};
///
/// let mut tree = FaultTree::new();
/// let rate = tree.parameter(1e-4, 3e-4)?;
/// let first = tree.component("first", Component::failing(&rate))?;
/// let second = tree.component("second", Component::failing(&rate))?;
/// let pumps = tree.gate("pumps", Gate::Spare, &[first, second])?;
/// let power = tree.component("power", Component::repairable(1e-5, 0.1))?;
/// let top = tree.gate("no flow", Gate::Or, &[pumps, power])?;
///
/// let system = System::new(tree, top)?;
/// let unreliability = system.hitting_probability(top, &[1000.0], &Options::default())?;
/// assert_eq!(format!("{:.3}", unreliability.at(0)?), "[0.0145, 0.0466]");
/// # Ok::<(), imarkov::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct System {
    pub(super) structure: Arc<Anatomy>,
    pub(super) ranges: Vec<[f64; 2]>,
    pub(super) reading: Reading,
    pub(super) diligence: Diligence,
}

/// All of a system that doesn't depend on the ranges of its parameters.
#[derive(Debug)]
pub(super) struct Anatomy {
    pub tree: FaultTree,
    pub top: Element,
    pub links: Links,
    splits: Kept<(usize, Span), Split>,
    products: Kept<(usize, Span), Module>,
}

/// A number that a system gives for an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// The chance that it holds at a time: the unavailability.
    Probability,
    /// The chance that it has held by a time: the unreliability.
    HittingProbability,
    /// The part of the time up to then for which it holds, such as PFDavg.
    TimeAverage,
    /// The time for which it holds, up to a finite time: the downtime.
    TotalTime,
    /// The mean time until it first holds. It has one answer, and ignores any times.
    HittingTime,
}

impl Measure {
    /// What is found for it, and for how long the process runs.
    pub(super) fn statistic(self) -> (Statistic, Span) {
        match self {
            Self::Probability => (Statistic::Chance, Span::Whole),
            Self::HittingProbability => (Statistic::Chance, Span::UntilFailure),
            Self::TimeAverage | Self::TotalTime => (Statistic::Average, Span::Whole),
            Self::HittingTime => (Statistic::MeanTime, Span::UntilFailure),
        }
    }
}

/// The answer to a query on a [`System`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SystemBounds {
    /// They have an entry for each time.
    pub bounds: Bounds,
    /// For a [homogeneous](System::homogeneous) system, and each entry of the lower bounds, a value
    /// for each parameter that gives an answer in that enclosure. There is none where the search
    /// ended before it found one.
    pub lower_parameters: Vec<Option<Vec<f64>>>,
    /// The same for the upper bounds.
    pub upper_parameters: Vec<Option<Vec<f64>>>,
    /// The work beyond the evaluations of chains, in transitions.
    pub(super) work: usize,
}

/// The chain that a [`System`] means, which answers every query.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ProductChain {
    /// It has phases if there are proof tests, or if components may be failed from the start.
    pub chain: Chain,
    /// Give it to each query as [`Options::start`]. If components may be failed from the start, it
    /// is one more state, the last, which a jump leaves at time 0. Keep that out of every event.
    pub start: Law,
    /// For each element that was asked for, the states in which it is failed.
    pub failed: Vec<Vec<bool>>,
}

impl System {
    /// The system that is failed while `top` is, in which every repair has a crew of its own.
    pub fn new(tree: FaultTree, top: Element) -> Result<Self> {
        Self::of(tree, top, None)
    }

    fn of(tree: FaultTree, top: Element, crews: Option<usize>) -> Result<Self> {
        tree.check_element(top)?;
        let links = Links::new(&tree.nodes, Links::waiting(&tree.nodes, top.0), crews);
        links.check(&tree.nodes)?;
        let ranges = tree.ranges.clone();
        let structure =
            Anatomy { tree, top, links, splits: Kept::default(), products: Kept::default() };
        Ok(Self {
            structure: Arc::new(structure),
            ranges,
            reading: Reading::General,
            diligence: Diligence::Full,
        })
    }

    /// The same system with another `tree`, or other `crews`.
    pub(super) fn rebuilt(&self, tree: FaultTree, crews: Option<usize>) -> Result<Self> {
        let Self { structure, .. } = Self::of(tree, self.structure.top, crews)?;
        Ok(Self { structure, ..self.clone() })
    }

    /// The same system, in which only so many repairs go on at once. The crews serve the components
    /// in the order of the tree, and leave a later one for an earlier.
    pub fn with_crews(&self, crews: usize) -> Result<Self> {
        if crews == 0 {
            return Err(Error::new(ErrorKind::InvalidNumber, "there are 0 crews; give 1 or more"));
        }
        self.rebuilt(self.structure.tree.clone(), Some(crews))
    }

    /// The same system, in which parameter `i` lies in `ranges[i]`.
    pub fn with_ranges(&self, ranges: &[[f64; 2]]) -> Result<Self> {
        self.structure.tree.check_ranges(ranges)?;
        Ok(Self { ranges: ranges.to_vec(), structure: self.structure.clone(), ..*self })
    }

    /// The same system with one more static `gate`, whose failure can be asked about.
    pub fn with_event(&self, gate: Gate, inputs: &[Element]) -> Result<(Self, Element)> {
        if !gate.is_static() {
            return Err(Error::new(ErrorKind::Unsupported, "a new event must be a static gate"));
        }
        let mut tree = self.structure.tree.clone();
        let event = tree.gate("", gate, inputs)?;
        Ok((self.rebuilt(tree, self.structure.links.crews)?, event))
    }

    /// The same system with constant parameters, each of which has one value throughout. As for a
    /// [`Homogeneous`](crate::Homogeneous) model, an `rtol` of 1e-3 suits the search.
    pub fn homogeneous(&self) -> Self {
        Self { reading: Reading::Constant, ..self.clone() }
    }

    /// The probability that an `event` is failed at each time. At infinity it is the limit.
    pub fn probability(&self, event: Element, times: &[f64], options: &Options) -> Result<Bounds> {
        Ok(self.answer(Measure::Probability, event, times, options)?.bounds)
    }

    /// The probability that it has been failed by each time.
    pub fn hitting_probability(
        &self,
        event: Element,
        within: &[f64],
        options: &Options,
    ) -> Result<Bounds> {
        Ok(self.answer(Measure::HittingProbability, event, within, options)?.bounds)
    }

    /// The part of the time up to each time for which it is failed.
    pub fn time_average(&self, event: Element, times: &[f64], options: &Options) -> Result<Bounds> {
        Ok(self.answer(Measure::TimeAverage, event, times, options)?.bounds)
    }

    /// The mean time until it is first failed, which may be infinite.
    pub fn hitting_time(&self, event: Element, options: &Options) -> Result<Bounds> {
        Ok(self.answer(Measure::HittingTime, event, &[], options)?.bounds)
    }

    /// Any `measure` of an `event`. A system has its own start, so the options can't have one.
    pub fn answer(
        &self,
        measure: Measure,
        event: Element,
        times: &[f64],
        options: &Options,
    ) -> Result<SystemBounds> {
        let (statistic, span) = measure.statistic();
        let times = if measure == Measure::HittingTime { &[f64::INFINITY] } else { times };
        self.structure.tree.check_element(event)?;
        if measure == Measure::TotalTime {
            times.iter().try_for_each(|&time| check_amount("time", time))?;
        }
        self.inquire(statistic, times, options, |inquiry| {
            let findings = self.structure.findings(event.0, span, &self.ranges, inquiry)?;
            let parameters = |side: Side| {
                let of_finding =
                    |finding: &Finding| finding.member(side).map(|member| self.values(&member));
                let is_constant = self.reading == Reading::Constant;
                findings.each.iter().filter(|_| is_constant).map(of_finding).collect()
            };
            let mut bounds = inquiry.bounds(&findings, statistic.range());
            if measure == Measure::TotalTime {
                for values in [&mut bounds.lower, &mut bounds.upper, &mut bounds.ranges] {
                    values
                        .iter_mut()
                        .zip(times)
                        .for_each(|(value, &time)| *value = value.times(time));
                }
                bounds.converged = bounds.meets(options);
            }
            Ok(SystemBounds {
                bounds,
                lower_parameters: parameters(Side::Lower),
                upper_parameters: parameters(Side::Upper),
                work: inquiry.runtime.spent(),
            })
        })
    }

    /// Checks a query, and runs its `job` under the options.
    pub(super) fn inquire<T: Send>(
        &self,
        statistic: Statistic,
        times: &[f64],
        options: &Options,
        job: impl FnOnce(&Inquiry) -> Result<T> + Send,
    ) -> Result<T> {
        let started = Instant::now();
        options.check_numbers()?;
        if options.start.is_some() {
            let problem =
                "a system starts as its components do; ask its product chain for another start";
            return Err(Error::new(ErrorKind::Unsupported, problem));
        }
        times
            .iter()
            .filter(|&&time| time != f64::INFINITY)
            .try_for_each(|&time| check_amount("time", time))?;
        check_answers(times.len(), self.structure.tree.nodes.len().max(self.ranges.len()))?;
        Runtime::run(options.limits(), 0, |runtime| {
            job(&Inquiry {
                statistic,
                reading: self.reading,
                diligence: self.diligence,
                times,
                options: options.clone(),
                started,
                runtime,
            })
        })?
    }

    /// A value for every parameter, of which a `member` has those that matter.
    fn values(&self, member: &Setting) -> Vec<f64> {
        let mut values: Vec<f64> =
            self.ranges.iter().map(|&[low, high]| low.midpoint(high)).collect();
        member.iter().for_each(|&(parameter, value)| values[parameter as usize] = value);
        values
    }

    /// The product chain, with the states in which each of the `events` is failed. It has at most
    /// two million states.
    pub fn chain(&self, events: &[Element]) -> Result<ProductChain> {
        let (explored, _) = self.product(events)?;
        let failed = (0..events.len()).map(|event| explored.mask(event)).collect();
        Ok(ProductChain { chain: explored.chain(&self.ranges)?, start: explored.law(), failed })
    }

    pub(crate) fn product(&self, events: &[Element]) -> Result<(Explored, Remarks)> {
        let Anatomy { tree, links, .. } = &*self.structure;
        events.iter().try_for_each(|&event| tree.check_element(event))?;
        let members: Vec<usize> = (0..tree.nodes.len()).collect();
        let events: Vec<usize> = events.iter().map(|event| event.0).collect();
        let plan = Itinerary { span: Span::Whole, classes: None, parameters: self.ranges.len() };
        Circuit::new(&tree.nodes, links, &members, Watched::Each(&events))?
            .explore_with_remarks(&plan, MOST_PRODUCT_STATES)
    }
}

impl Anatomy {
    pub fn split(&self, event: usize, span: Span) -> Result<Arc<Split>> {
        self.splits.get((event, span), || Split::new(&self.tree, &self.links, event, span))
    }

    /// A chance or an average of "not" is first found as 1 minus that of the event, whose chain may
    /// be smaller. That loses the digits of a value near 0.
    fn findings(
        &self,
        event: usize,
        span: Span,
        ranges: &[[f64; 2]],
        inquiry: &Inquiry,
    ) -> Result<Findings> {
        let node = &self.tree.nodes[event];
        let is_complement =
            node.gate() == Some(Gate::Not) && self.links.dependencies[event].is_empty();
        if span == Span::UntilFailure || !is_complement {
            return self.investigated(event, span, ranges, inquiry);
        }
        let mut both_sides = inquiry.clone();
        both_sides.options.only = None;
        let mut findings = self.investigated(node.inputs[0], span, ranges, &both_sides)?;
        let was_met = both_sides.is_met(&findings);
        findings.each = findings.each.into_iter().map(Finding::complement).collect();
        if was_met && !inquiry.is_met(&findings) {
            findings.narrow(self.investigated(event, span, ranges, inquiry)?);
        }
        Ok(findings)
    }

    fn investigated(
        &self,
        event: usize,
        span: Span,
        ranges: &[[f64; 2]],
        inquiry: &Inquiry,
    ) -> Result<Findings> {
        let Some(split) = inquiry.in_time(|| self.split(event, span))? else {
            return Ok(inquiry.nothing(Halt::TimeLimit));
        };
        let product =
            || self.products.get((event, span), || undivided(&self.tree, &self.links, event, span));
        investigate(&split, product, ranges, inquiry)
    }
}
