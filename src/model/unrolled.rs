//! A discrete chain with a counter of its steps modulo a period. See Lemma "Unrolling".

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Dynamics, JumpRewards, Model};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::{Estimate, RowSet, Rows, Time, Wanted};

/// The most states and transitions that an unrolled chain may have.
const MOST_SIZE: usize = 1 << 24;

/// One *layer* of states for each residue of a period. State `x` of layer `i` has the index
/// `i n + x`. It has the rows and the rewards of `x`, but leads into the layer below, and from
/// layer 0 into the last.
pub(crate) struct Unrolled {
    model: Model,
    rewards: Option<Vec<f64>>,
    jump_rewards: Option<JumpRewards>,
    stopped: Option<Vec<bool>>,
    discount: f64,
}

impl Unrolled {
    /// The states and transitions of each layer. An entry that may go anywhere must stay within
    /// one layer, so it becomes an entry for each state of that.
    pub fn layer_size(model: &Model) -> usize {
        let entries = (0..model.states).flat_map(|x| model.set.targets(x));
        model.states + entries.map(|&y| receivers(y, model.states).len()).sum::<usize>()
    }

    /// The longest period by which `model` can be unrolled.
    pub fn longest_period(model: &Model) -> usize {
        MOST_SIZE / Self::layer_size(model)
    }

    /// Refuses a chain in which steps aren't counted, and a period that is 0 or too long.
    pub fn new(dynamics: Dynamics, period: usize, runtime: &Runtime) -> Halting<Self> {
        let Model { set, states, time, .. } = dynamics.model;
        let counts_steps = *time == Time::Discrete && dynamics.loops_count;
        if !counts_steps || !(1..=Self::longest_period(dynamics.model)).contains(&period) {
            return Err(Halt::Breakdown);
        }
        let mut targets = Rows::empty();
        for layer in 0..period {
            let below = (layer + period - 1) % period * states;
            for x in 0..*states {
                let row = set.targets(x).iter().flat_map(|&y| receivers(y, *states));
                row.clone().for_each(|y| targets.push((below + y) as u32, ()));
                targets.end_row();
                runtime.spend(1 + row.count())?;
            }
        }
        let set = UnrolledSet { whole: set.clone(), targets };
        Ok(Self {
            model: Model::new(Arc::new(set)).map_err(|_| Halt::Breakdown)?,
            rewards: dynamics.rewards.map(|rewards| rewards.repeat(period)),
            jump_rewards: dynamics.jump_rewards.map(|rewards| rewards.unrolled(period)),
            stopped: dynamics.stopped.map(|stopped| stopped.repeat(period)),
            discount: dynamics.discount,
        })
    }

    pub fn dynamics(&self) -> Dynamics<'_> {
        Dynamics {
            rewards: self.rewards.as_deref(),
            jump_rewards: self.jump_rewards.as_ref(),
            stopped: self.stopped.as_deref(),
            discount: self.discount,
            ..Dynamics::plain(&self.model)
        }
    }
}

/// The states that may receive the mass of an entry with this `target`.
fn receivers(target: u32, states: usize) -> Range<usize> {
    let target = target as usize;
    if target == states { 0..states } else { target..target + 1 }
}

/// The set of an unrolled chain, which asks the `whole` one for every row.
struct UnrolledSet {
    whole: Arc<dyn RowSet>,
    targets: Rows<()>,
}

impl UnrolledSet {
    fn source(&self, state: usize) -> usize {
        state % self.whole.states()
    }

    /// For each entry of the whole set's row, the entries of `state` that stand for it.
    fn copies(&self, state: usize) -> impl Iterator<Item = Range<usize>> {
        let states = self.whole.states();
        self.whole.targets(self.source(state)).iter().scan(0, move |next, &y| {
            let first = *next;
            *next += receivers(y, states).len();
            Some(first..*next)
        })
    }
}

impl RowSet for UnrolledSet {
    fn time(&self) -> Time {
        Time::Discrete
    }

    fn states(&self) -> usize {
        self.targets.states()
    }

    fn targets(&self, state: usize) -> &[u32] {
        self.targets.row(state).0
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.minimise_for(Wanted::Row, state, costs, row)
    }

    /// Each entry's mass goes to the cheapest of its copies, as in Lemma "Anywhere".
    fn minimise_for(
        &self,
        wanted: Wanted,
        state: usize,
        costs: &[f64],
        row: &mut [f64],
    ) -> Estimate {
        let cheapest = |copies: Range<usize>| copies.min_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let chosen: SmallVec<[usize; 16]> = self.copies(state).filter_map(cheapest).collect();
        let costs: SmallVec<[f64; 16]> = chosen.iter().map(|&entry| costs[entry]).collect();
        let mut masses: SmallVec<[f64; 16]> = smallvec![0.0; costs.len()];
        let least = self.whole.minimise_for(wanted, self.source(state), &costs, &mut masses);
        row.fill(0.0);
        chosen.into_iter().zip(masses).for_each(|(entry, mass)| row[entry] = mass);
        least
    }

    fn is_precise(&self) -> bool {
        self.whole.is_precise()
    }

    fn support(&self, state: usize, allowed: &[bool], reached: &mut [bool]) -> bool {
        let has_room: Vec<bool> =
            self.copies(state).map(|copies| allowed[copies].contains(&true)).collect();
        let mut has_mass = vec![false; has_room.len()];
        let has_row = self.whole.support(self.source(state), &has_room, &mut has_mass);
        for (copies, has_mass) in self.copies(state).zip(has_mass) {
            copies.for_each(|entry| reached[entry] = has_mass && allowed[entry]);
        }
        has_row
    }
}
