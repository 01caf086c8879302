//! The rows of a blueprint: the transitions and rewards of the kept states, as sums of products.

use smallvec::SmallVec;

use super::chart::Addend;
use super::course::{Route, RouteMatrix, RouteRow};
use super::kept_states::KeptStates;
use crate::certify::finite::phases::Stretch;
use crate::model::{Model, Moment, Timeline};
use crate::numeric::{Enclosure, extremes};
use crate::query::question::Outcome;
use crate::query::{Kind, Law, OwnedQuestion, Side};
use crate::runtime::checkpoint;
use crate::sets::Time;

/// The range of each entry of a longer row isn't worth finding.
const LONGEST_OPEN_ROW: usize = 300;

/// A part of a function or reward: a product of unknowns, times amounts between those of two questions.
pub(crate) struct PayoffEnds {
    pub unknowns: SmallVec<[usize; 2]>,
    pub ends: [OwnedQuestion; 2],
}

/// Targets, each with one addend of its mass.
pub(crate) type RowTerms = Vec<(usize, Addend)>;

/// What a blueprint is made from.
pub(crate) struct Specification<'a> {
    /// Its sets hold every member's rows.
    pub timeline: &'a Timeline,
    /// The row of a stage and a state, if it has unknowns.
    pub terms: &'a dyn Fn(usize, usize) -> Option<RowTerms>,
    /// They differ only in their amounts, and in discounts that enclose the exact one.
    pub payoff: &'a [PayoffEnds],
    pub start: &'a Law,
    /// The upper side has its amounts negated.
    pub side: Side,
}

#[derive(Clone, Copy)]
pub(super) struct Router<'a> {
    pub given: &'a Specification<'a>,
    pub kept: &'a KeptStates,
    /// Encloses a factor on all amounts.
    pub weight: Enclosure,
}

impl Router<'_> {
    /// The sum of the payoff's terms. `amount` reads a question by its place among all their ends.
    fn amounts(&self, amount: impl Fn(usize) -> f64) -> Vec<Addend> {
        let addend = |(i, term): (usize, &PayoffEnds)| {
            let ends = extremes([2 * i, 2 * i + 1].map(&amount));
            let coefficient = self.given.side.conjugate(ends.product_with(self.weight));
            (ends != Enclosure::ZERO)
                .then(|| Addend { coefficient, unknowns: term.unknowns.clone() })
        };
        self.given.payoff.iter().enumerate().filter_map(addend).collect()
    }

    /// What stopping in the target of a hitting probability is worth.
    fn prize(&self) -> Addend {
        Addend::number(self.given.side.conjugate(Enclosure::point(1.0)))
    }

    fn route(&self, state: usize, mass: Vec<Addend>, mut earning: Vec<Addend>) -> Route {
        earning.extend(self.kept.is_won(state).then(|| self.prize()));
        Route { target: self.kept.place(state), mass, earning }
    }

    fn route_to_sink(&self, mass: Enclosure, earning: Vec<Addend>) -> Route {
        Route { target: self.kept.sink(), mass: vec![Addend::number(mass)], earning }
    }

    pub fn start(&self) -> RouteRow {
        let law = self.given.start;
        let route = |(&state, &[low, high]): (&usize, &[f64; 2])| {
            self.route(state, vec![Addend::number(Enclosure::new(low, high))], Vec::new())
        };
        RouteRow {
            reward: Vec::new(),
            routes: law.states().iter().zip(&law.intervals).map(route).collect(),
        }
    }

    /// The function in force at `end`, in each kept state.
    pub fn terminal(&self, end: Moment) -> Vec<Vec<Addend>> {
        let function =
            |i: usize| self.given.payoff[i / 2].ends[i % 2].question().at(end).terminal();
        let at = |&x: &usize| self.amounts(|i| function(i).map_or(0.0, |values| values[x]));
        self.kept.states.iter().map(at).collect()
    }

    /// The matrix of a stretch, which is `alike` in all the questions.
    pub fn moving(&self, alike: &[Stretch]) -> Option<RouteMatrix> {
        let Stretch { stage, dynamics, .. } = alike[0];
        let time = dynamics.model.time;
        let discount = extremes(alike.iter().map(|stretch| stretch.dynamics.discount));
        let row = |&x: &usize| {
            let mut terms = match dynamics.is_stopped(x) {
                true => Vec::new(),
                false => (self.given.terms)(stage, x).or_else(|| hull_of_row(dynamics.model, x))?,
            };
            checkpoint(1 + terms.len());
            terms.retain(|&(y, _)| time.has_effect(x, y));
            terms.sort_by_key(|&(y, _)| y);
            let route = |same: &[(usize, Addend)]| {
                let y = same[0].0;
                let mass = same.iter().map(|(_, addend)| addend.clone()).collect();
                self.route(y, mass, self.amounts(|i| alike[i].dynamics.jump_reward(x, y)))
            };
            let mut routes: Vec<Route> = terms.chunk_by(|a, b| a.0 == b.0).map(route).collect();
            if time == Time::Continuous && discount.high > 0.0 {
                routes.push(self.route_to_sink(discount, Vec::new()));
            }
            Some(RouteRow { reward: self.amounts(|i| alike[i].dynamics.reward(x)), routes })
        };
        Some(RouteMatrix { time, rows: self.kept.states.iter().map(row).collect::<Option<_>>()? })
    }

    /// The step that takes what a discrete discount removes to the sink.
    pub fn discounting(&self, alike: &[Stretch]) -> RouteMatrix {
        let factors = || alike.iter().map(|stretch| stretch.dynamics.discount_factors());
        let drain = extremes(factors().map(|each| each.drain));
        // A factor that has underflowed lies between 0 and its scale.
        let ends = factors().flat_map(|each| {
            [if each.kept.is_normal() { each.kept } else { 0.0 }, each.kept_scale]
        });
        let kept = extremes(ends);
        let row = |&x: &usize| {
            let stay = self.route(x, vec![Addend::number(kept)], Vec::new());
            RouteRow {
                reward: Vec::new(),
                routes: vec![stay, self.route_to_sink(drain, Vec::new())],
            }
        };
        RouteMatrix { time: Time::Discrete, rows: self.kept.states.iter().map(row).collect() }
    }

    /// The step that ends the process in the stops of a `stretch`.
    pub fn stopping(&self, stretch: &Stretch) -> RouteMatrix {
        let is_hitting = self.given.payoff[0].ends[0].kind == Kind::HittingProbability;
        let mut rows = vec![RouteRow::default(); self.kept.sink()];
        for (x, outcome) in stretch.stops() {
            let earning = (is_hitting && outcome == Outcome::Reached).then(|| self.prize());
            if let Some(row) = rows.get_mut(self.kept.place(x)) {
                row.routes
                    .push(self.route_to_sink(Enclosure::point(1.0), earning.into_iter().collect()));
            }
        }
        RouteMatrix { time: Time::Discrete, rows }
    }
}

/// The range of each entry over the rows of `state`.
fn hull_of_row(model: &Model, state: usize) -> Option<RowTerms> {
    let targets = model.set.targets(state);
    let mut costs = vec![0.0; targets.len()];
    let mut row = costs.clone();
    let term = |i: usize, range| (targets[i] as usize, Addend::number(range));
    if model.precise {
        model.set.minimise(state, &costs, &mut row);
        return Some(
            row.iter().enumerate().map(|(i, &mass)| term(i, Enclosure::point(mass))).collect(),
        );
    }
    let mut least = |i: usize, cost: f64| {
        checkpoint(targets.len());
        costs[i] = cost;
        let least = model.set.minimise(state, &costs, &mut row).enclosure().low;
        costs[i] = 0.0;
        least
    };
    let ranged = |i: usize| term(i, Enclosure::new(least(i, 1.0).max(0.0), -least(i, -1.0)));
    (targets.len() <= LONGEST_OPEN_ROW).then(|| (0..targets.len()).map(ranged).collect())
}
