//! Short steps whose error is of third order even where best rows change.
//!
//! A [`CentredEnclosure`] is an approximate value `u` with a bound `z` on its error. A
//! [`PicardStep`] takes any polynomial `w` that starts at `u`, and moves `u` to `u + ∫ G w`, which
//! is one iteration of Picard's. It asks nothing of the set but the operator.
//!
//! 1. `G` is concave, so Lemma "Quadrature" encloses that integral, and how far it strays from `w`.
//! 2. Lemma "Picard step" turns that distance into a defect, and carries `z` along a straight line.

mod basis;
mod enclosure;
mod error_line;
mod path;
mod quadrature;
mod step;
mod workspace;

pub(crate) use basis::MOST_DEGREE;
pub(crate) use enclosure::CentredEnclosure;
pub(crate) use step::PicardStep;

#[cfg(test)]
mod tests;
