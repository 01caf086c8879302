//! The inner end: the value of one member. See Lemma "Inner end".

use std::sync::Arc;

use super::bracket::{Narrowing, Tolerance};
use super::lineup::Lineup;
use super::member::Member;
use super::mixture::Mixture;
use super::posed::Posed;
use crate::certify::member_matrix::precise_set;
use crate::model::{Chain, Homogeneous, Model};
use crate::query::{Options, UncertainQuery};
use crate::runtime::Halting;

/// The members that have given values of the parameters, and their intervals in given ranges.
///
/// The rows of these are independent, so any choice of one row for each state is a member.
pub(crate) struct Slice<'a> {
    lineup: &'a Lineup<'a>,
    model: &'a Homogeneous,
    parameters: Vec<f64>,
    chain: Chain,
    /// With the amounts that those parameters give.
    query: UncertainQuery,
    value: f64,
}

impl Slice<'_> {
    /// The chain whose sets hold the slice's matrices.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    pub fn query(&self) -> &UncertainQuery {
        &self.query
    }

    /// No less than the least value of a process of that chain.
    pub fn value(&self) -> f64 {
        self.value
    }

    fn member(&self, chain: Chain, enclosing: Chain) -> Arc<Member> {
        let parameters = self.model.shared_parameters();
        Arc::new(Member { parameters, values: self.parameters.clone(), chain, enclosing })
    }

    /// Whether there is one of the `mixtures` for each distinct matrix, from its set in this slice.
    fn holds(&self, mixtures: &[&Mixture]) -> bool {
        let model = self.model;
        let mut stages = self.chain.timeline.stages.iter().enumerate();
        mixtures.len() == model.matrices().len()
            && stages.all(|(i, stage)| mixtures[model.matrix_of(i)].belongs_to(&stage.model))
    }
}

impl<'a> Narrowing<'a, Posed<'_>> {
    /// Evaluates the slice with these `parameters` and `intervals`, unless it may leave the model.
    pub fn slice(
        &self,
        parameters: Vec<f64>,
        intervals: &[[f64; 2]],
        tolerance: Tolerance,
    ) -> Halting<Option<Slice<'a>>> {
        let posed = self.subject();
        let build = || {
            let chain = posed.unknowns.contained(&parameters, intervals)?;
            Some((chain, posed.query_within(|i| [parameters[i]; 2]).ok()?))
        };
        let Some((chain, query)) = self.in_time(build)? else { return Ok(None) };
        let value = self.least_value(&query, &chain, tolerance)?;
        let (lineup, model) = (self.lineup(), posed.unknowns.model());
        Ok(Some(Slice { lineup, model, parameters, chain, query, value }))
    }

    /// No less than the least value of a process of `chain`.
    fn least_value(
        &self,
        query: &UncertainQuery,
        chain: &Chain,
        tolerance: Tolerance,
    ) -> Halting<f64> {
        let answer =
            |time, options: &Options| (self.subject().solver)(query, chain, &[time], options);
        let least = self.least_of(&self.lineup().entrants[0], tolerance, answer)?;
        Ok(least.map_or(f64::INFINITY, |least| least.high))
    }

    /// Offers the member of `slice`, if it has only one.
    pub fn offer_slice(&mut self, slice: &Slice) {
        self.check_owns(slice.lineup);
        if slice.chain.timeline.is_precise() {
            let member = slice.member(slice.chain.clone(), slice.chain.clone());
            self.bracket.lower_inner(slice.value, &member);
        }
    }

    /// Offers the member of `slice` that has one of the `mixtures` for each distinct matrix.
    /// Returns about its value, or infinity if there is no such member or the solver refuses it.
    pub fn offer_mixtures(
        &mut self,
        slice: &Slice,
        mixtures: &[&Mixture],
        tolerance: Tolerance,
    ) -> Halting<f64> {
        self.check_owns(slice.lineup);
        let rounded = |mixture: &Mixture| precise_set(mixture.time(), mixture.matrix()).ok();
        let chain = slice.holds(mixtures).then(|| self.chain_of(mixtures, rounded)).flatten();
        let Some(chain) = chain else { return Ok(f64::INFINITY) };
        let value = self.least_value(&slice.query, &chain, tolerance)?;
        if mixtures.iter().all(|mixture| mixture.is_pure()) {
            self.bracket.lower_inner(value, &slice.member(chain.clone(), chain));
        } else if self.bracket.would_keep(value)
            // A mixed row is too many roundings from a member for `value` to be proved.
            && let Some(enclosing) = self.chain_of(mixtures, Mixture::enclosing_set)
            && let Some(ceiling) = self.ceiling(&slice.query, &enclosing, tolerance)?
        {
            self.bracket.lower_inner(ceiling, &slice.member(chain, enclosing));
        }
        Ok(value)
    }

    /// The chain that has the `set` of each of the `mixtures` in place of its matrix.
    fn chain_of(
        &self,
        mixtures: &[&Mixture],
        set: impl Fn(&Mixture) -> Option<Arc<Model>>,
    ) -> Option<Chain> {
        let sets = mixtures.iter().map(|mixture| set(mixture)).collect::<Option<Vec<_>>>()?;
        Some(self.subject().unknowns.model().with_sets(&sets))
    }
}
