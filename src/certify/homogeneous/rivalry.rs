//! The inner end of a difference: that at one value of the parameters. See Lemma "Difference".

use std::sync::Arc;

use super::bracket::{Narrowing, Subject, Tolerance};
use super::lineup::{Contender, Lineup};
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::{Bounds, Law, Options};
use crate::runtime::Halting;

/// One of two models that are compared.
pub(crate) trait Rival: Contender {
    /// Bounds on the extreme members that have these `values` of the parameters. There must be such
    /// a member.
    fn attained(&self, values: &[f64], time: f64, options: &Options) -> Result<Bounds>;
}

/// The new model and the old, each with any initial law of its own.
pub(crate) struct Rivalry<'a>(pub [(&'a dyn Rival, Option<&'a Law>); 2]);

impl Subject for Rivalry<'_> {
    /// A value for each parameter.
    type Member = Vec<f64>;

    fn lineup(&self) -> Lineup<'_> {
        Lineup::new(&self.0.map(|(rival, start)| (rival as &dyn Contender, start)))
    }
}

impl Narrowing<'_, Rivalry<'_>> {
    /// Offers the best pair of members that is found with these `values` of the parameters.
    pub fn offer_point(&mut self, values: &[f64], tolerance: Tolerance) -> Halting {
        let is_inside = |(value, &[low, high]): (&f64, &[f64; 2])| (low..=high).contains(value);
        if values.len() != self.lineup().parameters().len()
            || !values.iter().zip(self.lineup().whole()).all(is_inside)
        {
            return Ok(());
        }
        let mut sum = Enclosure::ZERO;
        for ((rival, _), entrant) in self.subject().0.iter().zip(&self.lineup().entrants) {
            let attained =
                |time, options: &Options| rival.attained(&entrant.own(values), time, options);
            let Some(own) = self.least_of(entrant, tolerance, attained)? else {
                return Ok(());
            };
            sum = (sum + own).without_nan();
        }
        self.bracket.lower_inner(sum.high, &Arc::new(values.to_vec()));
        Ok(())
    }
}
