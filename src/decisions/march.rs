//! Encloses the value of a game as the time to go grows, and records the policy that attains it.
//!
//! A discrete step takes the controller's best in each lane. A continuous one fixes each player in turn for
//! its whole length, by Lemma "Frozen step". The lanes hold two *tracks*, each from below and from above.

use std::sync::Arc;

use super::game::Game;
use super::policy::{ActionHistory, ActionSwitch};
use crate::certify::finite::poisson::Poisson;
use crate::certify::finite::uniformisation::Uniformisation;
use crate::certify::member_matrix::MemberMatrix;
use crate::certify::operator::{Choose, Layout, Operator, envelope};
use crate::model::{Dynamics, Model};
use crate::numeric::{Enclosure, Lanes, UNIT_ROUNDOFF, vectorised};
use crate::query::{Question, Side};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

/// A state keeps its action unless another gains this share of the terms, or rounding would make it chatter.
const LOYALTY: f64 = 32.0 * UNIT_ROUNDOFF;

/// Smaller values and drifts are mostly allowances for underflow.
pub(super) const LEAST_SIZE: f64 = 1e-240;

/// What the two pairs of lanes hold: two sides, or one side as measured from two origins.
#[derive(Clone, Copy)]
pub(super) struct Tracks {
    pub sides: &'static [Side; 2],
    /// It is taken from the terminal values, or from the rewards, for which the two must be equal.
    pub origins: [f64; 2],
}

/// The values of a game with some time to go, and the choices that attain them.
#[derive(Clone)]
pub(super) struct Progression {
    pub to_go: f64,
    /// Those of its state for each choice, and a spare last entry.
    pub values: Vec<Lanes>,
}

pub(super) struct GameMarch<'a> {
    /// Its rewards are measured from the origin.
    game: Game<'a>,
    tracks: Tracks,
    runtime: &'a Runtime<'a>,
    operator: Operator<'a>,
    /// The operator's result for each choice.
    results: Vec<Lanes>,
    pub now: Progression,
    /// For each side, the choice in force in each state, and the actions so far.
    picks: Vec<Vec<u32>>,
    histories: Vec<ActionHistory>,
}

impl Tracks {
    fn is_one_sided(self) -> bool {
        self.sides[0] == self.sides[1]
    }

    /// The track of one state's `value` that keeps more of its digits.
    #[inline]
    fn nearer(value: Lanes) -> usize {
        usize::from(value[2].abs() < value[0].abs())
    }
}

impl<'a> GameMarch<'a> {
    /// The `question` is that of the `game`, measured from the origin of the `tracks`.
    pub fn new(
        game: Game<'a>,
        question: Question<'a>,
        tracks: Tracks,
        runtime: &'a Runtime<'a>,
    ) -> Self {
        let game = Game { question, side: tracks.sides[0], ..game };
        let count = game.choices().count();
        let mut values = vec![Lanes::ZERO; count + 1];
        for (lanes, &value) in
            values.iter_mut().zip(question.definitions[0].terminal().into_iter().flatten())
        {
            let [first, second] = [0, 1].map(|track| {
                tracks.sides[track]
                    .conjugate(Enclosure::point(value) - Enclosure::point(tracks.origins[track]))
            });
            *lanes = Lanes([first.low, first.high, second.low, second.high]);
        }
        let (policies, firsts) =
            (if tracks.is_one_sided() { 1 } else { 2 }, game.choices().firsts());
        Self {
            game,
            tracks,
            runtime,
            operator: Operator::new(game.dynamics(), Layout::new(tracks.sides).roles(), runtime),
            results: vec![Lanes::ZERO; count],
            now: Progression { to_go: 0.0, values },
            histories: vec![ActionHistory::new(game.actions(&firsts)); policies],
            picks: vec![firsts; policies],
        }
    }

    /// The choices in force on a `side`.
    pub fn picks(&self, side: Side) -> &[u32] {
        &self.picks[usize::from(side != self.tracks.sides[0])]
    }

    /// The actions so far on a `side`.
    pub fn history(&self, side: Side) -> &ActionHistory {
        &self.histories[usize::from(side != self.tracks.sides[0])]
    }

    /// The value on a `side` of a state with these `lanes`. `restored` adds back an origin.
    pub fn value(
        &self,
        side: Side,
        lanes: Lanes,
        restored: impl Fn(Enclosure, f64) -> Enclosure,
    ) -> Enclosure {
        let of_track = |track: usize| {
            let value = Enclosure::new(lanes[2 * track], lanes[2 * track + 1]).without_nan();
            restored(side.conjugate(value), self.tracks.origins[track])
        };
        (0..2)
            .filter(|&track| self.tracks.sides[track] == side)
            .map(of_track)
            .fold(Enclosure::ANYTHING, Enclosure::meet)
    }

    /// Has the controller decide what to do with a little more time to go. In each state the first choice
    /// is left with a bound on the operator of the game: what the pick attains, and what none exceeds.
    pub fn decide(&mut self) -> Halting {
        self.operator.bound(&mut self.now.values, &mut self.results)?;
        let Self { game, tracks, ref now, ref mut results, ref mut picks, .. } = *self;
        let choices = game.choices();
        let is_opposed = tracks.sides.map(|side| side != game.goal);
        let stake = if choices.time() == Time::Discrete { LOYALTY } else { LOYALTY * game.pace() };
        let mut switches = [Vec::new(), Vec::new()];
        for x in 0..choices.states {
            let mut decided = Lanes::ZERO;
            for (policy, picks) in picks.iter_mut().enumerate() {
                let track =
                    if tracks.is_one_sided() { Tracks::nearer(now.values[x]) } else { policy };
                let merit = |choice: usize| match is_opposed[track] {
                    true => results[choice][2 * track],
                    false => -results[choice][2 * track + 1],
                };
                let held = picks[x] as usize;
                let best =
                    choices.of(x).fold(
                        held,
                        |best, other| if merit(other) > merit(best) { other } else { best },
                    );
                let size = now.values[x][2 * track].abs() + LEAST_SIZE;
                let margin = stake * size + LOYALTY * merit(held).abs() + LEAST_SIZE;
                if merit(best) > merit(held) + margin {
                    picks[x] = best as u32;
                    switches[policy].push(ActionSwitch {
                        state: x,
                        later: choices.action(held),
                        earlier: choices.action(best),
                    });
                }
            }
            let [least, greatest] =
                choices.of(x).fold([results[x]; 2], |[least, greatest], choice| {
                    [least.min(results[choice]), greatest.max(results[choice])]
                });
            for track in 0..2 {
                let picked = results[picks[track % picks.len()][x] as usize];
                let (low, high) =
                    if is_opposed[track] { (picked, greatest) } else { (least, picked) };
                (decided[2 * track], decided[2 * track + 1]) =
                    (low[2 * track], high[2 * track + 1]);
            }
            results[x] = decided;
        }
        self.histories
            .iter_mut()
            .zip(switches)
            .for_each(|(history, own)| history.turn(now.to_go, own));
        Ok(())
    }

    /// The discrete step that has just been decided.
    pub fn take_step(&mut self) {
        let choices = self.game.choices();
        self.now.values[..choices.states].copy_from_slice(&self.results[..choices.states]);
        choices.spread(&mut self.now.values);
        self.now.to_go += 1.0;
    }

    /// The rate at which the value of a `state` grows under what has just been decided.
    pub fn drift(&self, state: usize) -> Lanes {
        if self.game.choices().time() == Time::Continuous {
            return self.results[state];
        }
        let (result, value) = (self.results[state], self.now.values[state]);
        Lanes(std::array::from_fn(|lane| {
            let change = Enclosure::point(result[lane]) - Enclosure::point(value[lane]);
            if lane % 2 == 0 { change.low } else { change.high }
        }))
    }

    /// The values with more time `to_go`, if what has just been decided stays in force: Lemma "Steady drift".
    pub fn extrapolated(&self, to_go: f64) -> Progression {
        let drifts: Vec<Lanes> = (0..self.game.choices().states).map(|x| self.drift(x)).collect();
        let [least, greatest] = envelope(&drifts);
        let mut time = Enclosure::point(to_go) - Enclosure::point(self.now.to_go);
        let discount = self.game.question.discount;
        if discount > 0.0 {
            let rate = Enclosure::point(-discount);
            let drain = if self.game.choices().time() == Time::Discrete {
                -rate.exp_m1().high
            } else {
                discount
            };
            let longest =
                if drain > 0.0 { Enclosure::point(1.0).over(drain).high } else { f64::INFINITY };
            time = Enclosure::new(0.0, time.high.min(longest));
        }
        let change =
            [0, 2].map(|lane| Enclosure::new(least[lane], greatest[lane + 1]).product_with(time));
        let moved = |value: &Lanes| {
            let [first, second] = [0, 1].map(|track| {
                Enclosure::new(value[2 * track], value[2 * track + 1]) + change[track]
            });
            Lanes([first.low, first.high, second.low, second.high])
        };
        Progression { to_go, values: self.now.values.iter().map(moved).collect() }
    }

    /// Nature's best rows against the values that a `side` has from above.
    pub fn reply(&self, side: Side) -> MemberMatrix {
        let (values, own) = (&self.now.values, usize::from(side != self.tracks.sides[0]));
        let difference = |from: usize, to: usize| {
            let track = if self.tracks.is_one_sided() { Tracks::nearer(values[from]) } else { own };
            values[to][2 * track + 1] - values[from][2 * track + 1]
        };
        Game { side, ..self.game }.reply(difference, |choice| values[choice][2 * own + 1])
    }

    /// The rows among which the controller may pick in a continuous step: a reply, or all.
    pub fn free_rows(&self) -> Halting<Arc<Model>> {
        match self.game.is_opposed() {
            true => self.reply(self.game.side).into_model().map_err(|_| Halt::Breakdown),
            false => Ok(self.game.choices().model.clone()),
        }
    }

    /// The present `values` with more time `to_go`, after one continuous step under what has just been decided. The
    /// tracks have one side, and the step's length is a float. `terms` proposes where a Poisson sum ends.
    pub fn stepped(
        &self,
        values: &[Lanes],
        to_go: f64,
        free_rows: &Model,
        terms: impl Fn(&Poisson, f64) -> usize,
    ) -> Halting<Progression> {
        let (choices, picks) = (self.game.choices(), &self.picks[0]);
        let follow = |results: &mut [Lanes]| {
            picks.iter().enumerate().for_each(|(x, &pick)| results[x] = results[pick as usize]);
            choices.spread(results);
        };
        let take_least = |results: &mut [Lanes]| {
            vectorised(
                #[inline(always)]
                || {
                    for choice in choices.states..choices.count() {
                        let x = choices.owner(choice);
                        results[x] = results[x].min(results[choice]);
                    }
                },
            );
            choices.spread(results);
        };
        let run = |rows: &Model, sides, choose: &Choose, mut values: Vec<Lanes>| {
            let (layout, dynamics) =
                (Layout::new(sides), Dynamics { model: rows, ..self.game.dynamics() });
            let operator = Operator::new(dynamics, layout.roles(), self.runtime).choosing(choose);
            let pace = (Enclosure::point(rows.largest_exit_rate())
                + Enclosure::point(dynamics.discount))
            .high;
            Uniformisation::new(operator, layout, pace).step(
                &mut values,
                to_go - self.now.to_go,
                1,
                &terms,
            )?;
            Halting::Ok(values)
        };
        let attained = run(&choices.model, self.tracks.sides, &follow, values.to_vec())?;
        let (goals, is_opposed) = (twice(self.game.goal), self.game.is_opposed());
        let as_goal = |value: &Lanes| if is_opposed { mirrored(*value) } else { *value };
        let beyond = run(free_rows, goals, &take_least, values.iter().map(as_goal).collect())?;
        let joined = |(&attained, &beyond): (&Lanes, &Lanes)| match is_opposed {
            true => attained.interleave(mirrored(beyond)),
            false => beyond.interleave(attained),
        };
        Ok(Progression { to_go, values: attained.iter().zip(&beyond).map(joined).collect() })
    }
}

/// The sides of two tracks of one `side`.
pub(super) fn twice(side: Side) -> &'static [Side; 2] {
    match side {
        Side::Lower => &[Side::Lower; 2],
        Side::Upper => &[Side::Upper; 2],
    }
}

/// The lanes of the negated values.
fn mirrored(value: Lanes) -> Lanes {
    Lanes([-value[1], -value[0], -value[3], -value[2]])
}
