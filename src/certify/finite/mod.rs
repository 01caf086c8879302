//! Enclosures of values at finite times. docs/methods/finite-time.md and stiff.md have the proofs.
//!
//! [`flow::integrate`] takes values through time in one model, by the certified steps of an
//! [`integration::Integration`]. [`phases`] chains such runs, [`passes`] shares them among
//! several times, and [`horizon`] and [`joint`] turn them into answers.

pub(crate) mod flow;
pub(crate) mod horizon;
pub(crate) mod implicit;
pub(crate) mod integration;
pub(crate) mod interpolation;
pub(crate) mod joint;
mod moving;
pub(crate) mod passes;
pub(crate) mod phases;
pub(crate) mod picard;
pub(crate) mod poisson;
mod side;
#[cfg(test)]
mod testing;
pub(crate) mod truncation;
pub(crate) mod uniformisation;
