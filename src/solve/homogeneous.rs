//! Queries on the homogeneous chains of a model.

use std::time::Instant;

use super::witness::solve_question;
use crate::certify::homogeneous::{
    BestMembers, Brackets, HomogeneousBounds, Nested, Posed, Unknowns,
};
use crate::error::Result;
use crate::model::{Chain, Homogeneous};
use crate::propose::homogeneous::{
    SPLITTING, SearchPass, Searched, general_tolerance, parts_tolerance, search, size_for_threads,
};
use crate::query::{Bounds, Options, Parts, Query, UncertainQuery};
use crate::runtime::Runtime;

impl Homogeneous {
    /// The least and greatest answer to `query` among the homogeneous chains.
    ///
    /// A limit on its work ends the search, unless the options have a time limit in its place. The
    /// work grows quickly as the tolerance shrinks, and an `rtol` of 1e-3 suits most models.
    ///
    /// ```
    /// use imarkov::{Homogeneous, Options, Parameter, Parametric, Query, Rows, Term, Time, UnknownMatrix};
    ///
    /// // 0 -> 1 -> 2, both at one unknown rate.
    /// let rate = Parameter::new(0.5, 2.0)?;
    /// let terms = Rows::new(3, [(0, 1, Term::parameter(0)), (1, 2, Term::parameter(0))])?;
    /// let terms = Parametric::new(Time::Continuous, terms);
    /// let job = Homogeneous::new(UnknownMatrix::parametric(terms, &[rate.clone()])?);
    ///
    /// // The chance to be in 1 at time 1 is rate * exp(-rate), which is greatest at the rate 1.
    /// let options = Options { rtol: 1e-3, ..Options::starting_in(0) };
    /// let found = job.answer(&Query::Expectation(vec![0.0, 1.0, 0.0]), &[1.0], &options)?;
    /// assert!(found.bounds.converged && found.bounds.upper[0].contains((-1.0_f64).exp()));
    /// let best = found.upper_members[0].as_ref().and_then(|member| member.value_of(&rate));
    /// assert!(best.is_some_and(|best| (best - 1.0).abs() < 0.05));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn answer(
        &self,
        query: &Query,
        times: &[f64],
        options: &Options,
    ) -> Result<HomogeneousBounds> {
        self.answer_uncertain(&query.clone().into(), times, options)
    }

    /// The same for an uncertain function or reward. Each of its parameters is constant too, and is
    /// one number with the same parameter of the model.
    pub fn answer_uncertain(
        &self,
        query: &UncertainQuery,
        times: &[f64],
        options: &Options,
    ) -> Result<HomogeneousBounds> {
        options.check(self.general().states())?;
        let model = self.also_listing(query.parameters());
        let (bounds, [lower_members, upper_members]) =
            searched(&posed(&model, query), times, options, SearchPass::Branching)?;
        Ok(HomogeneousBounds { bounds, lower_members, upper_members })
    }
}

/// The `model` lists the parameters of the `query`.
pub(crate) fn posed<'a>(model: &'a Homogeneous, query: &'a UncertainQuery) -> Posed<'a> {
    let unknowns = Unknowns::new(model, SPLITTING);
    Posed { unknowns, query, solver: general_bounds, question_solver: solve_question }
}

/// The bounds that the passes of a search prove, up to the `last`.
pub(super) fn searched<S: Searched>(
    subject: &S,
    times: &[f64],
    options: &Options,
    last: SearchPass,
) -> Result<(Bounds, BestMembers<S::Member>)> {
    let started = Instant::now();
    let tolerance = if S::SEARCHES_FIRST { general_tolerance } else { parts_tolerance };
    let mut brackets = Brackets::new(subject, times, options, tolerance(options))?;
    let size = size_for_threads(brackets.lineup().size());
    Runtime::run(options.after(started).limits(), size, |runtime| {
        // A search that is halted keeps what it has proved.
        let outcome = search(&mut brackets, options, last, &Nested::new(runtime, started));
        brackets.into_bounds(runtime.evaluations(), outcome.err())
    })
}

/// Bounds on the values of the constant chains among the processes of `chain`.
fn general_bounds(
    query: &UncertainQuery,
    chain: &Chain,
    times: &[f64],
    options: &Options,
) -> Result<Bounds> {
    query.bounds(times, options, |query: &Query, options| {
        let are_limits: Vec<bool> =
            times.iter().map(|&time| query.is_limit(&chain.timeline, time)).collect();
        if !are_limits.contains(&true) {
            return query.answer(chain, times, options);
        }
        let average = query.for_constants(&chain.timeline, f64::INFINITY)?;
        let parts = Parts::new(times, &are_limits, options, |&is_limit, times, options| {
            if is_limit { &average } else { query }.answer(chain, times, options)
        })?;
        Ok(parts.bounds(|bounds| bounds))
    })
}
