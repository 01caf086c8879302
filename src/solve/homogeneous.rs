//! Queries on the homogeneous chains of a model.

use std::time::Instant;

use super::witness::solve_question;
use crate::certify::homogeneous::{Brackets, HomogeneousBounds, Nested, Unknowns};
use crate::error::Result;
use crate::model::Homogeneous;
use crate::propose::homogeneous::{
    SPLITTING, Settings, general_tolerance, search, size_for_threads,
};
use crate::query::{Options, Parts, Query, Reward, RoundedDiscount};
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
        let timeline = &self.general().timeline;
        options.check(timeline.states)?;
        if let Some(rounded) = RoundedDiscount::of(query, timeline)? {
            let (mut found, margin) = rounded.solve(
                times,
                options,
                |query, options| self.answer(query, times, options),
                |query, options| query.answer(self.general(), times, options),
            )?;
            margin.widen(&mut found.bounds, options);
            return Ok(found);
        }
        if query.needs_splitting() {
            let answer =
                |part: &Query, times: &[f64], options: &Options| self.answer(part, times, options);
            return Ok(joined(&query.split(timeline, times, options, answer)?));
        }
        if let Query::Expectation(f) = query
            && times.contains(&f64::INFINITY)
            && timeline.final_stage().is_some()
        {
            query.checked(timeline)?;
            // By Lemma "Limit of a member" the long-run average stands for the limit.
            let average = Query::TimeAverage(Reward::new(f.clone()));
            let are_limits: Vec<bool> = times.iter().map(|&time| time == f64::INFINITY).collect();
            let parts = Parts::new(times, &are_limits, options, |&is_limit, times, options| {
                self.searched(if is_limit { &average } else { query }, times, options)
            })?;
            return Ok(joined(&parts));
        }
        self.searched(query, times, options)
    }

    fn searched(
        &self,
        query: &Query,
        times: &[f64],
        options: &Options,
    ) -> Result<HomogeneousBounds> {
        let started = Instant::now();
        let timeline = &self.general().timeline;
        let unknowns = Unknowns::new(self, SPLITTING);
        let tolerance = general_tolerance(options);
        let mut brackets =
            Brackets::new(unknowns, query, times, options, Query::answer, tolerance)?;
        let owned = query.checked(timeline)?;
        let question = owned.question();
        let settings = Settings { model: self, query, question, options, solver: solve_question };
        let limits = options.after(started).limits();
        Runtime::run(limits, size_for_threads(timeline.size()), |runtime| {
            // A search that is halted keeps what it has proved.
            let outcome = search(&mut brackets, settings, &Nested::new(runtime, started));
            brackets.into_bounds(runtime.evaluations(), outcome.err())
        })
    }
}

fn joined(parts: &Parts<HomogeneousBounds>) -> HomogeneousBounds {
    HomogeneousBounds {
        bounds: parts.bounds(|part| &part.bounds),
        lower_members: parts.gather(|part| &part.lower_members),
        upper_members: parts.gather(|part| &part.upper_members),
    }
}
