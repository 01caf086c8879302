//! A ball whose rows list every state, and its kernel: Lemma "Dense ball".
//!
//! A row's least value is its centre's, less what the transfer saves. The first is a product with a
//! matrix. For the second all rows walk one shared order of the states, by decreasing value. So the
//! centre is stored in *panels* of a few rows, column by column, and here a lane is a row.

use std::array::from_fn;

use super::dual::ball_dual;
use super::transfer::Zeros;
use crate::numeric::rounding::sets::WALK_SUMS;
use crate::numeric::{DoubleDouble, Lanes, UNDERFLOW, sum_error, whole};
use crate::sets::input::{OperatorInput, Ranked};
use crate::sets::speed::{MOST_LOSS, RANKS_PER_LOOK};
use crate::sets::time::Time;

/// A panel's rows come in this many groups, which fill the lanes. Its column is then a cache line.
const GROUPS: usize = 2;
pub(super) const PANEL_ROWS: usize = GROUPS * Lanes::COUNT;

/// One number for each row of a panel.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct PanelColumn([Lanes; GROUPS]);

impl PanelColumn {
    #[inline(always)]
    fn get(&self, state: usize) -> f64 {
        self.0[state % PANEL_ROWS / Lanes::COUNT][state % Lanes::COUNT]
    }

    #[inline(always)]
    fn add_multiple(&mut self, other: &Self, factor: f64) {
        self.0[0] += other.0[0] * factor;
        self.0[1] += other.0[1] * factor;
    }

    fn set(&mut self, state: usize, value: f64) {
        self.0[state % PANEL_ROWS / Lanes::COUNT][state % Lanes::COUNT] = value;
    }
}

/// Rows past the last state are empty.
#[derive(Debug, Clone)]
pub(super) struct Panel {
    columns: Vec<PanelColumn>,
    /// Each row's total, within one rounding.
    totals: PanelColumn,
    /// Each row's budget, but no more than its total.
    budgets: PanelColumn,
}

impl Panel {
    pub fn new(states: usize) -> Self {
        let empty = PanelColumn::default();
        Self { columns: vec![empty; states], totals: empty, budgets: empty }
    }

    /// Stores the row of `state`. Many `entries` may share a target, and their sum takes only one
    /// rounding.
    pub fn store(
        &mut self,
        time: Time,
        state: usize,
        entries: impl Iterator<Item = (usize, f64)>,
        budget: f64,
    ) {
        let mut sums = vec![DoubleDouble::ZERO; self.columns.len()];
        entries.for_each(|(y, mass)| sums[y] += mass);
        self.columns.iter_mut().zip(&sums).for_each(|(column, sum)| column.set(state, sum.head));
        let total = match time {
            Time::Continuous => sums.iter().map(|sum| sum.head).sum::<DoubleDouble>().head,
            Time::Discrete => 1.0,
        };
        self.totals.set(state, total);
        self.budgets.set(state, budget.min(total));
    }

    /// The centre's mass in each column, for the row of `state`.
    #[inline(always)]
    pub fn masses(&self, state: usize) -> impl Iterator<Item = f64> + Clone {
        self.columns.iter().map(move |column| column.get(state))
    }

    /// Bounds the rows of the states from `first` on, in each lane of the `input` that is in use.
    /// A bound is NaN where the row must be sorted.
    #[inline(always)]
    pub fn bounds(&self, input: &OperatorInput, first: usize, zeros: Zeros) -> [Lanes; PANEL_ROWS] {
        let lanes = input.request.lanes;
        let mut products = [PanelColumn::default(); Lanes::COUNT];
        match lanes {
            1 => products[..1].copy_from_slice(&self.products::<1, 4>(input)),
            2 => products[..2].copy_from_slice(&self.products::<2, 2>(input)),
            _ => products = self.products::<4, 1>(input),
        }
        let last = self.columns.len() - 1;
        let centres: [Lanes; PANEL_ROWS] = from_fn(|i| input.centre((first + i).min(last)));
        let mut bounds = [Lanes::ZERO; PANEL_ROWS];
        for lane in 0..lanes {
            let ranked = input.ranked(lane);
            let receivers = self.receivers(ranked, zeros);
            let walk = self.walk(ranked);
            for group in 0..GROUPS {
                let rows = group * Lanes::COUNT..;
                let found = RowGroup {
                    panel: self,
                    group,
                    input,
                    lane,
                    centre: Lanes(from_fn(|i| centres[rows.start + i][lane])),
                    receiver: receivers.0[group],
                }
                .bound(products[lane].0[group], &walk);
                bounds[rows].iter_mut().zip(found.0).for_each(|(row, bound)| row[lane] = bound);
            }
        }
        bounds
    }

    /// The rows times the shifted values of each of the first `LANES` lanes. With few lanes, reading
    /// several `PARTS` of the panel at once keeps the memory busy.
    #[inline(always)]
    fn products<const LANES: usize, const PARTS: usize>(
        &self,
        input: &OperatorInput,
    ) -> [PanelColumn; LANES] {
        let (states, last) = (self.columns.len(), input.request.lanes - 1);
        let shifted: [&[f64]; LANES] = from_fn(|i| &input.ranked(i.min(last)).shifted[..states]);
        let length = states / PARTS;
        let part = |part: usize| part * length..(part + 1) * length;
        let columns: [&[PanelColumn]; PARTS] = from_fn(|i| &self.columns[part(i)]);
        let values: [[&[f64]; LANES]; PARTS] = from_fn(|i| from_fn(|lane| &shifted[lane][part(i)]));
        let mut parts = [[PanelColumn::default(); LANES]; PARTS];
        for y in 0..length {
            for i in 0..PARTS {
                for lane in 0..LANES {
                    parts[i][lane].add_multiple(&columns[i][y], values[i][lane][y]);
                }
            }
        }
        let mut sums = [PanelColumn::default(); LANES];
        for (lane, sum) in sums.iter_mut().enumerate() {
            parts.iter().for_each(|part| sum.add_multiple(&part[lane], 1.0));
            for (column, &value) in self.columns.iter().zip(shifted[lane]).skip(PARTS * length) {
                sum.add_multiple(column, value);
            }
        }
        whole(sums)
    }

    /// The least value to which each row may give mass. An empty row gets any value.
    #[inline(always)]
    fn receivers(&self, Ranked { ranks, .. }: &Ranked, zeros: Zeros) -> PanelColumn {
        let mut receivers = PanelColumn([Lanes::splat(ranks[ranks.len() - 1].0); GROUPS]);
        if zeros == Zeros::MayGrow {
            return receivers;
        }
        for group in 0..GROUPS {
            // It is positive until the row has shown some mass.
            let mut unseen = self.totals.0[group];
            for &(value, y) in ranks.iter().rev() {
                let receiver = &mut receivers.0[group];
                *receiver = Lanes::ZERO.if_below(unseen, Lanes::splat(value), *receiver);
                unseen =
                    Lanes::ZERO.if_below(self.columns[y as usize].0[group], Lanes::ZERO, unseen);
                if !unseen.any_positive() {
                    break;
                }
            }
        }
        receivers
    }

    /// Goes down the ranks until every row has used up its budget.
    #[inline(always)]
    fn walk(&self, Ranked { ranks, .. }: &Ranked) -> Walk {
        let budgets = self.budgets.0;
        let [mut masses, mut saved] = [[Lanes::ZERO; GROUPS]; 2];
        let (mut level, mut state) = ranks[0];
        for stride in ranks[1..].chunks(RANKS_PER_LOOK) {
            for &(next_level, next_state) in stride {
                let column = &self.columns[state as usize];
                for group in 0..GROUPS {
                    masses[group] += column.0[group];
                    saved[group] += masses[group].min(budgets[group]) * (level - next_level);
                }
                (level, state) = (next_level, next_state);
            }
            if !(budgets[0] - masses[0]).max(budgets[1] - masses[1]).any_positive() {
                break;
            }
        }
        Walk { level, saved: PanelColumn(saved) }
    }
}

/// The `level` at which a walk has ended, and what each row saves by bringing mass down to it.
struct Walk {
    level: f64,
    saved: PanelColumn,
}

/// One group of a panel's rows, at the values of one lane of the input.
struct RowGroup<'a> {
    panel: &'a Panel,
    group: usize,
    input: &'a OperatorInput<'a>,
    lane: usize,
    /// What each row subtracts from a value to give its cost.
    centre: Lanes,
    /// The value of each row's receiver.
    receiver: Lanes,
}

impl RowGroup<'_> {
    /// From the rows' `product` with the shifted values and the `walk`, unless those cancel.
    #[inline(always)]
    fn bound(&self, product: Lanes, walk: &Walk) -> Lanes {
        let Self { panel, group, centre, receiver, .. } = *self;
        let Ranked { ranks, origin, .. } = self.input.ranked(self.lane);
        let budget = panel.budgets.0[group];
        let shift = panel.totals.0[group] * (Lanes::splat(*origin) - centre);
        let saved_to_receiver = budget * (Lanes::splat(walk.level) - receiver);
        let value = (product + shift) - (walk.saved.0[group] + saved_to_receiver);

        // Like the rest of the size, this is in units of `sum_error`.
        let transfer_error = (walk.saved.0[group] + saved_to_receiver.abs()) * WALK_SUMS;
        let size = product.abs() + shift.abs() + transfer_error;
        let terms = value.abs().max(budget * (receiver - centre).abs());
        if (size - terms * MOST_LOSS).any_positive() {
            return self.bound_by_dual();
        }
        let rounding_error = size * sum_error(ranks.len());
        let is_constant = ranks[0].0 == ranks[ranks.len() - 1].0;
        let underflow_error = if is_constant { 0.0 } else { UNDERFLOW };
        value + (rounding_error + underflow_error) * self.input.request.outward[self.lane]
    }

    /// By the kernel of sparse rows, whose terms don't cancel.
    #[inline(always)]
    fn bound_by_dual(&self) -> Lanes {
        let Self { panel, group, input, lane, centre, receiver } = *self;
        let budget = panel.budgets.0[group];
        let entries = panel.columns.iter().zip(input.values).map(
            #[inline(always)]
            |(column, value)| [column.0[group], Lanes::splat(value[lane]) - centre],
        );
        let pivot = self.level_of_pivot().max(receiver) - centre;
        let found = ball_dual(entries, budget, receiver - centre, pivot)
            .bound(panel.columns.len(), Lanes::splat(input.request.outward[lane]));
        Lanes::ZERO.if_below(found.unsettled(), Lanes::splat(f64::NAN), found.bound)
    }

    /// The value at which each row's budget runs out.
    #[inline(always)]
    fn level_of_pivot(&self) -> Lanes {
        let Ranked { ranks, .. } = self.input.ranked(self.lane);
        let mut left = self.panel.budgets.0[self.group];
        let mut level = Lanes::splat(ranks[0].0);
        for &(value, y) in ranks {
            if !left.any_positive() {
                break;
            }
            level = Lanes::ZERO.if_below(left, Lanes::splat(value), level);
            left = left - self.panel.columns[y as usize].0[self.group];
        }
        level
    }
}
