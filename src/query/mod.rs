//! What a query takes and gives.

mod amounts;
mod answer;
mod ask;
mod bounds;
mod by_phase;
mod check;
mod discount;
mod effort;
mod evidence;
mod focus;
mod law;
mod multilinear;
mod options;
mod parts;
mod payoff;
pub(crate) mod question;
mod reward;
mod stages;
pub(crate) mod uncertain;

pub use answer::{Answer, Verdict};
pub use ask::Query;
pub use bounds::{Bounds, Stop};
pub(crate) use discount::RoundedDiscount;
pub(crate) use effort::{Bearable, Effort, ErrorAim};
pub use evidence::{Evidence, Observation};
pub(crate) use focus::{Focus, Memory};
pub use law::Law;
pub(crate) use options::distance;
pub use options::{Options, Side};
pub(crate) use parts::Parts;
#[cfg(feature = "python")]
pub(crate) use payoff::{Multiplier, Summand};
pub(crate) use question::{Definition, Kind, OwnedQuestion, Payment, Question, Usage};
pub use reward::{Accumulation, Reward};
pub use uncertain::UncertainQuery;
