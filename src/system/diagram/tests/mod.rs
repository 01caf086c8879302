//! Diagrams against truth tables in exact rationals, and large ones against closed forms.

mod cut_sets;
mod importance;
mod large;
mod oracle;
mod probability;
