//! The state sequences that may explain some observations best.

mod nested;
mod ratios;
mod result;
mod tables;

use std::time::Instant;

use nested::Subqueries;
use ratios::Sharpener;
pub use result::{SequenceIter, Sequences};
use tables::rows_across;

use super::posterior::{check_likelihoods, refusal};
use crate::certify::posterior::{Impossible, Likelihood};
use crate::certify::sequences::{Gaps, Maximal, MoveTable, Trellis, start_row};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Chain, Timeline};
use crate::propose::sequences::narrow_states;
use crate::query::{Evidence, Law, Options, Stop};
use crate::runtime::{Limits, Runtime, checkpoint};

/// The most times by states. Each takes from 36 to 68 bytes.
const MOST_CELLS: usize = 50_000_000;

/// What the rows and the likelihoods of a process may depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Processes {
    /// The whole past, as in every other query.
    Any,
    /// Only the time and the present state. Fewer sequences are then maximal.
    Markov,
}

impl Chain {
    /// The maximal sequences of states at the distinct times of the `evidence`.
    ///
    /// One sequence beats another if it is more probable, jointly with the evidence, under each of
    /// the `processes` that gives the other a positive probability. A sequence is maximal if it is
    /// possible and nothing beats it. For a precise chain those are Viterbi's, with all their ties.
    ///
    /// Without an initial law the chain may start anywhere. The relative tolerance is that of a whole
    /// sequence's probability. A lumped chain answers for any process, since the blocks of a Markov
    /// chain don't form one.
    ///
    /// It is an error if the evidence is empty or impossible, or if its times by the states are over
    /// 50 million.
    ///
    /// ```
    /// use imarkov::{Chain, Evidence, Intervals, Options, Processes, Rows, Time};
    ///
    /// let stay = [0.6, 0.9];
    /// let rows = Rows::new(2, [(0, 0, stay), (0, 1, [0.1, 0.4]), (1, 0, [0.1, 0.4]), (1, 1, stay)])?;
    /// let chain = Chain::new(Intervals::new(Time::Discrete, rows)?)?;
    /// let evidence = Evidence::new().with(1.0, [0.9, 0.1]).with(2.0, [0.2, 0.8]);
    ///
    /// let found = chain.sequences(&evidence, Processes::Any, &Options::starting_in(0))?;
    /// assert_eq!(found.iter().collect::<Vec<_>>(), [[0, 1], [0, 0]]);
    /// assert!(found.states(0).eq([0]) && !found.contains(&[1, 1]));
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn sequences(
        &self,
        evidence: &Evidence,
        processes: Processes,
        options: &Options,
    ) -> Result<Sequences> {
        let started = Instant::now();
        let (timeline, states) = (&self.timeline, self.states());
        options.check(states)?;
        let observations = in_order(evidence, states)?;
        let by_time = || observations.chunk_by(|one, other| one.0 == other.0);
        let times: Vec<f64> = by_time().map(|together| together[0].0).collect();
        check_size(times.len(), states)?;
        let gaps = Gaps::new(timeline, &times)?;
        let anywhere = || Law::new((0..states).map(|x| (x, [0.0, 1.0])));
        let law = options.start.clone().map_or_else(anywhere, Ok)?;

        // The passes of the general reading can't stop early, so only the rest has a time limit.
        let limits = Limits { max_seconds: None, ..options.limits() };
        let size = timeline.size().saturating_mul(states).saturating_mul(gaps.distinct.len());
        let (mut maximal, mut is_exact, mut stop) = Runtime::run(limits, size, |runtime| {
            let queries = Subqueries::new(options, started, times.len(), runtime);
            let (tables, table_of, is_exact) = move_tables(timeline, &gaps, &law, &queries)?;
            let impossible = |time: Option<usize>| {
                refusal(Impossible { start: None, time: time.map(|time| times[time]) })
            };
            let maximal = Maximal::new(Trellis::new(states, tables, table_of, by_time()));
            Ok((maximal.map_err(impossible)?, is_exact, queries.stop()))
        })??;

        if processes == Processes::Markov && is_lumped(timeline) {
            is_exact = false;
        } else if processes == Processes::Markov {
            maximal = maximal.for_markov_processes();
            let narrow = |runtime: &Runtime| narrow_states(&mut maximal, runtime);
            match Runtime::run(options.after(started).limits(), 0, narrow)? {
                Ok(are_all_needed) => is_exact &= are_all_needed && are_rows_free(timeline, &gaps),
                Err(halt) => stop = Stop::short_of_tolerance(Some(halt)),
            }
        }
        Ok(Sequences::new(times, maximal, is_exact && stop == Stop::Converged, stop))
    }
}

/// The observations, checked, by increasing time.
fn in_order(evidence: &Evidence, states: usize) -> Result<Vec<(f64, Likelihood<'_>)>> {
    // Adding 0 turns -0 into 0.
    let mut observations: Vec<_> =
        evidence.ranges().map(|(time, ends)| (time + 0.0, ends)).collect();
    check_likelihoods(&observations, states)?;
    observations.sort_by(|one, other| {
        checkpoint(1);
        one.0.total_cmp(&other.0)
    });
    Ok(observations)
}

fn check_size(times: usize, states: usize) -> Result<()> {
    if times == 0 {
        let problem = "there are no observations, and a sequence has a state for each; give some";
        return Err(Error::new(ErrorKind::Mismatch, problem));
    }
    if times.saturating_mul(states) > MOST_CELLS {
        let problem = format!(
            "{times} times for each of {states} states is past the limit of {MOST_CELLS}; split the \
             record, or lump the chain"
        );
        return Err(Error::new(ErrorKind::TooLarge, problem));
    }
    Ok(())
}

/// The distinct tables, the index of the one that leads to each time, and whether they all have their
/// least ratios.
fn move_tables(
    timeline: &Timeline,
    gaps: &Gaps,
    law: &Law,
    queries: &Subqueries,
) -> Result<(Vec<MoveTable>, Vec<u32>, bool)> {
    let states = timeline.states;
    let rows = rows_across(timeline, &gaps.distinct, queries)?;
    let mut start = MoveTable::new(states, [start_row(law, &rows[0])]);
    let mut tables: Vec<_> = rows.into_iter().map(|rows| MoveTable::new(states, rows)).collect();

    let mut sharpener = Sharpener::new(timeline, queries);
    let mut is_exact = sharpener.sharpen(&mut start, 0, law, &gaps.distinct[0])?;
    // The first gap may serve only the start.
    let unused = usize::from(!gaps.before[1..].contains(&0));
    for (table, runs) in tables.iter_mut().zip(&gaps.distinct).skip(unused) {
        for state in 0..states {
            is_exact &= sharpener.sharpen(table, state, &Law::state(state), runs)?;
        }
    }
    let mut table_of = gaps.before.clone();
    table_of[0] = tables.len() as u32;
    tables.push(start);
    Ok((tables, table_of, is_exact))
}

fn is_lumped(timeline: &Timeline) -> bool {
    timeline.models().any(|model| (0..model.states).any(|x| model.set.is_merged(x)))
}

/// Whether a Markov process can choose the moves from two states separately, in each later gap.
fn are_rows_free(timeline: &Timeline, gaps: &Gaps) -> bool {
    let mut later = gaps.before[1..].iter().map(|&gap| &gaps.distinct[gap as usize]);
    later.all(|runs| runs.single_step(timeline).is_some() || runs.is_precise(timeline))
}
