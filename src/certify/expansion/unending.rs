//! The values of a cycle that repeats for ever. It is followed until what remains is negligible.

use std::rc::Rc;

use super::course::Course;
use super::expander::{Expander, HOPELESS_CHANCE};
use super::minorant::{Expanded, NoMinorant, least_value};
use super::step::{Earnings, Minorants, add_multiple, lower_by, norm};
use super::transfer::Transfer;
use crate::numeric::rounding::homogeneous::polynomial_error;
use crate::numeric::{Enclosure, UNDERFLOW};

/// The cycles double in each round.
const MOST_ROUNDS: usize = 100;

/// About how often the map of a round is applied, and how often that of one cycle.
const USES_OF_ROUND: f64 = 8.0;
const USES_OF_CYCLE: f64 = 30.0;

/// The maps of 1, 2, 4, ... cycles.
struct Rounds {
    cycle: Rc<Transfer>,
    done: Vec<Rc<Transfer>>,
    /// That of the last round, once tables pay.
    table: Option<Rc<Transfer>>,
}

impl Rounds {
    fn new(expander: &mut Expander, cycle: &Course) -> Expanded<Self> {
        Ok(Self { cycle: expander.transfer(cycle, USES_OF_CYCLE)?, done: Vec::new(), table: None })
    }

    /// The map of the next round, unless there have been too many.
    fn next(&mut self, expander: &mut Expander) -> Expanded<Rc<Transfer>> {
        let map = if let Some(table) = self.table.take() {
            self.table.insert(expander.squared(table)?).clone()
        } else {
            let count = 1_u64.checked_shl(self.done.len() as u32).ok_or(NoMinorant::TooMuchWork)?;
            let once = self.cycle.work();
            if expander.doubling_pays(once * count as f64, once, count, USES_OF_ROUND) {
                self.table.insert(expander.doubled(&self.cycle, count)?).clone()
            } else {
                Rc::new(Transfer::Repeat(self.cycle.clone(), count))
            }
        };
        self.done.push(map.clone());
        (self.done.len() <= MOST_ROUNDS).then_some(map).ok_or(NoMinorant::Diverged)
    }
}

/// Polynomials below all that is ever earned, by Lemma "Polynomial total".
pub(super) fn total(expander: &mut Expander, cycle: &Course) -> Expanded<Minorants> {
    let states = expander.states();
    let mut earned = expander.zero();
    // Minus the chance to be outside the sink.
    let mut outside = expander.zero();
    outside.iter_mut().take(states).for_each(|polynomial| polynomial[0] = -1.0);
    let mut rounds = Rounds::new(expander, cycle)?;
    let most_outside = loop {
        let map = rounds.next(expander)?;
        expander.apply(&map, &mut earned, Earnings::Counted)?;
        expander.apply(&map, &mut outside, Earnings::Ignored)?;
        let most_outside = most_chance(&outside)?;
        if most_outside <= expander.effort.negligible.min(0.5) {
            break most_outside;
        }
    };
    let inside = (Enclosure::point(1.0) - Enclosure::point(most_outside)).low;
    let most_owed = -Enclosure::point(lowest(&earned)?).over(inside).low;
    for (value, outside) in earned.iter_mut().zip(outside.iter()).take(states) {
        let size = norm(value) + most_owed * norm(outside);
        let later_error = most_owed;
        add_multiple(value, later_error, outside);
        let rounding_error = polynomial_error(value.len()) * size;
        lower_by(value, rounding_error + UNDERFLOW);
    }
    Ok(earned)
}

/// Polynomials below the long-run mean of what a cycle earns, by Lemma "Polynomial average". No
/// member leaves any of the `classes`.
pub(super) fn long_run(
    expander: &mut Expander,
    cycle: &Course,
    classes: &[Vec<usize>],
) -> Expanded<Minorants> {
    let mut rounds = Rounds::new(expander, cycle)?;
    let mut earned = expander.zero();
    expander.apply(&rounds.cycle, &mut earned, Earnings::Counted)?;
    // Minus the chance to be in none of the classes.
    let mut outside = expander.zero();
    outside.iter_mut().take(expander.states()).for_each(|polynomial| polynomial[0] = -1.0);
    classes.iter().flatten().for_each(|&x| outside.at_mut(x)[0] = 0.0);
    let negligible = expander.effort.negligible;
    loop {
        let map = rounds.next(expander)?;
        expander.apply(&map, &mut earned, Earnings::Ignored)?;
        expander.apply(&map, &mut outside, Earnings::Ignored)?;
        let is_even =
            |class: &Vec<usize>| spread(&earned, class) <= EVEN_SPREAD * norm(earned.at(class[0]));
        if most_chance(&outside)? <= negligible && classes.iter().all(is_even) {
            break;
        }
    }
    let mut gains = expander.zero();
    let floor = lowest(&earned)?;
    gains.iter_mut().take(expander.states()).for_each(|polynomial| polynomial[0] = floor);
    for class in classes {
        let mut gain = earned.at(class[0]).to_vec();
        let spread_error = spread(&earned, class);
        lower_by(&mut gain, spread_error);
        class.iter().for_each(|&x| gains.at_mut(x).copy_from_slice(&gain));
    }
    for map in &rounds.done {
        expander.apply(map, &mut gains, Earnings::Ignored)?;
    }
    Ok(gains)
}

/// A class has mixed once its values differ by this part of their size.
const EVEN_SPREAD: f64 = 1e-9;

/// No less than any chance whose negative is above one of the `values`, unless that says nothing.
fn most_chance(values: &Minorants) -> Expanded<f64> {
    Some(-lowest(values)?).filter(|&most| most < HOPELESS_CHANCE).ok_or(NoMinorant::Diverged)
}

/// No more than any of the `values` anywhere on the box. The sink's is 0.
fn lowest(values: &Minorants) -> Expanded<f64> {
    let lesser = |all: f64, own: f64| own.is_finite().then(|| all.min(own));
    values.iter().map(least_value).try_fold(0.0, lesser).ok_or(NoMinorant::Diverged)
}

/// No less than the distance from the value of the first state of a `class` to that of any other.
fn spread(values: &Minorants, class: &[usize]) -> f64 {
    let first = values.at(class[0]);
    let distance = |&x: &usize| values.at(x).iter().zip(first).map(|(a, b)| (a - b).abs()).sum();
    let greatest = class.iter().map(distance).fold(0.0, f64::max);
    let rounding_error = polynomial_error(first.len()) * greatest;
    greatest + rounding_error
}
