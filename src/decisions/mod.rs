//! Decision processes: a controller picks an action, and then nature picks a row from its set.
//!
//! Each bound is enclosed by fixing one player at a time. Against a policy only nature has a choice,
//! which shows what that policy attains. Against a reply, a row for every action, only the controller
//! has, which shows what no policy can beat. The proofs are in `docs/methods/decisions.md`. No bound
//! depends on `improvement`, `endless`, `horizon` or `pacer`, which choose the strategies and the steps.

mod choices;
mod controller;
mod endless;
mod game;
mod horizon;
mod improvement;
mod march;
mod one_player;
mod optimality;
mod pacer;
mod policy;
mod process;
mod stakes;
mod tracks;

#[cfg(feature = "python")]
pub(crate) use choices::ListedChoice;
pub use controller::{Controller, DecisionBounds};
pub use policy::Policy;
pub use process::Decisions;
