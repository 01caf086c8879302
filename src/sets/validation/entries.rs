//! Checks each interval by itself.

use crate::error::{Error, ErrorKind, Result, check_finite, check_interval};
use crate::sets::last_bits::clamp_probability;
use crate::sets::rows::Rows;
use crate::sets::time::Time;

/// A probability up to this may be a 1 in a rounded row, which is judged by its sum.
const LARGEST_PROBABILITY: f64 = 1.0 + 1e-6;

/// Checks each interval, drops those without effect, and makes empty discrete rows absorbing.
pub fn prepare_entries(time: Time, mut rows: Rows<[f64; 2]>) -> Result<Rows<[f64; 2]>> {
    if time == Time::Discrete {
        rows.entries_mut().iter_mut().for_each(|ends| *ends = ends.map(clamp_probability));
    }
    for x in 0..rows.states() {
        for (y, [low, high]) in rows.iter(x).filter(|&(y, _)| time.has_effect(x, y)) {
            let fault = |error: Error| error.on_transition(x, y);
            check_interval(time.entry(), [low, high]).map_err(fault)?;
            if time == Time::Discrete && high > LARGEST_PROBABILITY {
                return Err(fault(Error::new(
                    ErrorKind::ProbabilityAboveOne,
                    format!(
                        "the probability {high:?} is above 1; rates belong in a continuous chain"
                    ),
                )));
            }
        }
    }
    rows.retain(|x, y, [_, high]| high > 0.0 && time.has_effect(x, y));
    if time == Time::Discrete {
        rows.loop_empty_rows([1.0; 2]);
    }
    Ok(rows)
}

/// Checks the range of each parameter.
pub fn check_ranges(ranges: &[[f64; 2]]) -> Result<()> {
    for (i, &[low, high]) in ranges.iter().enumerate() {
        if check_finite("", low).and(check_finite("", high)).is_err() || low > high {
            return Err(Error::new(
                ErrorKind::InvalidNumber,
                format!(
                    "parameter {i} lies in [{low:?}, {high:?}]; give finite ends, the lower first"
                ),
            ));
        }
    }
    Ok(())
}
