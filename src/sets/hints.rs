//! Where each row's pivots were in the last pass. Values change slowly, so they are usually still
//! there.

use std::array::from_fn;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::numeric::Lanes;

/// For each lane, the position of the pivot's entry. One past the last entry stands for the pivot 0.
pub(super) type Hint = [u32; Lanes::COUNT];

/// Stands for no hint. A longer row than this may be left without one, or get a poor one.
const NONE: u16 = u16::MAX;

/// A hint for each row of a set that has pivots. They belong to one solver.
///
/// Only the thread that bounds a row uses its hint, so threads change no bit.
#[derive(Debug)]
pub struct Hints(Vec<AtomicU64>);

impl Hints {
    /// For a set with so many hinted `rows`.
    pub(crate) fn new(rows: usize) -> Self {
        Self((0..rows).map(|_| AtomicU64::new(NONE.into())).collect())
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> Option<Hint> {
        let packed = self.0.get(row)?.load(Relaxed);
        let place = |lane: usize| (packed >> (lane as u32 * u16::BITS)) as u16;
        (place(0) != NONE).then(|| from_fn(|lane| place(lane).into()))
    }

    #[inline(always)]
    pub(super) fn set(&self, row: usize, hint: Hint) {
        let pack = |packed: u64, &place: &u32| packed << u16::BITS | u64::from(place as u16);
        if let Some(slot) = self.0.get(row) {
            slot.store(hint.iter().rfold(0, pack), Relaxed);
        }
    }
}
