//! The rounds of the Markov reading: more rivals and larger fronts, while the work stays linear.

use std::cmp::Reverse;

use crate::certify::sequences::{Contest, Log, Maximal, StatesByTime};
use crate::runtime::{Halt, Halting, Runtime};

/// The work that any record may take, in entries of vectors. It is about a second.
const FIXED_WORK: f64 = 2e8;

/// A long record may also take as much as so many passes over its moves.
const PASSES: f64 = 100.0;

const FIRST_RIVALS: usize = 4;

/// The factor by which a round has more rivals, or more vectors, than the one before.
const GROWTH: usize = 4;

/// A round may run ahead of an even pace by this fraction of its work before it is given up.
const HEAD_START: f64 = 0.1;

/// Leads or threats that differ by more bits than this are all as far apart.
const FARTHEST_BITS: f64 = 16.0;

/// Drops candidates, and returns whether all that are left are those of maximal sequences.
pub(crate) fn narrow_states(maximal: &mut Maximal, runtime: &Runtime) -> Halting<bool> {
    let trellis = maximal.trellis();
    let times = 0..trellis.times();
    let pass: f64 = times.clone().map(|time| trellis.moves(time).size() as f64).sum();
    let mut allowed = FIXED_WORK + PASSES * pass;
    let (mut most_rivals, mut most_vectors) = (FIRST_RIVALS, 1);
    loop {
        runtime.start_round();
        let rivals = strongest(maximal, most_rivals);
        let has_all_rivals = rivals.count() == maximal.candidates().count();
        let mut spent = 0.0;
        let mut spend = |work: usize, done: f64| {
            spent += work as f64;
            if spent > allowed * (done + HEAD_START) {
                return Err(Halt::WorkLimit);
            }
            runtime.reach(done);
            runtime.spend(work)
        };
        let has_merged = match maximal.narrow(Contest { rivals, most_vectors, loss }, &mut spend) {
            Err(Halt::WorkLimit) => return Ok(false),
            outcome => outcome?,
        };
        if has_all_rivals && !has_merged {
            return Ok(true);
        }
        allowed -= spent;
        most_rivals *= if has_all_rivals { 1 } else { GROWTH };
        most_vectors *= if has_merged { GROWTH } else { 1 };
    }
}

/// At each time, so many candidates through which the greatest products of upper bounds pass.
fn strongest(maximal: &Maximal, count: usize) -> StatesByTime {
    let mut rivals = StatesByTime::new();
    for (time, pasts) in maximal.trellis().best_pasts().enumerate() {
        let mut states = maximal.candidates().at(time).to_vec();
        if states.len() > count {
            let rank = |&x: &u32| (Reverse(pasts[x as usize] * maximal.best_future(time, x)), x);
            states.select_nth_unstable_by_key(count, rank);
            states.truncate(count);
            states.sort_unstable();
        }
        rivals.push(states);
    }
    rivals
}

fn loss(one: &[Log], other: &[Log]) -> f64 {
    one.iter().zip(other).map(|(a, b)| (a.bits() - b.bits()).abs().min(FARTHEST_BITS)).sum()
}
