//! A system as one side of a comparison.

mod by_modules;
mod design;
mod expansion;
