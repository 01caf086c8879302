//! Bounds on the operator of a [`Dynamics`], for four vectors at once: on `G v` in continuous time,
//! and on `T v` in discrete time. Lemma "Operator bound" is the proof.
//!
//! The rows are taken in blocks. Those depend on the model alone and no block reads another's
//! result, so the number of threads never changes a bit.

mod jumps;
mod layout;
mod terms;
#[cfg(test)]
mod tests;

use jumps::RewardedRows;
pub(crate) use layout::{Layout, Roles, envelope, shifted};
pub(crate) use terms::RewardFactor;
use terms::{JumpCosts, add_product, discounted};

use crate::model::dynamics::Candidates;
use crate::model::{Discount, Dynamics, Model};
use crate::numeric::{Lanes, vectorised};
use crate::query::Side;
use crate::runtime::{Halting, Runtime, rows_per_block};
use crate::sets::{Hints, OperatorInput, Request, Time};

pub(crate) struct Operator<'a> {
    pub dynamics: Dynamics<'a>,
    pub roles: Roles,
    pub runtime: &'a Runtime<'a>,
    rewarded: Option<RewardedRows>,
    /// Where the rows are the choices of a controller, it gives each the result of its state.
    choose: Option<&'a Choose<'a>>,
    hints: Hints,
    /// The rows of one vector that have been bounded apart, and not yet counted as an evaluation.
    uncounted_rows: usize,
}

/// Replaces the results of all choices of each state by that of one of them, or by their least.
pub(crate) type Choose<'a> = dyn Fn(&mut [Lanes]) + Sync + 'a;

/// What the blocks of one pass have in common.
struct Pass<'a> {
    dynamics: &'a Dynamics<'a>,
    input: OperatorInput<'a>,
    rewarded: Option<&'a RewardedRows>,
    /// Where, in some lane, a row with jump rewards may best send mass that can go anywhere.
    candidates: Candidates,
    /// With the sign of each lane's side.
    rewards: RewardFactor,
    discount: Discount,
}

impl<'a> Operator<'a> {
    pub fn new(dynamics: Dynamics<'a>, roles: Roles, runtime: &'a Runtime<'a>) -> Self {
        let rewarded = dynamics.jump_rewards.map(|_| RewardedRows::new(&dynamics));
        let hints = Hints::new(dynamics.model.set.hinted_rows());
        Self { dynamics, roles, runtime, rewarded, choose: None, hints, uncounted_rows: 0 }
    }

    /// The operator of a controller who follows each pass with `choose`: Lemma "Chosen rows".
    pub fn choosing(self, choose: &'a Choose<'a>) -> Self {
        Self { choose: Some(choose), ..self }
    }

    pub fn is_choosing(&self) -> bool {
        self.choose.is_some()
    }

    /// Writes to `out` a bound on the operator at `values`, which has a spare last entry, with all
    /// rewards multiplied by `rewards`. Then calls `finish` on each block of `values`, `out` and
    /// `held`, while it is still in the cache.
    pub fn pass(
        &mut self,
        values: &mut [Lanes],
        rewards: RewardFactor,
        out: &mut [Lanes],
        held: &mut [Lanes],
        finish: impl Fn(&[Lanes], &mut [Lanes], &mut [Lanes]) + Sync,
    ) -> Halting {
        let Some(choose) = self.choose else {
            return self.pass_by_blocks(values, rewards, out, held, finish);
        };
        let states = self.dynamics.model.states;
        self.pass_by_blocks(values, rewards, out, &mut [], |_, _, _| {})?;
        choose(&mut out[..states]);
        finish(&values[..states], &mut out[..states], held);
        Ok(())
    }

    fn pass_by_blocks(
        &mut self,
        values: &mut [Lanes],
        rewards: RewardFactor,
        out: &mut [Lanes],
        held: &mut [Lanes],
        finish: impl Fn(&[Lanes], &mut [Lanes], &mut [Lanes]) + Sync,
    ) -> Halting {
        let Model { states, size, .. } = *self.dynamics.model;
        let pass = self.prepare(values, rewards);
        self.runtime.count(self.roles.lanes);

        let work_per_row = 1 + size / states;
        let rows = rows_per_block(work_per_row);
        let block = |first: usize, out: &mut [Lanes], held: &mut [Lanes]| {
            pass.block(first, out);
            finish(&pass.input.values[first..first + out.len()], out, held);
            self.runtime.spend(work_per_row * out.len())
        };
        let out = &mut out[..states];
        if states <= rows {
            return block(0, out, held);
        }
        // A `held` without entries gives each block a part without entries.
        let mut rest = held;
        let blocks = out.chunks_mut(rows).enumerate().map(|(i, out)| {
            let held = rest.split_off_mut(..out.len()).unwrap_or_default();
            (i * rows, out, held)
        });
        self.runtime.in_pieces(blocks, |(first, out, held)| block(first, out, held))
    }

    /// [`pass`](Self::pass) with whole rewards and nothing to finish.
    pub fn bound(&mut self, values: &mut [Lanes], out: &mut [Lanes]) -> Halting {
        self.pass(values, RewardFactor::WHOLE, out, &mut [], |_, _, _| {})
    }

    /// [`bound`](Self::bound) in the increasing `rows` at least. Their results depend only on the
    /// values that they read, which is all of them if mass may go anywhere.
    pub fn bound_among(
        &mut self,
        rows: &[u32],
        values: &mut [Lanes],
        out: &mut [Lanes],
    ) -> Halting {
        /// A row by itself takes about this many times as long as one of many.
        const LONE_ROW_WORK: usize = 4;
        let Model { states, size, .. } = *self.dynamics.model;
        if LONE_ROW_WORK * rows.len() > states {
            return self.bound(values, out);
        }
        self.uncounted_rows += self.roles.lanes * rows.len();
        self.runtime.count(self.uncounted_rows / states);
        self.uncounted_rows %= states;
        let pass = self.prepare(values, RewardFactor::WHOLE);
        for run in rows.chunk_by(|&x, &next| x + 1 == next) {
            let first = run[0] as usize;
            pass.block(first, &mut out[first..first + run.len()]);
        }
        self.runtime.spend(rows.len() * (size / states))
    }

    fn prepare<'p>(&'p self, values: &'p mut [Lanes], rewards: RewardFactor) -> Pass<'p> {
        let Model { time, states, open, .. } = *self.dynamics.model;
        let Roles { signs, outward, lanes } = self.roles;
        // Lemma "Anywhere": such mass goes to the least value or, with jump rewards, to a
        // candidate.
        let mut candidates = Candidates::new();
        if open {
            let [least, _] = envelope(&values[..states]);
            values[states] = least;
            for lane in (0..lanes).filter(|_| self.rewarded.is_some()) {
                candidates.extend(self.dynamics.candidates(0..states, |y| values[y][lane]));
            }
            candidates.sort_unstable();
            candidates.dedup();
        }
        Pass {
            dynamics: &self.dynamics,
            input: OperatorInput::new(
                time,
                values,
                Request { outward, lanes, hints: &self.hints, first_hint: 0 },
            ),
            rewarded: self.rewarded.as_ref(),
            candidates,
            rewards: RewardFactor { factor: rewards.factor * signs, ..rewards },
            discount: self.dynamics.discount_factors(),
        }
    }
}

impl Pass<'_> {
    /// Bounds the operator in the states from `first` on.
    fn block(&self, first: usize, out: &mut [Lanes]) {
        match self.rewarded {
            None => self.plain_rows(first, out),
            Some(rewarded) => self.mixed_rows(rewarded, first, out),
        }
        self.add_state_terms(first, out);
    }

    /// The least rows of states without jump rewards.
    fn plain_rows(&self, first: usize, out: &mut [Lanes]) {
        let Dynamics { model, stopped, discount, .. } = *self.dynamics;
        // Lemma "Kernel" gives the least row without rewards or discount.
        model.set.apply_block(&self.input, first, out);
        if let Some(stopped) = stopped {
            for (x, out) in (first..).zip(&mut *out).filter(|(x, _)| stopped[*x]) {
                // This is exact: 0 in continuous time, and the state's own value in discrete time.
                *out = self.input.values[x] - self.input.centre(x);
            }
        }
        if model.time == Time::Discrete && discount > 0.0 {
            let outward = self.input.request.outward;
            out.iter_mut().for_each(|out| *out = discounted(*out, self.discount, outward));
        }
    }

    /// The least rows of states of which some may be `rewarded`.
    fn mixed_rows(&self, rewarded: &RewardedRows, mut first: usize, mut out: &mut [Lanes]) {
        let outward = self.input.request.outward;
        let costs = JumpCosts { discount: self.discount, rewards: self.rewards, outward };
        while !out.is_empty() {
            let is_rewarded = rewarded.has(first);
            let alike = (first..first + out.len()).take_while(|&x| rewarded.has(x) == is_rewarded);
            let (run, rest) = out.split_at_mut(alike.count());
            if is_rewarded {
                rewarded.bound(self.dynamics, &self.input, &costs, &self.candidates, first, run);
            } else {
                self.plain_rows(first, run);
            }
            (first, out) = (first + run.len(), rest);
        }
    }

    /// Adds `r(x)`, and in continuous time `-α v(x)`.
    fn add_state_terms(&self, first: usize, out: &mut [Lanes]) {
        let Dynamics { model, rewards, discount, .. } = *self.dynamics;
        let (factor, outward) = (self.rewards, self.input.request.outward);
        let drain = RewardFactor { factor: Lanes::splat(-discount), error: 0.0 };
        vectorised(
            #[inline(always)]
            || {
                if let Some(rewards) = rewards {
                    for (out, &reward) in out.iter_mut().zip(&rewards[first..]) {
                        *out = add_product(*out, factor, Lanes::splat(reward), outward);
                    }
                }
                if model.time == Time::Continuous && discount > 0.0 {
                    for (out, &value) in out.iter_mut().zip(&self.input.values[first..]) {
                        *out = add_product(*out, drain, value, outward);
                    }
                }
            },
        );
    }
}

/// The lower or upper operator at `f`, in plain floating point. This alone is not a bound.
pub(crate) fn apply(model: &Model, side: Side, f: &[f64], runtime: &Runtime) -> Halting<Vec<f64>> {
    let mut operator = Operator::new(Dynamics::plain(model), Roles::plain(side), runtime);
    let mut values: Vec<Lanes> =
        f.iter().chain(&[0.0]).map(|v| Lanes::splat(side.sign() * v)).collect();
    let mut out = vec![Lanes::ZERO; f.len()];
    operator.bound(&mut values, &mut out)?;
    // Adding 0 turns -0 into 0.
    Ok(out.iter().map(|value| side.sign() * value.0[0] + 0.0).collect())
}
