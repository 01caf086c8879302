use crate::numeric::Enclosure;
use crate::query::Answer;
use crate::system::tree::Expression;

#[derive(Debug)]
pub(crate) struct Weibull {
    pub shape: f64,
    pub scale: Expression,
}

impl Weibull {
    pub fn probability(&self, _: f64, _: &[[f64; 2]]) -> Answer {
        Answer { lower: Enclosure::new(0.0, 1.0), upper: Enclosure::new(0.0, 1.0) }
    }
}
