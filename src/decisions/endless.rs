//! Strategy iteration, for the questions over unbounded time.

use super::game::{Game, GameStanding};
use super::improvement::{Scrutiny, Strategies};
use super::one_player::{OnePlayer, Solved};
use crate::certify::unbounded::range_at_infinity;
use crate::error::Result;
use crate::numeric::Enclosure;
use crate::query::Kind;
use crate::runtime::{Halt, Runtime};

/// The part of the tolerance for each of the two problems with one player.
const SOLVER_PART: f64 = 0.25;

/// Strategy iteration takes a few rounds in practice.
const MOST_ROUNDS: usize = 1000;

/// The discount rates that stand in for a long-run average in turn, relative to the greatest exit rate.
const VANISHING_DISCOUNTS: [(f64, Scrutiny); 5] = [
    (1e-4, Scrutiny::Quick),
    (1e-6, Scrutiny::Close),
    (1e-9, Scrutiny::Close),
    (1e-12, Scrutiny::Close),
    (1e-15, Scrutiny::Credulous),
];

/// The search for one bound.
pub(super) struct StrategyIteration<'a> {
    game: Game<'a>,
    runtime: &'a Runtime<'a>,
    /// The last policy, from which the search goes on.
    picks: Vec<u32>,
}

impl<'a> StrategyIteration<'a> {
    pub fn new(game: Game<'a>, runtime: &'a Runtime<'a>) -> Self {
        Self { game, runtime, picks: game.choices().firsts() }
    }

    pub fn solve(&mut self) -> Result<GameStanding> {
        let game = self.game;
        let mut standing = game.open(range_at_infinity(game.question));
        let outcome = self.runtime.abandonable(|| Ok(self.narrow(&mut standing)));
        standing.halt = match outcome {
            Ok(halt) => halt?,
            Err(halt) => Some(halt),
        };
        Ok(standing)
    }

    /// Says why it gave up, if it did.
    fn narrow(&mut self, standing: &mut GameStanding) -> Result<Option<Halt>> {
        let game = self.game;
        if game.question.kind == Kind::Average {
            return self.narrow_average(standing);
        }
        let mut strategies = Strategies::new(game, self.picks.clone());
        let is_controller_s = game.is_controller_s_to_improve();
        if !is_controller_s && game.is_opposed() {
            strategies.hand_to_nature();
        }
        let mut halt = None;
        for scrutiny in [Scrutiny::Quick, Scrutiny::Close, Scrutiny::Credulous] {
            if standing.is_met() || is_final(halt) {
                break;
            }
            let (attained, beyond) = if is_controller_s {
                let attained = self.improve_policy(game, &mut strategies, scrutiny)?;
                let is_optimal = game.is_optimal(&strategies.picks, &attained.values, self.runtime);
                let beyond = match is_optimal {
                    Ok(true) => attained.clone(),
                    _ => self.beyond(&strategies, self.final_rtol())?,
                };
                (attained, beyond)
            } else {
                let beyond = self.improve_reply(&mut strategies, scrutiny)?;
                (self.player(game, self.final_rtol()).under(&strategies.picks)?, beyond)
            };
            halt = attained.halt.or(beyond.halt);
            self.record(standing, &strategies.picks, &attained, &beyond);
        }
        Ok(halt)
    }

    /// Both strategies come from a discounted game. Its rewards are measured from the last average, so that
    /// its values aren't much larger than their differences.
    fn narrow_average(&mut self, standing: &mut GameStanding) -> Result<Option<Halt>> {
        let game = self.game;
        let (mut origin, mut halt) = (0.0, None);
        for (share, scrutiny) in VANISHING_DISCOUNTS {
            if standing.is_met() || is_final(halt) {
                break;
            }
            let pace = if game.pace() > 0.0 { game.pace() } else { 1.0 };
            let stakes = game.stakes.as_total(origin, share * pace);
            let Ok(owned) = stakes.of_choices().checked(&game.choices().chain.timeline) else {
                break;
            };
            let discounted = Game { stakes: &stakes, question: owned.question(), ..game };
            let mut strategies = Strategies::new(discounted, self.picks.clone());
            self.improve_policy(discounted, &mut strategies, scrutiny)?;

            let attained = self.player(game, self.final_rtol()).under(&strategies.picks)?;
            let beyond = self.beyond(&strategies, self.final_rtol())?;
            halt = attained.halt.or(beyond.halt);
            self.record(standing, &strategies.picks, &attained, &beyond);
            origin = self.typical(&attained);
        }
        Ok(halt)
    }

    /// About the average from a state in which the process may start, or else 0.
    fn typical(&self, averages: &Solved) -> f64 {
        let average =
            averages.values[self.game.options.start.as_ref().map_or(0, |law| law.states()[0])];
        Some(average.low.midpoint(average.high)).filter(|middle| middle.is_finite()).unwrap_or(0.0)
    }

    /// Improves the policy of the `strategies` in this `game` until it is stable, and gives its values.
    fn improve_policy(
        &self,
        game: Game,
        strategies: &mut Strategies,
        scrutiny: Scrutiny,
    ) -> Result<Solved> {
        let player = self.player(game, scrutiny.rtol(self.game.options.rtol));
        self.iterate(strategies, scrutiny, |strategies| player.under(&strategies.picks))
    }

    /// The same for nature's reply, after which the policy is greedy. With nature on its side, the
    /// controller has no reply to wait for.
    fn improve_reply(&self, strategies: &mut Strategies, scrutiny: Scrutiny) -> Result<Solved> {
        let beyond = |strategies: &Strategies| {
            self.beyond(strategies, scrutiny.rtol(self.game.options.rtol))
        };
        let solved = if self.game.is_opposed() {
            self.iterate(strategies, scrutiny, beyond)?
        } else {
            beyond(strategies)?
        };
        strategies.learn(&solved.values, scrutiny);
        strategies.picks = strategies.greedy_picks();
        Ok(solved)
    }

    /// Improves and evaluates in turn. The values that it gives are those of the last strategy.
    fn iterate(
        &self,
        strategies: &mut Strategies,
        scrutiny: Scrutiny,
        evaluate: impl Fn(&Strategies) -> Result<Solved>,
    ) -> Result<Solved> {
        let mut halt = strategies.improve(scrutiny, self.runtime).err();
        for round in 1.. {
            let mut solved = evaluate(strategies)?;
            strategies.learn(&solved.values, scrutiny);
            halt = halt.or((round == MOST_ROUNDS).then_some(Halt::WorkLimit));
            if halt.is_some() || is_final(solved.halt) {
                solved.halt = halt.or(solved.halt);
                return Ok(solved);
            }
            let held = strategies.picks.clone();
            let has_switched = strategies.improve(scrutiny, self.runtime);
            if has_switched != Ok(true) {
                strategies.picks = held;
                strategies.learn(&solved.values, scrutiny);
                return Ok(Solved { halt: has_switched.err().or(solved.halt), ..solved });
            }
        }
        unreachable!("the rounds end at their limit")
    }

    /// What no policy gets beyond: against the reply of the `strategies`, or with nature's help.
    fn beyond(&self, strategies: &Strategies, rtol: f64) -> Result<Solved> {
        let (game, player) = (self.game, self.player(self.game, rtol));
        let solved = match game.is_opposed() {
            true => player.freely(&*strategies.reply().into_model()?)?,
            false => player.freely(&game.choices().model)?,
        };
        let range = range_at_infinity(game.question);
        Ok(solved.unwrap_or_else(|| Solved {
            values: vec![range; game.choices().states],
            halt: Some(Halt::Breakdown),
        }))
    }

    fn player<'b>(&'b self, game: Game<'b>, rtol: f64) -> OnePlayer<'b> {
        OnePlayer {
            game,
            time: f64::INFINITY,
            rtol: rtol.min(self.final_rtol()),
            runtime: self.runtime,
        }
    }

    fn final_rtol(&self) -> f64 {
        SOLVER_PART * self.game.options.rtol
    }

    fn record(
        &mut self,
        standing: &mut GameStanding,
        picks: &[u32],
        attained: &Solved,
        beyond: &Solved,
    ) {
        let game = self.game;
        let values: Vec<Enclosure> = game.between(&attained.values, &beyond.values);
        let range = range_at_infinity(game.question);
        standing.challenge(game.standing(game.stationary(picks), range, |x| values[x]));
        self.picks = picks.to_vec();
    }
}

/// Whether nothing more may be tried after this `halt`.
pub(super) fn is_final(halt: Option<Halt>) -> bool {
    matches!(halt, Some(Halt::TimeLimit | Halt::Interrupted))
}
