//! Every kind of set against an exact minimiser in rationals, with no slack.

pub(crate) mod cases;
mod contracts;
mod margins;
mod oracles;
mod parameters;
pub(crate) mod random;
mod relative;
