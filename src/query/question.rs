//! What a query asks, apart from when: a terminal value or rewards, and where the process stops.
//!
//! Each stage of a timeline may define these in its own way.

use std::sync::Arc;

use crate::model::{Dynamics, JumpRewards, Model, Moment};
use crate::numeric::Enclosure;

/// What is asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The expectation of a terminal value. At infinity it is the limit.
    Expectation,
    /// The probability of stopping in the target.
    HittingProbability,
    /// The sum of the rewards.
    Total,
    /// The sum of the rewards, divided by the time.
    Average,
}

/// What holds during one stage.
#[derive(Clone)]
pub(crate) struct Definition {
    pub payment: Payment,
    /// Where the process stops, if the query names such states. The rewards there are 0.
    pub stopped: Option<Vec<bool>>,
}

/// What a path is worth.
#[derive(Clone)]
pub(crate) enum Payment {
    /// A function of its last state. For a hitting probability it is 1 on the target, else 0.
    Terminal(Vec<f64>),
    /// A reward for each unit of time in each state, and perhaps one for each jump.
    Running { rates: Vec<f64>, jumps: Option<Arc<JumpRewards>> },
}

/// Why a process stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// In a state to avoid, or one where rewards end.
    Ended,
    Reached,
}

impl Definition {
    /// The terminal value `f`, without stops.
    pub fn of_terminal(f: &[f64]) -> Self {
        Self { payment: Payment::Terminal(f.to_vec()), stopped: None }
    }

    pub fn terminal(&self) -> Option<&[f64]> {
        match &self.payment {
            Payment::Terminal(values) => Some(values),
            Payment::Running { .. } => None,
        }
    }

    pub fn rewards(&self) -> Option<&[f64]> {
        match &self.payment {
            Payment::Terminal(_) => None,
            Payment::Running { rates, .. } => Some(rates),
        }
    }

    pub fn jump_rewards(&self) -> Option<&JumpRewards> {
        match &self.payment {
            Payment::Terminal(_) => None,
            Payment::Running { jumps, .. } => jumps.as_deref(),
        }
    }

    /// The terminal value, or else the rewards.
    pub fn values(&self) -> &[f64] {
        let (Payment::Terminal(values) | Payment::Running { rates: values, .. }) = &self.payment;
        values
    }

    pub fn is_stopped(&self, state: usize) -> bool {
        self.stopped.as_ref().is_some_and(|stopped| stopped[state])
    }

    /// The same on the distinct `states` alone, numbered in that order.
    pub fn among(&self, states: &[u32]) -> Self {
        fn own<T: Copy>(all: &[T], states: &[u32]) -> Vec<T> {
            states.iter().map(|&x| all[x as usize]).collect()
        }
        let payment = match &self.payment {
            Payment::Terminal(values) => Payment::Terminal(own(values, states)),
            Payment::Running { rates, jumps } => Payment::Running {
                rates: own(rates, states),
                jumps: jumps.as_ref().map(|jumps| Arc::new(jumps.among(states))),
            },
        };
        Self { payment, stopped: self.stopped.as_ref().map(|stopped| own(stopped, states)) }
    }

    /// What stopping in `state` comes to.
    pub fn outcome(&self, state: usize) -> Outcome {
        match self.terminal() {
            Some(values) if values[state] > 0.0 => Outcome::Reached,
            _ => Outcome::Ended,
        }
    }

    /// Each state where the process stops, and why.
    pub fn stops(&self) -> impl Iterator<Item = (usize, Outcome)> {
        let flags = self.stopped.iter().flatten().enumerate();
        flags.filter(|(_, stops)| **stops).map(|(x, _)| (x, self.outcome(x)))
    }
}

/// The index of the definition that a stage uses.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub usual: usize,
    /// A jump that opens the first cycle, or closes the last, has other neighbours there.
    pub exception: Option<Exception>,
}

/// The one cycle in which a stage uses another definition.
#[derive(Clone, Copy)]
pub(crate) struct Exception {
    pub cycle: usize,
    pub definition: usize,
}

impl Usage {
    pub fn always(usual: usize) -> Self {
        Self { usual, exception: None }
    }
}

/// A query that has been checked against a timeline, apart from its times.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub kind: Kind,
    /// At least one. All have the payment that goes with the kind.
    pub definitions: &'a [Definition],
    /// For each stage and then for the very end; `None` if all use the first definition.
    pub usages: Option<&'a [Usage]>,
    /// The rate at which a total is discounted; 0 for the other kinds.
    pub discount: f64,
    /// Where the stops differ between stages, the value of each [`Outcome`]. Otherwise a stopped
    /// process stays in its state for good, and simply keeps that state's value.
    pub payoffs: Option<[Enclosure; 2]>,
    /// Whether the rewards count.
    pub earns: bool,
}

/// What a [`Question`] borrows.
#[derive(Clone)]
pub(crate) struct OwnedQuestion {
    pub kind: Kind,
    pub definitions: Vec<Definition>,
    pub usages: Option<Vec<Usage>>,
    pub discount: f64,
    pub payoffs: Option<[Enclosure; 2]>,
}

impl OwnedQuestion {
    /// The question with one `definition` for all stages, and no discount.
    pub fn uniform(kind: Kind, definition: Definition) -> Self {
        Self { kind, definitions: vec![definition], usages: None, discount: 0.0, payoffs: None }
    }

    /// The expectation of `f`, whatever the stage.
    pub fn terminal(f: &[f64]) -> Self {
        Self::uniform(Kind::Expectation, Definition::of_terminal(f))
    }

    pub fn question(&self) -> Question<'_> {
        Question {
            kind: self.kind,
            definitions: &self.definitions,
            usages: self.usages.as_deref(),
            discount: self.discount,
            payoffs: self.payoffs,
            earns: true,
        }
    }
}

impl<'a> Question<'a> {
    pub fn has_stops(&self) -> bool {
        self.definitions.iter().any(|definition| definition.stopped.is_some())
    }

    /// Whether the process stops in `state` whatever the stage.
    pub fn always_stops(&self, state: usize) -> bool {
        self.definitions.iter().all(|definition| definition.is_stopped(state))
    }

    /// The same question with an `other` definition in place of each.
    pub fn with_definitions(&self, other: impl Fn(&Definition) -> Definition) -> OwnedQuestion {
        OwnedQuestion {
            kind: self.kind,
            definitions: self.definitions.iter().map(other).collect(),
            usages: self.usages.map(Vec::from),
            discount: self.discount,
            payoffs: self.payoffs,
        }
    }

    /// The index of the definition that `stage` uses in `cycle`.
    pub fn definition_of(&self, stage: usize, cycle: usize) -> usize {
        match self.usages.and_then(|usages| usages.get(stage)) {
            Some(&Usage { exception: Some(special), .. }) if special.cycle == cycle => {
                special.definition
            }
            Some(usage) => usage.usual,
            None => 0,
        }
    }

    /// The definition in force at `moment`.
    pub fn at(&self, moment: Moment) -> &'a Definition {
        &self.definitions[self.definition_of(moment.stage, moment.cycle)]
    }

    /// The first moment from which the first cycle is like the others.
    pub fn regular_from(&self) -> Moment {
        let is_opening =
            |usage: &&Usage| matches!(usage.exception, Some(Exception { cycle: 0, .. }));
        let opening_jumps = self.usages.into_iter().flatten().take_while(is_opening).count();
        Moment { stage: opening_jumps, ..Moment::default() }
    }

    /// The question of a plain chain that has the definition with this `index`.
    pub fn only(&self, index: usize) -> Self {
        Self { definitions: &self.definitions[index..=index], usages: None, payoffs: None, ..*self }
    }

    /// The same stops, with nothing earned and no discount.
    pub fn without_rewards(&self) -> Self {
        Self { earns: false, discount: 0.0, ..*self }
    }

    /// The dynamics of `model` as it runs under the definition with this `index`.
    pub fn dynamics(&self, model: &'a Model, index: usize) -> Dynamics<'a> {
        let definition = &self.definitions[index];
        let stopped = definition.stopped.as_deref();
        let moving = Dynamics { stopped, discount: self.discount, ..Dynamics::plain(model) };
        if self.earns {
            Dynamics {
                rewards: definition.rewards(),
                jump_rewards: definition.jump_rewards(),
                ..moving
            }
        } else {
            moving
        }
    }
}
