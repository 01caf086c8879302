//! Which end of which side's enclosure each lane holds.

use crate::numeric::{Enclosure, Lanes, vectorised};
use crate::query::Side;

/// What each lane of a pass is for.
#[derive(Clone, Copy)]
pub(crate) struct Roles {
    /// The sign of the rewards.
    pub signs: Lanes,
    /// -1 for a bound from below, 1 for one from above, or 0 for a plain value.
    pub outward: Lanes,
    /// How many lanes are in use.
    pub lanes: usize,
}

impl Roles {
    /// One lane, in plain floating point. This alone gives no bound.
    pub fn plain(side: Side) -> Self {
        Self { signs: Lanes::splat(side.sign()), outward: Lanes::ZERO, lanes: 1 }
    }
}

/// Which bounds the lanes carry. Each side has a pair of lanes: from below, and from above.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    sides: &'static [Side],
}

impl Layout {
    pub fn new(sides: &'static [Side]) -> Self {
        Self { sides }
    }

    /// The two bounds of a `precise` chain are one, so it needs a single pair (Lemma "Conjugacy").
    pub fn merged_if(self, precise: bool) -> Self {
        if precise { Self::new(&[Side::Lower]) } else { self }
    }

    /// How many lanes are in use.
    pub fn lanes(self) -> usize {
        2 * self.sides.len()
    }

    /// The sides that have a pair of their own.
    pub fn sides(self) -> &'static [Side] {
        self.sides
    }

    /// Each lane gives the question the sign that makes it minimise (Lemma "Conjugacy").
    pub fn roles(self) -> Roles {
        let [first, last] = [0, self.sides.len() - 1].map(|pair| self.sides[pair].sign());
        let signs = Lanes([first, first, last, last]);
        Roles { signs, outward: Lanes::OUTWARD, lanes: self.lanes() }
    }

    /// One state's lanes, from an enclosure of its value on each side.
    pub fn pack(self, value: impl Fn(Side) -> Enclosure) -> Lanes {
        let [first, last] = [self.sides[0], self.sides[self.sides.len() - 1]]
            .map(|side| side.conjugate(value(side)));
        Lanes([first.low, first.high, last.low, last.high])
    }

    /// The enclosure of one state's value on `side`.
    pub fn unpack(self, lanes: Lanes, side: Side) -> Enclosure {
        let pair = self.sides.iter().position(|&held| held == side).unwrap_or(0);
        self.sides[pair].conjugate(Enclosure::new(lanes.0[2 * pair], lanes.0[2 * pair + 1]))
    }
}

/// The lanes of `function - origin`, or of 0 without a function, with a spare last entry.
/// See Lemma "Change of origin".
pub(crate) fn shifted(
    layout: Layout,
    function: Option<&[f64]>,
    origin: f64,
    states: usize,
) -> Vec<Lanes> {
    let mut values = vec![Lanes::ZERO; states + 1];
    for (lanes, &value) in values.iter_mut().zip(function.into_iter().flatten()) {
        let value = Enclosure::point(value) - Enclosure::point(origin);
        *lanes = layout.pack(|_| value);
    }
    values
}

/// The least and the greatest entry of each lane.
pub(crate) fn envelope(values: &[Lanes]) -> [Lanes; 2] {
    vectorised(
        #[inline(always)]
        || {
            let mut least = values[0];
            let mut greatest = values[0];
            for &value in values {
                (least, greatest) = (least.min(value), greatest.max(value));
            }
            [least, greatest]
        },
    )
}
