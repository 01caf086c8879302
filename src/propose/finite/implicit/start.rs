//! What every run of implicit steps begins with: a weight, a degree, a first length, and the
//! equations of the frozen rows.

use super::gauge::{Attention, Gauge};
use super::gross::GrossValues;
use super::pace::{FINEST_STEP, Pace};
use super::series::{Following, Scheme};
use crate::certify::finite::flow::Run;
use crate::certify::finite::implicit::{Sign, Sizes, WeightProposal, WeightedEnclosure};
use crate::certify::finite::integration::Integration;
use crate::numeric::{Enclosure, UNDERFLOW, UNIT_ROUNDOFF};
use crate::propose::linear::Resolvent;
use crate::query::Side;
use crate::runtime::Halting;
use crate::sets::Rows;

/// The least relative error that all steps together are likely to reach.
const FINEST_TOTAL: f64 = 100.0 * FINEST_STEP;

/// The least weight. Beside it, the term for underflow in a defect is below any allowed error.
const LEAST_WEIGHT: f64 = 1e20 * UNDERFLOW;

/// With a focus, the least weight is this many times the size of the answer. An early error, which
/// is made while the values are still small, then doesn't count for much more than it is.
const WEIGHT_OVER_ANSWER: f64 = 2.0;

/// Keeps the least weight from being lost to rounding in the offset.
const OFFSET_MARGIN: f64 = 1.0 + 16.0 * UNIT_ROUNDOFF;

/// The most of an incoming error that becomes relative, which leaves room for the steps' own.
const MOST_INCOMING: f64 = 0.1;

/// Its split may waste as much as a step that is allowed this part of the run's error.
const INCOMING_WASTE: f64 = 0.05;

/// The first stride is this many times the time so far, in which the fast modes have died, or this
/// many ticks if that is longer.
const FIRST_STRIDE: f64 = 4.0;
const FIRST_STRIDE_TICKS: f64 = 0.3;

/// Over this part of the time, times the allowed error, a growing answer gathers too little to need
/// following.
const NEGLIGIBLE_START: f64 = 0.01;

/// Values of one sign that are below this part of the others make a small offset. The proof's own
/// weight is then the better, since carried errors fade more slowly than values do.
const LEAST_CANCELLING: f64 = 1e-9;

pub(super) struct Start<'a> {
    pub enclosure: WeightedEnclosure<'a>,
    pub attention: Option<Attention<'a>>,
    pub gross: Option<GrossValues>,
    pub scheme: &'static Scheme,
    pub pace: Pace,
}

impl<'a> Start<'a> {
    /// From the present values. Their error becomes a relative one up to `most_relative`.
    pub fn new(
        integration: &Integration<'a>,
        side: Side,
        run: Run<'a>,
        most_relative: f64,
    ) -> Halting<Self> {
        let least = least_weight(run, side);
        let mut cancelling = Cancelling::Nothing;
        let mut enclosure = integration.weighted(side, |sizes| {
            cancelling = Cancelling::of(&sizes, least, run.effort.fineness);
            match cancelling {
                Cancelling::Nothing => weight(sizes, least),
                _ => WeightProposal { sign: Sign::Plus, offset: least },
            }
        })?;
        let gross = (cancelling != Cancelling::Nothing).then(|| GrossValues::new(&enclosure));
        // Only the misses of earlier rounds show how far below its gross value a total is.
        let strictness = if cancelling == Cancelling::Rewards { run.effort.fineness } else { 1.0 };
        let relative = run.effort.relative / strictness;
        let focus = run.focus.map(|both| &both[side as usize]);
        let attention =
            focus.and_then(|focus| Attention::new(focus, enclosure.offset(), run.effort.fineness));

        if gross.is_none() {
            let incoming = Gauge::of(&enclosure, attention.as_ref())
                .split(|x| enclosure.carried_errors()[x], INCOMING_WASTE * relative);
            enclosure.make_relative(incoming.relative.min(most_relative).min(MOST_INCOMING));
            if attention.is_none() {
                enclosure.make_absolute();
            }
        }

        let dynamics = integration.dynamics();
        let following = match &attention {
            Some(attention) if attention.caution() > 1.0 => Following::EveryState,
            Some(_) if dynamics.only_mixes() && dynamics.stopped.is_none() => Following::Decay,
            Some(_) => Following::Growth,
            None => Following::EveryState,
        };
        let scheme = Scheme::for_error(relative, following);
        let stride = first_stride(integration, &enclosure, attention.as_ref(), relative);
        // The offset is part of the answer's weight, but not of the answer.
        let own_part = focus.map_or(1.0, |focus| focus.size / (focus.size + least));
        let pace = Pace::new(
            own_part * relative,
            following,
            stride,
            scheme.degree(),
            dynamics.model.states,
        );
        Ok(Self { enclosure, attention, gross, scheme, pace })
    }
}

fn first_stride(
    integration: &Integration,
    enclosure: &WeightedEnclosure,
    attention: Option<&Attention>,
    relative: f64,
) -> f64 {
    let now = integration.now();
    let stride = (FIRST_STRIDE * now).max(FIRST_STRIDE_TICKS / integration.rate());
    let Some(attention) = attention else { return stride };
    match (attention.memory().recall().first_stride, enclosure.sign()) {
        (Some(learnt), _) if now == 0.0 => learnt,
        // This side seeks large values, so large errors spread no further than the values do.
        (_, Sign::Minus) => {
            let time = integration.next_time().unwrap_or(0.0);
            stride.max(NEGLIGIBLE_START * relative / attention.caution() * time)
        }
        (_, Sign::Plus) => stride,
    }
}

/// The weight of a value of 0. It stands for the error that doesn't matter.
pub(super) fn least_weight(run: Run, side: Side) -> f64 {
    let least = match run.focus {
        Some(focus) => WEIGHT_OVER_ANSWER * focus[side as usize].size,
        None => run.effort.floor / run.effort.relative.max(FINEST_TOTAL),
    };
    least.max(LEAST_WEIGHT)
}

/// What has both signs, so that errors must be measured by [`GrossValues`].
#[derive(Clone, Copy, PartialEq)]
enum Cancelling {
    Nothing,
    Values,
    Rewards,
}

impl Cancelling {
    /// Values below the `least` weight don't count. With rewards the proof's own weight often does,
    /// and is the cheaper, so a round of the first `fineness` tries that.
    fn of(&Sizes { values, earning }: &Sizes, least: f64, fineness: f64) -> Self {
        let all = values.hull(earning);
        let lesser = values.high.min(-values.low);
        if earning == Enclosure::ZERO && lesser > least.max(LEAST_CANCELLING * values.magnitude()) {
            Self::Values
        } else if earning != Enclosure::ZERO && all.low < 0.0 && all.high > 0.0 && fineness > 1.0 {
            Self::Rewards
        } else {
            Self::Nothing
        }
    }
}

/// A weight that follows the size of the values, down to the `least`.
pub(super) fn weight(sizes: Sizes, least: f64) -> WeightProposal {
    // The values will take the sign of what is earned, if anything is.
    let trend = if sizes.earning == Enclosure::ZERO { sizes.values } else { sizes.earning };
    let sign = if trend.high >= -trend.low { Sign::Plus } else { Sign::Minus };
    // Among values of both signs, the least must keep a weight that dwarfs its incoming error.
    let least_value = sizes.values.times(sign.factor()).low;
    WeightProposal { sign, offset: (least - 2.0 * least_value) * OFFSET_MARGIN }
}

/// The equations of the rows that `enclosure` has frozen.
pub(super) fn frozen_resolvent<'a>(enclosure: &WeightedEnclosure<'a>) -> Resolvent<'a> {
    let dynamics = enclosure.dynamics();
    let states = 0..dynamics.model.states;
    let length =
        |x: usize| if dynamics.is_stopped(x) { 0 } else { dynamics.model.set.targets(x).len() };
    let mut rates = Rows::blank(states.clone().map(length));
    for x in states {
        rates.overwrite(x, enclosure.frozen().listed(x).map(|(y, rate)| (y as u32, rate)));
    }
    Resolvent::discounted(&rates, dynamics.discount_factors().kept, enclosure.runtime())
}
