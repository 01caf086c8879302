//! The operator near one vector, under the rows that are best there.

use crate::certify::operator::{Operator, Roles};
use crate::model::Dynamics;
use crate::numeric::Lanes;
use crate::query::Side;
use crate::runtime::{Halting, Runtime};
use crate::sets::{Rows, Scratch};

/// From this many entries a row on, finding and storing the best rows takes longer than asking the
/// operator.
const LONG_ROW: usize = 64;

/// A difference of drifts is taken over this part of a term. Few rows change so near the centre,
/// and rounding leaves a dozen digits.
const DIFFERENCE_STEP: f64 = 1.0 / 1024.0;

pub(super) enum Linearised<'a> {
    Frozen(FrozenRows<'a>),
    Differenced(Box<Differences<'a>>),
}

impl<'a> Linearised<'a> {
    /// Every row must be [refreshed](Self::refresh) before use.
    pub fn new(dynamics: Dynamics<'a>, side: Side, runtime: &'a Runtime<'a>) -> Self {
        let model = dynamics.model;
        let states = model.states;
        if model.size >= LONG_ROW * states {
            return Self::Differenced(Box::new(Differences {
                operator: Operator::new(dynamics, Roles::plain(side), runtime),
                values: vec![Lanes::ZERO; states + 1],
                drifts: vec![Lanes::ZERO; states],
                at_centre: vec![0.0; states],
            }));
        }
        let length = |x| if dynamics.is_stopped(x) { 0 } else { model.set.targets(x).len() };
        let rows = Rows::blank((0..states).map(length));
        Self::Frozen(FrozenRows { dynamics, side, runtime, rows, earnings: vec![0.0; states] })
    }

    /// Follows a change of the best rows of some `states`, to those at `centre`.
    pub fn refresh(&mut self, centre: &[f64], states: &[u32]) -> Halting {
        match self {
            Self::Frozen(frozen) => frozen.freeze(centre, states),
            Self::Differenced(_) => Ok(()),
        }
    }

    /// Writes `scale` times the drift at `centre`.
    pub fn drift(&mut self, centre: &[f64], scale: f64, out: &mut [f64]) -> Halting {
        match self {
            Self::Frozen(frozen) => frozen.apply(centre, scale, |x| frozen.earnings[x], out),
            Self::Differenced(differences) => {
                let (drifts, at_centre) = differences.evaluate(|x| centre[x])?;
                for ((out, at_centre), drift) in out.iter_mut().zip(at_centre).zip(drifts) {
                    (*at_centre, *out) = (drift[0], scale * drift[0]);
                }
                Ok(())
            }
        }
    }

    /// Writes `scale` times what a small `change` of that `centre` adds to the drift.
    pub fn change(
        &mut self,
        centre: &[f64],
        change: &[f64],
        scale: f64,
        out: &mut [f64],
    ) -> Halting {
        match self {
            Self::Frozen(frozen) => frozen.apply(change, scale, |_| 0.0, out),
            Self::Differenced(differences) => {
                let (drifts, at_centre) =
                    differences.evaluate(|x| centre[x] + DIFFERENCE_STEP * change[x])?;
                for ((out, at_centre), drift) in out.iter_mut().zip(at_centre).zip(drifts) {
                    *out = scale / DIFFERENCE_STEP * (drift[0] - *at_centre);
                }
                Ok(())
            }
        }
    }
}

pub(super) struct FrozenRows<'a> {
    dynamics: Dynamics<'a>,
    side: Side,
    runtime: &'a Runtime<'a>,
    rows: Rows<f64>,
    /// The rate at which each row earns, jumps included, in the minimised question.
    earnings: Vec<f64>,
}

impl FrozenRows<'_> {
    fn freeze(&mut self, centre: &[f64], states: &[u32]) -> Halting {
        let (dynamics, sign) = (&self.dynamics, self.side.sign());
        let model = dynamics.model;
        let candidates = dynamics.candidates(0..model.states, |y| centre[y]);
        let mut scratch = Scratch::default();
        for x in states.iter().map(|&x| x as usize) {
            if !dynamics.is_stopped(x) {
                let cost = |y: usize| centre[y] - centre[x] + sign * dynamics.jump_reward(x, y);
                let resolve = |y: usize| dynamics.resolve(x, y, &candidates, cost);
                scratch.minimise(&*model.set, x, |y| resolve(y).0);
                let targets = model.set.targets(x).iter().map(|&y| resolve(y as usize).1 as u32);
                self.rows.overwrite(x, targets.zip(scratch.row.iter().copied()));
                self.runtime.spend(1 + scratch.row.len())?;
            }
            let jumps: f64 =
                self.rows.iter(x).map(|(y, rate)| rate * dynamics.jump_reward(x, y)).sum();
            self.earnings[x] = sign * (dynamics.reward(x) + jumps);
        }
        Ok(())
    }

    /// Writes `scale` times the drift at `values`, where each state `earns` at some rate.
    fn apply(
        &self,
        values: &[f64],
        scale: f64,
        earns: impl Fn(usize) -> f64 + Sync,
        out: &mut [f64],
    ) -> Halting {
        let discount = self.dynamics.discount;
        self.runtime.count(1);
        self.runtime.fill(
            out,
            #[inline(always)]
            |x, out| {
                let own = values[x];
                let mut drift = earns(x) - discount * own;
                for (y, rate) in self.rows.iter(x) {
                    drift += rate * (values[y] - own);
                }
                *out = scale * drift;
            },
        )
    }
}

pub(super) struct Differences<'a> {
    operator: Operator<'a>,
    values: Vec<Lanes>,
    drifts: Vec<Lanes>,
    at_centre: Vec<f64>,
}

impl Differences<'_> {
    /// The drifts where each state has this `value`, and those at the centre.
    fn evaluate(&mut self, value: impl Fn(usize) -> f64) -> Halting<(&[Lanes], &mut [f64])> {
        (0..self.drifts.len()).for_each(|x| self.values[x] = Lanes::splat(value(x)));
        self.operator.bound(&mut self.values, &mut self.drifts)?;
        Ok((&self.drifts, &mut self.at_centre))
    }
}
