//! Steps of any length along a proposed polynomial, which are certified afterwards.
//!
//! A [`WeightedEnclosure`] is an approximate value with a bound on its error. An [`ImplicitStep`]
//! moves it along a polynomial `w`, and its error along a straight line `z`, by three lemmas:
//!
//! 1. Lemma "Error line" gives conditions at the control points under which `w - z` is a
//!    subsolution and `w + z` a supersolution, so that Lemma "Comparison" applies.
//! 2. Lemma "Checked conditions" tests them in floating point.
//! 3. Lemma "Weighted error" joins the step to the earlier ones.
//!
//! In discrete time, Lemma "Discrete error line" has a forward difference for the derivative.

mod conditions;
mod difference;
mod polynomial;
mod single;
mod step;
mod weighted;

pub(crate) use conditions::{ErrorLine, Margins};
pub(crate) use difference::SHORTEST_SPAN;
pub(crate) use polynomial::{MOST_GROUPS, Polynomial};
pub(crate) use step::ImplicitStep;
pub(crate) use weighted::{Sign, Sizes, WeightProposal, WeightedEnclosure};
