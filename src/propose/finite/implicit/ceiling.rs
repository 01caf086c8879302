//! A bound from above on a small probability, to within a digit or so, in one step.
//!
//! The polynomial stays where it starts, so the whole growth of the value is error. The line that
//! bounds it costs a few linear solutions, where following the value would take dozens of steps.

use super::defects::defects;
use super::error_lines::LineSearch;
use super::gauge::{Attention, Gauge};
use super::spreading::Spreading;
use super::start::{frozen_resolvent, least_weight, weight};
use crate::certify::finite::flow::Run;
use crate::certify::finite::implicit::{ImplicitStep, Polynomial};
use crate::certify::finite::integration::Integration;
use crate::numeric::{DoubleDouble, Lanes};
use crate::query::Side;
use crate::runtime::{Halt, Halting};

/// Takes an integration of the upper side alone to its one time. The run needs a focus.
pub(in crate::propose::finite) fn raise_ceiling<'a>(
    integration: &mut Integration<'a>,
    run: Run<'a>,
) -> Halting {
    let focus = &run.focus.ok_or(Halt::Breakdown)?[Side::Upper as usize];
    let side = run.layout.sides()[0];
    let least = least_weight(run, side);
    let mut enclosure = integration.weighted(side, |sizes| weight(sizes, least))?;
    // At first all rows tie. Those that lead to seldom occupied states are likely to be the worst.
    let rarity = |occupancy: &f64| DoubleDouble::from(occupancy.max(f64::MIN_POSITIVE).ln());
    let rarities: Vec<DoubleDouble> = focus.occupancy.iter().map(rarity).collect();
    enclosure.freeze(&rarities, 0..rarities.len());
    let mut resolvent = frozen_resolvent(&enclosure);

    let attention = Attention::new(focus, least, 1.0);
    let gauge = Gauge::of(&enclosure, attention.as_ref());
    let points = enclosure.centre().iter().map(|value| Lanes::splat(value.head)).collect();
    let constant = Polynomial::new(1, points, None).ok_or(Halt::Breakdown)?;
    let (dynamics, until) = (integration.dynamics(), integration.horizon());
    let mut step = ImplicitStep::new(&mut enclosure, constant, until).ok_or(Halt::Breakdown)?;
    let defects = defects(&mut step, &gauge, f64::INFINITY)?;
    let (allowed, ticks) = (run.effort.relative, integration.rate() * until);
    let spreading = Spreading {
        dynamics,
        drain: dynamics.discount_factors().drain,
        gauge: &gauge,
        length: until,
        allowed,
        ticks,
    };
    LineSearch { step: &mut step, resolvent: &mut resolvent, spreading }.run(&defects)?;
    step.take(0.0);
    integration.adopt(&[&enclosure])
}
