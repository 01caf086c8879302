//! The product chain of some components, which is what a system means.

mod explored;
mod schedule;

pub(crate) use explored::Explored;
