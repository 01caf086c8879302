//! The minimal cut sets of a diagram, by Lemma "Minimal sets". They are counted without being listed.

mod family;
mod likely;
mod listing;
mod minimal;
mod orders;
mod terms;

pub(crate) use family::CutSetFamily;
