//! Which steps to take through a finite time.

mod adaptive;
mod budget;
mod discrete;
mod explicit;
mod frame;
mod implicit;
mod oscillation;
mod picard;
mod select;
mod sharing;
mod stepping;
mod uniformisation;
mod work;

pub(crate) use select::{steer, steer_to_ceiling};
pub(crate) use sharing::share;
pub(crate) use work::repays_a_rough_round;
