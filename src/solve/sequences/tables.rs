//! Encloses the probability of each move across each gap. See Lemma "Bounds on moves".

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::nested::{Subqueries, unless_interrupted};
use crate::certify::sequences::{Probabilities, Runs, Sources, step_back, step_from};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Chain, Timeline};
use crate::numeric::Enclosure;
use crate::propose::sequences::GapMethod;
use crate::query::Bounds;
use crate::runtime::checkpoint;

/// The most moves across the distinct gaps that aren't one step. Each takes about 100 bytes on its
/// way.
const MOST_MOVES: usize = 25_000_000;

/// The most states if each takes a query, which is at least linear in their number.
const MOST_STATES: usize = 20_000;

/// For each of the `gaps`, the row of each source.
pub(super) fn rows_across(
    timeline: &Timeline,
    gaps: &[Runs],
    queries: &Subqueries,
) -> Result<Vec<Vec<Probabilities>>> {
    let states = timeline.states;
    let tables = Tables { timeline, queries, gaps: gaps.len(), moves: 0.into() };
    let methods: Vec<_> = gaps.iter().map(|runs| GapMethod::for_gap(timeline, runs)).collect();
    let long = gaps.iter().zip(&methods).filter(|(_, method)| matches!(method, GapMethod::Queries));
    let mut long = tables.by_queries(&long.map(|(runs, _)| runs).collect::<Vec<_>>())?.into_iter();
    let rows = |(runs, method): (&Runs, GapMethod)| match method {
        GapMethod::Rows(model) => queries.each(states, |source| Ok(step_from(model, source))),
        GapMethod::Steps => Ok(transposed(queries.each(states, |y| tables.by_steps(runs, y))?)),
        GapMethod::Queries => Ok(transposed(long.next().expect("each long gap has its columns"))),
    };
    gaps.iter().zip(methods).map(rows).collect()
}

/// Finds *columns*: the probabilities of one target from each source.
struct Tables<'a> {
    timeline: &'a Timeline,
    queries: &'a Subqueries<'a>,
    gaps: usize,
    moves: AtomicUsize,
}

impl Tables<'_> {
    fn by_steps(&self, runs: &Runs, target: usize) -> Result<Probabilities> {
        let mut column = vec![(target as u32, Enclosure::point(1.0))];
        for (stage, steps) in runs.iter().rev() {
            for _ in 0..steps as usize {
                column = step_back(&self.timeline.stages[stage].model, &column);
            }
        }
        self.count(if runs.count() == 0 { 0 } else { column.len() })?;
        Ok(column)
    }

    /// The columns of each of the `gaps`, which all take time.
    fn by_queries(&self, gaps: &[&Runs]) -> Result<Vec<Vec<Probabilities>>> {
        if gaps.is_empty() {
            return Ok(Vec::new());
        }
        let states = self.timeline.states;
        let sources = self.possible_sources(gaps)?;
        // One query crosses the last runs of all the gaps that end in the same stage.
        let mut by_last_stage: BTreeMap<usize, (Vec<usize>, Vec<f64>)> = BTreeMap::new();
        for (gap, runs) in gaps.iter().enumerate() {
            let (stage, length) = runs.iter().next_back().expect("the gap takes time");
            let (members, lengths) = by_last_stage.entry(stage).or_default();
            members.push(gap);
            lengths.push(length);
        }
        let by_target = self.queries.each(states, |target| {
            let vacuous = |sources: &Vec<u32>| -> Probabilities {
                sources.iter().map(|&x| (x, Enclosure::new(0.0, 1.0))).collect()
            };
            let mut columns: Vec<_> = sources[target].iter().map(vacuous).collect();
            let indicator: Vec<f64> = (0..states).map(|x| f64::from(x == target)).collect();
            for (&stage, (members, lengths)) in &by_last_stage {
                if self.queries.is_overdue() {
                    break;
                }
                let last = self.expectation(stage, &indicator, lengths)?;
                for (index, &gap) in members.iter().enumerate() {
                    let [mut low, mut high] = outer_ends(&last, index);
                    for (stage, length) in gaps[gap].iter().rev().skip(1) {
                        [low, _] = outer_ends(&self.expectation(stage, &low, &[length])?, 0);
                        [_, high] = outer_ends(&self.expectation(stage, &high, &[length])?, 0);
                    }
                    for (x, ends) in &mut columns[gap] {
                        *ends = Enclosure::new(low[*x as usize], high[*x as usize]);
                    }
                    checkpoint(states);
                }
            }
            self.queries.runtime.reach(target as f64 / states as f64);
            Ok(columns)
        })?;
        let mut by_gap = vec![Vec::new(); gaps.len()];
        for columns in by_target {
            by_gap.iter_mut().zip(columns).for_each(|(all, column)| all.push(column));
        }
        Ok(by_gap)
    }

    fn expectation(&self, stage: usize, f: &[f64], lengths: &[f64]) -> Result<Bounds> {
        let chain = Chain { timeline: Timeline::plain(self.timeline.stages[stage].model.clone()) };
        self.queries.ask(None, |options| chain.expectation(f, lengths, options))
    }

    /// For each target and gap, the states from which a process can get there.
    fn possible_sources(&self, gaps: &[&Runs]) -> Result<Vec<Vec<Vec<u32>>>> {
        let states = self.timeline.states;
        if states > MOST_STATES {
            let problem = format!(
                "the chain has {states} states, and the limit is {MOST_STATES} in continuous time, \
                 or with a long gap before an observation; lump it"
            );
            return Err(Error::new(ErrorKind::TooLarge, problem));
        }
        let sources = Sources::new(self.timeline);
        let of = |target: usize, runs: &Runs| {
            let found = unless_interrupted(sources.of(target, runs, self.queries.runtime))?;
            self.count(found.len().max(1))?;
            Ok(found)
        };
        self.queries.each(states, |target| gaps.iter().map(|runs| of(target, runs)).collect())
    }

    /// Counts some more `moves`. It is an error if they are then too many.
    fn count(&self, moves: usize) -> Result<()> {
        if self.moves.fetch_add(moves, Relaxed) + moves <= MOST_MOVES {
            return Ok(());
        }
        let (states, gaps) = (self.timeline.states, self.gaps);
        let problem = format!(
            "the moves between {states} states, across {gaps} distinct gaps between observations, \
             are past the limit of {MOST_MOVES}; round the times so that gaps repeat, or lump the \
             chain"
        );
        Err(Error::new(ErrorKind::TooLarge, problem))
    }
}

/// The lower and the upper bound from each state, at the time with this `index`.
fn outer_ends(bounds: &Bounds, index: usize) -> [Vec<f64>; 2] {
    let states = bounds.entries_per_time();
    let entries = index * states..(index + 1) * states;
    [
        bounds.lower[entries.clone()].iter().map(|value| value.low).collect(),
        bounds.upper[entries].iter().map(|value| value.high).collect(),
    ]
}

fn transposed(columns: Vec<Probabilities>) -> Vec<Probabilities> {
    let mut rows = vec![Vec::new(); columns.len()];
    for (target, column) in (0..).zip(columns) {
        checkpoint(1 + column.len());
        column.into_iter().for_each(|(source, ends)| rows[source as usize].push((target, ends)));
    }
    rows
}
