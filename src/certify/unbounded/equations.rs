//! Which argument answers each question at infinity, and the recording of what it proves.

use super::gain::GainCertificate;
use super::limit::Limit;
use super::proposer::Proposer;
use super::range::{check_total_exists, range_at_infinity};
use super::reduction::{
    discounted_total, greatest_total, hitting_probability, least_payoff, least_total,
};
use super::stopping::Group;
use crate::certify::Answers;
use crate::certify::operator::Layout;
use crate::error::Result;
use crate::model::periods::periodic_components;
use crate::model::qualitative::Qualitative;
use crate::model::{Dynamics, Model};
use crate::numeric::Enclosure;
use crate::query::{Kind, Question, Side};
use crate::runtime::{Halting, Runtime};

/// How a question about a plain chain is answered at infinity.
pub(crate) enum Approach<'a> {
    /// By equations in which time doesn't appear.
    Equations(Equations<'a>),
    /// From the values at ever later times.
    Limit(Limit<'a>),
}

impl<'a> Approach<'a> {
    /// Refuses a total that may not exist.
    pub fn new(
        model: &'a Model,
        question: Question<'a>,
        runtime: &'a Runtime<'a>,
    ) -> Halting<Result<Self>> {
        if let Err(refusal) = check_total_exists(question) {
            return Ok(Err(refusal));
        }
        let mut dynamics = question.dynamics(model, 0);
        let values = question.definitions[0].values();
        let end_components =
            || Qualitative::new(dynamics, runtime).end_components((0..model.states).collect());
        let quantity = match question.kind {
            Kind::HittingProbability => {
                Quantity::Probability { target: values.iter().map(|&value| value > 0.0).collect() }
            }
            Kind::Total if question.discount > 0.0 => Quantity::DiscountedTotal,
            Kind::Total => Quantity::Total { range: range_at_infinity(question) },
            Kind::Average => Quantity::Average { components: end_components()? },
            Kind::Expectation => {
                let components = end_components()?;
                let periodic = periodic_components(dynamics, &components, runtime)?;
                if !model.precise || !periodic.is_empty() {
                    let limit = Limit::new(dynamics, values, components, periodic, runtime)?;
                    return Ok(Ok(Self::Limit(limit)));
                }
                // By Lemma "Precise limits", the limit is the long-run average.
                dynamics.rewards = Some(values);
                Quantity::Average { components }
            }
        };
        Ok(Ok(Self::Equations(Equations { dynamics, quantity, runtime })))
    }
}

enum Quantity {
    Probability {
        target: Vec<bool>,
    },
    /// Its `range` has 0 as one end.
    Total {
        range: Enclosure,
    },
    DiscountedTotal,
    /// The `components` are the maximal end components.
    Average {
        components: Vec<Vec<usize>>,
    },
}

/// A probability, a total or a long-run average.
pub(crate) struct Equations<'a> {
    dynamics: Dynamics<'a>,
    quantity: Quantity,
    runtime: &'a Runtime<'a>,
}

impl Equations<'_> {
    pub fn states(&self) -> usize {
        self.dynamics.model.states
    }

    /// Whether the values can be measured from any origin.
    pub fn takes_an_origin(&self) -> bool {
        matches!(self.quantity, Quantity::Average { .. })
    }

    /// Narrows `answers` by what the candidates of `proposer` prove. An average is measured from
    /// `origin`, which Lemma "Change of origin" adds back.
    pub fn narrow(&self, answers: &mut Answers, origin: f64, proposer: &impl Proposer) -> Halting {
        let origin = if self.takes_an_origin() && origin.is_finite() { origin } else { 0.0 };
        let origin = Enclosure::point(origin);
        let sides =
            Layout::new(answers.options.sides()).merged_if(self.dynamics.model.precise).sides();
        let starts = answers.open_starts(self.dynamics.model.states);
        let found =
            self.runtime.each(sides, |&side| self.enclose(side, &starts, origin, proposer))?;
        answers.record(0, origin, |side, x| {
            // A precise chain is solved on one side, which serves for both.
            let solved = sides.iter().position(|&solved| solved == side).unwrap_or(0);
            sides[solved].conjugate(found[solved][x])
        });
        Ok(())
    }

    /// Encloses each state's value in the minimised question of `side`, if it matters to the `starts`.
    fn enclose(
        &self,
        side: Side,
        starts: &[bool],
        origin: Enclosure,
        proposer: &impl Proposer,
    ) -> Halting<Vec<Enclosure>> {
        let Self { dynamics, runtime, .. } = *self;
        let problem = match &self.quantity {
            Quantity::Probability { target } => {
                hitting_probability(dynamics, target, side, runtime)
            }
            Quantity::Total { range } if side.conjugate(*range).low == 0.0 => {
                least_total(dynamics, side, runtime)
            }
            Quantity::Total { .. } => greatest_total(dynamics, side, runtime),
            Quantity::DiscountedTotal => discounted_total(dynamics, side, runtime),
            Quantity::Average { components } => {
                return self.average(components, side, origin, proposer);
            }
        };
        problem?
            .reduced_to(starts, runtime)?
            .enclose(runtime, |certificate| proposer.solve_stopping(certificate))
    }

    /// A process stops in an end component for its gain: Lemma "Long-run averages".
    fn average(
        &self,
        components: &[Vec<usize>],
        side: Side,
        origin: Enclosure,
        proposer: &impl Proposer,
    ) -> Halting<Vec<Enclosure>> {
        let mut certificate = GainCertificate::new(self.dynamics, side, components, self.runtime);
        proposer.solve_gains(&mut certificate)?;
        let groups: Vec<Group> = (components.iter().zip(certificate.into_gains()))
            .map(|(states, gain)| Group { states, payoff: gain - side.conjugate(origin) })
            .collect();
        least_payoff(self.dynamics.model, &groups, proposer, self.runtime)
    }
}
