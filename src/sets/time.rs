//! The two kinds of time.

/// Whether rows hold rates or probabilities.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Time {
    /// Rows hold rates. An entry from a state to itself has no effect.
    Continuous,
    /// Rows hold probabilities, and sum to 1.
    Discrete,
}

impl Time {
    /// Whether the entry from `source` to `target` has an effect.
    pub(crate) fn has_effect(self, source: usize, target: usize) -> bool {
        self == Self::Discrete || source != target
    }

    /// What an entry is called in messages.
    pub(crate) fn entry(self) -> &'static str {
        match self {
            Self::Continuous => "rate",
            Self::Discrete => "probability",
        }
    }
}
