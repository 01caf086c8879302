//! Queries whose functions, events and rewards differ from phase to phase.

use std::mem::discriminant;

use super::{Evidence, Options, Parts, Query};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Timeline;

impl Query {
    /// The query itself, or that of the first phase, which is of the same kind as the others.
    pub(crate) fn kind(&self) -> &Self {
        match self {
            Self::ByPhase(queries) => queries.first().unwrap_or(self),
            _ => self,
        }
    }

    /// The distinct queries of the phases, and for each running stage the index of its own.
    pub(super) fn by_stage(&self, timeline: &Timeline) -> Result<(Vec<&Self>, Vec<usize>)> {
        let mut query_of = vec![0; timeline.stages.len()];
        let Self::ByPhase(queries) = self else { return Ok((vec![self], query_of)) };
        let given = queries.len();
        let runs = timeline.runs().count();
        if given != runs {
            return Err(Error::new(
                ErrorKind::Mismatch,
                format!(
                    "there are {given} queries for {runs} phases; give one for each phase that is no jump"
                ),
            ));
        }
        let mut distinct: Vec<&Self> = Vec::new();
        for (stage, query) in timeline.runs().zip(queries) {
            if let Some(problem) = query.mismatch(&queries[0]) {
                return Err(Error::new(ErrorKind::Mismatch, format!("phase {stage}: {problem}")));
            }
            query_of[stage] =
                distinct.iter().position(|&held| held == query).unwrap_or_else(|| {
                    distinct.push(query);
                    distinct.len() - 1
                });
        }
        Ok((distinct, query_of))
    }

    /// Why this can't be a phase's query beside the `first` phase's.
    fn mismatch(&self, first: &Self) -> Option<&'static str> {
        let times = |query: &Self| -> Vec<u64> {
            query.observations().iter().map(|seen| seen.time.to_bits()).collect()
        };
        match (self, first) {
            (Self::ByPhase(_), _) => Some("queries by phase can't be nested"),
            (Self::JointExpectation { .. }, _) => {
                Some("a joint expectation has one function for all phases; ask it as it is")
            }
            _ if discriminant(self) != discriminant(first) => {
                Some("its query is of another kind than the first phase's; ask one thing")
            }
            (Self::Accumulated(own), Self::Accumulated(other))
                if own.discount_rate.total_cmp(&other.discount_rate).is_ne()
                    || own.discount_factor.map(f64::to_bits)
                        != other.discount_factor.map(f64::to_bits) =>
            {
                Some("its discount rate differs from the first phase's; give one for all")
            }
            _ if times(self) != times(first) => {
                Some("its observations have other times than the first phase's; list all in each")
            }
            _ => None,
        }
    }

    /// Whether this asks about single times, each of which has the function of its own phase.
    pub(crate) fn needs_splitting(&self) -> bool {
        matches!(self, Self::ByPhase(_))
            && matches!(self.kind(), Self::Expectation(_) | Self::Posterior { .. })
    }

    /// Has `answer` put each phase's query at the `times` when that phase is in force.
    pub(crate) fn split<T>(
        &self,
        timeline: &Timeline,
        times: &[f64],
        options: &Options,
        answer: impl Fn(&Self, &[f64], &Options) -> Result<T>,
    ) -> Result<Parts<T>> {
        options.check(timeline.states)?;
        let (queries, query_of) = self.by_stage(timeline)?;
        let in_force = |time: f64| Ok(query_of[timeline.in_force(time)?]);
        let owners: Vec<usize> = times.iter().map(|&time| in_force(time)).collect::<Result<_>>()?;
        let evidence = evidence_in_force(&queries, in_force)?;
        Parts::new(times, &owners, options, |&owner, times, options| match queries[owner] {
            Self::Posterior { function, .. } => {
                let (function, evidence) = (function.clone(), evidence.clone());
                answer(&Self::Posterior { function, evidence }, times, options)
            }
            other => answer(other, times, options),
        })
    }
}

/// Each observation as the query that is `in_force` at its time reads it. All the `queries` list
/// the same times.
fn evidence_in_force(
    queries: &[&Query],
    in_force: impl Fn(f64) -> Result<usize>,
) -> Result<Evidence> {
    let records: Vec<&Evidence> = (queries.iter())
        .filter_map(|query| match query {
            Query::Posterior { evidence, .. } => Some(evidence),
            _ => None,
        })
        .collect();
    let mut evidence = Evidence::new();
    for (i, seen) in records.first().iter().flat_map(|first| &first.seen).enumerate() {
        evidence.seen.push(records[in_force(seen.time)?].seen[i].clone());
    }
    Ok(evidence)
}
