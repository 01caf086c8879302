//! The values of one side, as a centre and an error.

use super::workspace::Workspace;
use crate::certify::finite::side::SideEnclosure;
use crate::model::Dynamics;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::Runtime;

/// In each state, the value of the minimised question at `time` is within `error` of `centre`. Only
/// a proved [`PicardStep`](super::PicardStep) changes those.
pub(crate) struct CentredEnclosure<'a> {
    side: Side,
    pub(super) time: f64,
    pub(super) centre: Vec<f64>,
    pub(super) error: Vec<f64>,
    pub(super) workspace: Workspace<'a>,
}

impl<'a> CentredEnclosure<'a> {
    /// From the finite `values` of the question on `side`, at `time`. `dynamics` are continuous.
    pub(in crate::certify::finite) fn new(
        dynamics: Dynamics<'a>,
        side: Side,
        runtime: &'a Runtime<'a>,
        time: f64,
        values: impl Iterator<Item = Enclosure>,
    ) -> Self {
        let centred = |value: Enclosure| {
            let value = side.conjugate(value);
            let centre = value.low.midpoint(value.high);
            (centre, (value - Enclosure::point(centre)).magnitude())
        };
        let (centre, error) = values.map(centred).unzip();
        Self { side, time, centre, error, workspace: Workspace::new(dynamics, side, runtime) }
    }

    pub fn now(&self) -> f64 {
        self.time
    }

    pub fn centre(&self) -> &[f64] {
        &self.centre
    }

    pub fn error(&self) -> &[f64] {
        &self.error
    }
}

impl SideEnclosure for CentredEnclosure<'_> {
    fn place(&self) -> (Side, f64) {
        (self.side, self.time)
    }

    fn enclosure(&self, x: usize) -> Enclosure {
        let error = Enclosure::new(-self.error[x], self.error[x]);
        self.side.conjugate(Enclosure::point(self.centre[x]) + error)
    }
}
