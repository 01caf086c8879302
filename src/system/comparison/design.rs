//! What the search of a comparison asks of a system.

use super::expansion::expansion;
use crate::certify::expansion::Expandable;
use crate::certify::homogeneous::{Contender, Rival};
use crate::error::{Result, check_length};
use crate::model::Parameter;
use crate::query::{Bounds, Law, Options, Side};
use crate::solve::{AskedModel, Design};
use crate::system::modules::Reading;
use crate::system::queries::{Measure, System};
use crate::system::tree::Element;

/// About the work of one evaluation, for each node of a tree.
const NODE_WORK: usize = 20;

impl System {
    /// A `measure` of an `event`, as one side of a [comparison](crate::compare).
    ///
    /// The `parameters` stand for those of the tree, in their order, and give them their ranges.
    pub fn design(
        &self,
        measure: Measure,
        event: Element,
        parameters: &[Parameter],
    ) -> Result<Design> {
        check_length("list of parameters", parameters.len(), self.ranges.len())?;
        self.structure.tree.check_element(event)?;
        let ranges: Vec<[f64; 2]> = parameters.iter().map(Parameter::range).collect();
        let system = self.with_ranges(&ranges)?;
        let asked = AskedSystem { system, measure, event, parameters: parameters.to_vec() };
        // The search needs a law, which the system replaces by its own start.
        Ok(Design::of(asked).starting(Law::state(0)))
    }
}

struct AskedSystem {
    system: System,
    measure: Measure,
    event: Element,
    parameters: Vec<Parameter>,
}

impl AskedSystem {
    fn answer(
        &self,
        (ranges, reading): (&[[f64; 2]], Reading),
        times: &[f64],
        options: &Options,
    ) -> Result<Bounds> {
        let system = System { reading, ..self.system.with_ranges(ranges)? };
        let options = Options { start: None, ..options.clone() };
        Ok(system.answer(self.measure, self.event, times, &options)?.bounds)
    }
}

impl AskedModel for AskedSystem {
    fn rival(&self) -> Box<dyn Rival + '_> {
        Box::new(self)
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
        self.answer((self.whole(), Reading::General), times, options)
    }

    fn within(&self, ranges: &[[f64; 2]], time: f64, options: &Options) -> Result<Bounds> {
        self.answer((ranges, Reading::General), &[time], options)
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
        NODE_WORK * self.system.structure.tree.nodes.len()
    }
}

impl Rival for &AskedSystem {
    fn attained(&self, values: &[f64], time: f64, options: &Options) -> Result<Bounds> {
        let points: Vec<[f64; 2]> = values.iter().map(|&value| [value; 2]).collect();
        self.answer((&points, Reading::Constant), &[time], options)
    }
}
