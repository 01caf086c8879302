//! Steers the marches to some finite times, until each bound is tight enough.

use std::sync::Arc;

use super::endless::is_final;
use super::game::{Game, GameStanding};
use super::march::{GameMarch, Progression};
use super::one_player::OnePlayer;
use super::pacer::{Orders, Pacer};
use super::policy::{HistoryPart, Policy};
use super::tracks::{Tracks, twice};
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::{Kind, Side, distance};
use crate::runtime::{Halt, Runtime};
use crate::sets::Time;

/// The work of a pass is that of its states and transitions, and so much more.
const PASS_OVERHEAD: f64 = 300.0;

/// A march is first cut short after each of these amounts of work, if the whole is so many times longer.
const SHORT_MARCHES: [f64; 2] = [1e6, 1e8];
const WORTH_CUTTING: f64 = 20.0;

/// A march that is cut short still takes so many passes, since its policy needs them to settle.
const FEWEST_PASSES: f64 = 500.0;

/// Without a time limit, no march takes more work than this.
const LONGEST_MARCH: f64 = 3e10;

const MOST_ROUNDS: usize = 6;

/// The most by which one round tightens its aim.
const MOST_TIGHTENING: f64 = 1e3;

/// A value that can't be told from an end of its range is guessed to be this share of its width from it.
const UNSEEN_SHARE: f64 = 1e-6;

/// The part of the tolerance that the first round aims for.
const FIRST_AIM: f64 = 0.25;

/// A game at some increasing, finite `times`.
#[derive(Clone, Copy)]
pub(super) struct FiniteGame<'a> {
    pub game: Game<'a>,
    pub times: &'a [f64],
    pub runtime: &'a Runtime<'a>,
}

impl FiniteGame<'_> {
    /// The standings of each of the `sides`, at each time.
    pub fn solve(&self, sides: &[Side]) -> Result<Vec<Vec<GameStanding>>> {
        let open =
            |&side: &Side| self.times.iter().map(|&t| self.on(side).open(self.range(t))).collect();
        let mut all: Vec<Vec<GameStanding>> = sides.iter().map(open).collect();
        let passes = |work: f64| work / (self.game.choices().model.size as f64 + PASS_OVERHEAD);
        let reach = |work: f64| passes(work).max(FEWEST_PASSES) / self.game.pace();
        let mut ends = SHORT_MARCHES.map(reach).to_vec();
        ends.retain(|end| WORTH_CUTTING * end < self.last_time());
        ends.dedup();
        for (&side, standings) in sides.iter().zip(&mut all) {
            ends.iter().try_for_each(|&end| self.narrow(side, standings, end))?;
        }
        if ends.is_empty() && sides.len() == 2 && self.game.choices().time() == Time::Discrete {
            let tracks =
                Tracks { sides: &[Side::Lower, Side::Upper], origins: [self.origin(0.0); 2] };
            let orders = Orders { tracks, end: f64::INFINITY, aim: self.first_aim(), floor: None };
            for (standings, found) in all.iter_mut().zip(self.march(orders, sides)?) {
                standings.iter_mut().zip(found).for_each(|(own, rival)| own.challenge(rival));
            }
        }
        let has_time_limit = self.game.options.max_seconds.is_some();
        let affordable =
            self.times.partition_point(|&time| has_time_limit || time <= reach(LONGEST_MARCH));
        for (&side, standings) in sides.iter().zip(&mut all) {
            let (near, far) = standings.split_at_mut(affordable);
            Self { times: &self.times[..affordable], ..*self }.narrow(side, near, f64::INFINITY)?;
            far.iter_mut().for_each(|own| own.halt = own.halt.or(Some(Halt::WorkLimit)));
        }
        Ok(all)
    }

    /// Marches up to the `end` again and again, each time as the worst answer asks.
    fn narrow(&self, side: Side, standings: &mut [GameStanding], end: f64) -> Result<()> {
        let is_terminal = self.game.question.definitions[0].terminal().is_some();
        let range = self.game.question.range();
        let (mut aim, mut floor, mut last_origins) = (self.first_aim(), None, None);
        for _ in 0..MOST_ROUNDS {
            let Some(WorstAnswer { miss, rate, scale }) = self.worst(side, standings) else {
                break;
            };
            let origins =
                if is_terminal { [range.low, range.high] } else { [self.origin(rate); 2] };
            let is_repeat = last_origins.replace(origins) == Some(origins);
            let has_steps_to_refine =
                self.game.choices().time() == Time::Continuous && end == f64::INFINITY;
            if standings.iter().any(|own| is_final(own.halt)) || (is_repeat && !has_steps_to_refine)
            {
                break;
            } else if is_repeat {
                let lower_floor = floor.is_none_or(|floor: f64| scale < floor / miss);
                aim /= if lower_floor { 1.0 } else { (2.0 * miss).min(MOST_TIGHTENING) };
                floor = Some(scale);
            }
            let orders = Orders { tracks: Tracks { sides: twice(side), origins }, end, aim, floor };
            let rivals = self.march(orders, &[side])?.remove(0);
            let halt = rivals.iter().find_map(|rival| rival.halt);
            standings.iter_mut().zip(rivals).for_each(|(own, rival)| own.challenge(rival));
            standings.iter_mut().for_each(|own| own.halt = halt);
        }
        Ok(())
    }

    /// The answer that misses its tolerance by most, if one does.
    fn worst(&self, side: Side, standings: &[GameStanding]) -> Option<WorstAnswer> {
        let game = self.on(side);
        let (&time, standing) =
            self.times.iter().zip(standings).max_by(|a, b| a.1.miss.total_cmp(&b.1.miss))?;
        let range = self.range(time);
        let miss = |value: &&Enclosure| game.miss(**value, range);
        let value = *standing.values.iter().max_by(|a, b| miss(a).total_cmp(&miss(b)))?;
        let middle = if value == range { 0.0 } else { value.low.midpoint(value.high) };
        let is_at_end = distance(value, range.low).min(distance(value, range.high)) == 0.0;
        let scale = game.options.allowed(value, range) / game.options.rtol;
        let scale = if is_at_end { scale.max(UNSEEN_SHARE * value.width()) } else { scale };
        let (rate, scale) = match game.question.kind {
            Kind::Total => (middle / time.max(f64::MIN_POSITIVE), scale),
            Kind::Average => (middle, scale * time),
            _ => (middle, scale),
        };
        (!standing.is_met()).then_some(WorstAnswer { miss: standing.miss, rate, scale })
    }

    /// One march, and its standings on each of the `sides`.
    fn march(&self, orders: Orders, sides: &[Side]) -> Result<Vec<Vec<GameStanding>>> {
        let measured = self.game.question.measured_from(orders.tracks.origins[0]);
        let mut march = GameMarch::new(self.game, measured.question(), orders.tracks, self.runtime);
        let mut recorded = vec![Vec::new(); sides.len()];
        self.runtime.start_round();
        let mut pacer = Pacer::new(self.game, self.times, self.runtime, orders);
        let outcome = self.runtime.abandonable(|| {
            pacer.run(&mut march, |march, now, is_required| {
                self.record(march, now, is_required, sides, &mut recorded)
            })
        });
        let mut found = Vec::new();
        for (&side, recorded) in sides.iter().zip(recorded) {
            let history = Arc::new(march.history(side).clone());
            let whole =
                |own: GameStanding<_>| own.map_policy(|part| Policy::new(history.clone(), part));
            let mut standings: Vec<GameStanding> = recorded.into_iter().map(whole).collect();
            for &time in &self.times[standings.len()..] {
                standings.push(self.on(side).open(self.range(time)));
            }
            for (standing, &time) in standings.iter_mut().zip(self.times) {
                if time > orders.end && !standing.is_met() && !is_final(outcome.err()) {
                    self.stationary(side, time, &march)?
                        .into_iter()
                        .for_each(|rival| standing.challenge(rival));
                }
                standing.halt = outcome.err();
            }
            found.push(standings);
        }
        Ok(found)
    }

    /// Notes the values `now` at the next time, if they are required or tight enough. Says whether it did.
    fn record(
        &self,
        march: &GameMarch,
        now: &Progression,
        is_required: bool,
        sides: &[Side],
        found: &mut [Vec<GameStanding<HistoryPart>>],
    ) -> bool {
        let (time, kind) = (now.to_go, self.game.question.kind);
        let restored = |value: Enclosure, origin: f64| match kind {
            Kind::Total => value + Enclosure::point(origin).times(time),
            Kind::Average if time > 0.0 => value.over(time) + Enclosure::point(origin),
            _ => value + Enclosure::point(origin),
        };
        let lanes = |x: usize| {
            if kind == Kind::Average && time == 0.0 { march.drift(x) } else { now.values[x] }
        };
        let standing = |&side: &Side| {
            let part = march.history(side).so_far(time);
            self.on(side)
                .standing(part, self.range(time), |x| march.value(side, lanes(x), restored))
        };
        let standings: Vec<_> = sides.iter().map(standing).collect();
        let is_kept = is_required || standings.iter().all(GameStanding::is_met);
        if is_kept {
            found.iter_mut().zip(standings).for_each(|(all, own)| all.push(own));
        }
        is_kept
    }

    /// The standing of the strategies with which a `march` was cut short, if both are kept for all of a `time`.
    fn stationary(&self, side: Side, time: f64, march: &GameMarch) -> Result<Option<GameStanding>> {
        let game = self.on(side);
        let player = OnePlayer { game, time, rtol: self.first_aim(), runtime: self.runtime };
        let rows = if game.is_opposed() {
            march.reply(side).into_model()?
        } else {
            game.choices().model.clone()
        };
        let Some(beyond) = player.freely(&rows)? else { return Ok(None) };
        let picks = march.picks(side);
        let values = game.between(&player.under(&picks)?.values, &beyond.values);
        Ok(Some(game.standing(game.stationary(&picks), self.range(time), |x| values[x])))
    }

    fn on(&self, side: Side) -> Game<'_> {
        Game { side, ..self.game }
    }

    /// The values that are possible at a `time`.
    pub fn range(&self, time: f64) -> Enclosure {
        self.game.question.over(self.game.question.range(), time)
    }

    /// The finite end of the question's range that is nearer to a `value`, or else 0.
    fn origin(&self, value: f64) -> f64 {
        let range = self.game.question.range();
        let ends = [range.low, range.high].into_iter().filter(|end| end.is_finite());
        ends.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs())).unwrap_or(0.0)
    }

    fn last_time(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }

    fn first_aim(&self) -> f64 {
        FIRST_AIM * self.game.options.rtol
    }
}

/// An answer that misses its tolerance.
struct WorstAnswer {
    miss: f64,
    /// About its value, for a total in each unit of time.
    rate: f64,
    /// About the size, as the march holds it, that the relative tolerance applies to.
    scale: f64,
}
