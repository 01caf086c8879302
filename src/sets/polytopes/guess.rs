//! The simplex method in floating point. What it finds is only a guess.

use crate::runtime::checkpoint;

/// A slope below this fraction of the largest cost is left to the exact walk.
const LEAST_SLOPE: f64 = 1e-12;

/// A smaller entry of the table may be a 0 with rounding errors, and is no pivot.
const LEAST_PIVOT: f64 = 1e-11;

/// A walk that takes more steps than this for each variable is going round in circles.
const MOST_STEPS_PER_VARIABLE: usize = 4;

/// Where a variable is at a corner.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Low,
    High,
    Basic,
}

/// A corner and its [table](super::table::Table), rounded.
#[derive(Clone)]
pub(super) struct RoughCorner {
    pub statuses: Vec<Status>,
    /// How far each variable can fall, and how far it can rise.
    pub room: Vec<[f64; 2]>,
    pub basic: Vec<usize>,
    /// The rows, end to end.
    pub table: Vec<f64>,
    /// The reduced cost of each variable.
    pub slopes: Vec<f64>,
}

impl RoughCorner {
    /// Each basic variable, with its row of the table.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.basic.iter().copied().zip(self.table.chunks(self.statuses.len()))
    }

    /// A corner that is probably least, by always taking the steepest edge.
    pub fn least(mut self, costs: &[f64]) -> Self {
        let variables = self.statuses.len();
        let least_slope = LEAST_SLOPE * costs.iter().fold(0.0, |most, cost| cost.abs().max(most));
        let mut slopes = costs.to_vec();
        slopes.resize(variables, 0.0);
        for (basic, row) in self.rows() {
            eliminate(&mut slopes, row, basic);
        }
        for _ in 0..MOST_STEPS_PER_VARIABLE * variables {
            checkpoint(self.table.len());
            let Some(entering) = self.steepest(&slopes, least_slope) else { break };
            if let Some(leaving) = self.follow(entering) {
                eliminate(&mut slopes, &self.pivot(leaving, entering), entering);
            }
        }
        Self { slopes, ..self }
    }

    fn steepest(&self, slopes: &[f64], least_slope: f64) -> Option<usize> {
        let mut steepest = (None, least_slope);
        for (j, &slope) in slopes.iter().enumerate() {
            let can_descend = self.room[j][usize::from(slope < 0.0)] > 0.0;
            if slope.abs() > steepest.1 && self.statuses[j] != Status::Basic && can_descend {
                steepest = (Some(j), slope.abs());
            }
        }
        steepest.0
    }

    /// Moves `entering` until a variable meets a limit. Returns that one's row, if it is basic.
    fn follow(&mut self, entering: usize) -> Option<usize> {
        let sign = if self.statuses[entering] == Status::Low { 1.0 } else { -1.0 };
        let speeds = (self.table.chunks(self.statuses.len()).zip(&self.basic).enumerate())
            .map(|(i, (row, &basic))| (Some(i), basic, -sign * row[entering]));
        let own = (None, entering, sign);
        let distance = |&(_, variable, speed): &(Option<usize>, usize, f64)| {
            self.room[variable][usize::from(speed > 0.0)].max(0.0) / speed.abs()
        };
        let first @ (leaving, stopped, speed) = (speeds.clone())
            .filter(|&(_, _, speed)| speed.abs() > LEAST_PIVOT)
            .fold(own, |first, next| if distance(&next) < distance(&first) { next } else { first });
        let distance = distance(&first);
        for (_, variable, speed) in speeds.chain([own]) {
            self.room[variable][0] += speed * distance;
            self.room[variable][1] -= speed * distance;
        }
        self.room[stopped][usize::from(speed > 0.0)] = 0.0;
        self.statuses[entering] = Status::Basic;
        self.statuses[stopped] = if speed > 0.0 { Status::High } else { Status::Low };
        leaving
    }

    /// Returns the new row of `entering`.
    fn pivot(&mut self, leaving: usize, entering: usize) -> Vec<f64> {
        let variables = self.statuses.len();
        let row = &self.table[leaving * variables..][..variables];
        let unit: Vec<f64> = row.iter().map(|entry| entry / row[entering]).collect();
        self.table.chunks_mut(variables).for_each(|row| eliminate(row, &unit, entering));
        self.table[leaving * variables..][..variables].copy_from_slice(&unit);
        self.basic[leaving] = entering;
        unit
    }
}

/// Makes `row` 0 at `variable`, with a multiple of `unit`, which is 1 there.
fn eliminate(row: &mut [f64], unit: &[f64], variable: usize) {
    let multiple = row[variable];
    row.iter_mut().zip(unit).for_each(|(entry, unit)| *entry -= multiple * unit);
}
