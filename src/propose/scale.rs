//! Guesses at the size of an answer, which set the effort of the first round.

use super::effort::End;
use crate::numeric::Enclosure;
use crate::query::{Kind, Options, Question};

/// Where an answer probably lies.
#[derive(Clone, Copy)]
pub(crate) struct Guess {
    /// The end of the range that it is nearer to.
    pub end: End,
    /// The size of the range.
    pub scale: f64,
    /// Whether the answer takes so long that a rough one should come first.
    pub starts_rough: bool,
}

impl Guess {
    pub fn new(end: End, scale: f64) -> Self {
        Self { end, scale, starts_rough: false }
    }
}

impl Question<'_> {
    /// Guesses from where the process starts. For rewards the scale is per unit of time.
    pub fn first_guess(&self, options: &Options) -> Guess {
        let range = self.range();
        let values = self.definitions[0].values();
        let mean = match &options.start {
            Some(law) => law.least(|x| Enclosure::point(values[x])),
            None => Enclosure::point(values.iter().sum::<f64>() / values.len() as f64),
        };
        let size = range.width().min(2.0 * self.value_range().magnitude());
        Guess::new(End::nearest(mean, range), size)
    }

    /// Guesses the size of the answer at `time`, from the `size` of the range.
    pub fn scale(&self, size: f64, time: f64) -> f64 {
        let jump = self.jump_range().magnitude();
        if self.kind == Kind::Total { size * time + jump } else { size + jump / time }
    }
}
