//! The input of one pass over the rows, with four vectors at once.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::hints::Hints;
use super::time::Time;
use crate::numeric::Lanes;

/// What is wanted of a kernel.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// In each lane, -1 for a bound from below, 1 for one from above, or 0 for a plain value.
    pub(crate) outward: Lanes,
    /// How many lanes are in use. The rest may receive anything finite.
    pub(crate) lanes: usize,
    pub(crate) hints: &'a Hints,
    /// The place among them of the set's first row, if it is a part of another set.
    pub(crate) first_hint: usize,
}

/// The input of a pass.
///
/// For each state and lane a set writes a bound on the least value of a row, as Lemma "Kernel"
/// requires. The cost of an entry is its target's value less the [`centre`](Self::centre).
#[derive(Debug)]
pub struct OperatorInput<'a> {
    /// One entry per state, then the least of them, for targets that stand for any state.
    pub(crate) values: &'a [Lanes],
    pub(crate) request: Request<'a>,
    pub(super) time: Time,
    ranked: [OnceLock<Ranked>; Lanes::COUNT],
}

/// One lane's values, sorted.
#[derive(Debug)]
pub(super) struct Ranked {
    /// Each state with its value, in decreasing order.
    pub ranks: Vec<(f64, u32)>,
    /// The least value or the greatest, whichever is nearer 0.
    pub origin: f64,
    /// Each state's value less the origin. All have one sign.
    pub shifted: Vec<f64>,
}

impl<'a> OperatorInput<'a> {
    pub(crate) fn new(time: Time, values: &'a [Lanes], request: Request<'a>) -> Self {
        Self { values, request, time, ranked: Default::default() }
    }

    /// Rates multiply differences. Probabilities multiply the values themselves, which keeps a
    /// tiny result accurate in a state whose own value is large.
    #[inline(always)]
    pub(crate) fn centre(&self, state: usize) -> Lanes {
        match self.time {
            Time::Continuous => self.values[state],
            Time::Discrete => Lanes::ZERO,
        }
    }

    /// The costs of going from `state` to the `targets`, each within one rounding.
    #[inline(always)]
    pub(super) fn costs(
        &self,
        state: usize,
        targets: &[u32],
    ) -> impl ExactSizeIterator<Item = Lanes> {
        let centre = self.centre(state);
        targets.iter().map(
            #[inline(always)]
            move |&y| self.values[y as usize] - centre,
        )
    }

    /// Sorted once for all rows, by whichever row asks first.
    pub(super) fn ranked(&self, lane: usize) -> &Ranked {
        self.ranked[lane].get_or_init(|| {
            let values = self.values[..self.values.len() - 1].iter().map(|value| value[lane]);
            let mut ranks: Vec<(f64, u32)> = values.clone().zip(0..).collect();
            ranks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            let [greatest, least] = [ranks[0].0, ranks[ranks.len() - 1].0];
            let origin = if least.abs() < greatest.abs() { least } else { greatest };
            Ranked { ranks, origin, shifted: values.map(|value| value - origin).collect() }
        })
    }
}

/// Room for the costs of one row after another. That of a short row needs no allocation.
#[derive(Default)]
pub(crate) struct CostRoom(SmallVec<[Lanes; 16]>);

impl CostRoom {
    /// Room for so many `entries`, which holds anything.
    #[inline(always)]
    pub fn slots(&mut self, entries: usize) -> &mut [Lanes] {
        if self.0.len() < entries {
            self.0.resize(entries, Lanes::ZERO);
        }
        &mut self.0[..entries]
    }

    #[inline(always)]
    pub fn hold(&mut self, costs: impl ExactSizeIterator<Item = Lanes>) -> &[Lanes] {
        let held = self.slots(costs.len());
        for (slot, cost) in held.iter_mut().zip(costs) {
            *slot = cost;
        }
        held
    }
}
