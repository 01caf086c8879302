//! Takes polynomials backward through steps, through continuous time, and through repeats of these.

use std::rc::Rc;
use std::sync::Arc;

use super::chart::{Form, FormTerm};
use super::monomials::Monomials;
use super::step::{
    Earnings, Hop, Minorants, PolynomialRow, PolynomialStep, StepRoom, add_multiple, lower_by, norm,
};
use crate::certify::finite::poisson::Poisson;
use crate::numeric::rounding::finite::POISSON_DROPPED;
use crate::numeric::rounding::homogeneous::polynomial_error;
use crate::numeric::{Enclosure, UNDERFLOW, vectorised};
use crate::runtime::checkpoint;

/// A map from the values at the end of some time to those at its start.
pub(super) enum Transfer {
    Step(PolynomialStep),
    /// A Poisson number of steps, of which the `first` so many counts are followed.
    Ticks {
        step: PolynomialStep,
        poisson: Arc<Poisson>,
        first: usize,
    },
    /// The latest comes first.
    Sequence(Vec<Rc<Transfer>>),
    Repeat(Rc<Transfer>, u64),
}

impl Transfer {
    /// About the multiplications of [`apply`](Self::apply).
    pub fn work(&self) -> f64 {
        match self {
            Self::Step(step) => step.work as f64,
            Self::Ticks { step, first, .. } => step.work as f64 * *first as f64,
            Self::Sequence(parts) => parts.iter().map(|part| part.work()).sum(),
            Self::Repeat(once, count) => once.work() * *count as f64,
        }
    }

    pub fn apply(&self, values: &mut Minorants, earnings: Earnings, room: &mut StepRoom) {
        self.apply_with(values, &mut values.clone(), earnings, room);
    }

    fn apply_with(
        &self,
        values: &mut Minorants,
        spare: &mut Minorants,
        earnings: Earnings,
        room: &mut StepRoom,
    ) {
        let mut take = |step: &PolynomialStep, values: &mut Minorants| {
            checkpoint(step.work);
            step.apply(values, earnings, room, spare);
            std::mem::swap(values, spare);
        };
        match self {
            Self::Step(step) => take(step, values),
            Self::Ticks { step, poisson, first } => {
                let earned = step.rows.iter().map(PolynomialRow::most_earned).fold(0.0, f64::max);
                let earned = if earnings == Earnings::Counted { earned } else { 0.0 };
                let is_idle = step.idle_states(values, earnings);
                mix(values, poisson, *first, earned, |values| take(step, values));
                let idle = values.iter_mut().zip(is_idle).filter(|&(_, is_idle)| is_idle);
                idle.for_each(|(value, _)| value.fill(0.0));
            }
            Self::Sequence(parts) => {
                parts.iter().for_each(|part| part.apply_with(values, spare, earnings, room));
            }
            Self::Repeat(once, count) => {
                (0..*count).for_each(|_| once.apply_with(values, spare, earnings, room));
            }
        }
    }

    /// The same map as one step among so many `states`, by Lemma "Tabulation".
    pub fn tabulated(&self, states: usize, monomials: &Monomials) -> PolynomialStep {
        let room = &mut StepRoom::new(monomials);
        let mut image = |target: usize, value: f64, earnings: Earnings| {
            let mut values = Minorants::zero(states, monomials);
            values.at_mut(target)[0] = value;
            self.apply(&mut values, earnings, room);
            values
        };
        let mut hops: Vec<Vec<Hop>> = (0..states).map(|_| Vec::new()).collect();
        for target in 0..=states {
            let [below, negated] = [1.0, -1.0].map(|sign| image(target, sign, Earnings::Ignored));
            for (row, (below, negated)) in hops.iter_mut().zip(below.iter().zip(negated.iter())) {
                let mass = between(below, negated, monomials);
                if mass.size() != 0.0 {
                    row.push(Hop { target, mass, earning: None });
                }
            }
        }
        let earned = image(states, 0.0, Earnings::Counted);
        let row = |(hops, earned): (Vec<Hop>, &[f64])| {
            let reward = form_of(Enclosure::point(earned[0]), earned, monomials);
            PolynomialRow::about_heaviest(hops, Some(reward))
        };
        PolynomialStep::new(hops.into_iter().zip(earned.iter()).map(row).collect(), monomials)
    }
}

/// How often [`Transfer::tabulated`] applies its map.
pub(super) fn images(states: usize) -> f64 {
    (2 * (states + 1) + 1) as f64
}

/// Replaces the `values` by their mean after a Poisson number of steps, each of which earns about
/// `earned` in size at most. See Lemma "Polynomial flow".
fn mix(
    values: &mut Minorants,
    poisson: &Poisson,
    first: usize,
    earned: f64,
    mut step: impl FnMut(&mut Minorants),
) {
    let largest: f64 = values.iter().map(norm).sum();
    let mut mean = values.clone();
    mean.iter_mut().for_each(|polynomial| polynomial.fill(0.0));
    let mut losses = vec![0.0; mean.iter().count()];
    let sum_error = polynomial_error(first + values.at(0).len());
    for (count, &weight) in poisson.weights[..first].iter().enumerate() {
        if count > 0 {
            step(values);
        }
        if weight == 0.0 {
            continue;
        }
        let weight_error = poisson.weight_error(count);
        vectorised(
            #[inline(always)]
            || {
                for ((sum, loss), own) in mean.iter_mut().zip(&mut losses).zip(values.iter()) {
                    add_multiple(sum, weight, own);
                    *loss += weight * norm(own) * (weight_error + sum_error);
                }
            },
        );
    }
    let tail = poisson.tails[first];
    let tail_error = TAIL_INFLATION
        * (tail.mass * (largest + first as f64 * earned)
            + tail.linear * earned
            + POISSON_DROPPED * (largest + earned));
    let underflow_error = UNDERFLOW;
    let sink = losses.len() - 1;
    for (sum, loss) in mean.iter_mut().zip(losses) {
        lower_by(sum, loss + tail_error + underflow_error);
    }
    mean.at_mut(sink).copy_from_slice(values.at(sink));
    *values = mean;
}

/// Covers the rounding in the tail's own bound.
const TAIL_INFLATION: f64 = 2.0;

/// A number that is at least the polynomial `below`, and at most minus the polynomial `negated`.
pub(super) fn between(below: &[f64], negated: &[f64], monomials: &Monomials) -> Form {
    let mismatch: f64 = below.iter().zip(negated).skip(1).map(|(a, b)| (a + b).abs()).sum();
    let mismatch_error = mismatch + polynomial_error(below.len()) * mismatch;
    let high = (Enclosure::point(mismatch_error) - Enclosure::point(negated[0])).high;
    form_of(Enclosure::new(below[0], high), below, monomials)
}

/// A `polynomial` with another `constant`.
fn form_of(constant: Enclosure, polynomial: &[f64], monomials: &Monomials) -> Form {
    let of_degree = |degree: usize| {
        let term = move |monomial| FormTerm { monomial, degree, coefficient: polynomial[monomial] };
        monomials.of_degree(degree).map(term).filter(|term| term.coefficient != 0.0)
    };
    Form { constant, terms: (1..=monomials.degree()).flat_map(of_degree).collect(), is_open: false }
}
