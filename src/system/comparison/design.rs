//! A system as a [`Design`].

use std::any::Any;

use super::asked::AskedSystem;
use super::coupling::coupled;
use crate::certify::homogeneous::Rival;
use crate::error::Result;
use crate::model::Parameter;
use crate::query::Law;
use crate::solve::{AskedModel, Design};
use crate::system::queries::{Measure, System};
use crate::system::tree::Element;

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
        Ok(design_of(AskedSystem::new(self, measure, event, parameters)?))
    }
}

/// The search needs a law, which a system replaces by its own start.
fn design_of(asked: AskedSystem) -> Design {
    Design::of(asked).starting(Law::state(0))
}

impl AskedModel for AskedSystem {
    fn rival(&self) -> Box<dyn Rival + '_> {
        Box::new(self)
    }

    fn coupled(&self, old: &dyn Any) -> Option<[Design; 2]> {
        coupled(self, old.downcast_ref()?).map(|both| both.map(design_of))
    }
}
