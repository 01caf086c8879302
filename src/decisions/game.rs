//! One bound of one query, as a game between the controller and nature.

use std::time::Instant;

use super::choices::Choices;
use super::policy::Policy;
use super::stakes::Stakes;
use crate::certify::member_matrix::{MemberMatrix, MemberRow};
use crate::model::Dynamics;
use crate::numeric::Enclosure;
use crate::query::{Options, Question, Side};
use crate::runtime::Halt;
use crate::sets::{Scratch, Time};

/// Nature minimises the values once they have the sign of its `side`. The controller then maximises
/// them if the two are *opposed*, and otherwise minimises them too.
#[derive(Clone, Copy)]
pub(super) struct Game<'a> {
    pub stakes: &'a Stakes<'a>,
    /// The stakes in the chain of all choices.
    pub question: Question<'a>,
    /// The side that the controller wants.
    pub goal: Side,
    pub side: Side,
    /// Its time limit counts from `started`.
    pub options: &'a Options<'a>,
    pub started: Instant,
}

/// What has been proved of one bound at one time.
#[derive(Clone)]
pub(super) struct GameStanding<P = Policy> {
    /// From the initial law, or else from each state. The exact bound lies in each, and so does that of
    /// the chain under the `policy`.
    pub values: Vec<Enclosure>,
    pub policy: P,
    /// How many times wider than the tolerance the worst of them is.
    pub miss: f64,
    /// Why the work for it stopped early, if it did.
    pub halt: Option<Halt>,
}

impl<'a> Game<'a> {
    pub fn choices(&self) -> &'a Choices {
        self.stakes.choices
    }

    pub fn is_opposed(&self) -> bool {
        self.goal != self.side
    }

    /// 1 if the controller maximises the values that nature minimises, and otherwise −1.
    pub fn direction(&self) -> f64 {
        if self.is_opposed() { 1.0 } else { -1.0 }
    }

    pub fn dynamics(&self) -> Dynamics<'a> {
        self.question.dynamics(&self.choices().model, 0)
    }

    /// No less than any exit rate plus the discount, or 1 in discrete time.
    pub fn pace(&self) -> f64 {
        let exit_rate = self.choices().model.largest_exit_rate();
        match self.choices().time() {
            Time::Discrete => 1.0,
            Time::Continuous => self.dynamics().with_discount(exit_rate),
        }
    }

    /// The options with the time that is left.
    pub fn options_now(&self) -> Options<'a> {
        self.options.after(self.started)
    }

    /// From what a policy has `attained` to what no policy gets `beyond`: Lemma "Fixing a player".
    pub fn between(&self, attained: &[Enclosure], beyond: &[Enclosure]) -> Vec<Enclosure> {
        let enclosure = |(attained, beyond): (&Enclosure, &Enclosure)| match self.goal {
            Side::Upper => Enclosure::new(attained.low, beyond.high),
            Side::Lower => Enclosure::new(beyond.low, attained.high),
        };
        attained.iter().zip(beyond).map(enclosure).collect()
    }

    /// The standing of a `policy` whose `value` from each state is in this `range`.
    pub fn standing<P>(
        &self,
        policy: P,
        range: Enclosure,
        value: impl Fn(usize) -> Enclosure,
    ) -> GameStanding<P> {
        let Self { side, options, .. } = *self;
        let value = |x| value(x).without_nan().meet(range);
        let values: Vec<Enclosure> = match &options.start {
            Some(law) => vec![side.conjugate(law.least(|x| side.conjugate(value(x)))).meet(range)],
            None => (0..self.choices().states).map(value).collect(),
        };
        let miss = values.iter().map(|&value| self.miss(value, range)).fold(0.0, f64::max);
        GameStanding { values, policy, miss, halt: None }
    }

    /// What is known before any work.
    pub fn open(&self, range: Enclosure) -> GameStanding {
        self.standing(self.stationary(&self.choices().firsts()), range, |_| range)
    }

    pub fn miss(&self, value: Enclosure, range: Enclosure) -> f64 {
        match value.width() {
            0.0 => 0.0,
            f64::INFINITY => f64::INFINITY,
            width => width / self.options.allowed(value, range),
        }
    }

    /// The policy that always `picks` these choices.
    pub fn stationary(&self, picks: &[u32]) -> Policy {
        Policy::stationary(self.actions(picks))
    }

    pub fn actions(&self, picks: &[u32]) -> Vec<usize> {
        picks.iter().map(|&choice| self.choices().action(choice as usize)).collect()
    }

    /// Nature's best row for each choice, if going from it to another changes the value by `difference`.
    /// `rank` orders the choices by their values.
    pub fn reply(
        &self,
        difference: impl Fn(usize, usize) -> f64,
        rank: impl Fn(usize) -> f64,
    ) -> MemberMatrix {
        let dynamics = self.dynamics();
        let (kept, sign) = (dynamics.discount_factors().kept, self.side.sign());
        let candidates = dynamics.candidates(0..dynamics.model.states, rank);
        let (mut reply, mut scratch) = (MemberMatrix::empty(dynamics.model), Scratch::default());
        for choice in 0..dynamics.model.states {
            let cost = |y| kept * difference(choice, y) + sign * dynamics.jump_reward(choice, y);
            reply.push(MemberRow::least(&dynamics, choice, &candidates, cost, &mut scratch));
        }
        reply
    }
}

impl<P> GameStanding<P> {
    pub fn map_policy<Q>(self, convert: impl FnOnce(P) -> Q) -> GameStanding<Q> {
        GameStanding {
            values: self.values,
            policy: convert(self.policy),
            miss: self.miss,
            halt: self.halt,
        }
    }

    pub fn is_met(&self) -> bool {
        self.miss <= 1.0
    }

    /// Gives way to a `rival` that is no worse. The two can't be joined, since each holds for its own policy.
    pub fn challenge(&mut self, rival: Self) {
        if rival.miss <= self.miss {
            *self = rival;
        }
    }
}
