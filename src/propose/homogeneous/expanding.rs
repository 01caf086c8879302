//! Which unknowns of a box get a variable, to what degree, and whether that is worth its work.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::bracket_search::BracketSearch;
use super::searched::Searched;
use crate::certify::expansion::{
    Chart, ExpansionEffort, LeastEffort, Monomials, NoMinorant, monomial_count,
};
use crate::certify::homogeneous::PolynomialBound;
use crate::runtime::Halting;

/// A larger model has no polynomials.
const LARGEST_MODEL: usize = 1_000_000;

/// Up to so many unknowns all get a variable. Of more, the parameters do if they are as few, and
/// else those that have been split. A comparison needs one for each parameter that is shared.
const FEW_UNKNOWNS: usize = 8;
const FEW_COMPARED_UNKNOWNS: usize = 20;
const MOST_VARIABLES: usize = 300;

/// The degree is the highest that keeps within these.
const MOST_DEGREE: usize = 10;
const MOST_MONOMIALS: f64 = 800.0;
const USUAL_WORK: f64 = 2e7;

/// A polynomial that would take more is given up.
const MOST_WORK: f64 = 3e8;

/// The most work for the least value of a polynomial.
const LEAST_VALUE_WORK: f64 = 4e7;

/// A probability is negligible at this fraction of the allowed gap, relative to a value above 1.
const NEGLIGIBLE_FRACTION: f64 = 1e-4;
const LEAST_NEGLIGIBLE: f64 = 1e-60;

/// The fractions of the allowed gap that a box's bound may fall short, and within which the least
/// value of a polynomial is found. Far from the goal a part of the way there will do.
const GAP_FOR_BOX: f64 = 0.9;
const GAP_FOR_LEAST: f64 = 0.1;
const PART_OF_SHORTFALL: f64 = 0.3;

/// The polynomial chooses the next split unless it falls this many times further short than the
/// box's other bound, or its highest terms are less than this part of what it lacks.
const MOST_SHORTFALL: f64 = 8.0;
const LEAST_ROUGHNESS: f64 = 0.003;

/// Polynomials that are of no use may take this part of the work.
const WASTED_PART: f64 = 0.4;

/// What the polynomials of one search have shown of their cost.
pub(super) struct Expansions {
    /// The unknowns that may get a variable.
    candidates: Vec<usize>,
    /// It is 0 once polynomials have been given up.
    most_monomials: f64,
    wasted_work: f64,
    /// By the number of variables and the degree.
    tables: Mutex<HashMap<[usize; 2], Arc<Monomials>>>,
}

/// What came of expanding one box.
pub(super) struct ExpandedBox<'a> {
    chart: Chart,
    pub proved: Result<PolynomialBound<'a>, NoMinorant>,
    work: f64,
    /// The unknown to split next, if the polynomial knows.
    pub advice: Option<usize>,
}

/// Where the polynomial of a box is lowest.
pub(super) struct LowestPoint {
    /// The box, with each variable at one value.
    pub ranges: Vec<[f64; 2]>,
    /// That of the polynomial, and a guess at that of the best member.
    pub value: f64,
    pub likely_value: f64,
}

impl ExpandedBox<'_> {
    pub fn lowest(&self) -> Option<LowestPoint> {
        let proved = self.proved.as_ref().ok()?;
        let least = proved.least();
        let likely_value = least.value + proved.roughness.iter().sum::<f64>();
        Some(LowestPoint { ranges: self.chart.at(&least.point), value: least.value, likely_value })
    }
}

impl Expansions {
    /// Takes note of a batch of boxes.
    pub fn note<'b>(&mut self, boxes: impl Iterator<Item = &'b ExpandedBox<'b>>) {
        for ExpandedBox { chart, proved, work, advice } in boxes {
            if advice.is_none() {
                self.wasted_work += work;
            }
            if proved.as_ref().err() == Some(&NoMinorant::TooMuchWork) {
                let monomials = chart.monomials().count() as f64;
                self.most_monomials = self.most_monomials.min(monomials - 1.0);
            }
        }
    }

    fn table(&self, variables: usize, degree: usize) -> Arc<Monomials> {
        let mut tables = self.tables.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let new = || Arc::new(Monomials::new(variables, degree));
        tables.entry([variables, degree]).or_insert_with(new).clone()
    }
}

impl<'a, S: Searched> BracketSearch<'a, S> {
    /// Expands the whole box at rising degrees, until that takes the usual work. Returns the last.
    pub(super) fn first_expansion(&mut self) -> Halting<(Expansions, Option<ExpandedBox<'a>>)> {
        let lineup = self.narrowing.lineup();
        let is_used =
            if lineup.size() <= LARGEST_MODEL { self.narrowing.expandable()? } else { Vec::new() };
        let remainders = lineup.remainders();
        let is_candidate = |&i: &usize| {
            is_used[i] && lineup.whole()[i][0] < lineup.whole()[i][1] && !remainders.contains(&i)
        };
        let mut expansions = Expansions {
            candidates: (0..is_used.len()).filter(is_candidate).collect(),
            most_monomials: 0.0,
            wasted_work: 0.0,
            tables: Mutex::default(),
        };
        let mut variables = self.variables(&expansions, lineup.whole());
        if variables.is_empty() {
            // Some will get one once they have been split.
            variables = expansions.candidates.iter().copied().take(1).collect();
        }
        let mut last = None;
        let mut degree = 1;
        while (1..=MOST_VARIABLES).contains(&variables.len()) && !self.runs_out() {
            let monomials = expansions.table(variables.len(), degree);
            let chart = Chart::new(lineup.whole(), variables.clone(), monomials);
            let found = self.expanded_on(chart, self.outer(), self.inner())?;
            match &found.proved {
                Ok(proved) => self.narrowing.raise_to_whole(proved),
                Err(NoMinorant::TooMuchWork) => break,
                Err(NoMinorant::Diverged) => {}
            }
            // The work grows at most as the products of two monomials do.
            let count = |degree: usize| monomial_count(variables.len(), degree);
            let pairs = |degree: usize| monomial_count(2 * variables.len(), degree);
            let is_usual = |&higher: &usize| {
                count(higher) <= MOST_MONOMIALS
                    && found.work * pairs(higher) <= USUAL_WORK * pairs(degree)
            };
            let higher = (degree + 1..=MOST_DEGREE).take_while(is_usual).last();
            let affordable = count(degree) * (USUAL_WORK / found.work).max(1.0);
            expansions.most_monomials = affordable.min(MOST_MONOMIALS).max(count(degree));
            last = Some(found);
            match higher {
                Some(higher) if !self.is_closed(self.outer(), self.inner()) => degree = higher,
                _ => break,
            }
        }
        Ok((expansions, last))
    }

    /// Expands the box `ranges`, which has a `bound` short of the `goal`, if that seems worthwhile.
    pub(super) fn expanded(
        &self,
        expansions: &Expansions,
        ranges: &[[f64; 2]],
        [bound, goal]: [f64; 2],
    ) -> Halting<Option<ExpandedBox<'a>>> {
        let variables = self.variables(expansions, ranges);
        let fits =
            |&degree: &usize| monomial_count(variables.len(), degree) <= expansions.most_monomials;
        match (1..=MOST_DEGREE).take_while(fits).last() {
            Some(degree) if !variables.is_empty() => {
                let monomials = expansions.table(variables.len(), degree);
                self.expanded_on(Chart::new(ranges, variables, monomials), bound, goal).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Whether boxes that no polynomial has advised on are worth trying.
    pub(super) fn may_try(&self, expansions: &Expansions) -> bool {
        expansions.wasted_work <= WASTED_PART * self.budget.work()
    }

    /// The unknowns that get a variable in the box `ranges`.
    fn variables(&self, expansions: &Expansions, ranges: &[[f64; 2]]) -> Vec<usize> {
        let lineup = self.narrowing.lineup();
        let all = || expansions.candidates.iter().copied();
        let is_needed = |&i: &usize| ranges[i] != lineup.whole()[i] || lineup.is_shared(i);
        let parameters: Vec<usize> =
            all().filter(|i| *i < lineup.parameters().len() || is_needed(i)).collect();
        let few =
            if self.history.size_of_parts.is_some() { FEW_COMPARED_UNKNOWNS } else { FEW_UNKNOWNS };
        match [expansions.candidates.len(), parameters.len()] {
            [count, _] if count <= FEW_UNKNOWNS => all().collect(),
            [_, count] if count <= few => parameters,
            _ => all().filter(is_needed).collect(),
        }
    }

    fn expanded_on(&self, chart: Chart, bound: f64, goal: f64) -> Halting<ExpandedBox<'a>> {
        let gap = self.allowed_gap(goal);
        let relative = gap / self.history.size_of_parts.unwrap_or(goal.abs()).max(1.0);
        let negligible = (NEGLIGIBLE_FRACTION * relative).max(LEAST_NEGLIGIBLE);
        let effort = ExpansionEffort { most_work: MOST_WORK, negligible };
        let least_effort = LeastEffort {
            enough: goal - GAP_FOR_BOX * gap,
            precision: GAP_FOR_LEAST * gap,
            part_of_shortfall: PART_OF_SHORTFALL,
            most_work: LEAST_VALUE_WORK,
        };
        let (proved, work) = self.narrowing.polynomial_bound(
            &chart,
            (effort, least_effort),
            self.member_tolerance(),
        )?;
        self.budget.spend(work + proved.as_ref().map_or(0.0, |proved| proved.least().work));
        let advice = proved.as_ref().ok().and_then(|proved| {
            let shortfall = goal - proved.least().bound;
            let roughness = &proved.roughness;
            let roughest =
                (0..roughness.len()).max_by(|&i, &j| roughness[i].total_cmp(&roughness[j]))?;
            let is_promising = shortfall <= MOST_SHORTFALL * (goal - bound)
                && (shortfall <= gap || roughness[roughest] >= LEAST_ROUGHNESS * shortfall);
            is_promising.then(|| chart.expanded()[roughest])
        });
        Ok(ExpandedBox { chart, proved, work, advice })
    }
}
