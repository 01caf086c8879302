//! What the search of a comparison asks of a system.

use std::collections::HashSet;

use super::expansion::expansion;
use crate::certify::expansion::Expandable;
use crate::certify::homogeneous::{Contender, Rival};
use crate::error::{Error, ErrorKind, Result, check_length};
use crate::model::Parameter;
use crate::query::{Bounds, Law, Options, Side};
use crate::system::modules::{Diligence, Life, Module, Reading, Statistic};
use crate::system::queries::{Measure, System, SystemBounds};
use crate::system::tree::Element;

/// About the work of setting up the query on one module, and that of an evaluation beyond its
/// transitions.
const MODULE_WORK: usize = 10_000;
const EVALUATION_WORK: usize = 20;

/// A module with more states isn't explored to find its size.
pub(super) const LARGE_MODULE: usize = 30_000;

pub(super) struct AskedSystem {
    pub system: System,
    pub measure: Measure,
    pub event: Element,
    pub parameters: Vec<Parameter>,
    /// That in which boxes are bounded. The constant one is the tighter, and as quick for single
    /// components.
    reading: Reading,
    /// The transitions of its largest module, and how many modules it has.
    size: usize,
    modules: usize,
}

impl AskedSystem {
    /// The `parameters` stand for those of the `whole` system's tree, and give them their ranges.
    pub fn new(
        whole: &System,
        measure: Measure,
        event: Element,
        parameters: &[Parameter],
    ) -> Result<Self> {
        check_length("list of parameters", parameters.len(), whole.ranges.len())?;
        if parameters.iter().collect::<HashSet<_>>().len() < parameters.len() {
            let problem = "a parameter is listed twice; give one for each of the tree's";
            return Err(Error::new(ErrorKind::Mismatch, problem));
        }
        whole.structure.tree.check_element(event)?;
        let ranges: Vec<[f64; 2]> = parameters.iter().map(Parameter::range).collect();
        let system = whole.with_ranges(&ranges)?;
        let split = whole.structure.split(event.0, measure.statistic().1)?;
        let transitions = |module: &Module| match &module.life {
            Life::Markov(markov) => {
                markov.merged(&ranges, LARGE_MODULE).map_or(LARGE_MODULE, |own| own.rates.stored())
            }
            _ => 0,
        };
        let size = split.modules.iter().map(transitions).max().unwrap_or(0);
        let is_simple = measure.statistic().0 == Statistic::Chance
            && split
                .modules
                .iter()
                .all(|module| module.nodes.len() == 1 && !matches!(module.life, Life::Foreign(..)));
        let reading = if is_simple { Reading::Constant } else { Reading::General };
        let (parameters, modules) = (parameters.to_vec(), split.modules.len());
        Ok(Self { system, measure, event, parameters, reading, size, modules })
    }

    fn answer(&self, ranges: &[[f64; 2]], times: &[f64], options: &Options) -> Result<Bounds> {
        // A point can't be split, so its own bounds have to be the tightest.
        let (reading, diligence) = if ranges.iter().all(|[low, high]| low == high) {
            (Reading::Constant, Diligence::Full)
        } else {
            (self.reading, Diligence::WithinSearch)
        };
        let system = System { reading, diligence, ..self.system.with_ranges(ranges)? };
        let options = Options { start: None, ..options.clone() };
        let SystemBounds { mut bounds, work, .. } =
            system.answer(self.measure, self.event, times, &options)?;
        bounds.evaluations +=
            ((work + MODULE_WORK * self.modules) / (self.size + EVALUATION_WORK)) as u64;
        Ok(bounds)
    }
}

impl Contender for &AskedSystem {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn whole(&self) -> &[[f64; 2]] {
        &self.system.ranges
    }

    fn general(&self, times: &[f64], options: &Options) -> Result<Bounds> {
        self.answer(self.whole(), times, options)
    }

    fn within(&self, ranges: &[[f64; 2]], time: f64, options: &Options) -> Result<Bounds> {
        self.answer(ranges, &[time], options)
    }

    fn expansion(
        &self,
        side: Side,
        time: f64,
        _: &Law,
        places: &[usize],
    ) -> Option<Box<dyn Expandable>> {
        expansion(&self.system, (self.measure, self.event), side, time, places)
    }

    /// It has no intervals.
    fn is_stationary(&self, _: f64) -> bool {
        true
    }

    fn size(&self) -> usize {
        self.size
    }
}

impl Rival for &AskedSystem {
    fn attained(&self, values: &[f64], time: f64, options: &Options) -> Result<Bounds> {
        let points: Vec<[f64; 2]> = values.iter().map(|&value| [value; 2]).collect();
        self.answer(&points, &[time], options)
    }
}
