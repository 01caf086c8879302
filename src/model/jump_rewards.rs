//! Rewards for jumps, tabulated.

use std::collections::HashMap;

use smallvec::SmallVec;

use crate::error::{Error, ErrorKind, Result, check_finite};
use crate::numeric::{DoubleDouble, Enclosure, extremes};
use crate::sets::Rows;

/// The most pairs of a kind of source and a kind of target that jump rewards can tell apart.
const MOST_PAIRS: usize = 1 << 24;

/// An `amount` that is earned by every jump from a marked source to a marked target.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Jumps {
    /// The sources, then the targets.
    pub ends: [Vec<bool>; 2],
    pub amount: f64,
}

/// The reward for each jump, within one rounding: listed, or else by the kinds of its two ends.
/// Sources are of one kind if no [`Jumps`] tells them apart, and so are targets.
pub(crate) struct JumpRewards {
    source_kinds: Vec<u32>,
    target_kinds: Vec<u32>,
    columns: usize,
    /// A row for each kind of source, and one of the `columns` for each kind of target.
    table: Vec<f64>,
    listed: Rows<f64>,
    /// As `target_kinds`, but each listed target has a kind of its own.
    kinds: Vec<u32>,
    /// The number of distinct `kinds`.
    count: usize,
}

impl JumpRewards {
    fn by_kind(&self, source: usize) -> &[f64] {
        &self.table[self.source_kinds[source] as usize * self.columns..][..self.columns]
    }

    #[inline]
    pub fn between(&self, source: usize, target: usize) -> f64 {
        let (targets, amounts) = self.listed.row(source);
        match targets.binary_search(&(target as u32)) {
            Ok(at) => amounts[at],
            Err(_) => self.by_kind(source)[self.target_kinds[target] as usize],
        }
    }

    /// Every reward that a jump from `source` can earn.
    pub fn from(&self, source: usize) -> impl Iterator<Item = f64> + '_ {
        self.by_kind(source).iter().chain(self.listed.row(source).1).copied()
    }

    /// No source tells two targets of one kind apart.
    pub fn kind(&self, target: usize) -> usize {
        self.kinds[target] as usize
    }

    pub fn kinds(&self) -> usize {
        self.count
    }

    /// The same rewards between the distinct `states` alone, numbered in that order.
    pub fn among(&self, states: &[u32]) -> Self {
        let places: HashMap<usize, u32> = states.iter().map(|&x| x as usize).zip(0..).collect();
        let mut listed = Rows::empty();
        for &x in states {
            let placed = |(y, amount): (usize, f64)| Some((*places.get(&y)?, amount));
            let mut row: Vec<(u32, f64)> =
                self.listed.iter(x as usize).filter_map(placed).collect();
            row.sort_unstable_by_key(|entry| entry.0);
            row.into_iter().for_each(|(y, amount)| listed.push(y, amount));
            listed.end_row();
        }
        let own = |kinds: &[u32]| states.iter().map(|&x| kinds[x as usize]).collect();
        Self {
            source_kinds: own(&self.source_kinds),
            target_kinds: own(&self.target_kinds),
            kinds: own(&self.kinds),
            table: self.table.clone(),
            listed,
            ..*self
        }
    }

    /// The same rewards for the jumps of a chain that is [unrolled](super::unrolled) by a `period`.
    /// Its layers share their kinds, since it has no mass that may go anywhere.
    pub fn unrolled(&self, period: usize) -> Self {
        let states = self.kinds.len();
        let mut listed = Rows::empty();
        for layer in 0..period {
            let below = (layer + period - 1) % period * states;
            for x in 0..states {
                self.listed.iter(x).for_each(|(y, amount)| listed.push((below + y) as u32, amount));
                listed.end_row();
            }
        }
        Self {
            source_kinds: self.source_kinds.repeat(period),
            target_kinds: self.target_kinds.repeat(period),
            kinds: self.kinds.repeat(period),
            table: self.table.clone(),
            listed,
            ..*self
        }
    }

    pub fn range(&self) -> Enclosure {
        let listed = (0..self.listed.states()).flat_map(|x| self.listed.row(x).1);
        extremes(self.table.iter().chain(listed).copied())
    }
}

impl JumpRewards {
    pub fn new(
        states: usize,
        jumps: &[Jumps],
        transitions: &[(usize, usize, f64)],
    ) -> Result<Self> {
        let [(source_kinds, sources), (target_kinds, targets)] =
            [0, 1].map(|end| Self::kinds_of(states, jumps, end));
        if sources.len().saturating_mul(targets.len()) > MOST_PAIRS {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!(
                    "the jump rewards tell apart {} kinds of source and {} kinds of target, and \
                     the limit is {MOST_PAIRS} pairs; join jumps that earn the same",
                    sources.len(),
                    targets.len()
                ),
            ));
        }
        let mut table = vec![ExactSum::default(); sources.len() * targets.len()];
        for Jumps { ends, amount } in jumps {
            let columns: Vec<usize> = (0..targets.len()).filter(|&j| ends[1][targets[j]]).collect();
            for i in (0..sources.len()).filter(|&i| ends[0][sources[i]]) {
                columns.iter().for_each(|j| table[i * targets.len() + j].add(*amount));
            }
        }
        let columns = targets.len();
        let listed = Self::listed(states, transitions, |x, y| {
            table[source_kinds[x] as usize * columns + target_kinds[y] as usize].clone()
        })?;
        let table = table.iter().map(ExactSum::rounded).collect();
        let mut kinds = target_kinds.clone();
        let mut count = columns;
        for &(_, y, _) in transitions {
            if (kinds[y] as usize) < columns {
                (kinds[y], count) = (count as u32, count + 1);
            }
        }
        Ok(Self { source_kinds, target_kinds, columns, table, listed, kinds, count })
    }

    /// The whole reward of each listed transition, which also earns `base`.
    fn listed(
        states: usize,
        transitions: &[(usize, usize, f64)],
        base: impl Fn(usize, usize) -> ExactSum,
    ) -> Result<Rows<f64>> {
        let mut sorted = transitions.to_vec();
        for &(x, y, amount) in &sorted {
            if x.max(y) >= states {
                return Err(Error::new(
                    ErrorKind::Mismatch,
                    format!("the rewarded jump {x} -> {y} leaves the states"),
                ));
            }
            check_finite("reward", amount).map_err(|error| error.on_transition(x, y))?;
        }
        sorted.sort_by_key(|&(x, y, _)| (x, y));
        let totals = sorted.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|parallel| {
            let (x, y, _) = parallel[0];
            let mut sum = base(x, y);
            parallel.iter().for_each(|entry| sum.add(entry.2));
            (x, y, sum.rounded())
        });
        Rows::new(states, totals)
    }

    /// Groups the states that no jump's `end` tells apart: each state's kind, and a state of each.
    fn kinds_of(states: usize, jumps: &[Jumps], end: usize) -> (Vec<u32>, Vec<usize>) {
        let mut kinds = vec![0; states];
        let mut examples = vec![0];
        for jumps in jumps {
            let mut split = HashMap::new();
            examples.clear();
            for (state, kind) in kinds.iter_mut().enumerate() {
                *kind = *split.entry((*kind, jumps.ends[end][state])).or_insert_with(|| {
                    examples.push(state);
                    examples.len() as u32 - 1
                });
            }
        }
        (kinds, examples)
    }
}

/// A sum of floats without error, as parts of increasing size whose bits don't overlap (Shewchuk).
#[derive(Clone, Default)]
struct ExactSum(SmallVec<[f64; 2]>);

impl ExactSum {
    fn add(&mut self, mut carried: f64) {
        for part in &mut self.0 {
            DoubleDouble { head: carried, tail: *part } = DoubleDouble::sum(carried, *part);
        }
        self.0.retain(|part| *part != 0.0);
        self.0.push(carried);
    }

    fn rounded(&self) -> f64 {
        self.0.iter().rev().fold(DoubleDouble::ZERO, |sum, &part| sum + part).head
    }
}
