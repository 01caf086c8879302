//! What the steps have cost beside what their defects suggested, which shows a focus to be wrong.
//!
//! A straight line overstates an error that moves slowly from state to state, and does so again at
//! every step. The process may also go where the occupancy doesn't expect it. Either way the carried
//! errors grow by themselves.

/// They do so if they come to this many times what the defects suggest.
const SURPRISE: f64 = 4.0;

/// A costly step is held against the focus once all have cost this many times what was expected.
const HABIT: f64 = 2.0;

/// The focus has failed once more attempts than this have cost too much by surprise.
const MOST_SURPRISES: usize = 10;

/// A smaller cost is no reason to look at the occupancy again.
const NOTICEABLE_COST: f64 = 0.1;

/// One attempt's cost, and what was expected of it. Both are multiples of its allowed error.
#[derive(Clone, Copy)]
pub(super) struct Charge {
    pub cost: f64,
    pub expected: f64,
}

impl Charge {
    pub fn is_surprising(self) -> bool {
        self.cost > (SURPRISE * self.expected).max(NOTICEABLE_COST)
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// The relative error that the steps have added, and that which was expected.
    pub spent: f64,
    expected: f64,
    surprises: usize,
}

impl Ledger {
    /// Enters a step that was `allowed` this relative error.
    pub fn note_step(&mut self, charge: Charge, allowed: f64) {
        self.spent += charge.cost * allowed;
        self.expected += charge.expected * allowed;
        let is_habit = self.spent > HABIT * self.expected;
        self.surprises += usize::from(is_habit && charge.cost > 1.0 && charge.is_surprising());
    }

    /// Enters an attempt that failed, with this `expected` multiple of its allowed error.
    pub fn note_failure(&mut self, expected: f64) {
        self.surprises += usize::from(SURPRISE * expected < 1.0);
    }

    /// Whether errors have grown by themselves, where all steps are `allowed` this much.
    pub fn shows_growth(&self, allowed: f64) -> bool {
        self.surprises > MOST_SURPRISES || self.spent > allowed.max(SURPRISE * self.expected)
    }
}
