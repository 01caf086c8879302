//! Four numbers that move together, and the run-time choice of the instructions that move them.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Sub};

use multiversion::multiversion;

/// One state's entry in each of four vectors that share a pass over the rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub struct Lanes(pub(crate) [f64; 4]);

/// Runs `kernel` with the widest instructions that the processor has. The closure must be marked
/// `#[inline(always)]`, or it is compiled for the baseline only. No path fuses operations, so all
/// give the same bits.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(crate) fn vectorised<R, K: FnOnce() -> R>(kernel: K) -> R {
    kernel()
}

/// Returns `lanes`. Where single lanes are read next, this keeps the compiler from splitting all
/// the work that led to them.
#[inline(always)]
pub(crate) fn whole<T>(lanes: T) -> T {
    std::hint::black_box(lanes)
}

impl Lanes {
    pub(crate) const COUNT: usize = 4;

    pub(crate) const ZERO: Self = Self::splat(0.0);

    /// The number of each lane.
    pub(crate) const INDICES: Self = Self([0.0, 1.0, 2.0, 3.0]);

    /// Even lanes hold bounds from below, odd lanes bounds from above.
    pub(crate) const OUTWARD: Self = Self([-1.0, 1.0, -1.0, 1.0]);

    /// Every lane holds a bound from below.
    pub(crate) const DOWNWARD: Self = Self::splat(-1.0);

    #[inline(always)]
    pub(crate) const fn splat(value: f64) -> Self {
        Self([value; 4])
    }

    /// `low` in the even lanes and `high` in the odd ones.
    #[inline(always)]
    pub(crate) const fn alternating(low: f64, high: f64) -> Self {
        Self([low, high, low, high])
    }

    #[inline(always)]
    fn zip(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self.0, other.0);
        Self([op(a[0], b[0]), op(a[1], b[1]), op(a[2], b[2]), op(a[3], b[3])])
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        self.zip(self, |a, _| a.abs())
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// `yes` in the lanes where `self < other`, and `no` in the rest.
    #[inline(always)]
    pub(crate) fn if_below(self, other: Self, yes: Self, no: Self) -> Self {
        Self(from_fn(|i| if self.0[i] < other.0[i] { yes.0[i] } else { no.0[i] }))
    }

    /// `value` in the lanes that are positive, and 0 in the rest.
    #[inline(always)]
    pub(crate) fn if_positive(self, value: f64) -> Self {
        Self::ZERO.if_below(self, Self::splat(value), Self::ZERO)
    }

    #[inline(always)]
    pub(crate) fn any_positive(self) -> bool {
        // A short circuit would branch on each lane.
        self.0.iter().fold(false, |any, &lane| any | (lane > 0.0))
    }

    /// The sum across the lanes.
    #[inline(always)]
    pub(crate) fn total(self) -> f64 {
        self.0.iter().sum()
    }

    /// The even lanes of `self` with the odd lanes of `other`.
    #[inline(always)]
    pub(crate) fn interleave(self, other: Self) -> Self {
        Self([self.0[0], other.0[1], self.0[2], other.0[3]])
    }

    /// Moves each lane by `error`, away from the value that it bounds. The move is itself
    /// rounded, so `error` must allow for that: see Lemma "Outward move".
    #[inline(always)]
    pub(crate) fn widen(self, error: Self) -> Self {
        self + Self::OUTWARD * error
    }
}

macro_rules! lanewise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $name::$method)
            }
        }

        impl $name<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.zip(Self::splat(other), $name::$method)
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Index<usize> for Lanes {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}

/// Starts to load `item` into the cache, without waiting for it.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<T>(item: &T) {
    // SAFETY: the instruction changes no state, and every x86-64 processor has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast());
    }
}
