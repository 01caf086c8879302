//! Sets that hold the true matrix with a given probability: Lemma "Coverage".
//!
//! Each entry has an exact interval, and all their ends share the risk equally. The number of visits
//! to a state is random, and Lemma "Stopped counts" says when the intervals hold all the same. In a
//! large chain, the transitions that a state was never seen to make share one entry, so its row
//! stays sparse.

use foldhash::HashMap;

use super::allowed::{NOT_ALLOWED, allowed_targets};
use super::estimation::check_time_spent;
use super::set::Intervals;
use crate::error::{Error, ErrorKind, Result, check_length};
use crate::numeric::{Enclosure, Risk, check_count};
use crate::runtime::checkpoint;
use crate::sets::rows::Rows;
use crate::sets::time::Time;

/// A row lists up to this many targets that weren't seen, or as many as were.
const MOST_UNSEEN: usize = 50;

/// An interval takes about as long as a pass over so many entries.
const INTERVAL_WORK: usize = 5_000;

impl Intervals {
    /// A set that holds the true matrix with a probability of at least `confidence`, from the
    /// `counts` of steps. Each entry has the interval of Clopper and Pearson, with Bonferroni's
    /// correction. The manual says for which ways of sampling that is proved.
    ///
    /// The states marked in `absorbing` are never left. With `allowed`, only those pairs of a
    /// source and a target can happen, and staying put.
    ///
    /// ```
    /// use imarkov::{Chain, Intervals, Options, Rows};
    ///
    /// let counts = Rows::new(2, [(0, 0, 90.0), (0, 1, 10.0)])?;
    /// let set = Intervals::confidence_probabilities(&counts, 0.95, &[false, true], None)?;
    ///
    /// let next = Chain::new(set)?.expectation(&[0.0, 1.0], &[1.0], &Options::default())?;
    /// assert_eq!(format!("{:.3} {:.3}", next.lower[0].low, next.upper[0].high), "0.049 0.176");
    /// # Ok::<(), imarkov::Error>(())
    /// ```
    pub fn confidence_probabilities(
        counts: &Rows<f64>,
        confidence: f64,
        absorbing: &[bool],
        allowed: Option<&[(usize, usize)]>,
    ) -> Result<Self> {
        check_length("list of absorbing states", absorbing.len(), counts.states())?;
        let table = CountTable::new(Time::Discrete, counts, absorbing, allowed)?;
        let risk = table.risk(confidence)?;
        let mut rows = Rows::empty();
        let mut known = HashMap::default();
        for x in 0..counts.states() {
            let row = table.row(x)?;
            let steps = row.counts.iter().map(|entry| entry.1).sum();
            check_count("total of its counts", steps).map_err(|error| error.in_state(x))?;
            for &(y, count) in &row.counts {
                let interval = || risk.probability(count, steps - count);
                let ends = remembered(&mut known, [count, steps], interval);
                rows.push(y, [ends.low, ends.high]);
            }
            if row.has_more {
                let most = if steps > 0.0 { row.unseen(risk).over(steps).high } else { 1.0 };
                rows.push(counts.states() as u32, [0.0, most.min(1.0)]);
            }
            rows.end_row();
        }
        Self::new(Time::Discrete, rows)
    }

    /// As [`confidence_probabilities`](Self::confidence_probabilities), for the `counts` of jumps.
    /// Each rate has Garwood's exact Poisson interval. A state in which the time is infinite is
    /// absorbing.
    pub fn confidence_rates(
        counts: &Rows<f64>,
        time_spent: &[f64],
        confidence: f64,
        allowed: Option<&[(usize, usize)]>,
    ) -> Result<Self> {
        check_length("list of times spent", time_spent.len(), counts.states())?;
        let absorbing: Vec<bool> = time_spent.iter().map(|&time| time == f64::INFINITY).collect();
        let table = CountTable::new(Time::Continuous, counts, &absorbing, allowed)?;
        let risk = table.risk(confidence)?;
        let mut rows = Rows::empty();
        let mut known = HashMap::default();
        for (x, &time) in time_spent.iter().enumerate() {
            if table.targets(x) > 0 || absorbing[x] {
                check_time_spent(counts, x, time).map_err(|error| error.in_state(x))?;
            }
            let row = table.row(x)?;
            for &(y, count) in &row.counts {
                let ends = remembered(&mut known, [count], || risk.mean(count)).over(time);
                rows.push(y, [ends.low, ends.high]);
            }
            if row.has_more {
                rows.push(counts.states() as u32, [0.0, row.unseen(risk).over(time).high]);
            }
            rows.end_row();
        }
        Self::new(Time::Continuous, rows)
    }
}

/// Most counts are small, and so the same ones come again and again.
fn remembered<const N: usize>(
    known: &mut HashMap<[u64; N], Enclosure>,
    counts: [f64; N],
    interval: impl FnOnce() -> Enclosure,
) -> Enclosure {
    *known.entry(counts.map(f64::to_bits)).or_insert_with(|| {
        checkpoint(INTERVAL_WORK);
        interval()
    })
}

/// The counts, with what was known of the chain before them.
struct CountTable<'a> {
    time: Time,
    counts: &'a Rows<f64>,
    absorbing: &'a [bool],
    allowed: Option<Rows<()>>,
}

/// The targets of one state.
struct CountedRow {
    /// Those that get an interval each.
    counts: Vec<(u32, f64)>,
    /// Whether there are others, which share one. Then all those listed were seen.
    has_more: bool,
}

impl CountedRow {
    /// Bounds the total of the entries that aren't listed, times the steps or the time spent in the
    /// state. This is Lemma "Unseen targets".
    fn unseen(&self, risk: Risk) -> Enclosure {
        let discoveries = Enclosure::point(4.0).ln().times(self.counts.len() as f64);
        (discoveries - Enclosure::point(risk.log)).over(0.75)
    }
}

impl<'a> CountTable<'a> {
    fn new(
        time: Time,
        counts: &'a Rows<f64>,
        absorbing: &'a [bool],
        allowed: Option<&[(usize, usize)]>,
    ) -> Result<Self> {
        let allowed = allowed.map(|pairs| allowed_targets(time, counts.states(), pairs));
        Ok(Self { time, counts, absorbing, allowed: allowed.transpose()? })
    }

    /// How many entries of a row may be positive, if the state isn't absorbing.
    fn targets(&self, x: usize) -> usize {
        match &self.allowed {
            _ if self.absorbing[x] => 0,
            Some(allowed) => allowed.row(x).0.len(),
            None => self.counts.states() - usize::from(self.time == Time::Continuous),
        }
    }

    fn may_pool(&self, x: usize) -> bool {
        self.allowed.is_none() && self.targets(x) > MOST_UNSEEN
    }

    /// The risk of each limit. The counts have no say in how many there are.
    fn risk(&self, confidence: f64) -> Result<Risk> {
        let limits = |x: usize| match (self.time, self.targets(x)) {
            (Time::Discrete, 1) => 0,
            // Each of two probabilities is 1 less the other.
            (Time::Discrete, 2) => 2,
            (_, targets) => 2 * targets as u64 + u64::from(self.may_pool(x)),
        };
        Risk::shared(confidence, (0..self.counts.states()).map(limits).sum::<u64>().max(2))
    }

    fn row(&self, x: usize) -> Result<CountedRow> {
        let seen = self.seen(x)?;
        let (states, targets) = (self.counts.states(), self.targets(x));
        if self.may_pool(x) && targets - seen.len() > MOST_UNSEEN.max(seen.len()) {
            return Ok(CountedRow { counts: seen, has_more: true });
        }
        let counted = |y: u32| {
            (y, seen.binary_search_by_key(&y, |entry| entry.0).map_or(0.0, |at| seen[at].1))
        };
        let has_effect = |&y: &u32| self.time.has_effect(x, y as usize);
        let counts = match &self.allowed {
            _ if targets == 0 => Vec::new(),
            Some(allowed) => allowed.row(x).0.iter().copied().map(counted).collect(),
            None => (0..states as u32).filter(has_effect).map(counted).collect(),
        };
        Ok(CountedRow { counts, has_more: false })
    }

    /// The targets with a positive count, in order.
    fn seen(&self, x: usize) -> Result<Vec<(u32, f64)>> {
        let mut seen = Vec::new();
        for (y, count) in self.counts.iter(x).filter(|&(y, _)| self.time.has_effect(x, y)) {
            check_count("count", count).map_err(|error| error.on_transition(x, y))?;
            if count > 0.0 {
                self.check_possible(x, y).map_err(|error| error.on_transition(x, y))?;
                seen.push((y as u32, count));
            }
        }
        seen.sort_by_key(|entry| entry.0);
        let total = |same: &[(u32, f64)]| {
            let (y, count) = (same[0].0, same.iter().map(|entry| entry.1).sum());
            check_count("count", count).map_err(|error| error.on_transition(x, y as usize))?;
            Ok((y, count))
        };
        seen.chunk_by(|a, b| a.0 == b.0).map(total).collect()
    }

    fn check_possible(&self, x: usize, y: usize) -> Result<()> {
        let lacks = |allowed: &Rows<()>| allowed.row(x).0.binary_search(&(y as u32)).is_err();
        let problem = if y == self.counts.states() {
            "a count needs a state as its target"
        } else if self.absorbing[x] && y != x {
            "it was seen, but leaves an absorbing state; drop the one or the other"
        } else if self.allowed.as_ref().is_some_and(lacks) {
            NOT_ALLOWED
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Mismatch, problem))
    }
}
