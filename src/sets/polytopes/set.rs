//! The set itself, and how constraints become inequalities.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use dashu_ratio::RBig;

use super::constrained_row::ConstrainedRow;
use super::program::{Inequality, Program, exact};
use super::simplex::Cache;
use crate::error::{Error, ErrorKind, Result, check_finite};
use crate::numeric::Lanes;
use crate::sets::estimate::Estimate;
use crate::sets::input::{OperatorInput, Request};
use crate::sets::intervals::Intervals;
use crate::sets::last_bits::Wanted;
use crate::sets::row_set::{RowSet, block_by_rows, least_by_minimising};
use crate::sets::speed::CORNER_CACHE;
use crate::sets::time::Time;
use crate::sets::total::ANY_TOTAL;

/// The most numbers in the simplex table of one row. A few such tables take some gigabytes.
const LARGEST_TABLE: usize = 10_000_000;

/// The condition that a weighted sum of one row's entries is at most `bound`.
#[derive(Debug, Clone, PartialEq)]
pub struct Constraint {
    /// The state whose row is constrained.
    pub state: usize,
    /// Targets with their weights. In continuous time the state's own entry is minus its exit rate.
    pub weights: Vec<(usize, f64)>,
    /// The most that the sum can be.
    pub bound: f64,
}

/// Matrices whose rows lie in polytopes.
pub struct Polytopes {
    base: Intervals,
    constrained: BTreeMap<usize, ConstrainedRow>,
    cache: Cache,
}

impl Polytopes {
    /// Cuts `base` by `constraints`. A state left without a row is an error, and so is a
    /// constraint on a row with an entry that may go [anywhere](crate::ANYWHERE).
    pub fn new(base: Intervals, constraints: &[Constraint]) -> Result<Self> {
        let mut by_state: BTreeMap<usize, Vec<Inequality>> = BTreeMap::new();
        for constraint in constraints {
            by_state.entry(constraint.state).or_default().push(inequality(&base, constraint)?);
        }
        let mut constrained = BTreeMap::new();
        for (state, mut inequalities) in by_state {
            let intervals: Vec<_> =
                base.rows.iter(state).map(|(_, ends)| ends.map(exact)).collect();
            let [least, most] = base.total(state);
            if [least, most] != ANY_TOTAL {
                let [weights, sizes] = [RBig::ONE, RBig::ZERO].map(|n| vec![n; intervals.len()]);
                inequalities.push(Inequality { weights, sizes, bound: most, least: Some(least) });
            }
            check_size(intervals.len(), inequalities.len())
                .map_err(|error| error.in_state(state))?;
            let problem = "no row meets both its intervals and its constraints; relax one";
            let row = ConstrainedRow::new(base.time(), Program { intervals, inequalities });
            let row =
                row.ok_or_else(|| Error::new(ErrorKind::EmptySet, problem).in_state(state))?;
            // A precise row of probabilities has nothing to cut. If it was divided by its sum, it
            // has no roundings left for widening either.
            let is_divided = base.time() == Time::Discrete
                && [least, most] == ANY_TOTAL
                && base.targets(state).len() > 1;
            if !is_divided {
                constrained.insert(state, row);
            }
        }
        Ok(Self { base, constrained, cache: Cache::with_room(CORNER_CACHE) })
    }
}

impl fmt::Debug for Polytopes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Polytopes"))
            .field("base", &self.base)
            .field("constrained_states", &self.constrained.keys())
            .finish_non_exhaustive()
    }
}

fn check_size(entries: usize, inequalities: usize) -> Result<()> {
    if inequalities * (entries + inequalities) <= LARGEST_TABLE {
        return Ok(());
    }
    let problem = format!(
        "{inequalities} constraints on {entries} transitions need a table past the limit of \
         {LARGEST_TABLE} numbers; drop those that the others imply"
    );
    Err(Error::new(ErrorKind::TooLarge, problem))
}

/// The `constraint` on the entries of its row, among which a continuous diagonal is not.
fn inequality(base: &Intervals, constraint: &Constraint) -> Result<Inequality> {
    let Constraint { state, ref weights, bound } = *constraint;
    let states = base.states();
    if state >= states || weights.iter().any(|entry| entry.0 >= states) {
        return Err(Error::new(
            ErrorKind::Mismatch,
            format!("a constraint names a state past the last of {states}"),
        ));
    }
    let fault = |error: Error| error.in_state(state);
    if base.targets(state).contains(&(states as u32)) {
        let problem = "some of its mass may go anywhere, which a constraint can't weigh; name \
                       every target of a constrained row";
        return Err(fault(Error::new(ErrorKind::Unsupported, problem)));
    }
    check_finite("bound of a constraint", bound).map_err(fault)?;
    let mut by_target: HashMap<usize, RBig> = HashMap::new();
    for &(target, weight) in weights {
        check_finite("weight in a constraint", weight).map_err(fault)?;
        *by_target.entry(target).or_default() += exact(weight);
    }
    let weight = |y: usize| by_target.get(&y).cloned().unwrap_or_default();
    let diagonal = if base.time() == Time::Continuous { weight(state) } else { RBig::ZERO };
    let less_diagonal = |&y: &u32| {
        let own = weight(y as usize);
        // The difference keeps the rounding of both numbers, unless they are the same number.
        let size = own.clone() * own.sign() + diagonal.clone() * diagonal.sign();
        let size = if own == diagonal { RBig::ZERO } else { size };
        (own - &diagonal, size)
    };
    let (weights, sizes) = base.targets(state).iter().map(less_diagonal).unzip();
    Ok(Inequality { weights, sizes, bound, least: None })
}

impl RowSet for Polytopes {
    fn time(&self) -> Time {
        self.base.time()
    }

    fn states(&self) -> usize {
        self.base.states()
    }

    fn targets(&self, state: usize) -> &[u32] {
        self.base.targets(state)
    }

    fn minimise(&self, state: usize, costs: &[f64], row: &mut [f64]) -> Estimate {
        self.minimise_for(Wanted::Row, state, costs, row)
    }

    fn minimise_for(
        &self,
        wanted: Wanted,
        state: usize,
        costs: &[f64],
        row: &mut [f64],
    ) -> Estimate {
        match self.constrained.get(&state) {
            Some(constrained) => constrained.minimise(wanted, costs, row, &self.cache),
            None => self.base.minimise_for(wanted, state, costs, row),
        }
    }

    fn is_precise(&self) -> bool {
        self.base.is_precise()
    }

    fn hinted_rows(&self) -> usize {
        self.base.hinted_rows()
    }

    fn apply_block(&self, input: &OperatorInput, first: usize, out: &mut [Lanes]) {
        self.base.apply_block(input, first, out);
        for (&state, _) in self.constrained.range(first..first + out.len()) {
            block_by_rows(self, input, state, &mut out[state - first..][..1]);
        }
    }

    fn least_in_lanes(&self, state: usize, costs: &[Lanes], least: &mut [Lanes], request: Request) {
        if self.constrained.contains_key(&state) {
            least_by_minimising(self, state, costs, least, request);
        } else {
            self.base.least_in_lanes(state, costs, least, request);
        }
    }
}
