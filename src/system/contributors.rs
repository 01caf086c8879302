//! Which parts of a system make it fail: its cut sets, and the importance of its events.

use std::sync::Arc;

use super::diagram::{CutSetFamily, Importance};
use super::modules::{Finding, Findings, Split, Statistic};
use super::product::Span;
use super::queries::System;
use super::tree::Element;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::Enclosure;
use crate::query::{Answer, Bounds, Options};
use crate::runtime::Halt;

/// The part of the tolerance that each event's own probability has. A measure has the errors of a
/// few cut sets' worth of them, in its numerator and its denominator.
const EVENT_PART: f64 = 1.0 / 64.0;

/// The minimal sets of basic events whose failures fail an event while all others work.
///
/// A basic event is a component, or a module that dynamic gates or rules tie together. A set lists
/// their indices in [`events`](Self::events).
#[derive(Debug, Clone)]
pub struct CutSets {
    events: Arc<[Vec<Element>]>,
    pub(crate) family: CutSetFamily,
}

/// How much each basic event matters at one time.
///
/// The bounds cover every combination of probabilities that the events can have by themselves. Each
/// list of bounds has an entry for each event.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Importances {
    /// The basic events, as in [`CutSets::events`].
    pub events: Vec<Vec<Element>>,
    /// The probability of each event itself.
    pub probability: Bounds,
    /// The probability of the system's failure with the event failed, less that with it working.
    pub birnbaum: Bounds,
    /// The risk achievement worth: the factor by which that probability rises if the event is failed.
    pub achievement: Bounds,
    /// The risk reduction worth: the factor by which it falls if the event works.
    pub reduction: Bounds,
}

impl CutSets {
    /// The elements of each basic event. Several are inputs of one AND or OR gate that aren't
    /// independent, and stand for that gate over them alone.
    pub fn events(&self) -> &[Vec<Element>] {
        &self.events
    }

    /// The number of sets, unless it is past the range of the type.
    pub fn count(&self) -> Option<u128> {
        self.family.count().try_into().ok()
    }

    /// Whether these basic events are one of the sets.
    pub fn contains(&self, events: &[usize]) -> bool {
        events.iter().all(|&event| event < self.events.len()) && self.family.contains(events)
    }

    /// The sets, one at a time, from the smallest.
    pub fn iter(&self) -> impl Iterator<Item = Vec<usize>> + Send + use<> {
        self.family.iter()
    }

    /// Up to `count` sets, by falling product of the `probabilities` of their basic events.
    pub fn most_likely(&self, probabilities: &[f64], count: usize) -> Result<Vec<Vec<usize>>> {
        let is_probability = |value: &f64| (0.0..=1.0).contains(value);
        if probabilities.len() != self.events.len() || !probabilities.iter().all(is_probability) {
            let events = self.events.len();
            let problem = format!("give a probability from 0 to 1 for each of the {events} events");
            return Err(Error::new(ErrorKind::InvalidNumber, problem));
        }
        Ok(self.family.most_likely(probabilities, count))
    }
}

impl System {
    /// The minimal cut sets of an `event`, with at most `max_order` basic events each. Crews don't
    /// change them. Of the options, only the observer applies.
    pub fn cut_sets(
        &self,
        event: Element,
        max_order: Option<usize>,
        options: &Options,
    ) -> Result<CutSets> {
        self.structure.tree.check_element(event)?;
        let options = Options { observer: options.observer, ..Options::default() };
        self.inquire(Statistic::Chance, &[], &options, |_| {
            let system = match self.structure.links.crews {
                Some(_) => self.rebuilt(self.structure.tree.clone(), None)?,
                None => self.clone(),
            };
            let split = system.structure.split(event.0, Span::Whole)?;
            Ok(CutSets {
                events: basic_events(&split).into(),
                family: split.diagram.cut_sets(max_order)?,
            })
        })
    }

    /// The importance of each basic event for the failure of an `event` at a `time`.
    pub fn importance(&self, event: Element, time: f64, options: &Options) -> Result<Importances> {
        self.structure.tree.check_element(event)?;
        self.inquire(Statistic::Chance, &[time], options, |inquiry| {
            let split = self.structure.split(event.0, Span::Whole)?;
            let finer = inquiry.scaled(EVENT_PART);
            let solved = split.modules.iter().map(|module| module.solve(&self.ranges, &finer));
            let solved = solved.collect::<Result<Vec<Findings>>>()?;
            let chances: Vec<Answer> =
                solved.iter().map(|findings| findings.each[0].answer).collect();
            let measures =
                split.diagram.importance(&chances, &inquiry.options_now(), inquiry.runtime);
            let halt = inquiry
                .runtime
                .look_now()
                .err()
                .or(solved.iter().find_map(|findings| findings.halt));
            let bounds = |answers: Vec<Answer>, range: Enclosure| {
                let each = answers.into_iter().map(Finding::from).collect();
                inquiry.bounds(&Findings { each, halt: halt.or(Some(Halt::SearchLimit)) }, range)
            };
            let of_measure = |measure: fn(&Importance) -> Answer| {
                bounds(measures.iter().map(measure).collect(), Enclosure::ANYTHING)
            };
            Ok(Importances {
                events: basic_events(&split),
                birnbaum: of_measure(|each| each.birnbaum),
                achievement: of_measure(|each| each.achievement),
                reduction: of_measure(|each| each.reduction),
                probability: bounds(chances, Statistic::Chance.range()),
            })
        })
    }
}

fn basic_events(split: &Split) -> Vec<Vec<Element>> {
    split
        .modules
        .iter()
        .map(|module| module.outputs.iter().copied().map(Element).collect())
        .collect()
}
