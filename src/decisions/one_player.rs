//! The problems that are left when one player is fixed, for the solvers of chains.

use std::sync::Arc;

use super::game::Game;
use super::stakes::StatePart;
use crate::error::{LARGEST, Result};
use crate::model::{Chain, Model};
use crate::numeric::Enclosure;
use crate::query::{Kind, Options, Query, Side};
use crate::runtime::{Halt, Observer, Runtime};
use crate::sets::{Alternatives, Intervals, RowSet, Rows, Time};

/// Where time matters, a chooser is so many times quicker than any other state.
const CHOOSING_SPEED: f64 = (1u64 << 50) as f64;

/// Enclosures from each state, and why their solver gave up, if it did.
#[derive(Clone)]
pub(super) struct Solved {
    pub values: Vec<Enclosure>,
    pub halt: Option<Halt>,
}

/// A question to the solvers of chains, whose work counts in the `runtime`.
#[derive(Clone, Copy)]
pub(super) struct OnePlayer<'a> {
    pub game: Game<'a>,
    pub time: f64,
    pub rtol: f64,
    pub runtime: &'a Runtime<'a>,
}

impl OnePlayer<'_> {
    /// Nature's best against the policy that `picks` these choices.
    pub fn under(&self, picks: &[u32]) -> Result<Solved> {
        let chain = self.game.choices().under(picks)?;
        self.solve(&chain, &self.game.stakes.under(picks), self.game.side)
    }

    /// The best that the controller can do, if it also picks among the `rows` of each choice. Only the
    /// ends that face its goal are proved for that problem. There are none at a finite time if a reward
    /// depends on the action.
    pub fn freely(&self, rows: &Model) -> Result<Option<Solved>> {
        let Game { stakes, goal, .. } = self.game;
        let states = self.game.choices().states;
        if !(0..states).any(|x| stakes.depends_on_action(x)) {
            let parts: Vec<StatePart> = (0..states).map(StatePart::Choice).collect();
            let chain = self.chain_of(&parts, rows, rows.time, 0.0)?;
            return self.solve(&chain, &stakes.over(&parts), goal).map(Some);
        }
        (self.time == f64::INFINITY)
            .then(|| self.with_choosers(rows))
            .transpose()
            .map(Option::flatten)
    }

    /// By Lemma "Choosers". There is none if its numbers would be past the limits.
    fn with_choosers(&self, rows: &Model) -> Result<Option<Solved>> {
        let Game { stakes, goal, question, .. } = self.game;
        let choices = self.game.choices();
        let earnings = self.earnings(rows);
        let conversion = Conversion::new(choices.time(), question.discount, earnings);
        let is_timed = question.kind == Kind::Average || question.discount > 0.0;
        let (speed, earned) =
            if is_timed { (CHOOSING_SPEED, earnings.high.max(0.0)) } else { (1.0, 0.0) };
        if conversion.rate.max(earned) > LARGEST {
            return Ok(None);
        }
        let is_discrete = choices.time() == Time::Discrete;
        let has_chooser =
            |x| stakes.depends_on_action(x) || (is_discrete && stakes.earns_on_jumps(x));
        let chooser = |x| StatePart::Chooser(x, -goal.sign() * earned);
        let of_state = |x| if has_chooser(x) { chooser(x) } else { StatePart::Choice(x) };
        let mut parts: Vec<StatePart> = (0..choices.states).map(of_state).collect();
        parts.extend(
            (0..choices.states)
                .filter(|&x| has_chooser(x))
                .flat_map(|x| choices.of(x))
                .map(StatePart::Choice),
        );

        let pace = rows.largest_exit_rate().max(conversion.rate).max(f64::MIN_POSITIVE);
        let chain =
            self.chain_of(&parts, rows, Time::Continuous, (speed * pace).min(LARGEST / 2.0))?;
        let mut solved =
            self.solve(&chain, &stakes.discounted(conversion.rate).over(&parts), goal)?;
        solved.values.truncate(choices.states);
        let may_earn = self.may_earn(&parts, chain.plain("a decision process")?);
        for (value, _) in solved.values.iter_mut().zip(may_earn).filter(|&(_, may_earn)| may_earn) {
            *value = conversion.applied(*value);
        }
        Ok(Some(solved))
    }

    /// The `parts` from which some process of their `model` may earn. The others are worth 0 at any discount.
    fn may_earn(&self, parts: &[StatePart], model: &Model) -> Vec<bool> {
        let (choices, dynamics) = (self.game.choices(), self.game.dynamics());
        let earns = |choice| dynamics.reward(choice) != 0.0 || dynamics.has_jump_rewards(choice);
        let by_state: Vec<bool> = (0..choices.states).map(|x| choices.of(x).any(earns)).collect();
        let mut marked = parts.iter().map(|part| by_state[part.state(choices)]).collect();
        model.mark_ancestors(&mut marked, |part| !dynamics.is_stopped(parts[part].state(choices)));
        marked
    }

    /// Holds what any choice earns in a unit of time, jumps included, with the sign that the controller
    /// likes as positive.
    fn earnings(&self, rows: &Model) -> Enclosure {
        let question = self.game.question;
        let jumps = question.jump_range().hull(Enclosure::ZERO).times(rows.largest_exit_rate());
        -self.game.goal.conjugate(question.value_range() + jumps)
    }

    /// The chain whose states are these `parts`. A state that is its own first choice has the `rows` of
    /// all its choices, and a chooser goes to any of them at the `choosing_rate`.
    fn chain_of(
        &self,
        parts: &[StatePart],
        rows: &Model,
        time: Time,
        choosing_rate: f64,
    ) -> Result<Chain> {
        const ROWS: usize = 0;
        const CHOOSING: usize = 1;
        let choices = self.game.choices();
        let choosing =
            Intervals::precise(Time::Continuous, Rows::new(2, [(0, 1, choosing_rate)])?)?;
        let sets: Vec<Arc<dyn RowSet>> = vec![rows.set.clone(), Arc::new(choosing)];
        let mut set = Alternatives::new(time, sets);
        let mut next_part = choices.states as u32;
        for (number, &part) in parts.iter().enumerate() {
            let state = part.state(choices);
            let target = |y: u32| match y as usize {
                y if y == rows.states => parts.len() as u32,
                y if choices.owner(y) == state && choices.time() == Time::Continuous => {
                    number as u32
                }
                y => choices.owner(y) as u32,
            };
            match part {
                StatePart::Chooser(..) => {
                    for _ in choices.of(state) {
                        set.push(CHOOSING, 0, |_| next_part);
                        next_part += 1;
                    }
                }
                StatePart::Choice(_) if number == state => {
                    choices.of(state).for_each(|own| set.push(ROWS, own, target))
                }
                StatePart::Choice(choice) => set.push(ROWS, choice, target),
            }
            set.end_state();
        }
        Chain::new(set)
    }

    fn solve(&self, chain: &Chain, query: &Query, side: Side) -> Result<Solved> {
        let given = self.game.options_now();
        let atol = given.atol * (self.rtol / given.rtol).min(1.0);
        let observer = self.runtime.relay();
        let (only, observer) = (Some(side), Some(&observer as &Observer));
        let options = Options { start: None, only, rtol: self.rtol, atol, observer, ..given };
        let bounds = query.answer(chain, &[self.time], &options)?;
        self.runtime.count(bounds.evaluations as usize);
        Ok(Solved { values: bounds.side(side).to_vec(), halt: bounds.halt })
    }
}

/// How a discrete process, read as a continuous one, gives its own discounted total: Lemma "Steps as rates".
struct Conversion {
    /// The discount rate in continuous time.
    rate: f64,
    /// No less than what the rounding of that rate can cost the controller.
    rate_error: f64,
    factor: Enclosure,
}

impl Conversion {
    fn new(time: Time, discount: f64, earnings: Enclosure) -> Self {
        if time == Time::Continuous || discount == 0.0 {
            return Self { rate: discount, rate_error: 0.0, factor: Enclosure::point(1.0) };
        }
        let discount = Enclosure::point(discount);
        let (exact, factor) = (discount.exp_m1(), discount.exp());
        if earnings.high <= 0.0 || exact.high > LARGEST {
            return Self { rate: exact.high, rate_error: 0.0, factor };
        }
        // It is no less than the given rate, which is positive.
        let rate = exact.low.max(discount.low);
        let greatest_loss = Enclosure::point(-earnings.low.min(0.0)).over(rate);
        let rate_error = greatest_loss.times(exact.width()).over(rate).high;
        Self { rate, rate_error, factor }
    }

    fn applied(&self, value: Enclosure) -> Enclosure {
        (value + Enclosure::new(-self.rate_error, self.rate_error)).product_with(self.factor)
    }
}
