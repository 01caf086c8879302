//! Bounds on all the members in one box: the general one, and that of a polynomial.

use std::collections::BTreeSet;

use super::bracket::{Narrowing, Subject, Tolerance};
use super::lineup::{Entrant, Lineup};
use crate::certify::Subproblem;
use crate::certify::expansion::{
    Chart, Expandable, ExpansionEffort, LeastEffort, LeastOfMinorant, Minorant, NoMinorant,
};
use crate::numeric::Enclosure;
use crate::query::Options;
use crate::runtime::Halting;

/// What a polynomial has proved of a box.
pub(crate) struct PolynomialBound<'a> {
    pub(super) lineup: &'a Lineup<'a>,
    pub(super) ranges: Vec<[f64; 2]>,
    least: LeastOfMinorant,
    /// See [`Minorant::roughness`].
    pub roughness: Vec<f64>,
}

impl PolynomialBound<'_> {
    /// Its bound is no more than the value of any member in the box.
    pub fn least(&self) -> &LeastOfMinorant {
        &self.least
    }
}

impl<'a, S: Subject> Narrowing<'a, S> {
    /// Encloses the least value of the processes in the box `ranges`.
    pub fn general_bound(&self, ranges: &[[f64; 2]], tolerance: Tolerance) -> Halting<Enclosure> {
        let parts =
            self.lineup().entrants.iter().map(|each| self.part_within(each, ranges, tolerance));
        let parts = parts.collect::<Halting<Vec<_>>>()?;
        Ok(parts.into_iter().reduce(|a, b| (a + b).without_nan()).unwrap_or(Enclosure::ANYTHING))
    }

    fn part_within(
        &self,
        entrant: &Entrant,
        ranges: &[[f64; 2]],
        tolerance: Tolerance,
    ) -> Halting<Enclosure> {
        let own = entrant.own(ranges);
        let within = |time, options: &Options| entrant.contender.within(&own, time, options);
        Ok(self.least_of(entrant, tolerance, within)?.unwrap_or(Enclosure::ANYTHING))
    }

    /// One for each entrant that has one.
    fn expansions(&self) -> Halting<&[Option<Box<dyn Expandable>>]> {
        if self.expansions.get().is_none() {
            let Subproblem { side, time, .. } = self.subproblem();
            let of = |each: &Entrant| {
                each.contender.expansion(
                    each.side(side),
                    time,
                    each.start(self.start()),
                    &each.places,
                )
            };
            let made = self.in_time(|| self.lineup().entrants.iter().map(of).collect())?;
            drop(self.expansions.set(made));
        }
        Ok(self.expansions.get().map_or(&[], |all| all))
    }

    /// The unknowns on which polynomials can depend.
    pub fn expandable(&self) -> Halting<BTreeSet<usize>> {
        Ok(self.expansions()?.iter().flatten().flat_map(|each| each.unknowns()).copied().collect())
    }

    /// For each unknown, about the greatest rate or probability in which it has a part.
    pub fn paces(&self) -> Halting<Vec<f64>> {
        let whole = self.lineup().whole();
        let mut paces = vec![0.0_f64; whole.len()];
        for mass in self.expansions()?.iter().flatten().flat_map(|each| each.masses()) {
            let factors = mass.unknowns.iter().map(|&i| whole[i][0].abs().max(whole[i][1].abs()));
            let size = mass.coefficient.magnitude() * factors.product::<f64>();
            mass.unknowns.iter().for_each(|&i| paces[i] = paces[i].max(size));
        }
        Ok(paces)
    }

    /// Bounds the members in the box of `chart` by a polynomial, and says what work that took. A
    /// model that has none of its variables adds its general bound, to this `tolerance`.
    pub fn polynomial_bound(
        &self,
        chart: &Chart,
        (effort, least_effort): (ExpansionEffort, LeastEffort),
        tolerance: Tolerance,
    ) -> Halting<(Result<PolynomialBound<'a>, NoMinorant>, f64)> {
        let mut work = 0.0;
        let mut parts = Vec::new();
        for (entrant, expansion) in self.lineup().entrants.iter().zip(self.expansions()?) {
            let has_variable = |own: &&dyn Expandable| {
                chart.expanded().iter().any(|unknown| own.unknowns().contains(unknown))
            };
            let part = match expansion.as_deref().filter(has_variable) {
                Some(expansion) => self.in_time(|| expansion.minorant(chart, effort, &mut work))?,
                None => Minorant::constant(
                    self.part_within(entrant, chart.ranges(), tolerance)?.low,
                    chart,
                ),
            };
            match part {
                Ok(part) => parts.push(part),
                Err(reason) => return Ok((Err(reason), work)),
            }
        }
        let minorant = Minorant::sum(parts);
        let least = self.in_time(|| minorant.least(least_effort))?;
        let (lineup, ranges) = (self.lineup(), chart.ranges().to_vec());
        let roughness = minorant.roughness().to_vec();
        Ok((Ok(PolynomialBound { lineup, ranges, least, roughness }), work))
    }

    /// Raises the outer end to the general bound of the whole box.
    pub fn raise_generally(&mut self, tolerance: Tolerance) -> Halting {
        let bound = self.general_bound(self.lineup().whole(), tolerance)?.low;
        self.bracket.raise_outer(bound);
        Ok(())
    }

    /// Raises the outer end to what was `proved`, if that was of the whole box.
    pub fn raise_to_whole(&mut self, proved: &PolynomialBound) {
        self.check_owns(proved.lineup);
        if proved.ranges == self.lineup().whole() {
            self.bracket.raise_outer(proved.least.bound);
        }
    }
}
