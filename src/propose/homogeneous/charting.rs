//! Which unknowns of a box get a variable, to what degree, and whether that is worth its work.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::certify::expansion::{Chart, Monomials, monomial_count};
use crate::certify::homogeneous::Lineup;

/// Up to so many unknowns all get a variable. Of more, the parameters do if they are few, and else
/// those that are shared or have been split.
const FEW_UNKNOWNS: usize = 8;
const FEW_COMPARED_PARAMETERS: usize = 20;

/// The degree is the highest that keeps within these.
const MOST_DEGREE: usize = 10;
const MOST_MONOMIALS: f64 = 800.0;
const USUAL_WORK: f64 = 2e7;

/// A polynomial that diverges ends early, and so hides its work. It allows no higher degree.
const MOST_DIVERGED_DEGREE: usize = 5;

/// Where even the first degree takes much work, this many times as much is usual. One that takes
/// the second number times the usual lowers the degree.
const TIMES_FIRST_DEGREE: f64 = 2.5;
const UNUSUAL_FACTOR: f64 = 2.0;

/// A polynomial that would take more is given up.
pub(super) const MOST_WORK: f64 = 5e8;

/// The work of an entry of a table, beyond its coefficients.
const ENTRY_WORK: f64 = 30.0;

/// A box gets its general bound as well if its polynomial takes this many times the work.
const DEARER_THAN_GENERAL: f64 = 10.0;

/// Polynomials that are of no use may take so much work, and this part of all the rest.
const WASTED_WORK: f64 = 2e8;
const WASTED_PART: f64 = 0.4;

/// What one polynomial took.
#[derive(Clone, Copy)]
pub(super) struct PolynomialCost {
    pub work: f64,
    pub was_given_up: bool,
    pub has_diverged: bool,
    pub was_wasted: bool,
}

/// What the polynomials of one search have shown of their cost.
pub(super) struct Charting<'a> {
    lineup: &'a Lineup<'a>,
    /// The unknowns that may get a variable.
    candidates: Vec<usize>,
    /// It is 0 until one has been made.
    most_monomials: f64,
    usual_work: f64,
    last_work: f64,
    wasted_work: f64,
    /// By the number of variables and the degree.
    tables: Mutex<HashMap<[usize; 2], Arc<Monomials>>>,
}

impl<'a> Charting<'a> {
    /// For polynomials that can depend on the `expandable` unknowns.
    pub fn new(lineup: &'a Lineup<'a>, expandable: impl IntoIterator<Item = usize>) -> Self {
        let (whole, remainders) = (lineup.whole(), lineup.remainders());
        let is_candidate = |&i: &usize| whole[i][0] < whole[i][1] && !remainders.contains(&i);
        Self {
            lineup,
            candidates: expandable.into_iter().filter(is_candidate).collect(),
            most_monomials: 0.0,
            usual_work: USUAL_WORK,
            last_work: 0.0,
            wasted_work: 0.0,
            tables: Mutex::default(),
        }
    }

    /// The whole box at the first degree, unless it has too many variables or can have none.
    pub fn first_chart(&self) -> Option<Chart> {
        let mut variables = self.variables(self.lineup.whole());
        if variables.is_empty() {
            // It shows what those will cost that get one once they have been split.
            variables.push(*self.candidates.first()?);
        }
        let fits = monomial_count(variables.len(), 1) <= MOST_MONOMIALS;
        fits.then(|| self.chart_at(self.lineup.whole(), variables, 1))
    }

    /// The same `chart` at the highest degree that its `cost` suggests, if that is higher.
    pub fn higher_chart(&mut self, chart: &Chart, cost: PolynomialCost) -> Option<Chart> {
        let (variables, degree) = (chart.expanded().len(), chart.monomials().degree());
        if degree == 1 {
            let usual = (TIMES_FIRST_DEGREE * cost.work).min(MOST_WORK / UNUSUAL_FACTOR);
            self.usual_work = self.usual_work.max(usual);
        }
        let count = |degree: usize| monomial_count(variables, degree);
        let most = if cost.has_diverged { count(MOST_DIVERGED_DEGREE) } else { f64::INFINITY };
        let most = most.min(MOST_MONOMIALS);
        let affordable = count(degree) * (self.usual_work / cost.work).sqrt();
        self.most_monomials = affordable.min(most).max(count(degree));
        self.last_work = cost.work;

        // The work grows at most as that of one entry of a table does.
        let entry = |degree| count(degree) + monomial_count(2 * variables, degree) + ENTRY_WORK;
        let is_usual = |&higher: &usize| {
            count(higher) <= most && cost.work * entry(higher) <= self.usual_work * entry(degree)
        };
        let higher = (degree + 1..=MOST_DEGREE).take_while(is_usual).last()?;
        Some(self.chart_at(chart.ranges(), chart.expanded().to_vec(), higher))
    }

    /// The box `ranges` at the highest degree that is affordable, if any is.
    pub fn chart(&self, ranges: &[[f64; 2]]) -> Option<Chart> {
        if self.most_monomials == 0.0 {
            return None;
        }
        let variables = Some(self.variables(ranges)).filter(|own| !own.is_empty())?;
        let fits = |&degree: &usize| monomial_count(variables.len(), degree) <= self.most_monomials;
        let degree = (1..=MOST_DEGREE).take_while(fits).last()?;
        Some(self.chart_at(ranges, variables, degree))
    }

    /// Takes note of what the polynomial on a `chart` has `cost`.
    pub fn note(&mut self, chart: &Chart, cost: PolynomialCost) {
        self.last_work = cost.work;
        if cost.was_wasted {
            self.wasted_work += cost.work;
        }
        let is_dear =
            chart.monomials().degree() > 1 && cost.work > UNUSUAL_FACTOR * self.usual_work;
        if is_dear || cost.was_given_up {
            self.most_monomials = self.most_monomials.min(chart.monomials().count() as f64 - 1.0);
        }
    }

    /// Whether a polynomial costs so much that a general bound, of this `work`, should come first.
    pub fn is_dear_beside(&self, work: f64) -> bool {
        self.last_work > DEARER_THAN_GENERAL * work
    }

    /// Whether one that may be of no use is worth trying, after so much `work` in all.
    pub fn may_try(&self, work: f64) -> bool {
        self.wasted_work <= WASTED_WORK + WASTED_PART * work
    }

    /// The unknowns that get a variable in the box `ranges`.
    pub fn variables(&self, ranges: &[[f64; 2]]) -> Vec<usize> {
        let Self { lineup, candidates, .. } = self;
        let is_needed = |i: usize| ranges[i] != lineup.whole()[i] || lineup.is_shared(i);
        let is_parameter = |i: usize| i < lineup.parameters().len();
        let with_parameters: Vec<usize> =
            candidates.iter().copied().filter(|&i| is_parameter(i) || is_needed(i)).collect();
        let few = if lineup.is_difference() { FEW_COMPARED_PARAMETERS } else { FEW_UNKNOWNS };
        if candidates.len() <= FEW_UNKNOWNS {
            candidates.clone()
        } else if with_parameters.len() <= few {
            with_parameters
        } else {
            candidates.iter().copied().filter(|&i| is_needed(i)).collect()
        }
    }

    fn chart_at(&self, ranges: &[[f64; 2]], variables: Vec<usize>, degree: usize) -> Chart {
        let mut tables = self.tables.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let new = || Arc::new(Monomials::new(variables.len(), degree));
        let monomials = tables.entry([variables.len(), degree]).or_insert_with(new).clone();
        Chart::new(ranges, variables, monomials)
    }
}
