//! From the arguments of a query, checked, to the question that the solvers take.

use std::collections::HashMap;
use std::sync::Arc;

use super::stages::{Rules, assign};
use super::{Definition, Kind, OwnedQuestion, Payment, Query, Reward};
use crate::error::{Error, ErrorKind, Result, check_function, check_length};
use crate::model::Timeline;

impl Query {
    /// The terminal value, rewards and stops of each stage. A query about single times must have
    /// been [split](Self::split) by phase.
    pub(crate) fn checked(&self, timeline: &Timeline) -> Result<OwnedQuestion> {
        let (queries, query_of) = self.by_stage(timeline)?;
        let rules = queries.iter().map(|query| Rules::of(query, timeline));
        let mut rules = rules.collect::<Result<Vec<_>>>()?;
        let kind = match queries[0] {
            Self::HittingProbability { .. } => Kind::HittingProbability,
            Self::Accumulated(_) => Kind::Total,
            Self::TimeAverage(_) => Kind::Average,
            _ => Kind::Expectation,
        };
        let discount = self.discount_rates()?.low;
        let owned = if rules.len() == 1 && rules[0].at_jumps.is_empty() {
            OwnedQuestion::uniform(kind, rules.remove(0).running)
        } else {
            assign(kind, timeline, &rules, &query_of)
        };
        Ok(OwnedQuestion { discount, ..owned })
    }
}

impl Rules {
    /// Checks the arguments of `query`.
    fn of(query: &Query, timeline: &Timeline) -> Result<Self> {
        let running = match query {
            Query::Expectation(f) => {
                check_function("function", f, timeline.states)?;
                Definition::of_terminal(f)
            }
            Query::JointExpectation { function, .. } | Query::Posterior { function, .. } => {
                Definition::of_terminal(function)
            }
            Query::HittingProbability { target, avoid } => {
                hitting(target, avoid.as_ref().unwrap_or(target), timeline.states)?
            }
            Query::Accumulated(total) => {
                return Self::earning(&total.reward, total.until.as_deref(), timeline);
            }
            Query::TimeAverage(reward) => return Self::earning(reward, None, timeline),
            Query::ByPhase(_) => {
                return Err(Error::new(ErrorKind::Unsupported, "queries by phase can't be nested"));
            }
        };
        Ok(Self { running, at_jumps: HashMap::new() })
    }

    fn earning(reward: &Reward, until: Option<&[bool]>, timeline: &Timeline) -> Result<Self> {
        let states = timeline.states;
        let jump_rewards = reward.jump_rewards(states)?.map(Arc::new);
        until.map_or(Ok(()), |until| check_length("event until", until.len(), states))?;
        let mut rates = reward.rates.clone();
        for (rate, &stops) in rates.iter_mut().zip(until.into_iter().flatten()) {
            if stops {
                *rate = 0.0;
            }
        }
        let running = Definition {
            payment: Payment::Running { rates, jumps: jump_rewards },
            stopped: until.map(Vec::from),
        };
        let mut at_jumps = HashMap::new();
        for (stage, own) in &reward.at_jumps {
            let fault = |problem: &str| {
                Err(Error::new(ErrorKind::Mismatch, format!("phase {stage}: {problem}")))
            };
            if timeline.stages.get(*stage).is_none_or(|stage| stage.duration.is_some()) {
                return fault("it has the reward of a jump, but is no jump; count phases from 0");
            }
            if own.rates.iter().any(|&rate| rate != 0.0) || !own.at_jumps.is_empty() {
                return fault("a jump takes no time, so it earns only for its own transitions");
            }
            if at_jumps.insert(*stage, own.jump_rewards(states)?.map(Arc::new)).is_some() {
                return fault("the jump has two rewards; join them");
            }
        }
        Ok(Self { running, at_jumps })
    }
}

fn hitting(target: &[bool], avoid: &[bool], states: usize) -> Result<Definition> {
    check_length("target", target.len(), states)?;
    check_length("event to avoid", avoid.len(), states)?;
    Ok(Definition {
        payment: Payment::Terminal(target.iter().map(|&reached| f64::from(reached)).collect()),
        stopped: Some(target.iter().zip(avoid).map(|(a, b)| a | b).collect()),
    })
}
