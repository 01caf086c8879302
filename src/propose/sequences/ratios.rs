//! The least ratio of two probabilities in a row, and the work that such ratios may take.

use crate::certify::sequences::{MoveTable, Pair};
use crate::model::Model;
use crate::sets::Scratch;

/// The work on a row's ratios grows with the cube of its length, so longer rows go without.
const LONGEST_ROW: usize = 32;

/// Dinkelbach's method goes from corner to corner, and seldom takes more than three steps.
const MOST_STEPS: usize = 50;

/// How far below the least ratio a proof is tried, relative to it, until one is found.
const MARGINS: [f64; 3] = [1e-13, 1e-11, 1e-9];

/// The work, in transitions, for all the posteriors that give ratios across gaps. It is about a
/// tenth of a second.
const POSTERIOR_WORK: usize = 20_000_000;

/// One evaluation of a small chain costs about as much as so many more transitions.
const EVALUATION_WORK: usize = 20;

/// A posterior takes at least as long as so many evaluations.
const FEWEST_EVALUATIONS: usize = 50;

/// Has each least ratio proved in the row `source` of `table`, which is one step of `model` from
/// `state`. Returns whether that was done.
pub(crate) fn sharpen_step(
    table: &mut MoveTable,
    source: usize,
    model: &Model,
    state: usize,
) -> bool {
    let targets: Vec<usize> = table.targets(source).iter().map(|&y| y as usize).collect();
    if targets.len() > LONGEST_ROW {
        return false;
    }
    let mut is_done = true;
    for &candidate in &targets {
        for &rival in targets.iter().filter(|&&x| x != candidate && x != model.states) {
            let pair = Pair { candidate, rival };
            if let Some(ratio) = least_ratio(model, state, pair) {
                let prove = |margin| {
                    table.prove_ratio(source, pair, ratio * (1.0 - margin), (model, state))
                };
                is_done &= MARGINS.into_iter().any(prove);
            }
        }
    }
    is_done
}

/// By Dinkelbach's method. `None` if the quotient of the two bounds is already that ratio.
fn least_ratio(model: &Model, state: usize, pair: Pair) -> Option<f64> {
    let (set, anywhere) = (&*model.set, model.states);
    let mut scratch = Scratch::default();
    let is_candidate = |y: usize| y == pair.candidate || y == anywhere;
    let ratio_of = |row: &[f64]| {
        let entries = || set.targets(state).iter().zip(row);
        let rival: f64 = entries().filter(|e| *e.0 as usize == pair.rival).map(|e| e.1).sum();
        rival / entries().filter(|e| is_candidate(*e.0 as usize)).map(|e| e.1).sum::<f64>()
    };
    let least = scratch.minimise(set, state, |y| f64::from(y == pair.rival)).value;
    let most = -scratch.minimise(set, state, |y| -f64::from(is_candidate(y))).value;
    let mut ratio = ratio_of(&scratch.row);
    for _ in 0..MOST_STEPS {
        if !ratio.is_finite() || ratio * (1.0 - MARGINS[0]) <= least / most {
            return None;
        }
        // The margin keeps a row that gives the two nothing from tying with a better one.
        scratch.minimise(set, state, pair.costs(ratio * (1.0 - MARGINS[0]), anywhere));
        match ratio_of(&scratch.row) {
            lower if lower < ratio => ratio = lower,
            _ => break,
        }
    }
    Some(ratio)
}

/// What is left for the posteriors that give ratios across gaps.
pub(crate) struct RatioBudget {
    evaluations: usize,
}

impl RatioBudget {
    /// For a chain with `size` states and transitions.
    pub fn new(size: usize) -> Self {
        Self { evaluations: POSTERIOR_WORK / (size + EVALUATION_WORK) }
    }

    /// Whether so many `posteriors` may fit.
    pub fn allows(&self, posteriors: usize) -> bool {
        posteriors.saturating_mul(FEWEST_EVALUATIONS) <= self.evaluations
    }

    /// The evaluations that the next posterior may take. One that never converges leaves some for the others.
    pub fn share(&self) -> u64 {
        (self.evaluations / 2).max(FEWEST_EVALUATIONS) as u64
    }

    /// Accounts for one posterior.
    pub fn spend(&mut self, evaluations: u64) {
        let spent = usize::try_from(evaluations).unwrap_or(usize::MAX).max(FEWEST_EVALUATIONS);
        self.evaluations = self.evaluations.saturating_sub(spent);
    }
}
