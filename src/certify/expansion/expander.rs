//! Turns the course of a query into maps of polynomials on one box.

use std::rc::Rc;

use foldhash::HashMap;

use super::blueprint::Blueprint;
use super::chart::{Addend, Chart, Form};
use super::course::{Course, Route, RouteRow};
use super::minorant::{Expanded, NoMinorant};
use super::step::{Earnings, Hop, Minorants, PolynomialRow, PolynomialStep, StepRoom, add_least};
use super::transfer::{Transfer, images};
use crate::certify::finite::poisson::{LARGEST_MEAN, Poisson};
use crate::numeric::rounding::homogeneous::FORM_SLACK;
use crate::numeric::{Enclosure, LAST_BITS};
use crate::sets::{MOST_ENDS_MISS, Time};

/// The most repeats of one piece. Every count up to it is a float.
const MOST_PIECES: f64 = (1_u64 << 62) as f64;

/// The part of a Poisson distribution that a table may leave out. It is multiplied by every repeat.
const TABLE_TAIL: f64 = 1e-50;

/// The most by which a set rescales a row with unknowns.
const MOST_RESCALING: f64 = 2.0 * MOST_ENDS_MISS;

/// A chance that is only bounded by more than this has diverged.
pub(super) const HOPELESS_CHANCE: f64 = 1e3;

/// How hard an expansion tries. Any effort gives a valid polynomial.
#[derive(Clone, Copy)]
pub(crate) struct ExpansionEffort {
    /// It gives up rather than take more multiplications.
    pub most_work: f64,
    /// A probability too small to matter.
    pub negligible: f64,
}

/// The maps of a blueprint on one box.
pub(super) struct Expander<'a> {
    pub blueprint: &'a Blueprint,
    pub chart: &'a Chart,
    pub effort: ExpansionEffort,
    /// The multiplications so far.
    work: &'a mut f64,
    /// Whether some mass is only known to lie in a range, which a table would widen.
    is_open: bool,
    /// By the matrix, and the bits of the length.
    known: HashMap<(usize, u64), Rc<Transfer>>,
}

impl<'a> Expander<'a> {
    /// It adds its multiplications to `work`.
    pub fn new(
        blueprint: &'a Blueprint,
        chart: &'a Chart,
        effort: ExpansionEffort,
        work: &'a mut f64,
    ) -> Self {
        Self { blueprint, chart, effort, work, is_open: false, known: HashMap::default() }
    }

    /// How many states are kept.
    pub fn states(&self) -> usize {
        self.blueprint.states
    }

    pub fn zero(&self) -> Minorants {
        Minorants::zero(self.states(), &self.chart.monomials)
    }

    fn form(&self, addends: &[Addend], scale: f64) -> Expanded<Form> {
        self.chart.form(addends, scale).ok_or(NoMinorant::Diverged)
    }

    /// Polynomials below a `function` of the kept states.
    pub fn least_of(&self, function: &[Vec<Addend>]) -> Expanded<Minorants> {
        let mut values = self.zero();
        for (value, addends) in values.iter_mut().zip(function) {
            add_least(value, 1.0, &self.form(addends, 1.0)?);
        }
        Ok(values)
    }

    /// Takes on more `work`, if the effort allows it.
    fn spend(&mut self, work: f64) -> Expanded<()> {
        let is_allowed = *self.work + work <= self.effort.most_work;
        is_allowed.then(|| *self.work += work).ok_or(NoMinorant::TooMuchWork)
    }

    pub fn apply(
        &mut self,
        map: &Transfer,
        values: &mut Minorants,
        earnings: Earnings,
    ) -> Expanded<()> {
        self.spend(map.work())?;
        map.apply(values, earnings, &mut StepRoom::new(&self.chart.monomials));
        Ok(())
    }

    /// The map of a `course`, which will have about so many `uses`.
    pub fn transfer(&mut self, course: &Course, uses: f64) -> Expanded<Rc<Transfer>> {
        let key = match *course {
            Course::Step(matrix) => (matrix, 0),
            Course::Flow { matrix, length } => (matrix, length.to_bits()),
            Course::Sequence(ref parts) => {
                let parts = parts.iter().map(|part| self.transfer(part, uses));
                return Ok(Rc::new(Transfer::Sequence(parts.collect::<Expanded<_>>()?)));
            }
            Course::Repeat(ref once, count) => {
                let once = self.transfer(once, uses * count as f64)?;
                return self.repeated(once, count, uses);
            }
        };
        if !self.known.contains_key(&key) {
            let made = match *course {
                Course::Flow { matrix, length } => self.flow(matrix, length, uses)?,
                _ => Rc::new(Transfer::Step(self.step(key.0, 1.0)?)),
            };
            self.known.insert(key, made);
        }
        Ok(self.known[&key].clone())
    }

    /// Uniformises the rates of `matrix` over a `length` of time, by Lemma "Polynomial flow".
    fn flow(&mut self, matrix: usize, length: f64, uses: f64) -> Expanded<Rc<Transfer>> {
        let mut exit_rate = 0.0_f64;
        for RouteRow { routes, .. } in &self.blueprint.matrices[matrix].rows {
            let add = |sum, route: &Route| Ok(sum + self.form(&route.mass, 1.0)?.range());
            let total: Enclosure = routes.iter().try_fold(Enclosure::ZERO, add)?;
            exit_rate = exit_rate.max(total.without_nan().high);
        }
        let length_error = FORM_SLACK;
        let jumps = (exit_rate * length * (1.0 + length_error)).max(1.0);
        if jumps > MOST_PIECES {
            return Err(NoMinorant::TooMuchWork);
        }
        let ticks = |expander: &mut Self, pieces: f64, tail: f64| {
            let mean = (jumps / pieces).ceil();
            let poisson = Poisson::of(mean as usize);
            let first = poisson.tails.partition_point(|rest| rest.mass > tail).max(1);
            let step = expander.step(matrix, length / pieces / mean)?;
            Ok(Transfer::Ticks { step, poisson, first })
        };
        let few = (jumps / (LARGEST_MEAN / 2) as f64).ceil();
        let tail = self.effort.negligible / (few * uses);
        let marching = Transfer::Repeat(Rc::new(ticks(self, few, tail)?), few as u64);

        let many = (jumps.ceil() as u64).next_power_of_two();
        let once = marching.work() * (TABLE_STEPS / jumps).min(1.0);
        if !self.doubling_pays(marching.work(), once, many, uses) {
            return Ok(Rc::new(marching));
        }
        let once = ticks(self, many as f64, TABLE_TAIL)?;
        self.doubled(&once, many)
    }

    /// `once`, followed `count` times in each of about so many `uses`.
    fn repeated(&mut self, once: Rc<Transfer>, count: u64, uses: f64) -> Expanded<Rc<Transfer>> {
        if self.doubling_pays(once.work() * count as f64, once.work(), count, uses) {
            return self.doubled(&once, count);
        }
        Ok(Rc::new(Transfer::Repeat(once, count)))
    }

    /// Whether tables are quicker than `marching` through `count` repeats of the work `once`.
    pub fn doubling_pays(&self, marching: f64, once: f64, count: u64, uses: f64) -> bool {
        let table = TABLE_FILL * (self.states().pow(2) * self.chart.monomials.pairs()) as f64;
        let squarings = f64::from(count.max(1).ilog2());
        let doubling = images(self.states()) * (once + squarings * table) + uses * table;
        !self.is_open && doubling < uses * marching
    }

    /// `once`, followed `count` times, as the tables of its powers of two.
    pub fn doubled(&mut self, once: &Transfer, count: u64) -> Expanded<Rc<Transfer>> {
        let mut power = self.table(once, once.work())?;
        let mut parts = Vec::new();
        for bit in 0..=count.ilog2() {
            if bit > 0 {
                power = self.squared(power)?;
            }
            if count >> bit & 1 == 1 {
                parts.push(power.clone());
            }
        }
        Ok(Rc::new(Transfer::Sequence(parts)))
    }

    pub fn squared(&mut self, table: Rc<Transfer>) -> Expanded<Rc<Transfer>> {
        // The first step of each image meets mostly zeros.
        let work = table.work();
        self.table(&Transfer::Repeat(table, 2), work)
    }

    /// The table of a `map`, each of whose images takes this `work`.
    fn table(&mut self, map: &Transfer, work: f64) -> Expanded<Rc<Transfer>> {
        self.spend(TABLE_FILL * images(self.states()) * work)?;
        let table = map.tabulated(self.states(), &self.chart.monomials);
        let is_tame = table.rows.iter().all(|row| row.size() < HOPELESS_CHANCE);
        is_tame.then(|| Rc::new(Transfer::Step(table))).ok_or(NoMinorant::Diverged)
    }

    /// One step by `matrix`. Rates and their rewards are multiplied by the `tick`.
    fn step(&mut self, matrix: usize, tick: f64) -> Expanded<PolynomialStep> {
        let matrix = &self.blueprint.matrices[matrix];
        let rows =
            matrix.rows.iter().enumerate().map(|(x, row)| self.row(row, x, matrix.time, tick));
        let rows = rows.collect::<Expanded<Vec<_>>>()?;
        self.is_open |= rows.iter().any(PolynomialRow::is_open);
        let routes: usize = matrix.rows.iter().map(|row| row.routes.len() + 1).sum();
        self.spend(ROUTE_WORK * routes as f64)?;
        tick.is_normal()
            .then(|| PolynomialStep::new(rows, &self.chart.monomials))
            .ok_or(NoMinorant::Diverged)
    }

    pub fn row(
        &self,
        row: &RouteRow,
        state: usize,
        time: Time,
        tick: f64,
    ) -> Expanded<PolynomialRow> {
        let optional = |addends: &[Addend], scale: f64| -> Expanded<Option<Form>> {
            if addends.is_empty() { Ok(None) } else { self.form(addends, scale).map(Some) }
        };
        let hop = |Route { target, mass, earning }: &Route| {
            let mut mass = self.form(mass, tick)?;
            if time == Time::Discrete {
                // A set rescales a row that just misses 1, and takes what is just below 0 as 0.
                let rescaling_error = MOST_RESCALING * mass.size();
                let clamping_error = if mass.range().low < 0.0 { LAST_BITS } else { 0.0 };
                let moves = Enclosure::new(-rescaling_error, rescaling_error + clamping_error);
                mass.constant = mass.constant + moves;
            }
            Ok(Hop { target: *target, mass, earning: optional(earning, 1.0)? })
        };
        let hops = row.routes.iter().map(hop).collect::<Expanded<Vec<_>>>()?;
        let reward = optional(&row.reward, tick)?;
        Ok(if time == Time::Continuous || hops.is_empty() {
            PolynomialRow::staying(state, hops, reward)
        } else {
            PolynomialRow::of_probabilities(hops, reward)
        })
    }
}

/// About the steps in a table of one tick, and the work of making the form of one route.
const TABLE_STEPS: f64 = 42.0;
const ROUTE_WORK: f64 = 500.0;

/// About the part of a table, and of its images, that isn't 0.
const TABLE_FILL: f64 = 0.5;
