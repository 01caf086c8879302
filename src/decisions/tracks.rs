//! What the lanes of a march hold, and what the controller makes of them in one state.

use std::array::from_fn;

use super::game::Game;
use crate::numeric::{Lanes, UNIT_ROUNDOFF};
use crate::query::Side;
use crate::sets::Time;

/// A state keeps its action unless another gains this share of the terms, or rounding would make it chatter.
const LOYALTY: f64 = 32.0 * UNIT_ROUNDOFF;

/// Smaller values and drifts are mostly allowances for underflow.
pub(super) const LEAST_SIZE: f64 = 1e-240;

/// What the two pairs of lanes hold, each from below and from above: two sides, or one side as measured from
/// two origins.
#[derive(Clone, Copy)]
pub(super) struct Tracks {
    pub sides: &'static [Side; 2],
    /// It is taken from the terminal values, or from the rewards, for which the two must be equal.
    pub origins: [f64; 2],
}

impl Tracks {
    pub fn is_one_sided(self) -> bool {
        self.sides[0] == self.sides[1]
    }

    /// The first track of a `side`.
    pub fn first_of(self, side: Side) -> usize {
        usize::from(side != self.sides[0])
    }

    /// The track that steers the `own` one in a state with this `value`. Of two origins, it is the nearer.
    #[inline(always)]
    pub fn steering(self, own: usize, value: Lanes) -> usize {
        if self.is_one_sided() { usize::from(value[2].abs() < value[0].abs()) } else { own }
    }
}

/// The sides of two tracks of one `side`.
pub(super) fn twice(side: Side) -> &'static [Side; 2] {
    match side {
        Side::Lower => &[Side::Lower; 2],
        Side::Upper => &[Side::Upper; 2],
    }
}

/// The controller, as it sees the tracks.
pub(super) struct Decider {
    tracks: Tracks,
    is_opposed: [bool; 2],
    /// The share of a value by which a result must be better.
    loyalty: f64,
}

impl Decider {
    pub fn new(game: Game, tracks: Tracks) -> Self {
        let loyalty =
            if game.choices().time() == Time::Discrete { LOYALTY } else { LOYALTY * game.pace() };
        Self { tracks, is_opposed: tracks.sides.map(|side| side != game.goal), loyalty }
    }

    /// Updates the `picks` of each track among a state's `choices`, given its `value` and the operator's
    /// `results`. Gives what the picks attain, and in the other lanes what no choice gets beyond.
    #[inline(always)]
    pub fn decide(
        &self,
        choices: impl Iterator<Item = usize> + Clone,
        value: Lanes,
        results: &[Lanes],
        picks: &mut [u32; 2],
    ) -> Lanes {
        let ends = |[least, greatest]: [Lanes; 2], choice: usize| {
            [least.min(results[choice]), greatest.max(results[choice])]
        };
        let [least, greatest] = choices.clone().fold([results[picks[0] as usize]; 2], ends);
        for (own, pick) in picks.iter_mut().enumerate() {
            let track = self.tracks.steering(own, value);
            let (lane, best) = match self.is_opposed[track] {
                true => (2 * track, greatest),
                false => (2 * track + 1, least),
            };
            let held = results[*pick as usize][lane];
            let margin =
                self.loyalty * (value[lane].abs() + LEAST_SIZE) + LOYALTY * held.abs() + LEAST_SIZE;
            if (best[lane] - held).abs() > margin {
                let better = choices.clone().find(|&choice| results[choice][lane] == best[lane]);
                *pick = better.map_or(*pick, |choice| choice as u32);
            }
        }
        Lanes(from_fn(|lane| {
            let (track, is_low) = (lane / 2, lane % 2 == 0);
            match (self.is_opposed[track], is_low) {
                (true, false) => greatest[lane],
                (false, true) => least[lane],
                _ => results[picks[track] as usize][lane],
            }
        }))
    }
}
