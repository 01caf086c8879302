//! The cycle in which some periodic tests come.

use std::collections::BTreeMap;

use dashu_int::ops::Gcd;
use dashu_ratio::RBig;

use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{RATIONAL_WORK, checkpoint};
use crate::system::tree::Timing;

/// The most tests in one cycle.
const MOST_TESTS: usize = 100_000;

/// A time without tests, and the tests that end it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Gap {
    pub length: RBig,
    /// Indices into the list of timings. The last gap of a cycle may end without any.
    pub tests: Vec<usize>,
}

/// The gaps of one cycle, which starts at time 0. There are none without tests.
pub(crate) fn cycle(timings: &[&Timing]) -> Result<Vec<Gap>> {
    let Some(period) = timings.iter().map(|timing| timing.every.clone()).reduce(common_multiple)
    else {
        return Ok(Vec::new());
    };
    let mut tests_at = BTreeMap::from([(period.clone(), Vec::new())]);
    for (test, timing) in timings.iter().enumerate() {
        let mut time = timing.first.clone();
        while time <= period {
            checkpoint(RATIONAL_WORK);
            tests_at.entry(time.clone()).or_default().push(test);
            if tests_at.len() > MOST_TESTS {
                let problem = format!(
                    "the proof tests don't repeat within {MOST_TESTS} tests; give intervals with \
                     a small common multiple, such as 730 and 8760"
                );
                return Err(Error::new(ErrorKind::TooLarge, problem));
            }
            time += &timing.every;
        }
    }
    let mut start = RBig::ZERO;
    let gap = |(end, tests): (RBig, Vec<usize>)| {
        let length = &end - &start;
        start = end;
        Gap { length, tests }
    };
    Ok(tests_at.into_iter().map(gap).collect())
}

/// The least common multiple of two positive fractions.
fn common_multiple(a: RBig, b: RBig) -> RBig {
    let numerator = a.numerator() * b.numerator() / a.numerator().gcd(b.numerator());
    RBig::from_parts(numerator, a.denominator().gcd(b.denominator()))
}
