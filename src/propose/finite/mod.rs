//! Which steps to take through a finite time.

mod explicit;
mod frame;
mod implicit;
mod select;
mod sharing;
mod stepping;
mod work;

pub(crate) use select::steer;
pub(crate) use sharing::share;
