//! How exactly a message has to cross one run, which only its own values can show.

use crate::certify::posterior::{Passage, SIDES};
use crate::numeric::{Enclosure, UNDERFLOW};
use crate::query::{Bearable, Effort, ErrorAim, Side};

/// No run aims at a greater relative error. It would be hardly cheaper.
pub(super) const COARSEST_RELATIVE: f64 = 1e-3;

/// All the runs that are left may together add this part of the error that a message has already.
const PART_OF_INCOMING: f64 = 0.3;

/// The effort for a `passage`, from that of its round. With a `fineness` that should meet the
/// tolerance, explicit steps follow their errors.
pub(super) fn effort_for(passage: &Passage, round: Effort, fineness: Option<f64>) -> Effort {
    // Near the posterior the values cancel, and soon have few digits left to lose.
    let harmless = PART_OF_INCOMING * least_relative_error(passage) / (1 + passage.link) as f64;
    let relative = round.relative.max(harmless.min(COARSEST_RELATIVE));
    let cancelling = SIDES.map(|side| cancelling_size(passage, side));
    // The round's floor is meant for values of about 1.
    let unit = cancelling.into_iter().flatten().fold(1.0, f64::min);
    let floor = (unit * round.floor).max(UNDERFLOW);
    let bearable = cancelling.map(|size| Bearable {
        relative,
        relative_to_ends: 0.0,
        floor: floor.max(relative * size.unwrap_or(0.0)),
    });
    let aim = fineness.map(|fineness| ErrorAim {
        bearable,
        strictness: 1.0,
        fineness,
        are_errors_recent: false,
    });
    // Rounds lower the relative error as fast as they refine, which alone would leave this grid
    // as it was.
    let least = if aim.is_some() { 1.0 } else { round.fineness.sqrt() };
    let coarser = |fineness: f64| (fineness * round.relative / relative).max(least);
    Effort { relative, floor, aim, ..round }.with_fineness(coarser)
}

fn least_relative_error(passage: &Passage) -> f64 {
    let values = SIDES.into_iter().flat_map(|side| passage.values(side));
    let errors = values.filter(|&value| value != Enclosure::ZERO);
    errors.map(|value| value.width() / value.magnitude()).fold(1.0, f64::min)
}

/// The greatest size of the values of one sign, for the sign with the smaller ones. Near the
/// posterior the two cancel, so no value needs to be known better than in proportion to that.
/// `None` if the values may all have one sign.
fn cancelling_size(passage: &Passage, side: Side) -> Option<f64> {
    let positive = passage.values(side).map(|value| value.low).fold(0.0, f64::max);
    let negative = passage.values(side).map(|value| -value.high).fold(0.0, f64::max);
    Some(positive.min(negative)).filter(|&size| size > 0.0)
}
