//! A query on a homogeneous model, as a search sees it.

use super::bracket::Subject;
use super::lineup::{Contender, Lineup};
use super::member::Member;
use super::unknowns::Unknowns;
use crate::certify::expansion::{Blueprint, Expandable, PayoffEnds, Specification};
use crate::certify::witness::QuestionSolver;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Chain, Parameter, Timeline};
use crate::query::{Bounds, Law, Options, Query, Reward, Side, UncertainQuery};

/// The general solvers. They take a limit as a long-run average.
pub(crate) type QuerySolver = fn(&UncertainQuery, &Chain, &[f64], &Options) -> Result<Bounds>;

/// The query's parameters are among those of the model.
pub(crate) struct Posed<'a> {
    pub unknowns: Unknowns<'a>,
    pub query: &'a UncertainQuery,
    pub solver: QuerySolver,
    /// Evaluates the witnesses from which members start.
    pub question_solver: QuestionSolver,
}

impl Posed<'_> {
    pub fn timeline(&self) -> &Timeline {
        &self.unknowns.model().general().timeline
    }

    /// See [`Contender::expansion`].
    pub fn blueprint(
        &self,
        side: Side,
        time: f64,
        start: &Law,
        places: &[usize],
    ) -> Option<Blueprint> {
        let timeline = self.timeline();
        if !self.query.shape().is_additive() {
            return None;
        }
        let place = |parameter| places[self.unknowns.model().index_of(parameter)];
        let question = |query: &Query| query.for_constants(timeline, time)?.checked(timeline);
        let terms = self.query.terms(side).ok()?;
        let discount = self.query.shape().discount_rates().ok()?;
        let mut payoff = Vec::new();
        for term in &terms {
            let mut ends = [question(&term.down).ok()?, question(&term.up).ok()?];
            [ends[0].discount, ends[1].discount] = [discount.low, discount.high];
            payoff.push(PayoffEnds { unknowns: term.parameters.iter().map(place).collect(), ends });
        }
        let terms = &|stage, state| self.unknowns.row_terms(stage, state, places);
        Blueprint::new(&Specification { timeline, terms, payoff: &payoff, start, side }, time)
    }

    /// The query whose amounts are those in a box with these `ranges`.
    pub(crate) fn query_within(
        &self,
        ranges: impl Fn(usize) -> [f64; 2],
    ) -> Result<UncertainQuery> {
        self.query.narrowed(|parameter| ranges(self.unknowns.model().index_of(parameter)))
    }
}

impl Subject for Posed<'_> {
    type Member = Member;

    fn lineup(&self) -> Lineup<'_> {
        Lineup::new(&[(self, None)])
    }
}

impl Contender for Posed<'_> {
    fn parameters(&self) -> &[Parameter] {
        self.unknowns.model().parameters()
    }

    fn whole(&self) -> &[[f64; 2]] {
        self.unknowns.whole()
    }

    fn tightened(&self, ranges: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
        self.unknowns.tightened(ranges)
    }

    fn general(&self, times: &[f64], options: &Options) -> Result<Bounds> {
        (self.solver)(self.query, self.unknowns.model().general(), times, options)
    }

    fn within(&self, ranges: &[[f64; 2]], time: f64, options: &Options) -> Result<Bounds> {
        let no_set = || Error::new(ErrorKind::Unsupported, "no set holds the rows of this box");
        let chain = self.unknowns.covering(ranges).ok_or_else(no_set)?;
        (self.solver)(&self.query_within(|i| ranges[i])?, &chain, &[time], options)
    }

    fn expansion(
        &self,
        side: Side,
        time: f64,
        start: &Law,
        places: &[usize],
    ) -> Option<Box<dyn Expandable>> {
        Some(Box::new(self.blueprint(side, time, start, places)?))
    }

    fn remainders(&self) -> Vec<usize> {
        self.unknowns.remainders()
    }

    fn is_stationary(&self, time: f64) -> bool {
        time == f64::INFINITY && self.timeline().model().is_some()
    }

    fn size(&self) -> usize {
        self.timeline().size()
    }
}

impl Query {
    /// Whether it asks for a limit at `time`.
    pub(crate) fn is_limit(&self, timeline: &Timeline, time: f64) -> bool {
        matches!(self.kind(), Self::Expectation(_))
            && time == f64::INFINITY
            && timeline.final_stage().is_some()
    }

    /// What it asks of a constant chain at one `time`. A function is that of the phase in force, and
    /// by Lemma "Limit of a member" the long-run average stands for a limit.
    pub(crate) fn for_constants(&self, timeline: &Timeline, time: f64) -> Result<Self> {
        let mut query = self.clone();
        if self.needs_splitting() {
            let own = |part: &Self, _: &[f64], _: &Options| Ok(part.clone());
            let parts = self.split(timeline, &[time], &Options::default(), own)?;
            query = parts.iter().next().unwrap_or(self).clone();
        }
        match &query {
            Self::Expectation(f) if self.is_limit(timeline, time) => {
                query.checked(timeline)?;
                Ok(Self::TimeAverage(Reward::new(f.clone())))
            }
            _ => Ok(query),
        }
    }
}
