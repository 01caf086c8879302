//! A Boolean formula, as its author states it.

/// One step of a [`Formula`]. Its inputs are the places of earlier steps, and may repeat.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Connective {
    Variable(usize),
    /// True if it has no inputs.
    And(Vec<usize>),
    Or(Vec<usize>),
    /// True if at least so many inputs are. An input counts as often as it is listed.
    AtLeast(usize, Vec<usize>),
    Not(usize),
    /// True if an odd number of inputs are.
    Xor(Vec<usize>),
}

/// Connectives, each after its inputs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Formula {
    pub(super) connectives: Vec<Connective>,
}

impl Formula {
    /// Adds a connective, and returns its place.
    pub fn push(&mut self, connective: Connective) -> usize {
        self.connectives.push(connective);
        self.connectives.len() - 1
    }
}
