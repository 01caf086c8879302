//! The equations `(e - Q) z = b` of a chain that ends at the rate `e`, for many right-hand sides
//! and for rows that change a little between them.
//!
//! Sweeps suit a chain whose likely paths are short, levels one with several time scales, and
//! elimination one with few paths through a state. The work that a solution has taken decides
//! whether the next tries another way.

use super::bicgstab::{Aim, Norm};
use super::direct::{Direct, EliminationPlan};
use super::downstream::downstream_first;
use super::levels::Levels;
use super::sweeps::Sweeps;
use super::system::{LinearSystem, residual};
use crate::numeric::DoubleDouble;
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Rows;

/// Up to this many states, elimination is cheap whatever the pattern.
const FEW_STATES: usize = 24;

/// Roughly the nanoseconds of a sweep with its share of the Krylov method, for each state and for
/// each transition.
const SWEEP_PER_STATE: f64 = 4.0;
const SWEEP_PER_ENTRY: f64 = 0.7;

/// A product with levels takes as long as this many sweeps, and making them as this many.
const SWEEPS_PER_CYCLE: f64 = 5.0;
const SWEEPS_FOR_LEVELS: f64 = 60.0;

/// After a solution with the work of this many sweeps, elimination is looked into.
const SLOW_SWEEPS: f64 = 30.0;

/// Sweeps alone are given up after this many, and levels after this many products.
const MOST_SWEEPS: usize = 80;
const MOST_CYCLES: usize = 300;

/// Levels are made anew once one row in this many has changed.
const STALE_AT_ONE_IN: usize = 16;

/// About this many right-hand sides share a factorisation.
const SOLUTIONS_PER_MATRIX: f64 = 4.0;

/// Each round of refinement gains about ten digits, and a double-double has about thirty.
const REFINEMENTS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Sweeps,
    Levels,
    Elimination,
}

/// Its vectors are by *place*, in the order of the sweeps.
pub(crate) struct Resolvent<'a> {
    /// The state at each place, and the place of each state.
    order: Vec<u32>,
    places: Vec<u32>,
    /// A self-loop has the rate 0.
    rates: Rows<f64>,
    /// The factor on every rate that is given.
    kept: f64,
    totals: Vec<f64>,
    exit: f64,
    way: Way,
    levels: Option<Levels>,
    /// How often a row has changed since those were made.
    changes: usize,
    /// For the present rows and exit, once they have been needed.
    factors: Option<Direct>,
    plan: Option<EliminationPlan>,
    /// The nanoseconds that elimination takes for a solution, once that is known. It is infinite
    /// where that would take far longer than iterating should.
    eliminating: Option<f64>,
    /// Roughly the nanoseconds that all solutions have taken.
    work: f64,
    runtime: &'a Runtime<'a>,
}

/// The solutions for one matrix and one accuracy.
pub(crate) struct Solutions<'r, 'a> {
    resolvent: &'r mut Resolvent<'a>,
    weights: Vec<f64>,
    norm: Norm,
    /// One over the diagonal, and the weights of a sweep's changes, once they have been needed.
    for_sweeps: Option<[Vec<f64>; 2]>,
}

impl<'a> Resolvent<'a> {
    /// The `rates` set the length of each row, and should be typical of those to come.
    pub fn new(rates: &Rows<f64>, runtime: &'a Runtime<'a>) -> Self {
        Self::discounted(rates, 1.0, runtime)
    }

    /// The same for a discrete chain of which a discount has `kept` this part of each row.
    pub fn discounted(rates: &Rows<f64>, kept: f64, runtime: &'a Runtime<'a>) -> Self {
        let states = rates.states();
        let order = downstream_first(rates);
        let mut places = vec![0; states];
        order.iter().zip(0..).for_each(|(&x, place)| places[x as usize] = place);
        let mut resolvent = Self {
            rates: Rows::blank(order.iter().map(|&x| rates.row(x as usize).0.len())),
            order,
            places,
            kept,
            totals: vec![0.0; states],
            exit: 1.0,
            way: if states <= FEW_STATES { Way::Elimination } else { Way::Sweeps },
            levels: None,
            changes: 0,
            factors: None,
            plan: None,
            eliminating: None,
            work: 0.0,
            runtime,
        };
        for x in 0..states {
            resolvent.set_row(x, rates.iter(x));
        }
        resolvent
    }

    /// Replaces as much of the row of `state` as it had at first.
    pub fn set_row(&mut self, state: usize, row: impl Iterator<Item = (usize, f64)>) {
        let place = self.place(state);
        let placed = |(y, rate): (usize, f64)| {
            (self.places[y], if y == state { 0.0 } else { self.kept * rate })
        };
        if self.rates.overwrite(place, row.map(placed)) {
            self.totals[place] = self.rates.row(place).1.iter().sum();
            self.factors = None;
            self.changes += 1;
        }
    }

    #[inline(always)]
    pub fn place(&self, state: usize) -> usize {
        self.places[state] as usize
    }

    /// A vector by place, from a function of the state.
    pub fn placed<T>(&self, of_state: impl Fn(usize) -> T) -> Vec<T> {
        self.order.iter().map(|&x| of_state(x as usize)).collect()
    }

    /// By place, as are their targets.
    pub fn rates(&self) -> &Rows<f64> {
        &self.rates
    }

    /// The sum of the rates from `state`.
    #[inline(always)]
    pub fn total(&self, state: usize) -> f64 {
        self.totals[self.place(state)]
    }

    pub fn work(&self) -> f64 {
        self.work
    }

    /// Solutions for the rate `exit`. Their residuals, each times its entry of `weights`, should
    /// have a `norm` of at most 1.
    pub fn solutions(&mut self, exit: f64, weights: Vec<f64>, norm: Norm) -> Solutions<'_, 'a> {
        if std::mem::replace(&mut self.exit, exit) != exit {
            self.factors = None;
        }
        Solutions { resolvent: self, weights, norm, for_sweeps: None }
    }

    fn system(&self) -> LinearSystem {
        let mut rates = self.rates.clone();
        rates.retain(|x, y, _| x != y);
        LinearSystem { rates, exits: vec![self.exit; self.order.len()] }
    }

    fn keep(&mut self, factors: Option<Direct>) {
        self.factors = factors.filter(Direct::is_regular);
        let Some(factors) = &self.factors else {
            self.eliminating = Some(f64::INFINITY);
            return;
        };
        let making = factors.factorisation_time();
        self.work += making;
        self.eliminating = Some(making / SOLUTIONS_PER_MATRIX + factors.solution_time());
        self.plan = Some(factors.plan());
    }

    fn eliminate(&mut self, b: &[f64]) -> Halting<Vec<DoubleDouble>> {
        if self.factors.is_none() {
            let system = self.system();
            let mut factors = match &self.plan {
                Some(plan) => Direct::following(plan, &system, self.runtime)?,
                None => Direct::if_faster(&system, self.runtime)?,
            };
            if factors.is_none() {
                factors = Direct::if_feasible(&system, self.runtime)?;
            }
            self.keep(factors);
        }
        let factors = self.factors.as_ref().ok_or(Halt::Breakdown)?;
        self.work += factors.solution_time();
        factors.solve(b, self.runtime)
    }

    fn renew_levels(&mut self) -> Halting {
        if self.levels.is_none() || self.changes * STALE_AT_ONE_IN > self.order.len() {
            self.levels = Levels::new(&self.rates, self.exit, self.runtime)?;
            self.changes = 0;
            self.work += SWEEPS_FOR_LEVELS * self.sweep_time();
        }
        Ok(())
    }

    fn sweep_time(&self) -> f64 {
        SWEEP_PER_STATE * self.order.len() as f64 + SWEEP_PER_ENTRY * self.rates.stored() as f64
    }

    /// Takes note of an iteration with the work of so many `sweeps`, and chooses the next way.
    fn review(&mut self, sweeps: f64, converged: bool) -> Halting {
        let work = sweeps * self.sweep_time();
        self.work += work;
        if self.eliminating.is_none() && (sweeps >= SLOW_SWEEPS || !converged) {
            self.keep(Direct::if_faster(&self.system(), self.runtime)?);
        }
        if self.eliminating.is_some_and(|eliminating| eliminating < work) {
            self.way = Way::Elimination;
        } else if !converged {
            self.way = if self.way == Way::Sweeps { Way::Levels } else { Way::Elimination };
        } else {
            self.factors = None;
        }
        Ok(())
    }
}

impl Solutions<'_, '_> {
    /// The solution for the right-hand side `b`. An iteration may start from the `guess`.
    pub fn solve(&mut self, b: &[f64], guess: Option<&[f64]>) -> Halting<Vec<f64>> {
        match self.iterate(b, guess)? {
            Some(z) => Ok(z),
            None => Ok(self.resolvent.eliminate(b)?.iter().map(|value| value.head).collect()),
        }
    }

    /// The same, with differences that are accurate far below the last bit of a float.
    pub fn solve_accurately(&mut self, b: &[f64]) -> Halting<Vec<DoubleDouble>> {
        if self.resolvent.way == Way::Elimination {
            return self.resolvent.eliminate(b);
        }
        let mut z = vec![DoubleDouble::ZERO; b.len()];
        let mut residuals = b.to_vec();
        for _ in 0..REFINEMENTS {
            let Some(correction) = self.iterate(&residuals, None)? else {
                return self.resolvent.eliminate(b);
            };
            z.iter_mut().zip(correction).for_each(|(z, correction)| *z += correction);
            let Resolvent { rates, exit, .. } = &*self.resolvent;
            for (x, left) in residuals.iter_mut().enumerate() {
                *left = residual(rates, *exit, x, b[x], &z);
            }
            if self.norm.of(&self.weights, &residuals) <= 1.0 {
                break;
            }
        }
        Ok(z)
    }

    /// `None` once elimination is the way.
    fn iterate(&mut self, b: &[f64], guess: Option<&[f64]>) -> Halting<Option<Vec<f64>>> {
        let Self { resolvent, weights, norm, for_sweeps } = self;
        while resolvent.way != Way::Elimination {
            if resolvent.way == Way::Levels {
                resolvent.renew_levels()?;
            }
            let Resolvent { rates, totals, exit, levels, runtime, .. } = &**resolvent;
            let [stays, changes] = for_sweeps.get_or_insert_with(|| {
                let stays: Vec<f64> = totals.iter().map(|total| 1.0 / (total + exit)).collect();
                let changes = Sweeps { rates, exit: *exit, stays: &stays, runtime }
                    .weights_of_changes(weights);
                [stays, changes]
            });
            let sweeps = Sweeps { rates, exit: *exit, stays, runtime };
            let mut z = guess.map_or_else(|| vec![0.0; b.len()], <[f64]>::to_vec);
            let (iterated, each) = match levels {
                Some(levels) => {
                    let aim = Aim { weights, norm: *norm, most_products: MOST_CYCLES };
                    (sweeps.solve_on(levels, b, aim, &mut z)?, SWEEPS_PER_CYCLE)
                }
                None => {
                    let aim = Aim { weights: changes, norm: *norm, most_products: MOST_SWEEPS };
                    (sweeps.solve(b, aim, &mut z)?, 1.0)
                }
            };
            resolvent.review(each * iterated.products as f64, iterated.converged)?;
            if iterated.converged {
                return Ok(Some(z));
            }
        }
        Ok(None)
    }
}
