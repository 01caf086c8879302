//! A question on some of the states, whose answer under an initial law is close to the whole one.
//!
//! The *twin* has the kept states, and one for each kind of stop that they lead to. It drops every
//! other transition. A process and its twin agree until the first dropped one, so by
//! Lemma "Truncation" their values differ by at most the chance of that, the *leak*, times the
//! spread of what a path can be worth.

use std::collections::HashMap;
use std::sync::Arc;

use super::flow::Run;
use super::horizon::{FiniteHorizon, Substitute};
use crate::certify::Answers;
use crate::model::{Model, Moment, Timeline};
use crate::numeric::Enclosure;
use crate::query::{Definition, Kind, Law, Options, OwnedQuestion, Payment, Question, Side};
use crate::runtime::{Halt, Halting};
use crate::sets::{Restriction, restricted};

/// The place of a state that the twin doesn't have.
const DROPPED: u32 = u32::MAX;

/// What jumps earn is counted once for a process and once for its twin. Counting it once more
/// covers every rounding in the count.
const JUMP_COUNTS: f64 = 3.0;

pub(crate) struct Truncation<'h> {
    whole: &'h FiniteHorizon<'h>,
    law: &'h Law,
    /// The state of the whole chain that each state of the twin stands for. The first `kept` move.
    sources: Vec<u32>,
    kept: usize,
    /// The twin's state for each of the whole chain's.
    places: Vec<u32>,
    /// The target of some dropped transition, if there is one.
    outside: Option<u32>,
    timeline: Timeline,
    question: OwnedQuestion,
    /// No less than the chance that any process takes a dropped transition by the last time.
    leak: f64,
}

impl<'h> Truncation<'h> {
    /// Keeps the distinct states `kept`, in that order. It is refused if one is listed twice, if the
    /// process may start in another that isn't a stop, or if mass may go anywhere.
    pub fn new(whole: &'h FiniteHorizon<'h>, law: &'h Law, kept: &[u32]) -> Halting<Self> {
        let (timeline, question) = (whole.timeline(), whole.question());
        let mut places = vec![DROPPED; timeline.states];
        for (place, &x) in (0..).zip(kept) {
            let slot = places.get_mut(x as usize).filter(|slot| **slot == DROPPED);
            *slot.ok_or(Halt::Breakdown)? = place;
        }
        if timeline.models().any(|model| model.open) {
            return Err(Halt::Breakdown);
        }

        let mut sources = kept.to_vec();
        let mut kinds_of_stop = HashMap::new();
        let mut kind = Vec::new();
        let mut is_placed = |y: usize| {
            if places[y] == DROPPED && question.always_stops(y) {
                describe_stop(question, y, &mut kind);
                if !kinds_of_stop.contains_key(&kind) {
                    kinds_of_stop.insert(kind.clone(), sources.len() as u32);
                    sources.push(y as u32);
                }
                places[y] = kinds_of_stop[&kind];
            }
            places[y] != DROPPED
        };
        if !law.states().iter().all(|&x| is_placed(x)) {
            return Err(Halt::Breakdown);
        }
        let mut outside = None;
        for model in timeline.models() {
            for &y in kept.iter().flat_map(|&x| model.set.targets(x as usize)) {
                outside = if is_placed(y as usize) { outside } else { Some(y) };
            }
        }

        let leak = if outside.is_some() { 1.0 } else { 0.0 };
        let kept = kept.len();
        let twin = restrict(timeline, &sources, kept, &places, |source| source)?;
        let question = question.with_definitions(|definition| definition.among(&sources));
        Ok(Self { whole, law, sources, kept, places, outside, timeline: twin, question, leak })
    }

    /// The number of the twin's states. The kept ones come first.
    pub fn states(&self) -> usize {
        self.sources.len()
    }

    /// The twin's state for state `x` of the whole chain, if it has one.
    pub fn place(&self, x: usize) -> Option<usize> {
        (self.places[x] != DROPPED).then_some(self.places[x] as usize)
    }

    pub fn leak(&self) -> f64 {
        self.leak
    }

    /// Lowers the leak by one `run` on the twin with one more state, last of all, which gathers the
    /// dropped transitions. The leak is the upper probability of hitting that.
    pub fn bound_leak(&mut self, run: Run) -> Halting {
        let (Some(outside), Some(&end)) = (self.outside, self.whole.moments().last()) else {
            return Ok(());
        };
        let gathering = self.states();
        let sources = [&self.sources[..], &[outside]].concat();
        let timeline = restrict(self.whole.timeline(), &sources, self.kept, &self.places, |_| {
            gathering as u32
        })?;
        let twin = self.question.question();
        let hitting = |definition: &Definition| Definition {
            payment: Payment::Terminal(
                (0..=gathering).map(|x| f64::from(x == gathering)).collect(),
            ),
            stopped: Some(
                (0..=gathering).map(|x| x == gathering || definition.is_stopped(x)).collect(),
            ),
        };
        let question = OwnedQuestion {
            kind: Kind::HittingProbability,
            discount: 0.0,
            payoffs: twin.payoffs.map(|_| [0.0, 1.0].map(Enclosure::point)),
            ..twin.with_definitions(hitting)
        };

        let moments = [end];
        let start = Some(self.law.clone());
        let options = Options { start, only: Some(Side::Upper), ..Options::default() };
        let horizon = FiniteHorizon::new(&timeline, question.question(), &moments);
        let mut answers = horizon.answers(&options);
        let substitute = Substitute { places: &self.places, distances: &[0.0] };
        horizon.narrow_for(Some(substitute), run, 0.0, &mut answers)?;
        self.leak = self.leak.min(answers.of_state(Side::Upper, 0).high);
        Ok(())
    }

    /// As [`FiniteHorizon::narrow`], by a run on the twin. The `answers` must be under the same law.
    pub fn narrow(&self, run: Run, origin: f64, answers: &mut Answers) -> Halting {
        if answers.options.start.as_ref() != Some(self.law) {
            return Err(Halt::Breakdown);
        }
        let distance = |spread: f64| {
            let leak_error = self.leak;
            let is_whole = self.outside.is_none();
            if is_whole {
                0.0
            } else if spread == f64::INFINITY {
                spread
            } else {
                Enclosure::point(spread).times(leak_error).high
            }
        };
        let distances: Vec<f64> = spreads(self.whole).into_iter().map(distance).collect();
        let twin = self.whole.in_place_of(&self.timeline, self.question.question());
        let substitute = Substitute { places: &self.places, distances: &distances };
        twin.narrow_for(Some(substitute), run, origin, answers)
    }
}

/// For each time, no less than what a process that has taken a dropped transition can expect to
/// differ by from its twin.
pub(crate) fn spreads(horizon: &FiniteHorizon) -> Vec<f64> {
    let (timeline, question) = (horizon.timeline(), horizon.question());
    // A discount or a stop makes a path earn at a lower rate, or none.
    let values = question.value_range();
    let is_terminal = matches!(question.kind, Kind::Expectation | Kind::HittingProbability);
    let width = if is_terminal { values } else { values.hull(Enclosure::ZERO) }.width();

    let largest_reward = question.jump_range().magnitude();
    let mut by_jumps = 0.0;
    if let Some(&end) = horizon.moments().last().filter(|_| largest_reward > 0.0) {
        let jumps_error = 1.0 + timeline.most_jumps(end);
        by_jumps = JUMP_COUNTS * jumps_error * largest_reward.max(f64::MIN_POSITIVE);
    }
    let by_jumps = Enclosure::point(by_jumps);

    let at = |(&moment, time): (&Moment, &Enclosure)| match question.kind {
        _ if moment == Moment::default() && largest_reward == 0.0 => 0.0,
        Kind::Total => (Enclosure::point(width).times(time.high) + by_jumps).high,
        Kind::Average if largest_reward > 0.0 && time.low <= 0.0 => f64::INFINITY,
        Kind::Average if largest_reward > 0.0 => {
            (Enclosure::point(width) + by_jumps.over(time.low)).high
        }
        _ => width,
    };
    horizon.moments().iter().zip(horizon.times()).map(at).collect()
}

/// Writes to `kind` all that tells one state in which the process always stops from another.
fn describe_stop(question: Question, state: usize, kind: &mut Vec<(u64, usize)>) {
    kind.clear();
    kind.extend(question.definitions.iter().map(|definition| {
        let as_target = definition.jump_rewards().map_or(0, |rewards| rewards.kind(state));
        (definition.values()[state].to_bits(), as_target)
    }));
}

/// The `timeline` on the states that stand for `sources`. Only the first `kept` of those move. A
/// transition to a state without a place leads to `instead(source)`.
fn restrict(
    timeline: &Timeline,
    sources: &[u32],
    kept: usize,
    places: &[u32],
    instead: impl Fn(u32) -> u32,
) -> Halting<Timeline> {
    let target = |source: u32, y: u32| match places[y as usize] {
        _ if source as usize >= kept => source,
        DROPPED => instead(source),
        place => place,
    };
    timeline.with_models(|model| {
        let restriction = Restriction::new(sources, |x| model.set.targets(x), target);
        let set = restricted(&model.set, restriction, model.precise);
        Model::new(set).map(Arc::new).map_err(|_| Halt::Breakdown)
    })
}

#[cfg(test)]
mod tests;
