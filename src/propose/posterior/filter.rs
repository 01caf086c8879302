//! Where a typical process spends each run, given the evidence before it.
//!
//! An error in a message reaches the start in proportion to that time. So it serves as the
//! [`Focus`] of implicit steps, which then pass over the changes of row in unlikely states.

use super::cuts::is_stiff;
use crate::certify::posterior::{Link, Record};
use crate::model::Model;
use crate::propose::linear::occupancy;
use crate::query::{Focus, Memory};
use crate::runtime::{Halting, Runtime};
use crate::sets::{Rows, Scratch};

/// With fewer states, few changes of row can be passed over.
const FEWEST_STATES: usize = 24;

/// The filter is kept only if its points have at most this many entries in all, which is 100 MB.
const MOST_ENTRIES: usize = 1 << 21;

/// The guesses lose their last digits in a run of more ticks than this.
const MOST_TICKS: f64 = 1e13;

/// The distributions of one run.
pub(super) struct Stay {
    start: Vec<f64>,
    occupancy: Vec<f64>,
}

impl Stay {
    /// A focus for each side, on values down to this `size`.
    pub fn focus<'m>(&self, size: f64, memory: &'m [Memory; 2]) -> [Focus<'m>; 2] {
        memory.each_ref().map(|memory| Focus {
            start: self.start.iter().copied().enumerate().filter(|entry| entry.1 > 0.0).collect(),
            occupancy: self.occupancy.clone(),
            size,
            memory,
        })
    }
}

/// A stay for each link that is a stiff run, if the process begins in one of the `starts`. The list
/// is empty where a focus wouldn't help.
pub(super) fn stays(
    record: &Record,
    starts: &[bool],
    runtime: &Runtime,
) -> Halting<Vec<Option<Stay>>> {
    let (links, timeline) = (record.links(), record.timeline());
    let needs_focus = |link: &Link| match *link {
        Link::Run { stage, length } => {
            let model = &timeline.stages[stage].model;
            !model.precise && is_stiff(model, length)
        }
        Link::Likelihood(_) => false,
    };
    // Mass that may go anywhere makes no state unlikely.
    if timeline.states < FEWEST_STATES
        || timeline.states * links.len() > MOST_ENTRIES
        || timeline.models().any(|model| model.open)
        || !links.iter().any(needs_focus)
    {
        return Ok(Vec::new());
    }
    let rates: Vec<_> = timeline
        .stages
        .iter()
        .map(|stage| typical_rates(&stage.model, runtime))
        .collect::<Halting<_>>()?;
    let mut filter: Vec<f64> = starts.iter().copied().map(f64::from).collect();
    let pass = |link: &Link| {
        normalise(&mut filter);
        match *link {
            Link::Likelihood([_, high]) => {
                filter.iter_mut().zip(high).for_each(|(mass, factor)| *mass *= factor);
                Ok(None)
            }
            Link::Run { stage, length } => {
                let fastest = timeline.stages[stage].model.largest_exit_rate();
                let ending = (2.0 / length).max(fastest / MOST_TICKS);
                let during = occupancy(&rates[stage], &filter, ending, runtime)?;
                let after = occupancy(&rates[stage], &during, ending, runtime)?;
                let occupancy = during.iter().zip(&after).map(|(a, b)| a.midpoint(*b)).collect();
                let start = std::mem::replace(&mut filter, after);
                Ok(needs_focus(link).then_some(Stay { start, occupancy }))
            }
        }
    };
    links.iter().map(pass).collect()
}

fn normalise(masses: &mut [f64]) {
    let total = masses.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    masses.iter_mut().for_each(|mass| *mass /= total);
}

/// The rows that leave fastest, with a jump's probabilities as rates. A row with a bounded total
/// can't serve all its targets, so those that it neglects get its mean.
fn typical_rates(model: &Model, runtime: &Runtime) -> Halting<Rows<f64>> {
    let mut rates = Rows::blank((0..model.states).map(|x| model.set.targets(x).len()));
    let mut scratch = Scratch::default();
    for x in 0..model.states {
        scratch.minimise(&*model.set, x, |y| if y == x { 0.0 } else { -1.0 });
        let mean = scratch.row.iter().sum::<f64>() / scratch.row.len() as f64;
        let entry = |(&y, &rate): (&u32, &f64)| match rate {
            _ if y as usize == x => (y, 0.0),
            0.0 => (y, mean),
            _ => (y, rate),
        };
        rates.overwrite(x, model.set.targets(x).iter().zip(&scratch.row).map(entry));
        runtime.spend(1 + scratch.row.len())?;
    }
    Ok(rates)
}
