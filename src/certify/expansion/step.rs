//! One step of a chain whose probabilities are polynomials. See Lemma "Polynomial step".

use super::chart::Form;
use super::monomials::Monomials;
use crate::model::graph::Graph;
use crate::numeric::rounding::homogeneous::polynomial_error;
use crate::numeric::{Enclosure, Lanes, UNDERFLOW, vectorised};

/// A polynomial for each kept state, and then one for the sink. Each lies below a value.
#[derive(Clone)]
pub(super) struct Minorants {
    /// How many coefficients each has.
    count: usize,
    coefficients: Vec<f64>,
}

impl Minorants {
    /// Zero, for so many `states` and the sink.
    pub fn zero(states: usize, monomials: &Monomials) -> Self {
        let count = monomials.count();
        Self { count, coefficients: vec![0.0; (states + 1) * count] }
    }

    pub fn at(&self, state: usize) -> &[f64] {
        &self.coefficients[state * self.count..][..self.count]
    }

    pub fn at_mut(&mut self, state: usize) -> &mut [f64] {
        &mut self.coefficients[state * self.count..][..self.count]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.coefficients.chunks_exact(self.count)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.coefficients.chunks_exact_mut(self.count)
    }
}

/// The sum of the sizes of some `coefficients`, which bounds their polynomial on the box.
#[inline(always)]
pub(super) fn norm(coefficients: &[f64]) -> f64 {
    let (fours, rest) = coefficients.as_chunks::<{ Lanes::COUNT }>();
    let mut sums = [0.0; Lanes::COUNT];
    for four in fours {
        sums.iter_mut().zip(four).for_each(|(sum, coefficient)| *sum += coefficient.abs());
    }
    rest.iter().fold(sums.iter().sum(), |sum, coefficient| sum + coefficient.abs())
}

#[inline(always)]
pub(super) fn add_multiple(sum: &mut [f64], factor: f64, polynomial: &[f64]) {
    sum.iter_mut().zip(polynomial).for_each(|(sum, coefficient)| *sum += factor * coefficient);
}

/// Adds `sign` times the least value of a `form`, and returns the size of that.
#[inline(always)]
pub(super) fn add_least(sum: &mut [f64], sign: f64, form: &Form) -> f64 {
    sum[0] += sign * form.constant.low;
    form.terms.iter().for_each(|term| sum[term.monomial] += sign * term.coefficient);
    form.constant.low.abs() + form.spread()
}

/// Lowers a `polynomial` by an `error`, whatever the rounding. One that isn't a number spoils it.
#[inline(always)]
pub(super) fn lower_by(polynomial: &mut [f64], error: f64) {
    if error != 0.0 {
        polynomial[0] = (polynomial[0] - error).next_down();
    }
}

/// Whether a march counts what is earned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Earnings {
    Counted,
    Ignored,
}

pub(super) struct Hop {
    pub target: usize,
    pub mass: Form,
    pub earning: Option<Form>,
}

/// Hops whose masses sum to 1 for every member. So one of them, the *pivot*, needs no mass.
pub(super) struct PolynomialRow {
    pub reward: Option<Form>,
    hops: Vec<Hop>,
    /// `None` where the values decide.
    pivot: Option<usize>,
}

impl PolynomialRow {
    /// The row of `state`, which stays where it is with what the `hops` leave of 1.
    pub fn staying(state: usize, mut hops: Vec<Hop>, reward: Option<Form>) -> Self {
        let pivot = Some(hops.len());
        hops.push(Hop { target: state, mass: Form::number(Enclosure::ZERO), earning: None });
        Self { reward, hops, pivot }
    }

    /// A row of probabilities. An open mass is best left to the pivot.
    pub fn of_probabilities(hops: Vec<Hop>, reward: Option<Form>) -> Self {
        let open: Vec<usize> = (0..hops.len()).filter(|&i| hops[i].mass.is_open).collect();
        match open[..] {
            [] => Self::about_heaviest(hops, reward),
            [only] => Self { reward, hops, pivot: Some(only) },
            _ => Self { reward, hops, pivot: None },
        }
    }

    /// The pivot's rounding is left out, which keeps the small masses of a row accurate.
    pub fn about_heaviest(hops: Vec<Hop>, reward: Option<Form>) -> Self {
        let mass = |i: usize| hops[i].mass.constant.low;
        let pivot = (0..hops.len()).max_by(|&i, &j| mass(i).total_cmp(&mass(j)));
        Self { reward, hops, pivot }
    }

    /// Whether a member's masses are known only to lie in a range.
    pub fn is_open(&self) -> bool {
        let others = self.hops.iter().enumerate().filter(|&(i, _)| Some(i) != self.pivot);
        others.into_iter().any(|(_, hop)| hop.mass.is_open)
    }

    /// The open hop at which the mass runs out, if the cheapest at the centre are filled first.
    fn marginal_hop(&self, values: &Minorants, earnings: Earnings) -> usize {
        let cost = |hop: &Hop| {
            let earning = hop.earning.as_ref().filter(|_| earnings == Earnings::Counted);
            values.at(hop.target)[0] + earning.map_or(0.0, |form| form.constant.low)
        };
        let hops = &self.hops;
        let mut open: Vec<usize> = (0..hops.len()).filter(|&i| hops[i].mass.is_open).collect();
        open.sort_by(|&i, &j| cost(&hops[i]).total_cmp(&cost(&hops[j])));
        let mut left = 1.0 - hops.iter().map(|hop| hop.mass.constant.low).sum::<f64>();
        let runs_out = |&&i: &&usize| {
            left -= hops[i].mass.constant.high - hops[i].mass.constant.low;
            left <= 0.0
        };
        open.iter().find(runs_out).or(open.last()).copied().unwrap_or(0)
    }

    /// About the multiplications of [`apply`](Self::apply).
    pub fn work(&self, monomials: &Monomials) -> usize {
        let terms = self.hops.iter().flat_map(|hop| &hop.mass.terms);
        let products: usize = terms.map(|term| monomials.products(term.monomial).len()).sum();
        self.hops.len() * (monomials.count() + HOP_OVERHEAD) + products
    }

    /// About the greatest total of the masses' forms.
    pub fn size(&self) -> f64 {
        self.hops.iter().map(|hop| hop.mass.size()).sum()
    }

    /// About the greatest size of what one step earns.
    pub fn most_earned(&self) -> f64 {
        let size = |form: &Option<Form>| form.as_ref().map_or(0.0, Form::size);
        size(&self.reward) + self.hops.iter().map(|hop| size(&hop.earning)).fold(0.0, f64::max)
    }

    /// Writes a polynomial that lies below what is earned in the step plus the mean of the `values`
    /// after it.
    pub fn apply(
        &self,
        values: &Minorants,
        earnings: Earnings,
        room: &mut StepRoom,
        result: &mut [f64],
    ) {
        room.look_at(values);
        self.apply_in(values, earnings, room, result);
    }

    /// The same, in a `room` that has looked at the `values`.
    #[inline(always)]
    fn apply_in(
        &self,
        values: &Minorants,
        earnings: Earnings,
        room: &mut StepRoom,
        result: &mut [f64],
    ) {
        let StepRoom { monomials, change, tails, is_zero } = room;
        let pivot = self.pivot.unwrap_or_else(|| self.marginal_hop(values, earnings));
        let is_counted = earnings == Earnings::Counted;
        let add = |sum: &mut [f64], sign: f64, form: &Option<Form>| match form {
            Some(form) if is_counted => add_least(sum, sign, form),
            _ => 0.0,
        };
        let base = values.at(self.hops[pivot].target);
        let base_earning = &self.hops[pivot].earning;
        result.copy_from_slice(base);
        // The sizes of all that is added up, how many additions a coefficient meets, and all that
        // the polynomial can't hold.
        let mut size = norm(base) + add(result, 1.0, base_earning) + add(result, 1.0, &self.reward);
        let mut additions = 0;
        let mut loss = 0.0;
        for (_, hop) in self.hops.iter().enumerate().filter(|&(i, _)| i != pivot) {
            let has_earning = is_counted && (hop.earning.is_some() || base_earning.is_some());
            if is_zero[hop.target] && is_zero[self.hops[pivot].target] && !has_earning {
                continue;
            }
            let after = values.at(hop.target).iter().zip(base);
            change.iter_mut().zip(after).for_each(|(change, (to, from))| *change = to - from);
            let earned = add(change, 1.0, &hop.earning) + add(change, -1.0, base_earning);
            // `tails[d]` is the norm of the part whose degree is `d` or more.
            let degree = monomials.degree();
            for lowest in (0..=degree).rev() {
                tails[lowest] = tails[lowest + 1] + norm(&change[monomials.of_degree(lowest)]);
            }
            if tails[0] + earned == 0.0 {
                continue;
            }
            let Form { constant, terms, .. } = &hop.mass;
            let end = if change[0] >= 0.0 { constant.low } else { constant.high };
            add_multiple(result, end, change);
            let overshoot = (tails[1] - change[0].abs()).max(0.0);
            let other_end_error = (constant.high - constant.low) * overshoot;
            loss += other_end_error;
            let mut weight = constant.low.abs() + constant.high.abs();
            for term in terms {
                for (&product, factor) in monomials.products(term.monomial).iter().zip(&*change) {
                    result[product as usize] += term.coefficient * factor;
                }
                let degree_error = term.coefficient.abs() * tails[degree + 1 - term.degree];
                loss += degree_error;
                weight += term.coefficient.abs();
            }
            let underflow_error = UNDERFLOW;
            loss += underflow_error;
            size += weight * (tails[0] + earned);
            additions += terms.len() + 1;
        }
        let rounding_error = polynomial_error(additions + result.len()) * size;
        lower_by(result, loss + rounding_error);
    }
}

/// The work of a hop beyond its coefficients.
const HOP_OVERHEAD: usize = 30;

/// Room for one row at a time.
pub(super) struct StepRoom<'a> {
    monomials: &'a Monomials,
    change: Vec<f64>,
    tails: Vec<f64>,
    /// For each state, whether its polynomial is 0.
    is_zero: Vec<bool>,
}

impl<'a> StepRoom<'a> {
    pub fn new(monomials: &'a Monomials) -> Self {
        let tails = vec![0.0; monomials.degree() + 2];
        Self { monomials, change: vec![0.0; monomials.count()], tails, is_zero: Vec::new() }
    }

    fn look_at(&mut self, values: &Minorants) {
        self.is_zero.clear();
        self.is_zero.extend(values.iter().map(|value| value.iter().all(|&each| each == 0.0)));
    }
}

/// A row for each kept state. The sink is never left, and earns nothing.
pub(super) struct PolynomialStep {
    pub rows: Vec<PolynomialRow>,
    /// About the multiplications of [`apply`](Self::apply).
    pub work: usize,
}

impl PolynomialStep {
    pub fn new(rows: Vec<PolynomialRow>, monomials: &Monomials) -> Self {
        let work = rows.iter().map(|row| row.work(monomials)).sum();
        Self { rows, work }
    }

    /// The states from which no number of steps leads to any of the `values` that isn't 0, nor to
    /// anything that is earned. The sink counts as a state.
    pub fn idle_states(&self, values: &Minorants, earnings: Earnings) -> Vec<bool> {
        let mut is_active: Vec<bool> = values.iter().map(|value| norm(value) != 0.0).collect();
        let mut edges = Vec::new();
        for (x, row) in self.rows.iter().enumerate() {
            is_active[x] |= earnings == Earnings::Counted && row.most_earned() != 0.0;
            edges.extend(row.hops.iter().map(|hop| (hop.target as u32, x as u32)));
        }
        Graph::new(is_active.len(), edges.into_iter()).mark_reachable(&mut is_active, |_| true);
        is_active.into_iter().map(|is_active| !is_active).collect()
    }

    /// Takes the `values` after the step to the `result` before it.
    pub fn apply(
        &self,
        values: &Minorants,
        earnings: Earnings,
        room: &mut StepRoom,
        result: &mut Minorants,
    ) {
        room.look_at(values);
        vectorised(
            #[inline(always)]
            || {
                for (row, own) in self.rows.iter().zip(result.iter_mut()) {
                    row.apply_in(values, earnings, room, own);
                }
            },
        );
        let sink = self.rows.len();
        result.at_mut(sink).copy_from_slice(values.at(sink));
    }
}
