//! The simplex method with bounded variables, in exact rationals, by Bland's rule.
//!
//! A row is minimised millions of times, with costs that change slowly. So corners remember their
//! neighbours, and the sign of a slope is taken from floating point whenever its error bound
//! decides it. Every sign is exact, so what is remembered changes the time taken but never the
//! result.

use std::cmp::Ordering;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use dashu_ratio::RBig;

use super::guess::{RoughCorner, Status};
use super::program::{Inequality, Program, exact, rounded, rounded_mass};
use super::table::Table;
use crate::numeric::LAST_BITS;
use crate::runtime::checkpoint;
use crate::sets::estimate::Estimate;

/// How many more numbers may be kept about visited corners. It affects only the time taken.
pub(super) struct Cache(AtomicIsize);

impl Cache {
    pub fn with_room(numbers: isize) -> Self {
        Self(AtomicIsize::new(numbers))
    }

    pub fn is_full(&self) -> bool {
        self.0.load(Relaxed) <= 0
    }

    pub fn charge(&self, numbers: usize) {
        self.0.fetch_sub(numbers as isize, Relaxed);
    }
}

/// The variables are the entries, then a slack for each inequality.
struct VariableBounds {
    entries: usize,
    low: Vec<RBig>,
    high: Vec<Option<RBig>>,
    /// The most by which widening relaxes each inequality.
    relaxations: Vec<f64>,
    faint: f64,
}

struct Basis {
    table: Table,
    /// The table in floats. An entry that is NaN leaves each decision to the rationals.
    rounded: Vec<Vec<f64>>,
}

pub(super) struct Corner {
    limits: Arc<VariableBounds>,
    basis: Arc<Basis>,
    values: Vec<RBig>,
    pub row: Vec<f64>,
    /// How far each entry can move if its limits are widened and the basis is kept.
    pub sensitivity: Vec<f64>,
    /// Whether an optional entry has mass, but only a [faint](Program::faint) one.
    pub has_faint_entry: bool,
    edges: Vec<Edge>,
}

/// A variable outside the basis that can rise (`sign` 1) or fall (-1).
struct Edge {
    variable: usize,
    sign: f64,
    end: OnceLock<Arc<Corner>>,
}

impl Program {
    /// Some corner, if the program is feasible.
    pub fn first_corner(&self) -> Option<Corner> {
        self.corner_without(&vec![false; self.intervals.len()])
    }

    /// A corner at which the `banned` entries are 0, if there is one.
    pub fn corner_without(&self, banned: &[bool]) -> Option<Corner> {
        if self.intervals.iter().zip(banned).any(|([low, _], &ban)| ban && !low.is_zero()) {
            return None;
        }
        let entries = self.intervals.len();
        let mut low: Vec<RBig> = self.intervals.iter().map(|[low, _]| low.clone()).collect();
        let mut high: Vec<Option<RBig>> = (self.intervals.iter().zip(banned))
            .map(|([_, high], &ban)| Some(if ban { RBig::ZERO } else { high.clone() }))
            .collect();
        let mut values = low.clone();
        for Inequality { weights, bound, least, .. } in &self.inequalities {
            let terms = weights.iter().zip(&values).map(|(weight, value)| weight * value);
            values.push(terms.fold(exact(*bound), |slack, term| slack - term));
            high.push(least.map(|least| exact(*bound) - exact(least)));
            low.push(RBig::ZERO);
        }
        let relaxations = self.relaxations(&self.highs());
        let limits = VariableBounds { entries, low, high, relaxations, faint: self.faint() };
        let table = Table::of_slacks(entries, &self.inequalities);
        Corner::settled(Arc::new(limits), table, values)
    }
}

impl VariableBounds {
    /// The limit that `variable` meets if it moves with the sign of `step`.
    fn toward(&self, variable: usize, step: &RBig) -> Option<&RBig> {
        if step > &RBig::ZERO { self.high[variable].as_ref() } else { Some(&self.low[variable]) }
    }

    /// The limit that `value` has passed.
    fn passed(&self, variable: usize, value: &RBig) -> Option<&RBig> {
        let below = Some(&self.low[variable]).filter(|&low| value < low);
        below.or(self.high[variable].as_ref().filter(|&high| value > high))
    }
}

impl Basis {
    fn new(table: Table) -> Self {
        Self { rounded: table.rounded(), table }
    }

    /// How far each entry of `row` can move, if each entry outside the basis moves by `LAST_BITS`
    /// of itself and each slack outside it by its part of `relaxations`.
    fn sensitivity(&self, row: &[f64], relaxations: &[f64]) -> Vec<f64> {
        let widening_error = LAST_BITS;
        let of_entries = row.iter().map(|mass| widening_error * mass);
        let mut moves: Vec<f64> = of_entries.chain(relaxations.iter().copied()).collect();
        self.table.basic.iter().for_each(|&basic| moves[basic] = 0.0);
        let mut sensitivity = moves[..row.len()].to_vec();
        for (&basic, weights) in self.table.basic.iter().zip(&self.rounded) {
            if let Some(sensitivity) = sensitivity.get_mut(basic) {
                *sensitivity =
                    weights.iter().zip(&moves).map(|(w, distance)| w.abs() * distance).sum();
            }
        }
        sensitivity
    }
}

impl Corner {
    fn new(limits: Arc<VariableBounds>, basis: Arc<Basis>, values: Vec<RBig>) -> Self {
        let row: Vec<f64> = values[..limits.entries].iter().map(rounded_mass).collect();
        let sensitivity = basis.sensitivity(&row, &limits.relaxations);
        let has_faint_entry = (row.iter().zip(&limits.low))
            .any(|(&mass, low)| low.is_zero() && 0.0 < mass && mass < limits.faint);
        let edges = (0..values.len())
            .filter(|j| {
                !basis.table.basic.contains(j) && limits.high[*j].as_ref() != Some(&limits.low[*j])
            })
            .map(|variable| {
                let sign = if values[variable] == limits.low[variable] { 1.0 } else { -1.0 };
                Edge { variable, sign, end: OnceLock::new() }
            })
            .collect();
        Self { limits, basis, values, row, sensitivity, has_faint_entry, edges }
    }

    /// A corner, if there is one, from `values` of which only the basic ones may pass their limits.
    ///
    /// This is the dual simplex method with no objective: pivot each stray basic variable to its
    /// limit.
    fn settled(
        limits: Arc<VariableBounds>,
        mut table: Table,
        mut values: Vec<RBig>,
    ) -> Option<Self> {
        loop {
            let stray = (table.basic.iter().enumerate())
                .filter_map(|(i, &b)| Some((b, i, &values[b] - limits.passed(b, &values[b])?)))
                .min_by_key(|stray| stray.0);
            let Some((_, i, excess)) = stray else {
                return Some(Self::new(limits, Arc::new(Basis::new(table)), values));
            };
            let (variable, step) = (0..values.len())
                .filter(|&j| !table.basic.contains(&j) && !table.is_zero(i, j))
                .map(|j| (j, &excess / table.entry(i, j)))
                .find(|(j, step)| limits.toward(*j, step) != Some(&values[*j]))?;
            table.shift(&mut values, &[(variable, step)]);
            table = table.pivot(i, variable);
        }
    }

    /// The corner at which the variables have these `statuses`, if there is one, or else another.
    pub fn near(&self, statuses: &[Status]) -> Self {
        let mut table = self.basis.table.clone();
        for j in (0..statuses.len()).filter(|&j| statuses[j] == Status::Basic) {
            let may_leave =
                |&i: &usize| statuses[table.basic[i]] != Status::Basic && !table.is_zero(i, j);
            if let Some(leaving) = (0..table.basic.len()).find(may_leave) {
                table = table.pivot(leaving, j);
            }
        }
        let VariableBounds { low, high, .. } = &*self.limits;
        let limit =
            |j: usize| high[j].as_ref().filter(|_| statuses[j] == Status::High).unwrap_or(&low[j]);
        let steps: Vec<_> = (0..statuses.len())
            .filter(|&j| !table.basic.contains(&j) && *limit(j) != self.values[j])
            .map(|j| (j, limit(j) - &self.values[j]))
            .collect();
        let mut values = self.values.clone();
        table.shift(&mut values, &steps);
        Self::settled(self.limits.clone(), table, values).expect("the polytope has this corner")
    }

    /// This corner in floating point.
    pub fn rough(&self) -> RoughCorner {
        let VariableBounds { low, high, .. } = &*self.limits;
        let basic = self.basis.table.basic.clone();
        let status = |(j, value): (usize, &RBig)| match (basic.contains(&j), *value == low[j]) {
            (true, _) => Status::Basic,
            (false, true) => Status::Low,
            (false, false) => Status::High,
        };
        let room = |(j, value): (usize, &RBig)| {
            let above = high[j].as_ref().map_or(f64::INFINITY, |high| rounded(&(high - value)));
            [rounded(&(value - &low[j])), above]
        };
        let values = self.values.iter().enumerate();
        let statuses = values.clone().map(status).collect();
        let table = self.basis.rounded.concat();
        RoughCorner { statuses, room: values.map(room).collect(), basic, table, slopes: Vec::new() }
    }

    #[cfg(test)]
    pub fn value(&self, costs: &[f64]) -> RBig {
        self.values
            .iter()
            .zip(costs)
            .fold(RBig::ZERO, |sum, (mass, &cost)| sum + mass * exact(cost))
    }

    /// How many numbers this corner and its table hold.
    pub fn numbers(&self) -> usize {
        (1 + self.basis.table.basic.len()) * self.values.len()
    }

    /// The sensitivity of `entry` if the inequalities have these `relaxations`.
    pub fn sensitivity_of(&self, entry: usize, relaxations: &[f64]) -> f64 {
        self.basis.sensitivity(&self.row, relaxations)[entry]
    }

    /// Walks down to a least corner, and reads it. New corners are kept while `cache` has room.
    pub fn minimise<R>(&self, costs: &[f64], cache: &Cache, read: impl FnOnce(&Self) -> R) -> R {
        let mut kept = self;
        let mut passing: Option<Corner> = None;
        loop {
            let corner = passing.as_ref().unwrap_or(kept);
            checkpoint(corner.numbers());
            let Some(index) =
                corner.edges.iter().position(|edge| corner.descends_along(edge, costs))
            else {
                return read(corner);
            };
            let edge = &corner.edges[index];
            if passing.is_some() || (edge.end.get().is_none() && cache.is_full()) {
                passing = Some(corner.follow(edge));
                continue;
            }
            let from = kept;
            let edge = &from.edges[index];
            kept = edge.end.get_or_init(|| {
                let end = from.follow(edge);
                let shares_table = Arc::ptr_eq(&end.basis, &from.basis);
                cache.charge(if shares_table { end.values.len() } else { end.numbers() });
                Arc::new(end)
            });
        }
    }

    /// The exact sign of the reduced cost: from floats if their error decides it, or from
    /// rationals.
    fn descends_along(&self, edge: &Edge, costs: &[f64]) -> bool {
        let Basis { table, rounded } = &*self.basis;
        let j = edge.variable;
        let cost = |variable: usize| costs.get(variable).copied().unwrap_or(0.0);
        let terms = table.basic.iter().zip(rounded).map(|(&b, row)| (-row[j], cost(b)));
        let slope = Estimate::of_terms(terms.chain([(1.0, cost(j))]));
        if slope.value.abs() > slope.error || slope.error == 0.0 && slope.value == 0.0 {
            return edge.sign * slope.value < 0.0;
        }
        let slope = (table.basic.iter().enumerate())
            .fold(exact(cost(j)), |slope, (i, &b)| slope - table.entry(i, j) * exact(cost(b)));
        slope.cmp(&RBig::ZERO) == if edge.sign > 0.0 { Ordering::Less } else { Ordering::Greater }
    }

    /// The corner at the other end of `edge`, where the first variable meets a limit.
    fn follow(&self, edge: &Edge) -> Self {
        let j = edge.variable;
        let sign = exact(edge.sign);
        let table = &self.basis.table;
        let speeds = (table.basic.iter().enumerate())
            .map(|(i, &basic)| (basic, -table.entry(i, j) * &sign, Some(i)))
            .chain([(j, sign.clone(), None)]);
        let (distance, _, leaving) = speeds
            .filter(|(_, speed, _)| !speed.is_zero())
            .filter_map(|(variable, speed, i)| {
                let limit = self.limits.toward(variable, &speed)?;
                Some(((limit - &self.values[variable]) / speed, variable, i))
            })
            .min()
            .expect("a falling edge moves an entry, and entries are bounded");
        let mut values = self.values.clone();
        table.shift(&mut values, &[(j, distance * sign)]);
        let basis =
            leaving.map_or_else(|| self.basis.clone(), |i| Arc::new(Basis::new(table.pivot(i, j))));
        Self::new(self.limits.clone(), basis, values)
    }
}
