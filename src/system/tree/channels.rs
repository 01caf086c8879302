//! Like channels with common causes, diagnostics, repair and proof tests, as one small chain.

use std::collections::HashMap;

use dashu_ratio::RBig;

use super::expression::Expression;
use super::local::{Cause, LocalChain, LocalTest, Move, Timing};
use crate::error::{Error, ErrorKind, Result, check_amount};
use crate::model::as_typed;
use crate::runtime::checkpoint;

/// The most channels in a group, the most tests, and the most stages of a life.
const MOST_CHANNELS: usize = 100;
const MOST_KINDS_OF_TEST: usize = 16;
const MOST_STAGES: usize = 10_000;

const MOST_GROUP_STATES: usize = 200_000;

/// A periodic test that takes no time, and finds failures that were hidden.
#[derive(Debug, Clone, PartialEq)]
pub struct ProofTest {
    /// The time between two tests.
    pub every: f64,
    /// The time of the first, up to `every`. With 0 it comes after a whole interval.
    pub offset: f64,
    /// The part of the undetected failures that it finds. A test with a greater coverage finds
    /// those too.
    pub coverage: Expression,
}

impl ProofTest {
    /// A test that finds every failure.
    pub fn every(interval: f64) -> Self {
        Self { every: interval, offset: 0.0, coverage: 1.0.into() }
    }

    /// When it comes for a channel whose `turn` is this part of the interval later.
    fn timing(&self, turn: RBig) -> Timing {
        let every = as_typed(self.every);
        let mut first = as_typed(self.offset) + turn * &every;
        if first > every {
            first -= &every;
        }
        Timing { first: if first.is_zero() { every.clone() } else { first }, every }
    }

    fn check(&self) -> Result<()> {
        check_amount("test interval", self.every)?;
        check_amount("offset of a test", self.offset)?;
        let Self { every, offset, .. } = self;
        if *every == 0.0 || offset > every {
            let problem = format!(
                "a test comes every {every:?} from {offset:?}; give an interval above 0, and an \
                 offset up to that"
            );
            return Err(Error::new(ErrorKind::InvalidNumber, problem));
        }
        Ok(())
    }
}

/// A group of like channels that works while `needed` of them do. The default is one channel that
/// never fails. Later versions may add fields, so end a literal with `..`.
#[derive(Debug, Clone, PartialEq)]
pub struct Channels {
    /// The M of "M out of N".
    pub needed: usize,
    /// The N.
    pub count: usize,
    /// The rate of a channel's failures that only a proof test finds.
    pub undetected: Expression,
    /// The rate of those that show at once.
    pub detected: Expression,
    /// The part of `undetected` that fails every working channel.
    pub beta: Expression,
    /// The same for `detected`.
    pub beta_detected: Expression,
    /// The rate at which a channel's repair ends. Without it, a test renews at once what it finds,
    /// and a detected failure stays.
    pub repair: Option<Expression>,
    /// Each tests all the channels.
    pub tests: Vec<ProofTest>,
    /// Whether the channels take turns, evenly spaced over each test's interval.
    pub is_staggered: bool,
    /// The chance that all are failed from the start. If there are tests, any of them finds that.
    pub probability: Expression,
    /// The factor on the failure rates while the group waits as a spare.
    pub dormancy: Expression,
    /// A single channel without tests fails after so many steps at its rate.
    pub stages: usize,
}

impl Default for Channels {
    fn default() -> Self {
        Self {
            needed: 1,
            count: 1,
            undetected: Expression::default(),
            detected: Expression::default(),
            beta: Expression::default(),
            beta_detected: Expression::default(),
            repair: None,
            tests: Vec::new(),
            is_staggered: false,
            probability: Expression::default(),
            dormancy: Expression::default(),
            stages: 1,
        }
    }
}

/// The state of one channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum ChannelStatus {
    /// It has passed so many stages.
    Working(usize),
    /// It is known to be failed, and is in repair if there is any.
    Down,
    /// The test with this index finds it, and so does each later one.
    Hidden(usize),
}

const NEW: ChannelStatus = ChannelStatus::Working(0);

/// One way to fail.
struct FailureMode {
    result: ChannelStatus,
    rate: Expression,
    beta: Expression,
}

impl Channels {
    /// Puts the tests in the order of their coverages, given the `ranges` of the parameters.
    pub(super) fn sort_tests(&mut self, ranges: &[[f64; 2]]) {
        let middle = |test: &ProofTest| {
            let range = test.coverage.extremes(ranges).values.guaranteed();
            range.low + range.high
        };
        self.tests.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
    }

    /// Its rates and factors, with what each is called.
    pub(super) fn rates(&self) -> Vec<(&'static str, Expression)> {
        let mut rates = vec![
            ("failure rate", self.undetected.clone()),
            ("failure rate", self.detected.clone()),
            ("dormancy", self.dormancy.clone()),
        ];
        rates.extend(self.repair.clone().map(|rate| ("repair rate", rate)));
        rates
    }

    /// The same for its probabilities.
    pub(super) fn probabilities(&self) -> Vec<(&'static str, Expression)> {
        let own = [
            ("probability", &self.probability),
            ("beta", &self.beta),
            ("beta", &self.beta_detected),
        ];
        let coverages = self.tests.iter().map(|test| ("coverage", &test.coverage));
        own.into_iter().chain(coverages).map(|(what, value)| (what, value.clone())).collect()
    }

    /// What each test finds beyond the one before it, and then what none finds.
    pub(super) fn shares(&self) -> Vec<Expression> {
        let coverages = self.tests.iter().map(|test| test.coverage.clone());
        let ends: Vec<Expression> =
            [0.0.into()].into_iter().chain(coverages).chain([1.0.into()]).collect();
        ends.windows(2).map(|pair| pair[1].clone() - &pair[0]).collect()
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { needed, count, stages, .. } = *self;
        let refusal = |kind, problem: String| Err(Error::new(kind, problem));
        if !(1..=count).contains(&needed) || stages == 0 {
            let problem =
                format!("it needs {needed} of {count} channels, in {stages} stages; count from 1");
            return refusal(ErrorKind::InvalidNumber, problem);
        }
        let sizes = [
            (count, MOST_CHANNELS, "channels"),
            (self.tests.len(), MOST_KINDS_OF_TEST, "tests"),
            (stages, MOST_STAGES, "stages"),
        ];
        if let Some((size, most, what)) = sizes.into_iter().find(|(size, most, _)| size > most) {
            return refusal(
                ErrorKind::TooLarge,
                format!("it has {size} {what}, and the limit is {most}"),
            );
        }
        if stages > 1 && (count > 1 || !self.tests.is_empty() || !self.undetected.is_zero()) {
            let problem = "only a single channel without tests can fail in stages; give it a chain";
            return refusal(ErrorKind::Unsupported, problem.into());
        }
        self.tests.iter().try_for_each(ProofTest::check)
    }

    /// The chain of the group, whose tests are sorted. Its states list the status of each channel,
    /// in increasing order unless staggered tests tell the channels apart.
    pub(super) fn local_chain(&self) -> Result<LocalChain> {
        let modes = self.modes();
        let turns: Vec<Option<usize>> = if self.tells_channels_apart() {
            (0..self.count).map(Some).collect()
        } else {
            vec![None]
        };
        let tests =
            (0..self.tests.len()).flat_map(|test| turns.iter().map(move |&turn| (test, turn)));
        let tests: Vec<(usize, Option<usize>)> = tests.collect();

        let mut states =
            GroupStates { are_sorted: !self.tells_channels_apart(), ..GroupStates::default() };
        let failed_at_start =
            if self.tests.is_empty() { ChannelStatus::Down } else { ChannelStatus::Hidden(0) };
        let start =
            [(NEW, self.probability.complement()), (failed_at_start, self.probability.clone())];
        let mut start = start.map(|(status, chance)| (vec![status; self.count], chance)).to_vec();
        start.retain(|(statuses, chance)| statuses[0] == NEW || !chance.is_zero());
        let start =
            start.into_iter().map(|(statuses, chance)| (states.number(statuses), chance)).collect();

        let mut moves = Vec::new();
        let mut targets = vec![Vec::new(); tests.len()];
        while let Some(state) = states.listed.get(moves.len()).cloned() {
            checkpoint(self.count * self.count);
            moves.push(self.moves(&state, &modes, &mut states));
            for (&(test, turn), targets) in tests.iter().zip(&mut targets) {
                targets.push(states.number(self.tested(&state, test, turn)));
            }
            if states.listed.len() > MOST_GROUP_STATES {
                let problem =
                    format!("it has over {MOST_GROUP_STATES} states; use fewer channels or tests");
                return Err(Error::new(ErrorKind::TooLarge, problem));
            }
        }
        let local_test = |(&(test, turn), targets): (&(usize, Option<usize>), _)| {
            let turn = RBig::from(turn.unwrap_or(0)) / RBig::from(self.count);
            LocalTest { timing: self.tests[test].timing(turn), targets }
        };
        Ok(LocalChain {
            names: states.listed.iter().map(|state| self.name(state)).collect(),
            failed: states
                .listed
                .iter()
                .map(|state| working(state).count() < self.needed)
                .collect(),
            moves,
            start,
            tests: tests.iter().zip(targets).map(local_test).collect(),
            dormancy: Some(self.dormancy.clone()),
        })
    }

    fn tells_channels_apart(&self) -> bool {
        self.is_staggered && !self.tests.is_empty()
    }

    fn modes(&self) -> Vec<FailureMode> {
        let hidden = |(test, share)| FailureMode {
            result: ChannelStatus::Hidden(test),
            rate: self.undetected.clone() * share,
            beta: self.beta.clone(),
        };
        let shown = FailureMode {
            result: ChannelStatus::Down,
            rate: self.detected.clone(),
            beta: self.beta_detected.clone(),
        };
        let hidden = self.shares().into_iter().enumerate().map(hidden);
        [shown].into_iter().chain(hidden).filter(|mode| !mode.rate.is_zero()).collect()
    }

    fn moves(
        &self,
        state: &[ChannelStatus],
        modes: &[FailureMode],
        states: &mut GroupStates,
    ) -> Vec<Move> {
        let mut moves: Vec<Move> = Vec::new();
        let mut add =
            |channels: &[usize], status: ChannelStatus, rate: Expression, cause: Cause| {
                if rate.is_zero() {
                    return;
                }
                let mut next = state.to_vec();
                channels.iter().for_each(|&channel| next[channel] = status);
                let target = states.number(next);
                // Each repair stays a move of its own, since it needs a crew of its own.
                let is_alike = |held: &&mut Move| held.target == target && cause == Cause::Failure;
                match moves.iter_mut().find(is_alike) {
                    Some(held) => held.rate = held.rate.clone() + rate,
                    None => moves.push(Move { target, rate, cause }),
                }
            };
        let exposed: Vec<usize> = working(state).collect();
        for FailureMode { result, rate, beta } in modes.iter().filter(|_| !exposed.is_empty()) {
            let result = match state[0] {
                ChannelStatus::Working(stage) if stage + 1 < self.stages => {
                    ChannelStatus::Working(stage + 1)
                }
                _ => *result,
            };
            for &channel in &exposed {
                add(&[channel], result, rate.clone() * beta.complement(), Cause::Failure);
            }
            add(&exposed, result, rate.clone() * beta, Cause::Failure);
        }
        for channel in (0..self.count).filter(|&channel| state[channel] == ChannelStatus::Down) {
            add(&[channel], NEW, self.repair.clone().unwrap_or_default(), Cause::Repair);
        }
        moves
    }

    /// The `state` after a `test` of the channel whose `turn` it is, or of all.
    fn tested(
        &self,
        state: &[ChannelStatus],
        test: usize,
        turn: Option<usize>,
    ) -> Vec<ChannelStatus> {
        let found = if self.repair.is_some() { ChannelStatus::Down } else { NEW };
        let finds = |first: usize| {
            first <= test
                || self
                    .tests
                    .get(first)
                    .is_some_and(|other| other.coverage == self.tests[test].coverage)
        };
        let after = |(channel, &status): (usize, &ChannelStatus)| match status {
            ChannelStatus::Hidden(first)
                if turn.is_none_or(|turn| turn == channel) && finds(first) =>
            {
                found
            }
            _ => status,
        };
        state.iter().enumerate().map(after).collect()
    }

    fn name(&self, state: &[ChannelStatus]) -> String {
        let word = |status: &ChannelStatus| match *status {
            NEW => "ok".to_owned(),
            ChannelStatus::Working(stage) => format!("stage {}", stage + 1),
            ChannelStatus::Down => "down".to_owned(),
            ChannelStatus::Hidden(test) if test == self.tests.len() => "untestable".to_owned(),
            ChannelStatus::Hidden(_) if self.tests.len() == 1 => "hidden".to_owned(),
            ChannelStatus::Hidden(test) => format!("hidden {}", test + 1),
        };
        state.iter().map(word).collect::<Vec<_>>().join(", ")
    }
}

/// The channels that work.
fn working(state: &[ChannelStatus]) -> impl Iterator<Item = usize> {
    (0..state.len()).filter(|&channel| matches!(state[channel], ChannelStatus::Working(_)))
}

#[derive(Default)]
struct GroupStates {
    are_sorted: bool,
    listed: Vec<Vec<ChannelStatus>>,
    numbers: HashMap<Vec<ChannelStatus>, u32>,
}

impl GroupStates {
    fn number(&mut self, mut state: Vec<ChannelStatus>) -> u32 {
        if self.are_sorted {
            state.sort_unstable();
        }
        *self.numbers.entry(state).or_insert_with_key(|state| {
            self.listed.push(state.clone());
            self.listed.len() as u32 - 1
        })
    }
}
