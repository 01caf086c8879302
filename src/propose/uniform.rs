//! Numbers that look random, and are the same on every run.

/// The same numbers in `[0, 1)` on every call, from a linear congruential generator.
pub(super) fn uniform_numbers() -> impl Iterator<Item = f64> {
    const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
    const INCREMENT: u64 = 1_442_695_040_888_963_407;
    let mut state = 0_u64;
    std::iter::repeat_with(move || {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        let leading_bits = state >> (u64::BITS - f64::MANTISSA_DIGITS);
        leading_bits as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64
    })
}
