//! Where in a step a frozen row stops being the best, so that the next attempt can end there.

use super::defects::Defect;
use super::gauge::Gauge;
use super::series::bernstein;
use crate::certify::finite::implicit::ImplicitStep;
use crate::certify::residual::Toward;
use crate::model::policy::Choice;
use crate::numeric::DoubleDouble;

/// A step that is cut at a switch ends where the regret is this part of what matters.
const PAST_SWITCH: f64 = 0.3;

/// Among more switches than this, a fast state's only counts for as long as one visit lasts. The
/// states may well be those of one fast cluster, in which each has little of the time.
const FEW_SWITCHES: usize = 6;

/// A row's lead is looked at in this many even places, and then a crossing is bisected this often.
const SAMPLES: usize = 16;
const BISECTIONS: usize = 40;

/// The fraction of `step` that ends just past the earliest switch that `matters`, in the sense of
/// [`Defect::matters_from`]. It is 1 if other rows are better throughout, and `None` if no regret
/// matters. A state that is entered once counts `haste` times less than a slow one.
pub(super) fn earliest_switch(
    step: &ImplicitStep,
    defects: &[Defect],
    gauge: &Gauge,
    matters: f64,
    haste: impl Fn(usize) -> f64,
) -> Option<f64> {
    let (polynomial, start) = (step.polynomial(), step.start());
    let states = polynomial.states();
    let mut switching: Vec<usize> =
        (0..states).filter(|&x| defects[x].matters_from.is_some()).collect();
    if switching.len() > FEW_SWITCHES && !gauge.has_focus() {
        switching.retain(|&x| defects[x].regret * gauge.importance(x) > matters * haste(x));
    }
    let point = switching.iter().filter_map(|&x| defects[x].matters_from).min()?;
    let values: Vec<DoubleDouble> =
        (0..states).map(|x| polynomial.point(point.into(), x)).collect();
    let residual = start.residual(&values);
    let samples: Vec<Vec<f64>> =
        (0..=SAMPLES).map(|i| bernstein(polynomial.degree(), i as f64 / SAMPLES as f64)).collect();

    let kept = start.dynamics().discount_factors().kept;
    let mut best = Choice::default();
    let mut earliest = 1.0_f64;
    for x in switching.into_iter().filter(|&x| defects[x].matters_from == Some(point)) {
        residual.least(x, Toward::Below, &mut best);
        let lead = |j: usize| {
            let flow = |(y, mass): (usize, f64)| {
                let change = polynomial.point(j, y).minus_to_f64(polynomial.point(j, x));
                mass * (kept * change + start.side().sign() * start.dynamics().jump_reward(x, y))
            };
            let of_best: f64 = best.entries(start.dynamics().model, x).map(flow).sum();
            start.frozen().row(x).map(flow).sum::<f64>() - of_best
        };
        let unit = gauge.importance(x) / matters;
        let leads: Vec<f64> = (0..=polynomial.degree()).map(|j| lead(j) * unit).collect();
        earliest = earliest.min(reversal(&leads, &samples, earliest));
    }
    Some(earliest)
}

/// Where the polynomial with the control points `leads` has first been [`PAST_SWITCH`] on one side
/// of 0, and is then as far on the other. It need not be found after the fraction `limit`.
fn reversal(leads: &[f64], samples: &[Vec<f64>], limit: f64) -> f64 {
    let at =
        |shares: &[f64]| shares.iter().zip(leads).map(|(share, lead)| share * lead).sum::<f64>();
    let mut sign = 0.0;
    for (i, shares) in samples.iter().enumerate() {
        let lead = at(shares);
        let [mut low, mut high] = [i as f64 - 1.0, i as f64].map(|i| i / SAMPLES as f64);
        if low >= limit {
            break;
        }
        if sign * lead < -PAST_SWITCH {
            for _ in 0..BISECTIONS {
                let middle = (low + high) / 2.0;
                let is_past = sign * at(&bernstein(leads.len() - 1, middle)) < -PAST_SWITCH;
                *(if is_past { &mut high } else { &mut low }) = middle;
            }
            return high;
        }
        if sign == 0.0 && lead.abs() > PAST_SWITCH {
            sign = lead.signum();
        }
    }
    1.0
}
