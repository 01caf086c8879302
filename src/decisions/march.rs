//! Encloses the value of a game as the time to go grows, and records the policy that attains it.
//!
//! A discrete step takes the controller's best in each lane. A continuous one fixes each player in turn for
//! its whole length, by Lemma "Frozen step".

use std::sync::Arc;

use super::game::Game;
use super::policy::{ActionHistory, ActionSwitch};
use super::tracks::{Decider, Tracks, twice};
use crate::certify::finite::poisson::Poisson;
use crate::certify::finite::uniformisation::Uniformisation;
use crate::certify::member_matrix::MemberMatrix;
use crate::certify::operator::{Choose, Layout, Operator, envelope};
use crate::model::{Dynamics, Model};
use crate::numeric::{Enclosure, Lanes, vectorised};
use crate::query::{Question, Side};
use crate::runtime::{Halt, Halting, Runtime};
use crate::sets::Time;

/// A thread decides for so many states at a time.
const STATES_PER_PIECE: usize = 4096;

/// The values of a game with some time to go.
#[derive(Clone)]
pub(super) struct Progression {
    pub to_go: f64,
    /// For each choice that a pass reads, that of its state. The last entry is spare.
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
    /// For each state, a bound on the operator of the game under what has just been decided.
    decided: Vec<Lanes>,
    pub now: Progression,
    /// For each state, the choice in force in each track.
    picks: Vec<[u32; 2]>,
    /// The actions so far on each side.
    histories: Vec<ActionHistory>,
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
            decided: vec![Lanes::ZERO; firsts.len()],
            picks: firsts.into_iter().map(|first| [first; 2]).collect(),
        }
    }

    /// The choices in force on a `side`.
    pub fn picks(&self, side: Side) -> Vec<u32> {
        self.picks.iter().map(|picks| picks[self.tracks.first_of(side)]).collect()
    }

    /// The actions so far on a `side`.
    pub fn history(&self, side: Side) -> &ActionHistory {
        &self.histories[self.tracks.first_of(side)]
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

    /// Has the controller decide what to do with a little more time to go.
    pub fn decide(&mut self) -> Halting {
        self.operator.bound(&mut self.now.values, &mut self.results)?;
        let (choices, decider) = (self.game.choices(), Decider::new(self.game, self.tracks));
        let (values, results) = (&self.now.values, &self.results);
        let mut switches =
            vec![[Vec::new(), Vec::new()]; choices.states.div_ceil(STATES_PER_PIECE)];
        let pieces =
            self.decided.chunks_mut(STATES_PER_PIECE).zip(self.picks.chunks_mut(STATES_PER_PIECE));
        self.runtime.in_pieces(
            pieces.zip(&mut switches).enumerate(),
            |(piece, ((decided, picks), switches))| {
                for (state, (decided, picks)) in
                    (piece * STATES_PER_PIECE..).zip(decided.iter_mut().zip(picks))
                {
                    let held = *picks;
                    *decided = decider.decide(choices.of(state), values[state], results, picks);
                    for track in (0..2).filter(|&track| picks[track] != held[track]) {
                        let [later, earlier] =
                            [held, *picks].map(|own| choices.action(own[track] as usize));
                        switches[track].push(ActionSwitch { state, later, earlier });
                    }
                }
                Ok(())
            },
        )?;
        for (track, history) in self.histories.iter_mut().enumerate() {
            history.turn(
                self.now.to_go,
                switches.iter().flat_map(|own| &own[track]).copied().collect(),
            );
        }
        Ok(())
    }

    /// The discrete step that has just been decided.
    pub fn take_step(&mut self) {
        let choices = self.game.choices();
        self.now.values[..choices.states].copy_from_slice(&self.decided);
        choices.spread(&mut self.now.values);
        self.now.to_go += 1.0;
    }

    /// The rate at which the value of a `state` grows under what has just been decided.
    pub fn drift(&self, state: usize) -> Lanes {
        if self.game.choices().time() == Time::Continuous {
            return self.decided[state];
        }
        let (result, value) = (self.decided[state], self.now.values[state]);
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
        let (values, own) = (&self.now.values, self.tracks.first_of(side));
        let value = |choice: usize| values[self.game.choices().owner(choice)];
        let difference = |from: usize, to: usize| {
            let lane = 2 * self.tracks.steering(own, value(from)) + 1;
            value(to)[lane] - value(from)[lane]
        };
        Game { side, ..self.game }.reply(difference, |choice| value(choice)[2 * own + 1])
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
        let (choices, picks) = (self.game.choices(), &self.picks);
        let follow = |results: &mut [Lanes]| {
            picks.iter().enumerate().for_each(|(x, picks)| results[x] = results[picks[0] as usize]);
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
            let pace = dynamics.with_discount(rows.largest_exit_rate());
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
        let mut next: Vec<Lanes> = attained.iter().zip(&beyond).map(joined).collect();
        // By Lemma "Constant states", these keep their values, and needn't gather the step's errors.
        // With a discount they hold 0.
        let dynamics = self.game.dynamics();
        let is_constant =
            |&choice: &usize| dynamics.is_stopped(choice) && dynamics.reward(choice) == 0.0;
        (0..choices.count()).filter(is_constant).for_each(|choice| next[choice] = values[choice]);
        Ok(Progression { to_go, values: next })
    }
}

/// The lanes of the negated values.
fn mirrored(value: Lanes) -> Lanes {
    Lanes([-value[1], -value[0], -value[3], -value[2]])
}
