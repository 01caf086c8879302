//! One module's member as it moves through time, piece by piece.

use super::curve::{Curve, Specimen};
use super::interval::{Interval, Vector, inner, normalise};
use super::ladder::Ladder;
use super::profile::Profile;
use super::regret::Regrets;
use super::ticks::{NEVER, Ticks, in_steps, levels_of};
use super::weibull::WeibullLaw;
use crate::numeric::Enclosure;

/// A member of a module.
pub(super) enum Track<'a> {
    Fixed(Interval),
    Weibull(WeibullLaw, Ticks),
    Markov(Box<Ladder<'a>>, Regrets),
}

/// Where a track is at some time.
#[derive(Debug, Clone)]
pub(super) struct TrackPosition {
    /// The law of a chain.
    law: Vector,
    /// The cumulative hazard of a life.
    hazard: Enclosure,
    /// The phase of a chain's cycle.
    phase: usize,
    /// When that phase ends.
    pub next_test: u128,
}

impl<'a> Track<'a> {
    /// The track without regrets, unless the module is out of reach.
    pub fn new(curve: &'a Curve, member: &Specimen<'a>, ticks: Ticks) -> Option<Self> {
        Some(match curve {
            Curve::Fixed(value) => Self::Fixed(member.probability(value).into()),
            Curve::Weibull(life) => Self::Weibull(life.life(member.scale(&life.scale)), ticks),
            Curve::Markov(module) => {
                Self::Markov(Ladder::new(module, &member.setting, ticks)?.into(), Regrets::none())
            }
        })
    }

    pub fn start(&self) -> TrackPosition {
        let (law, next_test) = match self {
            Self::Markov(ladder, _) => {
                (ladder.start.clone(), ladder.cycle.first().map_or(NEVER, |phase| phase.0))
            }
            _ => (Vector::new(), NEVER),
        };
        TrackPosition { law, hazard: Enclosure::ZERO, phase: 0, next_test }
    }

    /// About the work of one piece.
    pub fn work(&self) -> usize {
        match self {
            Self::Fixed(_) => 1,
            Self::Weibull(..) => 10_000,
            Self::Markov(ladder, _) => 200 + 2 * ladder.module.states().pow(2),
        }
    }

    /// Does the tests that are due `now`.
    pub fn test(&self, position: &mut TrackPosition, now: u128) {
        let Self::Markov(ladder, _) = self else { return };
        while position.next_test == now {
            if let Some(jump) = ladder.cycle[position.phase].1 {
                position.law = ladder.jumps[jump].after(&position.law);
                normalise(&mut position.law);
            }
            position.phase = (position.phase + 1) % ladder.cycle.len();
            position.next_test += ladder.cycle[position.phase].0;
        }
    }

    /// The profile of the next `length` ticks from `now`, which hold no test, and where they lead.
    /// If there are none, it holds the probability now.
    pub fn piece(
        &self,
        position: &TrackPosition,
        now: u128,
        length: u128,
    ) -> (Profile, TrackPosition) {
        let mut next = position.clone();
        let profile = match self {
            Self::Fixed(value) => Profile::constant(*value),
            Self::Weibull(life, ticks) => {
                next.hazard = life.hazard(ticks.time(now + length));
                let share = |time: u128| Interval::around(length as f64 / time as f64);
                let shares = (now > 0).then(|| [share(now), share(now + length)]);
                life.profile([position.hazard, next.hazard], shares)
            }
            Self::Markov(ladder, regrets) => Profile {
                regret: regrets.during(now, now + length),
                ..advance(ladder, &mut next.law, length)
            },
        };
        (profile, next)
    }
}

/// Moves a `law` on by `length` ticks, and gives their profile, by Lemma "Ladder".
fn advance(ladder: &Ladder, law: &mut Vector, length: u128) -> Profile {
    let first = inner(law, &ladder.failed);
    if length == 0 {
        return Profile::constant(first);
    }
    let (mut mean, mut range, mut slopes) = (Interval::ZERO, first, None);
    for level in levels_of(length) {
        let rung = ladder.rung(level);
        let share = Interval::around((1u128 << level) as f64 / length as f64);
        mean = mean + share * inner(law, &rung.mean);
        range = range.hull(inner(law, &rung.range));
        let slope = inner(&ladder.generator.after(law), &rung.range);
        slopes = Some(slope.hull(slopes.unwrap_or(slope)));
        *law = rung.matrix.after(law);
        normalise(law);
    }
    Profile::new(mean, range, slopes.map(|slope| slope * in_steps(length, ladder.base)))
}
