//! Observations of a chain whose state is hidden.

use std::sync::Arc;

/// Something that was seen at one time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Observation<'a> {
    /// When it was seen.
    pub time: f64,
    /// Its probability or density in each state. Only the ratios matter.
    pub likelihood: &'a [f64],
}

/// The observations of a posterior or of [`Chain::sequences`](crate::Chain::sequences), in any
/// order.
///
/// ```
/// use std::sync::Arc;
///
/// // A long record can share one copy of each likelihood.
/// let positive: Arc<[f64]> = Arc::from([0.05, 0.9]);
/// let tests = imarkov::Evidence::new().with(1.0, positive.clone()).with(2.0, positive);
/// assert_eq!(tests.observations().count(), 2);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    pub(crate) seen: Vec<Seen>,
}

#[derive(Debug, Clone)]
pub(crate) struct Seen {
    pub time: f64,
    /// The low and the high ends of the likelihood.
    ends: [Arc<[f64]>; 2],
}

impl PartialEq for Seen {
    fn eq(&self, other: &Self) -> bool {
        let mut ends = self.ends.iter().zip(&other.ends);
        self.time == other.time && ends.all(|(own, other)| Arc::ptr_eq(own, other) || own == other)
    }
}

impl Evidence {
    /// No observations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what was seen at `time`, by its probability or density in each state.
    pub fn with(self, time: f64, likelihood: impl Into<Arc<[f64]>>) -> Self {
        let likelihood = likelihood.into();
        self.with_range(time, likelihood.clone(), likelihood)
    }

    /// Adds what an imprecise sensor saw at `time`. In each state its likelihood lies from `low` to
    /// `high`, whatever it is in other states and in other observations.
    pub fn with_range(
        mut self,
        time: f64,
        low: impl Into<Arc<[f64]>>,
        high: impl Into<Arc<[f64]>>,
    ) -> Self {
        self.seen.push(Seen { time, ends: [low.into(), high.into()] });
        self
    }

    /// The observations, in the order in which they were added. A range shows its high ends.
    pub fn observations(&self) -> impl Iterator<Item = Observation<'_>> {
        self.ranges().map(|(time, [_, likelihood])| Observation { time, likelihood })
    }

    /// The time of each observation, with the low and the high ends of its likelihood.
    pub(crate) fn ranges(&self) -> impl Iterator<Item = (f64, [&[f64]; 2])> {
        self.seen.iter().map(|seen| (seen.time, seen.ends.each_ref().map(|ends| &**ends)))
    }
}
