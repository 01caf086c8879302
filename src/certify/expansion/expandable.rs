//! A polynomial below the value of a query, from the end of its course back to the start.

use std::collections::BTreeSet;

use super::blueprint::{Blueprint, Finale};
use super::chart::{Addend, Chart};
use super::expander::{Expander, ExpansionEffort};
use super::minorant::{Expanded, Minorant};
use super::step::{Earnings, StepRoom};
use super::unending::{long_run, total};
use crate::sets::Time;

/// A value that has a polynomial below it on each box.
pub(crate) trait Expandable: Send + Sync {
    /// The unknowns on which the polynomials can depend.
    fn unknowns(&self) -> &BTreeSet<usize>;

    /// The addends of all its rates and probabilities. They only guide choices.
    fn masses(&self) -> Vec<&Addend>;

    /// A polynomial below the value of every member in the box of `chart`. Its multiplications are
    /// added to `work`.
    fn minorant(
        &self,
        chart: &Chart,
        effort: ExpansionEffort,
        work: &mut f64,
    ) -> Expanded<Minorant>;
}

impl Expandable for Blueprint {
    fn unknowns(&self) -> &BTreeSet<usize> {
        &self.unknowns
    }

    fn masses(&self) -> Vec<&Addend> {
        let rows = self.matrices.iter().flat_map(|matrix| &matrix.rows);
        rows.flat_map(|row| &row.routes).flat_map(|route| &route.mass).collect()
    }

    fn minorant(
        &self,
        chart: &Chart,
        effort: ExpansionEffort,
        work: &mut f64,
    ) -> Expanded<Minorant> {
        let expander = &mut Expander::new(self, chart, effort, work);
        let course = expander.transfer(&self.course, 1.0)?;
        let (mut values, earnings) = match &self.finale {
            Finale::Terminal(terminal) => (expander.least_of(terminal)?, Earnings::Counted),
            Finale::Total(cycle) => (total(expander, cycle)?, Earnings::Counted),
            Finale::LongRun { cycle, classes } => {
                (long_run(expander, cycle, classes)?, Earnings::Ignored)
            }
        };
        expander.apply(&course, &mut values, earnings)?;
        let mut at_start = vec![0.0; chart.monomials.count()];
        let law = expander.row(&self.start, self.states, Time::Discrete, 1.0)?;
        law.apply(&values, Earnings::Counted, &mut StepRoom::new(&chart.monomials), &mut at_start);
        Minorant::new(at_start, chart)
    }
}
