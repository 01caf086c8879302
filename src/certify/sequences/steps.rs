//! Encloses the probabilities of moves in a few discrete steps. See Lemma "Bounds on moves".

use super::marginals::Marginals;
use crate::model::Model;
use crate::numeric::Enclosure;
use crate::sets::Scratch;

/// States in increasing order, each with an enclosure of a probability that may be positive. That of
/// any other state is 0. In a row, the number of states stands for each state that isn't listed.
pub(crate) type Probabilities = Vec<(u32, Enclosure)>;

/// The greatest probability of each of the `states` that `row` doesn't list.
pub(super) fn high_end_of_rest(row: &Probabilities, states: usize) -> f64 {
    row.last().filter(|last| last.0 as usize == states).map_or(0.0, |(_, ends)| ends.high)
}

/// Whether the rows of `state` are those of one list of intervals.
pub(crate) fn has_intervals(model: &Model, state: usize) -> bool {
    model.set.interval_rows(state).is_some_and(|rows| rows.len() == 1)
}

/// The row of one step of `model` from `source`.
pub(crate) fn step_from(model: &Model, source: usize) -> Probabilities {
    let anywhere = model.states;
    // The share of the mass for `y` that reaches `target`.
    let share = |y: usize, target: u32| match y {
        _ if y == anywhere => Enclosure::new(0.0, 1.0),
        _ => Enclosure::point(f64::from(y == target as usize)),
    };
    let mut row: Probabilities = if let Some([row]) = model.set.interval_rows(source).as_deref() {
        let mut entries = row.entries.clone();
        entries.sort_by_key(|&(y, _)| y);
        let (targets, intervals): (Vec<u32>, Vec<_>) = entries.into_iter().unzip();
        let marginals = Marginals::new(&intervals, row.total);
        let places: Vec<usize> = (0..targets.len()).collect();
        let open = targets.partition_point(|&y| (y as usize) < anywhere)..targets.len();
        let ends = |alike: &[usize]| {
            let target = targets[alike[0]];
            let own = alike.iter().copied().filter(|i| !open.contains(i));
            let shares = own.chain(open.clone()).map(|i| (i, share(targets[i] as usize, target)));
            (target, marginals.means(&shares.collect::<Vec<_>>()))
        };
        places.chunk_by(|&i, &j| targets[i] == targets[j]).map(ends).collect()
    } else {
        let mut targets = model.set.targets(source).to_vec();
        targets.sort_unstable();
        targets.dedup();
        let mut scratch = Scratch::default();
        let ends = |target| (target, means(model, source, |y| share(y, target), &mut scratch));
        targets.into_iter().map(ends).collect()
    };
    row.retain(|(_, ends)| ends.high > 0.0);
    row
}

/// The probability of reaching some target from each state, one step of `model` before it is `later`.
/// It looks only at the states that lead to those, so no mass may go anywhere.
pub(crate) fn step_back(model: &Model, later: &Probabilities) -> Probabilities {
    assert!(!model.open);
    let leading_to = |&(y, _): &(u32, Enclosure)| model.predecessors().next(y as usize);
    let mut sources: Vec<usize> = later.iter().flat_map(leading_to).collect();
    sources.sort_unstable();
    sources.dedup();
    let value = |y: usize| {
        later.binary_search_by_key(&(y as u32), |&(y, _)| y).map_or(Enclosure::ZERO, |i| later[i].1)
    };
    let mut scratch = Scratch::default();
    let found = sources.into_iter().map(|x| (x as u32, means(model, x, value, &mut scratch)));
    found.filter(|(_, ends)| ends.high > 0.0).collect()
}

/// Encloses the mean of `value` under each row of `source`. The high end is 0 if every mean is.
fn means(
    model: &Model,
    source: usize,
    value: impl Fn(usize) -> Enclosure,
    scratch: &mut Scratch,
) -> Enclosure {
    let least = scratch.minimise(&*model.set, source, |y| value(y).low).enclosure().low;
    let most = -scratch.minimise(&*model.set, source, |y| -value(y).high).enclosure().low;
    Enclosure::new(least.max(0.0), most)
}
