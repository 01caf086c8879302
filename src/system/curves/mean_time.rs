//! The mean time to failure, as an average up to a horizon and a tail.

use std::time::Instant;

use super::curve::{Curve, Specimen};
use super::decay::{Decay, is_lasting, tail};
use super::integral::{Integral, Quadrature};
use super::search::Members;
use crate::numeric::{Enclosure, power_of_two};
use crate::query::{Options, Side};
use crate::runtime::{Halting, Runtime};

const TIMES: Enclosure = Enclosure::new(0.0, f64::INFINITY);

/// The tail may have this share of the tolerance, which is taken from a crude bound on the result.
const TAIL_SHARE: f64 = 1.0 / 16384.0;

/// Horizons have three bits, and exponents of up to this size.
const LARGEST_EXPONENT: i32 = 660;

impl<'a> Integral<'a> {
    /// The integral of the probability that the system works, as one answer. Each variable must be
    /// positive, and no module may leave its failed states. There is none if a module is too large.
    pub fn mean_time(&self, options: &Options, runtime: &Runtime) -> Option<Quadrature> {
        let started = Instant::now();
        let narrow = |side: Side, member: &mut Vec<f64>, time: &mut [Enclosure]| {
            let members = self.members(side.opposite(), None);
            member.clone_from(&members.values);
            self.narrow_mean_time(&members, side, &options.after(started), runtime, &mut time[0])
        };
        self.by_side(1, TIMES, options, narrow, runtime)
    }

    /// By Lemma "Tail of a mean time".
    fn narrow_mean_time(
        &self,
        members: &Members<'a>,
        side: Side,
        options: &Options,
        runtime: &Runtime,
        time: &mut Enclosure,
    ) -> Halting {
        type Rule = fn(&Curve, &Specimen, &Options, &Runtime) -> Halting<Decay>;
        let started = Instant::now();
        let decays = |rule: Rule, members: &[Specimen]| -> Halting<Vec<Decay>> {
            let each = self.curves.iter().zip(members);
            each.map(|(curve, member)| rule(curve, member, &options.after(started), runtime))
                .collect()
        };
        let of_all = || decays(Decay::of_all, &members.references);
        let own = decays(Decay::of_member, members.constant())?;
        if is_lasting(self.diagram, &own) {
            if side == Side::Upper || is_lasting(self.diagram, &of_all()?) {
                *time = Enclosure::point(f64::INFINITY);
            }
            return Ok(());
        }
        let outer = if side == Side::Upper { of_all()? } else { own.clone() };
        let Some(horizon) = self.horizon(&outer, options).or_else(|| self.horizon(&own, options))
        else {
            return Ok(());
        };
        let mut average = [Enclosure::new(0.0, 1.0)];
        let finer = Options { atol: options.atol / horizon, ..options.clone() }.scaled(0.9);
        let outcome = runtime.abandonable(|| {
            self.narrow_averages(
                members,
                side.opposite(),
                &[horizon],
                &finer,
                runtime,
                &mut average,
            )
        });
        let working = (Enclosure::point(1.0) - average[0]).times(horizon);
        *time = time.meet(working + Enclosure::new(0.0, tail(self.diagram, &outer, horizon)));
        outcome
    }

    /// A time after which little is left of the integral, if these `decays` show one.
    fn horizon(&self, decays: &[Decay], options: &Options) -> Option<f64> {
        let octave = |e| (4..8).map(move |quarters| f64::from(quarters) * power_of_two(e - 2));
        let times: Vec<f64> = (-LARGEST_EXPONENT..LARGEST_EXPONENT).flat_map(octave).collect();
        let first_with_tail = |share: f64, of: &dyn Fn(f64) -> f64| {
            let is_early = |&time: &f64| tail(self.diagram, decays, time) > share * of(time);
            times.get(times.partition_point(is_early)).copied()
        };
        let scale = first_with_tail(1.0, &|time| time)?;
        first_with_tail(TAIL_SHARE * options.rtol.clamp(f64::EPSILON, 1.0), &|_| scale)
    }
}
