//! The kinds of module.

use std::sync::Arc;

use super::member::Setting;
use super::weibull::Weibull;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::system::product::Explored;
use crate::system::tree::Expression;

/// How the failure probability of one module depends on time.
#[derive(Debug, Clone)]
pub(crate) enum Curve {
    Fixed(Expression),
    Weibull(Weibull),
    /// A chain whose first event is the module's failure.
    Markov(Arc<Explored>),
}

impl Curve {
    /// The low ends of its uncertain parameters.
    pub(super) fn lowest<'a>(&self, ranges: &'a [[f64; 2]]) -> Setting<'a> {
        match self {
            Self::Fixed(value) | Self::Weibull(Weibull { scale: value, .. }) => {
                Setting::lowest(ranges, value.parameters())
            }
            Self::Markov(module) => Setting::lowest(ranges, module.parameters()),
        }
    }
}

/// One member of a module.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Specimen<'a> {
    pub setting: Setting<'a>,
    /// The end of the band that it stands for, if any.
    pub end: Option<Side>,
}

impl Specimen<'_> {
    /// Encloses the member's value of a `probability`, and the value at the end that it stands for.
    pub fn probability(&self, probability: &Expression) -> Enclosure {
        self.value(probability, self.end)
    }

    /// The same for a `scale`, which lowers the probability.
    pub fn scale(&self, scale: &Expression) -> Enclosure {
        self.value(scale, self.end.map(Side::opposite))
    }

    fn value(&self, expression: &Expression, side: Option<Side>) -> Enclosure {
        let own = self.setting.evaluate(expression);
        let extremes = || expression.extremes(self.setting.ranges).values;
        match side {
            None => own,
            Some(Side::Lower) => own.hull(extremes().lower),
            Some(Side::Upper) => own.hull(extremes().upper),
        }
    }
}
