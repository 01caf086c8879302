//! One row's polytope, as given and [widened](crate::sets::last_bits).

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use dashu_ratio::RBig;

use super::program::{Program, exact};
use super::simplex::{Cache, Corner};
use super::verified::EnclosedProgram;
use super::walks::Walks;
use crate::sets::estimate::Estimate;
use crate::sets::last_bits::Wanted;
use crate::sets::time::Time;

/// The fraction of its sensitivity, which is to four roundings, that an entry can owe to the
/// rounding of the given numbers: just under one rounding.
const OWED_TO_ROUNDING: f64 = 0.2;

pub(super) struct ConstrainedRow {
    time: Time,
    program: Program,
    /// `None` if the given numbers conflict, but only by rounding.
    given: Option<Polytope>,
    /// Its numbers are long and most rows never need it, so it is formed on first use.
    widened: OnceLock<Polytope>,
    /// Only a long row needs it.
    enclosed: OnceLock<EnclosedProgram>,
}

impl ConstrainedRow {
    /// `None` if not even the widened program holds a row.
    pub fn new(time: Time, program: Program) -> Option<Self> {
        let given = Polytope::new(program.clone());
        let is_feasible = given.is_some() || Polytope::new(program.widened()).is_some();
        let (widened, enclosed) = Default::default();
        is_feasible.then_some(Self { time, program, given, widened, enclosed })
    }

    /// At a least corner of the given polytope, the value is a constant plus a term for each
    /// variable outside the basis, which is least at that variable's limit. So widening the limits
    /// lowers the least value by at most the sum of `|cost| * sensitivity` over the entries.
    ///
    /// Only faint entries are ever closed, so a corner without one is in the widened polytope.
    pub fn minimise(
        &self,
        wanted: Wanted,
        costs: &[f64],
        row: &mut [f64],
        cache: &Cache,
    ) -> Estimate {
        if matches!(wanted, Wanted::Value)
            && let Some(estimate) = self.verified(costs, row)
        {
            return estimate;
        }
        let read_given = |corner: &Corner| {
            row.copy_from_slice(&corner.row);
            // An entry of infinite cost is held at 0, even where it is basic.
            let terms = corner.sensitivity.iter().zip(costs).filter(|(_, cost)| cost.is_finite());
            let gap = Estimate::of_terms(terms.map(|(&distance, cost)| (distance, cost.abs())));
            let widening_error = gap.value + gap.error;
            let estimate = wanted.with_gap(Estimate::dot(row, costs), widening_error, row.len());
            estimate.filter(|_| !corner.has_faint_entry)
        };
        let given = self.given.as_ref().and_then(|given| given.least(costs, cache, read_given));
        if let Some(estimate) = given.flatten() {
            return estimate;
        }
        let widened = self.widened.get_or_init(|| self.widen());
        if widened.least(costs, cache, |corner| row.copy_from_slice(&corner.row)).is_none() {
            // Every row meets an infinite cost.
            row.copy_from_slice(&widened.walks.first.row);
        }
        Estimate::dot(row, costs)
    }

    /// The least value of a long row, if floats prove it.
    fn verified(&self, costs: &[f64], row: &mut [f64]) -> Option<Estimate> {
        let given = self.given.as_ref().filter(|_| costs.iter().all(|cost| cost.is_finite()))?;
        let guess = given.walks.guess(costs)?;
        self.enclosed.get_or_init(|| EnclosedProgram::new(&self.program)).least(&guess, costs, row)
    }

    /// The widened polytope, without the entries that only widening would open. If a constraint
    /// needs one of those, they all stay.
    fn widen(&self) -> Polytope {
        let mut closed = self.program.widened();
        for entry in self.entries_without_room() {
            closed.intervals[entry][1] = RBig::ZERO;
        }
        let widened = Polytope::new(closed).or_else(|| Polytope::new(self.program.widened()));
        widened.expect("the widened program was found feasible")
    }

    /// The optional entries whose greatest mass in the widened polytope is due to widening alone.
    fn entries_without_room(&self) -> Vec<usize> {
        let intervals = &self.program.intervals;
        let faint = self.program.faint();
        let mut doubtful: Vec<usize> = (0..intervals.len())
            .filter(|&i| intervals[i][0].is_zero() && !intervals[i][1].is_zero())
            .collect();
        // An entry's own high end must not hide that the rest of the row leaves it no room.
        let mut probe = self.program.widened();
        for &i in &doubtful {
            probe.intervals[i][1] = exact(faint).max(probe.intervals[i][1].clone());
        }
        let walks = Walks::new(probe.first_corner().expect("it holds the widened rows"));
        let no_cache = Cache::with_room(0);
        let mut found = Vec::new();
        while let Some(entry) = doubtful.pop() {
            let mut costs = vec![0.0; intervals.len()];
            costs[entry] = -1.0;
            let is_rounding = walks.minimise(&costs, &no_cache, |corner| {
                doubtful.retain(|&other| corner.row[other] < faint);
                let sensitivity = corner.sensitivity_of(entry, &probe.relaxations(&corner.row));
                let mass = corner.row[entry];
                mass < faint && mass < sensitivity * (1.0 + OWED_TO_ROUNDING)
            });
            // For a rate, any room that the given numbers leave is real.
            let has_real_room = |given: &Polytope| {
                self.time == Time::Continuous
                    && given.walks.minimise(&costs, &no_cache, |corner| corner.row[entry] > 0.0)
            };
            if is_rounding && !self.given.as_ref().is_some_and(has_real_room) {
                found.push(entry);
            }
        }
        found
    }
}

/// A feasible program, with the corners from which walks start.
struct Polytope {
    program: Program,
    walks: Walks,
    /// A starting corner, if there is one, for each set of entries that must be 0.
    faces: Mutex<HashMap<Vec<bool>, Option<Arc<Walks>>>>,
}

impl Polytope {
    fn new(program: Program) -> Option<Self> {
        let walks = Walks::new(program.first_corner()?);
        Some(Self { program, walks, faces: Mutex::default() })
    }

    /// Reads a least corner among those that give no mass to an infinite cost, if there is one.
    fn least<R>(&self, costs: &[f64], cache: &Cache, read: impl FnOnce(&Corner) -> R) -> Option<R> {
        if costs.iter().all(|cost| cost.is_finite()) {
            return Some(self.walks.minimise(costs, cache, read));
        }
        let banned = costs.iter().map(|cost| !cost.is_finite()).collect();
        let face = (self.faces.lock().unwrap_or_else(PoisonError::into_inner))
            .entry(banned)
            .or_insert_with_key(|banned| {
                self.program.corner_without(banned).map(Walks::new).map(Arc::new)
            })
            .clone()?;
        let finite: Vec<f64> = costs.iter().map(|&c| if c.is_finite() { c } else { 0.0 }).collect();
        Some(face.minimise(&finite, cache, read))
    }
}
