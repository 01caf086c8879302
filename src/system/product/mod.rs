//! The product chain of some components, which is what a system means.

mod cascade;
mod circuit;
mod copies;
mod explored;
mod explorer;
mod gates;
mod listing;
mod packing;
mod refinement;
mod relevance;
mod remarks;
mod schedule;
mod symmetry;
mod whole;

pub(crate) use circuit::{Circuit, Watched};
#[cfg(feature = "python")]
pub(crate) use explored::Matrices;
pub(crate) use explored::{CyclePhase, Explored};
pub(crate) use explorer::{Explorer, Span};
pub(crate) use listing::Listing;
pub(crate) use remarks::Remarks;
pub(crate) use symmetry::Exchanging;
pub(crate) use whole::{Itinerary, MOST_PRODUCT_STATES};
