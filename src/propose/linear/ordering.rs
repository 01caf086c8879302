//! Orders of elimination, and whether a good one is worth looking for.

use crate::runtime::{Halting, Runtime, waiting_for};
use crate::sets::Rows;

/// Each sample has this many times the states of the one before.
const SAMPLE_GROWTH: usize = 4;

/// Ordering fewer states than this is over in a moment, whatever their pattern.
const SMALLEST_SAMPLE: usize = 256;

/// A chain has few cycles if no more than one transition in this many closes one.
const TRANSITIONS_PER_CYCLE: usize = 8;

/// A breadth-first search along the transitions, which starts again wherever it hasn't been.
pub(super) struct Search {
    order: Vec<u32>,
    /// The most jumps from a start to a state.
    pub depth: usize,
}

impl Search {
    pub fn new(rates: &Rows<f64>, runtime: &Runtime) -> Halting<Self> {
        let mut order = Vec::with_capacity(rates.states());
        let mut is_found = vec![false; rates.states()];
        let mut depth = 0;
        for start in 0..rates.states() {
            if std::mem::replace(&mut is_found[start], true) {
                continue;
            }
            let mut level = order.len()..order.len() + 1;
            let mut jumps = 0;
            order.push(start as u32);
            while !level.is_empty() {
                depth = depth.max(jumps);
                for place in level.clone() {
                    let targets = rates.row(order[place] as usize).0;
                    let is_new = |&&y: &&u32| !std::mem::replace(&mut is_found[y as usize], true);
                    order.extend(targets.iter().filter(is_new));
                }
                runtime.spend(level.len())?;
                level = level.end..order.len();
                jumps += 1;
            }
        }
        Ok(Self { order, depth })
    }
}

/// The approximate minimum degree order, unless elimination would
/// take more than `most_work` multiplications for each state and transition.
///
/// Finding the order of a large, well-mixed chain takes longer than solving it by iteration. So
/// ever larger samples come first, each the states that `search` found first. The work for each
/// entry grows with the sample, so one that is too dear speaks for the whole.
pub(super) fn minimum_degree(
    rates: &Rows<f64>,
    search: &Search,
    most_work: f64,
    runtime: &Runtime,
) -> Halting<Option<Vec<u32>>> {
    let mut sizes = vec![rates.states()];
    while let Some(size) = sizes.last().filter(|&size| size / SAMPLE_GROWTH >= SMALLEST_SAMPLE) {
        sizes.push(size / SAMPLE_GROWTH);
    }
    let mut place = vec![0; rates.states()];
    search.order.iter().enumerate().for_each(|(i, &x)| place[x as usize] = i);
    let mut order = Vec::new();
    for &size in sizes.iter().rev() {
        let mut offsets = vec![0];
        let mut targets = Vec::new();
        for (i, &x) in search.order[..size].iter().enumerate() {
            // The library expects a diagonal.
            targets.push(i);
            targets.extend(rates.iter(x as usize).map(|(y, _)| place[y]).filter(|&j| j < size));
            offsets.push(targets.len());
        }
        let entries = targets.len();
        runtime.spend(entries)?;
        let ordered = move || amd::order(size, &offsets, &targets, &amd::Control::default());
        match waiting_for(entries, ordered) {
            Ok((places, _, counts))
                if counts.n_mult_subs_lu as f64 <= most_work * entries as f64 =>
            {
                order = places;
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(order.into_iter().map(|i| search.order[i]).collect()))
}

/// The order in which a depth-first search finishes with the states. Each comes after its
/// successors, but for those that close a cycle, so a chain with few cycles fills in little. `None`
/// if it has many.
pub(super) fn successors_first(rates: &Rows<f64>, runtime: &Runtime) -> Halting<Option<Vec<u32>>> {
    let mut is_finished = vec![false; rates.states()];
    let mut cycles = 0;
    let mut order = Vec::with_capacity(rates.states());
    let mut is_found = vec![false; rates.states()];
    let mut path = Vec::new();
    for start in 0..rates.states() {
        if !std::mem::replace(&mut is_found[start], true) {
            path.push((start as u32, rates.row(start).0.iter()));
        }
        while let Some((x, targets)) = path.last_mut() {
            match targets.find(|&&y| !std::mem::replace(&mut is_found[y as usize], true)) {
                Some(&y) => path.push((y, rates.row(y as usize).0.iter())),
                None => {
                    let successors = rates.row(*x as usize).0;
                    runtime.spend(1 + successors.len())?;
                    cycles += successors.iter().filter(|&&y| !is_finished[y as usize]).count();
                    if cycles * TRANSITIONS_PER_CYCLE > rates.stored() {
                        return Ok(None);
                    }
                    is_finished[*x as usize] = true;
                    order.push(*x);
                    path.pop();
                }
            }
        }
    }
    Ok(Some(order))
}
