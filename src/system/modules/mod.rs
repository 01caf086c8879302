//! Answers a question about an event from the independent modules beneath it.

mod boundary;
mod chances;
mod combine;
mod corner;
mod findings;
mod hastening;
mod integrals;
mod markov;
mod module;
mod monotone;
mod split;
mod strategy;
mod truncated;

pub(crate) use findings::{Diligence, Finding, Findings, Inquiry, Reading, Setting, Statistic};
pub(crate) use module::{Life, Module};
pub(crate) use split::{Split, undivided};
pub(crate) use strategy::investigate;
