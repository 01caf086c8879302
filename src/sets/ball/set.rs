//! The set itself, and its least row.

use smallvec::SmallVec;

use super::dense::{PANEL_ROWS, Panel};
use super::dual::BallRow;
use super::transfer::{Zeros, transfer, widened};
use crate::error::{Error, ErrorKind, Result, check_amount, check_length};
use crate::numeric::{Lanes, vectorised};
use crate::sets::estimate::Estimate;
use crate::sets::input::{CostRoom, OperatorInput, Request};
use crate::sets::intervals::Intervals;
use crate::sets::last_bits::{Wanted, is_leftover};
use crate::sets::pivot::pivoted_bound;
use crate::sets::row_set::{RowSet, lane_by_minimising, runs};
use crate::sets::rows::Rows;
use crate::sets::speed::{is_dense, look_ahead};
use crate::sets::time::Time;

/// Matrices whose rows are within a radius of a centre's in absolute sum, diagonal included.
#[derive(Debug, Clone)]
pub struct Ball {
    time: Time,
    zeros: Zeros,
    centre: Centre,
    /// Half of each radius: the mass that a row may move.
    budgets: Vec<f64>,
}

/// A row that may give mass to any state ends with an entry for that, which has none yet.
#[derive(Debug, Clone)]
enum Centre {
    Sparse(Rows<f64>),
    /// Every row lists every state in order, so that rows can share one sort and their `targets`.
    Dense {
        panels: Vec<Panel>,
        targets: Vec<u32>,
    },
}

impl Ball {
    /// Takes the centre and one radius for each state.
    pub fn new(time: Time, centre: Rows<f64>, radii: &[f64], zeros: Zeros) -> Result<Self> {
        let given = Intervals::precise(time, centre)?.rows;
        let states = given.states();
        check_length("list of radii", radii.len(), states)?;
        let mut centre = if is_dense(&given) {
            let panels = vec![Panel::new(states); states.div_ceil(PANEL_ROWS)];
            Centre::Dense { panels, targets: (0..=states as u32).collect() }
        } else {
            Centre::Sparse(Rows::empty())
        };
        let mut budgets = Vec::with_capacity(states);
        for (x, &radius) in radii.iter().enumerate() {
            check_amount("radius", radius).map_err(|error| error.in_state(x))?;
            if given.row(x).0.contains(&(states as u32)) {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    "the centre of a ball must name every target",
                )
                .in_state(x));
            }
            // Half of a subnormal radius would be rounded, perhaps to 0. A larger ball holds it.
            let halving_error = (2.0 * f64::MIN_POSITIVE - radius).max(0.0);
            let radius = if radius > 0.0 { radius + halving_error } else { 0.0 };
            let budget = radius / 2.0;
            let diagonal = (time == Time::Continuous && budget > 0.0).then_some((x, radius));
            let entries = given.iter(x).map(|(y, [mass, _])| (y, mass)).chain(diagonal);
            match &mut centre {
                Centre::Dense { panels, .. } => {
                    panels[x / PANEL_ROWS].store(time, x, entries, budget);
                }
                Centre::Sparse(rows) => {
                    entries.for_each(|(y, mass)| rows.push(y as u32, mass));
                    if zeros.opens(budget) {
                        rows.push(states as u32, 0.0);
                    }
                    rows.end_row();
                }
            }
            budgets.push(budget);
        }
        Ok(Self { time, zeros, centre, budgets })
    }

    /// Writes the centre's `row` for `state`.
    fn copy_centre(&self, state: usize, row: &mut [f64]) {
        match &self.centre {
            Centre::Sparse(rows) => row.copy_from_slice(rows.row(state).1),
            Centre::Dense { panels, .. } => {
                let masses = panels[state / PANEL_ROWS].masses(state).chain([0.0]);
                row.iter_mut().zip(masses).for_each(|(entry, mass)| *entry = mass);
            }
        }
    }

    /// Bounds the least value of `state`, whose centre has these `masses`.
    #[inline(always)]
    fn row_bound(&self, state: usize, masses: &[f64], costs: &[Lanes], request: Request) -> Lanes {
        let mut receiver = Lanes::splat(f64::INFINITY);
        for (&cost, &mass) in costs.iter().zip(masses) {
            if self.zeros.may_receive(mass) {
                receiver = receiver.min(cost);
            }
        }
        if receiver[0] == f64::INFINITY {
            // The row has no mass.
            return Lanes::ZERO;
        }
        let row = BallRow { masses, budget: self.budgets[state], receiver };
        pivoted_bound(self, state, &row, costs, request)
    }

    #[inline(always)]
    fn dense_block(
        &self,
        panels: &[Panel],
        input: &OperatorInput,
        first: usize,
        out: &mut [Lanes],
    ) {
        let mut room = CostRoom::default();
        let wanted = first..first + out.len();
        let starts = (first - first % PANEL_ROWS..wanted.end).step_by(PANEL_ROWS);
        for (start, panel) in starts.zip(&panels[first / PANEL_ROWS..]) {
            let bounds = (start..).zip(panel.bounds(input, start, self.zeros));
            for (x, mut bound) in bounds.filter(|(x, _)| wanted.contains(x)) {
                for lane in 0..input.request.lanes {
                    if bound[lane].is_nan() {
                        let costs = room.hold(input.costs(x, self.targets(x)));
                        let outward = input.request.outward[lane];
                        bound[lane] = lane_by_minimising(self, x, costs, lane, outward);
                    }
                }
                out[x - first] = bound;
            }
        }
    }
}

impl RowSet for Ball {
    fn time(&self) -> Time {
        self.time
    }

    fn states(&self) -> usize {
        self.budgets.len()
    }

    fn targets(&self, state: usize) -> &[u32] {
        match &self.centre {
            Centre::Sparse(rows) => rows.row(state).0,
            Centre::Dense { targets, .. } => {
                &targets[..self.states() + usize::from(self.zeros.opens(self.budgets[state]))]
            }
        }
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.minimise_for(Wanted::Row, state, costs, row)
    }

    /// The row is formed before it is valued, because subtracting the moved mass from the centre's
    /// value would cancel on rare events.
    fn minimise_for(
        &self,
        wanted: Wanted,
        state: usize,
        costs: &[f64],
        row: &mut [f64],
    ) -> Estimate {
        let targets = self.targets(state);
        self.copy_centre(state, row);
        let receiver = (0..row.len())
            .filter(|&i| self.zeros.may_receive(row[i]))
            .min_by(|&i, &j| costs[i].total_cmp(&costs[j]).then(targets[i].cmp(&targets[j])));
        let budget = self.budgets[state];
        let Some(receiver) = receiver.filter(|_| budget > 0.0) else {
            return Estimate::dot(row, costs);
        };
        let mut givers: SmallVec<[(f64, usize); 32]> = (0..row.len())
            .filter(|&i| row[i] > 0.0 && costs[i] > costs[receiver])
            .map(|i| (costs[i], i))
            .collect();
        givers.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let givers = givers.iter().map(|giver| giver.1);

        let pivot = transfer(row, givers.clone(), receiver, budget);
        let given = Estimate::dot(row, costs);
        let Some(pivot) = pivot else { return given };
        // More budget would move mass from entries whose cost is at most the pivot's.
        let gap = Estimate::dot(&[widened(budget) - budget], &[costs[pivot] - costs[receiver]]);
        let widening_error = gap.value + gap.error;
        match wanted.with_gap(given, widening_error, row.len()) {
            Some(estimate) if !is_leftover(row[pivot], budget) => estimate,
            _ => {
                self.copy_centre(state, row);
                transfer(row, givers, receiver, widened(budget));
                Estimate::dot(row, costs)
            }
        }
    }

    fn is_precise(&self) -> bool {
        self.budgets.iter().all(|&budget| budget == 0.0)
    }

    fn hinted_rows(&self) -> usize {
        self.states()
    }

    fn apply_block(&self, input: &OperatorInput, first: usize, out: &mut [Lanes]) {
        let mut room = CostRoom::default();
        match &self.centre {
            Centre::Dense { panels, .. } => vectorised(
                #[inline(always)]
                || self.dense_block(panels, input, first, out),
            ),
            Centre::Sparse(rows) => vectorised(
                #[inline(always)]
                || {
                    for (state, out) in (first..).zip(out) {
                        look_ahead(input.values, rows, state);
                        let (targets, masses) = rows.row(state);
                        let costs = room.hold(input.costs(state, targets));
                        *out = self.row_bound(state, masses, costs, input.request);
                    }
                },
            ),
        }
    }

    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        let mut copy = Vec::new();
        let masses = match &self.centre {
            Centre::Sparse(rows) => rows.row(state).1,
            Centre::Dense { .. } => {
                copy.resize(self.targets(state).len(), 0.0);
                self.copy_centre(state, &mut copy);
                &copy
            }
        };
        vectorised(
            #[inline(always)]
            || {
                for (costs, least) in runs(costs, masses.len(), least) {
                    *least = self.row_bound(state, masses, costs, request);
                }
            },
        );
    }
}
