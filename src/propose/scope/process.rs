//! A guess at the process that attains one side's bound, on the states of a survey.

use super::mean_chain::OUTWARD;
use super::survey::{READING_WORK, Survey};
use crate::propose::linear::{Norm, Resolvent};
use crate::query::Side;
use crate::runtime::Halting;
use crate::sets::{Rows, Scratch};

/// Policy iteration ends once it gains this part of the answer.
const SETTLED: f64 = 0.05;

/// A round that gains less than this part leaves the occupancy as it was.
const NOTICEABLE: f64 = 0.005;

/// The error of the values by which rows are chosen, relative to their mean.
const VALUE_ERROR: f64 = 1e-3;

/// No mean is taken to be less than this.
const LEAST_MEAN: f64 = 1e-200;

/// An error may make other rows the best. So the occupancy moves this far, on a logarithmic scale,
/// toward that of the process which strays furthest, and is at least the second part of that.
const STRAYING_SHARE: f64 = 0.1;
const MOST_LUCK: f64 = 1e-40;

pub(super) struct Process {
    /// By rank: the part of its time that it spends in each state.
    pub occupancy: Vec<f64>,
    /// The size of its answer.
    pub size: f64,
}

impl Process {
    /// By at `most` so many rounds of policy iteration, from the process that strays furthest or the
    /// one that stays closest.
    pub fn best(survey: &Survey, side: Side, most: usize) -> Halting<Self> {
        let mut rows = survey.straying().clone();
        let mut best =
            Self { occupancy: survey.occupancy().to_vec(), size: survey.straying_size() };
        // Where straying is all but sure to succeed, no one change of row would seem to matter.
        if side.sign() * survey.answer(&rows, &best.occupancy, |term| term) > 0.0 {
            let homing_rows = homing_rows(survey)?;
            let homing = Self::under(survey, &homing_rows)?;
            if homing.size < best.size {
                (rows, best) = (homing_rows, homing);
            }
        }

        let mut resolvent = None;
        for _ in 0..most {
            let resolvent = resolvent
                .get_or_insert_with(|| Resolvent::new(&survey.ranked(&rows), survey.runtime));
            let gained = best.improve(survey, side, &mut rows, resolvent)? / best.size;
            if gained > NOTICEABLE {
                best = Self::under(survey, &rows)?;
            }
            if gained.is_nan() || gained <= SETTLED {
                break;
            }
        }

        for (own, straying) in best.occupancy.iter_mut().zip(survey.occupancy()) {
            let floored = own.max(straying * MOST_LUCK);
            *own = floored * (straying / floored).max(1.0).powf(STRAYING_SHARE);
        }
        Ok(best)
    }

    fn under(survey: &Survey, rows: &Rows<f64>) -> Halting<Self> {
        let occupancy = survey.occupancy_under(rows)?;
        Ok(Self { size: survey.answer(rows, &occupancy, f64::abs), occupancy })
    }

    /// Turns this process's `rows`, which the `resolvent` holds too, into those that are best at its
    /// values. Returns roughly what that gains.
    fn improve(
        &self,
        survey: &Survey,
        side: Side,
        rows: &mut Rows<f64>,
        resolvent: &mut Resolvent,
    ) -> Halting<f64> {
        let chain = survey.chain;
        let values = self.values(survey, rows, resolvent)?;
        let value = |x: usize| survey.rank(x).map_or_else(|| survey.value(x), |rank| values[rank]);
        let (mut row, mut scratch) = (Vec::new(), Scratch::default());
        let mut gained = 0.0;
        for (rank, x) in survey.opened().iter().map(|&x| x as usize).enumerate() {
            let cost = |y: usize| {
                let cost = side.sign() * (value(y) - values[rank] + chain.jump_value(x, y));
                if cost.is_finite() { cost } else { 0.0 }
            };
            row.clear();
            chain.least_row(x, cost, &mut scratch, |y, rate| row.push((y as u32, rate)));
            let changes = rows.iter(rank).zip(&row).filter(|(old, new)| old.1 != new.1);
            gained += self.occupancy[rank]
                * changes.map(|((y, old), new)| (old - new.1) * cost(y)).sum::<f64>();
            if rows.overwrite(rank, row.iter().copied()) {
                resolvent.set_row(
                    rank,
                    row.iter().map(|&(y, rate)| (survey.rank_or_closed(y as usize), rate)),
                );
            }
            survey.runtime.spend(READING_WORK * (1 + row.len()))?;
        }
        Ok(chain.in_answer(gained * chain.duration))
    }

    /// By rank: the values under this process's `rows`, which the `resolvent` holds.
    fn values(
        &self,
        survey: &Survey,
        rows: &Rows<f64>,
        resolvent: &mut Resolvent,
    ) -> Halting<Vec<f64>> {
        let chain = survey.chain;
        let mean = (self.size / chain.in_answer(1.0)).max(LEAST_MEAN);
        let accuracy = chain.duration / (VALUE_ERROR * mean);
        let weights = resolvent.placed(|rank| accuracy * self.occupancy.get(rank).unwrap_or(&0.0));
        let incomes = resolvent.placed(|rank| survey.income(rows, rank, |term| term));
        let values =
            resolvent.solutions(1.0 / chain.duration, weights, Norm::Sum).solve(&incomes, None)?;
        Ok((0..self.occupancy.len()).map(|rank| values[resolvent.place(rank)]).collect())
    }
}

/// The rows that favour the moves back to likelier states.
fn homing_rows(survey: &Survey) -> Halting<Rows<f64>> {
    let (mut rows, mut scratch) = (Rows::empty(), Scratch::default());
    for (rank, &x) in survey.opened().iter().enumerate() {
        let cost = |y: usize| if survey.rank_or_closed(y) < rank { OUTWARD } else { -OUTWARD };
        survey.chain.least_row(x as usize, cost, &mut scratch, |y, rate| rows.push(y as u32, rate));
        rows.end_row();
        survey.runtime.spend(READING_WORK * (1 + rows.row(rank).0.len()))?;
    }
    Ok(rows)
}
