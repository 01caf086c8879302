//! Probabilities that lie between two polynomials, as a decision diagram combines them.

use super::chart::{Addend, Chart, Form};
use super::minorant::{Expanded, Minorant, NoMinorant};
use super::step::{Earnings, Hop, Minorants, PolynomialRow, StepRoom, add_least};
use super::transfer::between;
use crate::numeric::Enclosure;
use crate::query::Side;
use crate::runtime::checkpoint;

/// A polynomial whose constant term is a range.
#[derive(Clone)]
pub(crate) struct EnclosedPolynomial(Form);

impl EnclosedPolynomial {
    pub fn number(constant: Enclosure) -> Self {
        Self(Form::number(constant))
    }

    pub fn sum_of(addends: &[Addend], chart: &Chart) -> Expanded<Self> {
        chart.form(addends, 1.0).map(Self).ok_or(NoMinorant::Diverged)
    }

    /// Encloses its values on the box.
    pub fn range(&self) -> Enclosure {
        self.0.range().without_nan()
    }

    /// A value of which, and of whose negative, these are minorants.
    pub fn between(below: &Minorant, negated: &Minorant) -> Self {
        Self(between(&below.coefficients, &negated.coefficients, &below.monomials))
    }

    /// `p yes + (1 − p) no`, where this is the probability `p`, to within an `error`. See
    /// Lemma "Polynomial diagram".
    pub fn branch(&self, yes: &Self, no: &Self, error: f64, chart: &Chart) -> Self {
        let monomials = &*chart.monomials;
        let hop = Hop { target: 0, mass: self.0.clone(), earning: None };
        let row = PolynomialRow::staying(1, vec![hop], None);
        checkpoint(row.work(monomials));
        let [below, negated] = [Side::Lower, Side::Upper].map(|side| {
            let mut values = Minorants::zero(1, monomials);
            yes.write(side, values.at_mut(0));
            no.write(side, values.at_mut(1));
            let mut result = vec![0.0; monomials.count()];
            row.apply(&values, Earnings::Ignored, &mut StepRoom::new(monomials), &mut result);
            result
        });
        let mut form = between(&below, &negated, monomials);
        form.constant = form.constant + Enclosure::new(-error, error);
        Self(form)
    }

    /// Below the value that `side` minimises.
    pub fn minorant(&self, side: Side, chart: &Chart) -> Expanded<Minorant> {
        let mut coefficients = vec![0.0; chart.monomials.count()];
        self.write(side, &mut coefficients);
        let mut minorant = Minorant::new(coefficients, chart)?;
        minorant.blame_on_slopes(self.0.constant.high - self.0.constant.low);
        Ok(minorant)
    }

    /// Puts that polynomial in the place of some `zeros`.
    fn write(&self, side: Side, zeros: &mut [f64]) {
        add_least(zeros, side.sign(), &self.0);
        zeros[0] = side.conjugate(self.0.constant).low;
    }
}
