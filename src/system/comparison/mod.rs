//! A system as one side of a comparison.

mod asked;
mod by_modules;
mod coupling;
mod design;
mod expansion;
