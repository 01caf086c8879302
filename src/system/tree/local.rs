//! The small chain that one component follows.

use dashu_ratio::RBig;

use super::expression::Expression;

/// A component's own states, and how it moves between them.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LocalChain {
    /// What each state is called.
    pub names: Vec<String>,
    pub failed: Vec<bool>,
    /// The moves out of each state.
    pub moves: Vec<Vec<Move>>,
    /// The states in which it may start, with their probabilities. The first stands in where a rule
    /// forbids another.
    pub start: Vec<(u32, Expression)>,
    pub tests: Vec<LocalTest>,
    /// The factor on its failures while it waits as a spare, if it can wait.
    pub dormancy: Option<Expression>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Move {
    pub target: u32,
    pub rate: Expression,
    pub cause: Cause,
}

/// What a move depends on, apart from the component's own state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// Its rate is another while the component waits.
    Failure,
    /// It needs a crew of its own.
    Repair,
    Unaided,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LocalTest {
    pub timing: Timing,
    /// Where it sends each state.
    pub targets: Vec<u32>,
}

/// When a test comes, exactly.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Timing {
    /// Above 0, and no more than `every`.
    pub first: RBig,
    pub every: RBig,
}

impl LocalChain {
    /// Whether it stays failed once it is.
    pub fn is_permanent(&self) -> bool {
        let keeps = |x: usize, y: u32| !self.failed[x] || self.failed[y as usize];
        (0..self.failed.len()).all(|x| {
            self.moves[x].iter().all(|each| keeps(x, each.target))
                && self.tests.iter().all(|test| keeps(x, test.targets[x]))
        })
    }

    /// Whether it starts in a working state 0, has one more state, which is failed, and no tests.
    pub fn is_up_or_down(&self) -> bool {
        self.failed == [false, true] && matches!(self.start[..], [(0, _)]) && self.tests.is_empty()
    }

    /// The most crews that it can keep busy.
    pub fn crews_wanted(&self) -> usize {
        let repairs = |moves: &Vec<Move>| moves.iter().filter(|m| m.cause == Cause::Repair).count();
        self.moves.iter().map(repairs).max().unwrap_or(0)
    }

    /// Its chance to be failed, if that never changes.
    pub fn fixed_chance(&self) -> Option<Expression> {
        let is_still = self.moves.iter().all(Vec::is_empty) && self.is_permanent();
        let failed = self.start.iter().filter(|(x, _)| self.failed[*x as usize]);
        is_still.then(|| failed.map(|(_, chance)| chance.clone()).sum())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let rates = self.moves.iter().flatten().map(|each| &each.rate);
        rates.chain(self.start.iter().map(|(_, chance)| chance)).chain(&self.dormancy)
    }

    /// The same chain, with a new `number` for each parameter.
    pub fn renumbered(&self, number: impl Fn(u32) -> u32) -> Self {
        let mut chain = self.clone();
        let rates = chain.moves.iter_mut().flatten().map(|each| &mut each.rate);
        let chances = chain.start.iter_mut().map(|(_, chance)| chance);
        for expression in rates.chain(chances).chain(&mut chain.dormancy) {
            *expression = expression.renumbered(&number);
        }
        chain
    }
}
