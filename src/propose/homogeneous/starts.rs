//! Matrices from which to search a slice: those of witnesses, and mixtures of opposite corners.

use super::bracket_search::{BracketSearch, general_tolerance};
use crate::certify::Subproblem;
use crate::certify::homogeneous::{Mixture, Posed, Slice, Tolerance, WHOLE_WEIGHT};
use crate::certify::member_matrix::MemberMatrix;
use crate::certify::witness::{Schedule, Segment, WitnessProblem};
use crate::error::Result;
use crate::model::{Model, Moment};
use crate::numeric::Enclosure;
use crate::propose::witness::{Planner, Resolution, find_witness};
use crate::query::{Options, OwnedQuestion, Query};
use crate::runtime::{Halting, Runtime};

/// Up to this many states and transitions, the search tries every start.
const SMALL_MODEL: usize = 1000;

/// The weight of the second corner in each start between two. Mass on most transitions gives a
/// posterior its evidence, and every entry a slope.
const EVEN: u32 = WHOLE_WEIGHT / 2;
const CORNER_WEIGHTS: [u32; 3] = [EVEN, WHOLE_WEIGHT / 16 * 15, WHOLE_WEIGHT / 16];

/// The steps of a witness that only suggests a start.
const ROUGH_STEPS: usize = 8;

/// The fraction of the search's `rtol` within which a policy should attain its slice's bound.
const POLICY_FRACTION: f64 = 0.1;

/// A slice, with the query that steers the search among its matrices.
pub(super) struct AskedSlice<'a> {
    pub slice: &'a Slice<'a>,
    pub query: Query,
    pub question: OwnedQuestion,
}

impl<'a> AskedSlice<'a> {
    pub fn new(slice: &'a Slice<'a>, Subproblem { side, time, .. }: Subproblem) -> Result<Self> {
        let timeline = &slice.chain().timeline;
        let query = slice.query().ends(side)[0].for_constants(timeline, time)?;
        Ok(Self { slice, question: query.checked(timeline)?, query })
    }
}

impl BracketSearch<'_, Posed<'_>> {
    /// The starts for `slice`, the most promising first. Each has a mixture for each distinct
    /// matrix.
    pub(super) fn starts(&self, asked: &AskedSlice) -> Halting<Vec<Vec<Mixture>>> {
        let slice = asked.slice;
        let timeline = &slice.chain().timeline;
        let mut starts = Vec::new();
        if asked.query.is_additive()
            && let Ok(end) = timeline.locate(self.narrowing.subproblem().time)
        {
            starts.push(self.most_followed(asked, end)?);
        }
        let wanted = if timeline.size() <= SMALL_MODEL {
            CORNER_WEIGHTS.len()
        } else {
            usize::from(starts.is_empty())
        };
        starts.extend(
            CORNER_WEIGHTS[..wanted].iter().map(|&weight| self.between_corners(slice, weight)),
        );
        Ok(starts)
    }

    /// The matrix that attains the general bound of `slice` over unbounded time.
    pub(super) fn best_policy(&self, asked: &AskedSlice) -> Halting<Option<MemberMatrix>> {
        let slice = asked.slice;
        let timeline = &slice.chain().timeline;
        let question = asked.question.question();
        let subproblem = self.narrowing.subproblem();
        let bound = &[subproblem.side.conjugate(Enclosure::point(slice.value()))];
        let solver = self.narrowing.subject().question_solver;
        self.as_own_query(slice, |options, runtime| {
            let problem =
                WitnessProblem { timeline, question, subproblem, bound, options, runtime, solver };
            // The best policy is worth trying however its search ended.
            find_witness(problem).best.map(|best| best.schedule().last().matrix.clone())
        })
    }

    /// The start in which each matrix is the one that a rough witness up to `end` follows longest.
    fn most_followed(&self, asked: &AskedSlice, end: Moment) -> Halting<Vec<Mixture>> {
        let slice = asked.slice;
        let timeline = &slice.chain().timeline;
        let question = asked.question.question();
        let subproblem = self.narrowing.subproblem();
        let terminal = question.at(end).terminal();
        let planner = Planner { timeline, question, subproblem, end, terminal };
        let value = subproblem.side.conjugate(Enclosure::point(slice.value()));
        let Tolerance { rtol, atol } = general_tolerance(self.options);
        let tolerance =
            Options { rtol, atol, ..Options::default() }.allowed(value, subproblem.range);
        let schedule = self.as_own_query(slice, |_, runtime| {
            // Without a plan the search starts between the corners.
            let plan =
                planner.plan(Resolution { steps: ROUGH_STEPS, value, tolerance }, runtime).ok()?;
            Schedule::new(timeline, question, subproblem.time, plan)
        })?;

        let mut start = self.between_corners(slice, EVEN);
        let mut segments: Vec<&Segment> = schedule.iter().flat_map(Schedule::segments).collect();
        let duration = |segment: &Segment| segment.duration.unwrap_or(0.0);
        segments.sort_by(|a, b| duration(a).total_cmp(&duration(b)));
        for Segment { stage, matrix, .. } in segments {
            start[self.narrowing.subject().unknowns.model().matrix_of(*stage)] =
                Mixture::pure(matrix.clone());
        }
        Ok(start)
    }

    /// The start between two opposite corners of each set, of which the second has this `weight`.
    fn between_corners(&self, slice: &Slice, weight: u32) -> Vec<Mixture> {
        let between = |set: &Model| {
            let mut mixture = Mixture::pure(MemberMatrix::least(set, scattered_cost));
            let opposite = MemberMatrix::least(set, |x, y| -scattered_cost(x, y));
            (0..set.states).for_each(|x| mixture.shift(x, 0, &opposite, weight));
            mixture
        };
        self.narrowing
            .subject()
            .unknowns
            .model()
            .distinct_sets(&slice.chain().timeline)
            .map(between)
            .collect()
    }

    /// Runs `job` on `slice` as a query of its own.
    fn as_own_query<T: Send>(
        &self,
        slice: &Slice,
        job: impl FnOnce(&Options, &Runtime) -> Option<T> + Send,
    ) -> Halting<Option<T>> {
        let Tolerance { rtol, atol } = self.tolerance(POLICY_FRACTION * self.options.rtol, 1.0);
        let start = Some(self.narrowing.start().clone());
        let only = Some(self.narrowing.subproblem().side);
        let options = Options { start, only, rtol, atol, ..self.options.clone() };
        let found = self.budget.nested().run(&options, |options| {
            Runtime::run(options.limits(), slice.chain().timeline.size(), |runtime| {
                (job(options, runtime), runtime.evaluations())
            })
        })?;
        Ok(found.flatten())
    }
}

/// Arbitrary costs of both signs and never 0, so that a matrix and its opposite differ in most
/// rows.
fn scattered_cost(source: usize, target: usize) -> f64 {
    ((7 * source + 13 * target + source * target) % 11) as f64 - 5.5
}
