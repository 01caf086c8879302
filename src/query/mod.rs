//! What a query takes and gives.

mod answer;
mod ask;
mod bounds;
mod by_phase;
mod check;
mod effort;
mod evidence;
mod focus;
mod law;
mod options;
mod parts;
pub(crate) mod question;
mod reward;
mod stages;

pub use answer::{Answer, Verdict};
pub use ask::Query;
pub use bounds::{Bounds, Stop};
pub(crate) use effort::{Bearable, Effort, ErrorAim};
pub use evidence::{Evidence, Observation};
pub(crate) use focus::{Focus, Memory};
pub use law::Law;
pub(crate) use options::distance;
pub use options::{Options, Side};
pub(crate) use parts::Parts;
pub(crate) use question::{Definition, Kind, OwnedQuestion, Payment, Question, Usage};
pub use reward::{Accumulation, Reward};
