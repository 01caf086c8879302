//! Bounds from above on the value of a member that is one process of a chain. See Lemma "Inner end".

use super::bracket::{Brackets, Narrowing, Place, Tolerance, spans};
use super::nested::Nested;
use super::posed::Posed;
use crate::certify::Subproblem;
use crate::model::Chain;
use crate::numeric::Enclosure;
use crate::query::{Options, Query, Side, UncertainQuery};
use crate::runtime::Halting;

/// The `query` with the amounts of one `side`, rounded so that the value that it minimises only rises.
fn rounded_inward(query: &UncertainQuery, side: Side) -> &Query {
    query.ends(side)[side.opposite() as usize]
}

impl Posed<'_> {
    /// For each side and entry, a number that no member's value is above, if the member is one of
    /// the processes of `chain`. `None` if the solver refuses that.
    fn ceilings(
        &self,
        (query, chain): (&Query, &Chain),
        times: &[f64],
        mut options: Options,
        nested: &Nested,
    ) -> Halting<Option<[Vec<f64>; 2]>> {
        // A member's value takes the best of the initial laws, and a general upper bound the worst.
        let is_linear = !matches!(query.kind(), Query::Posterior { .. });
        let laws = options.start.take_if(|law| is_linear && !law.is_precise());
        let answer =
            |options: &Options| (self.solver)(&query.clone().into(), chain, times, options);
        let Some(found) = nested.bounds(&options, answer)? else { return Ok(None) };
        Ok(Some([Side::Lower, Side::Upper].map(|side| {
            let mut spans: Vec<Enclosure> = spans(&found, side).collect();
            if let Some(laws) = &laws {
                let by_time = spans.chunks(found.entries_per_time());
                spans = by_time.map(|from_state| laws.least(|x| from_state[x])).collect();
            }
            spans.iter().map(|span| span.high).collect()
        })))
    }
}

impl Brackets<'_, Posed<'_>> {
    /// Evaluates the member of the bracket at `place` for every entry, and offers it to each.
    pub fn offer_to_all(&mut self, place: Place, tolerance: Tolerance, nested: &Nested) -> Halting {
        let Some(member) = self.at(place).member().cloned() else { return Ok(()) };
        let (posed, times) = (self.problem.subject, self.problem.times);
        let Ok(query) = posed.query_within(|i| [member.values[i]; 2]) else { return Ok(()) };
        let options = Options { only: None, ..self.problem.options(tolerance) };
        let of = |side: Side| {
            posed.ceilings(
                (rounded_inward(&query, side), &member.enclosing),
                times,
                options.clone(),
                nested,
            )
        };
        let lower = of(Side::Lower)?;
        let is_one_query =
            std::ptr::eq(rounded_inward(&query, Side::Lower), rounded_inward(&query, Side::Upper));
        let upper = if is_one_query { lower.clone() } else { of(Side::Upper)? };
        for (side, found) in [lower, upper].into_iter().enumerate() {
            let ceilings = found.iter().flat_map(|both| &both[side]);
            for (bracket, &ceiling) in self.sides[side].iter_mut().zip(ceilings) {
                bracket.lower_inner(ceiling, &member);
            }
        }
        Ok(())
    }
}

impl Narrowing<'_, Posed<'_>> {
    /// No less than the value of any member that is a process of `chain`, unless the solver
    /// refuses that.
    pub(super) fn ceiling(
        &self,
        query: &UncertainQuery,
        chain: &Chain,
        tolerance: Tolerance,
    ) -> Halting<Option<f64>> {
        let Subproblem { side, time, .. } = self.subproblem();
        let (start, only) = (Some(self.start().clone()), Some(side.opposite()));
        let options = Options { start, only, ..self.problem.options(tolerance) };
        let asked = (rounded_inward(query, side), chain);
        let ceilings = self.subject().ceilings(asked, &[time], options, self.nested)?;
        Ok(ceilings.map(|ceilings| ceilings[side as usize][0]))
    }
}
