//! Whether to eliminate, in which order and by which kernel. Counts decide, never the clock.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::elimination::{Factors, FillIn};
use super::frontal::{FrontalFactors, Structure};
use super::ordering::{self, Search};
use super::system::LinearSystem;
use crate::numeric::DoubleDouble;
use crate::runtime::{Halting, Runtime};

/// Roughly the nanoseconds for a unit of work in elimination by rows, for storing an entry of its
/// factors, and for using that entry in a solution.
const ROW_WORK: f64 = 3.0;
const ROW_STORING: f64 = 20.0;
const ROW_SOLVING: f64 = 4.0;

/// The same for a multiplication in a front, and for an entry of the factors of fronts.
const FRONT_MULTIPLICATION: f64 = 0.1;
const FRONT_STORING: f64 = 8.0;
const FRONT_SOLVING: f64 = 1.5;

/// Roughly the nanoseconds for each entry of the system in one pass of an iterative method.
const PASS: f64 = 4.0;

/// Such a method takes about this many passes on a well-mixed chain, and this many more for each
/// jump that it takes to cross the chain.
const FEWEST_PASSES: f64 = 30.0;
const PASSES_PER_JUMP: f64 = 1.0;

/// So many nanoseconds are over in a moment, however small the system.
const MOMENT: f64 = 1.5e6;

/// The nanoseconds after which elimination is no use even as a last resort.
const LONGEST: f64 = 1e11;

/// The most entries that factors may have, which is 2 GB.
const MOST_STORED: usize = 250_000_000;

/// The work, per entry, up to which the states' own order is good enough, as it is for a queue.
const WORK_IN_OWN_ORDER: usize = 4;

/// An order is kept until it takes this many times the work that it last took.
const MOST_GROWTH: usize = 2;

/// How an earlier system was eliminated.
#[derive(Clone)]
pub(crate) enum EliminationPlan {
    Rows { order: Vec<u32>, work: usize },
    Fronts(Arc<Structure>),
}

/// The complete factors of a system.
pub(super) enum Direct {
    /// For chains that fill in little. Rows follow each transition in its own direction only.
    Rows(Factors),
    Fronts(FrontalFactors),
}

impl Direct {
    /// `None` if an iterative method is likely to be faster.
    pub fn if_faster(system: &LinearSystem, runtime: &Runtime) -> Halting<Option<Self>> {
        let own_order = (0..system.exits.len() as u32).collect();
        let limit = WORK_IN_OWN_ORDER * system.size();
        if let Some(direct) = Self::by_rows(system, own_order, limit, runtime)? {
            return Ok(Some(direct));
        }
        let search = Search::new(&system.rates, runtime)?;
        let passes = FEWEST_PASSES + PASSES_PER_JUMP * search.depth as f64;
        let time = time_of_passes(passes, system).min(LONGEST);
        if let Some(direct) = Self::by_fronts_within(time, system, &search, runtime)? {
            return Ok(Some(direct));
        }
        // Fronts treat each transition as going both ways, which is far off where few do.
        let Some(order) = ordering::successors_first(&system.rates, runtime)? else {
            return Ok(None);
        };
        let limit = time_of_passes(FEWEST_PASSES, system) / ROW_WORK;
        Self::by_rows(system, order, limit as usize, runtime)
    }

    /// `None` only if it would take too much time or memory even as a last resort.
    pub fn if_feasible(system: &LinearSystem, runtime: &Runtime) -> Halting<Option<Self>> {
        Self::by_fronts_within(LONGEST, system, &Search::new(&system.rates, runtime)?, runtime)
    }

    /// Follows the `plan` of an earlier system if that suits this one, and otherwise decides anew.
    pub fn following(
        plan: &EliminationPlan,
        system: &LinearSystem,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let direct = match plan {
            EliminationPlan::Rows { order, work } => {
                let limit = (MOST_GROWTH * work).max(WORK_IN_OWN_ORDER * system.size());
                Self::by_rows(system, order.clone(), limit, runtime)?
            }
            EliminationPlan::Fronts(structure) => {
                match FrontalFactors::new(system, structure.clone(), runtime)? {
                    Some(factors) => Some(Self::Fronts(factors)),
                    None => {
                        let most_stored = MOST_STORED.min(MOST_GROWTH * structure.stored);
                        Self::by_fronts(system, structure.order.clone(), most_stored, runtime)?
                    }
                }
            }
        };
        if direct.is_some() { Ok(direct) } else { Self::if_faster(system, runtime) }
    }

    fn by_rows(
        system: &LinearSystem,
        order: Vec<u32>,
        most_work: usize,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        Ok(Factors::new(system, order, FillIn::Keep, most_work, runtime)?.map(Self::Rows))
    }

    /// `None` if the multiplications would take longer than `time`.
    fn by_fronts_within(
        time: f64,
        system: &LinearSystem,
        search: &Search,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let per_entry = time / FRONT_MULTIPLICATION / system.size() as f64;
        match ordering::minimum_degree(&system.rates, search, per_entry, runtime)? {
            Some(order) => Self::by_fronts(system, order, MOST_STORED, runtime),
            None => Ok(None),
        }
    }

    fn by_fronts(
        system: &LinearSystem,
        order: Vec<u32>,
        most_stored: usize,
        runtime: &Runtime,
    ) -> Halting<Option<Self>> {
        let Some(structure) = Structure::new(&system.rates, order, most_stored, runtime)? else {
            return Ok(None);
        };
        Ok(FrontalFactors::new(system, structure.into(), runtime)?.map(Self::Fronts))
    }

    pub fn plan(&self) -> EliminationPlan {
        match self {
            Self::Rows(factors) => {
                EliminationPlan::Rows { order: factors.order.clone(), work: factors.work }
            }
            Self::Fronts(factors) => EliminationPlan::Fronts(factors.structure.clone()),
        }
    }

    /// Whether every state exits in the end.
    pub fn is_regular(&self) -> bool {
        match self {
            Self::Rows(factors) => factors.is_regular(),
            Self::Fronts(factors) => factors.is_regular,
        }
    }

    pub fn solve(&self, b: &[f64], runtime: &Runtime) -> Halting<Vec<DoubleDouble>> {
        runtime.spend((self.solution_time() / ROW_SOLVING) as usize)?;
        Ok(match self {
            Self::Rows(factors) => factors.solve_accurately(b),
            Self::Fronts(factors) => factors.solve_accurately(b),
        })
    }

    /// Whether it took no longer than an iterative method does at its best.
    pub fn is_cheap(&self, system: &LinearSystem) -> bool {
        self.factorisation_time() <= time_of_passes(FEWEST_PASSES, system)
    }

    /// Roughly, in nanoseconds.
    pub fn factorisation_time(&self) -> f64 {
        match self {
            Self::Rows(factors) => time_by_rows(factors),
            Self::Fronts(FrontalFactors { structure, .. }) => {
                FRONT_MULTIPLICATION * structure.multiplications
                    + FRONT_STORING * structure.stored as f64
            }
        }
    }

    /// Roughly, in nanoseconds.
    pub fn solution_time(&self) -> f64 {
        match self {
            Self::Rows(factors) => ROW_SOLVING * factors.size() as f64,
            Self::Fronts(factors) => FRONT_SOLVING * factors.structure.stored as f64,
        }
    }
}

/// Roughly the nanoseconds that it took to make the `factors`.
fn time_by_rows(factors: &Factors) -> f64 {
    ROW_WORK * factors.work as f64 + ROW_STORING * factors.size() as f64
}

/// Roughly the nanoseconds for so many `passes` of an iterative method, and a moment more.
fn time_of_passes(passes: f64, system: &LinearSystem) -> f64 {
    passes * PASS * system.size() as f64 + MOMENT
}
