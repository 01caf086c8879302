//! The two kinds of certificate to which a search hands its trials.

use super::exits::Exit;
use super::linear_cycle::Sought;
use super::lines::draw_lines;
use super::origins::nearest;
use crate::certify::periodic::{CycleCertificate, CycleGain, CycleMap, CycleTrial, Sample};
use crate::certify::residual::Toward;
use crate::numeric::Enclosure;
use crate::runtime::{Halting, Runtime};

pub(super) enum Judge<'j, 'a> {
    Stopping(&'j mut CycleCertificate<'a>),
    Gain(&'j mut CycleGain<'a>),
}

/// How a trial has fared.
pub(super) enum Ruling {
    Bound,
    /// Its residuals have the right sign, but an exit may gain after each of these samples.
    Doubtful(Vec<Sample>),
    NoBound,
}

impl<'a> Judge<'_, 'a> {
    pub fn map(&self) -> &'a CycleMap<'a> {
        match self {
            Self::Stopping(certificate) => certificate.map(),
            Self::Gain(gain) => gain.map(),
        }
    }

    pub fn sought(&self) -> Sought {
        if matches!(self, Self::Gain(_)) { Sought::Gain } else { Sought::Values }
    }

    /// For each group.
    pub fn payoffs(&self) -> &[Enclosure] {
        if let Self::Stopping(certificate) = self { certificate.payoffs() } else { &[] }
    }

    /// Holds every level that is worth a trial.
    pub fn range(&self) -> Enclosure {
        if let Self::Stopping(certificate) = self {
            certificate.range()
        } else {
            Enclosure::ANYTHING
        }
    }

    /// Hands over a `trial`, whose groups take these `exits`. For a gain it counts as a bound if it
    /// proves that of the `gain` that was proposed for a cycle.
    pub fn submit(
        &mut self,
        trial: &CycleTrial,
        exits: &[Option<Exit>],
        gain: f64,
        runtime: &Runtime,
    ) -> Halting<Ruling> {
        let trace_of: Vec<usize> = (0..exits.len()).map(|group| nearest(trial, group).0).collect();
        let mut doubtful = Vec::new();
        let is_bound = match (self, trial.toward()) {
            (Self::Gain(certificate), toward) => {
                certificate.narrow(trial);
                trial
                    .residuals()
                    .all(|residual| toward.sign() * (toward.end(residual) - gain) <= 0.0)
            }
            (Self::Stopping(certificate), Toward::Below) => certificate.check_subsolution(
                trial,
                &trace_of,
                &|request| draw_lines(request, runtime),
                |sample| doubtful.push(sample),
            )?,
            (Self::Stopping(certificate), Toward::Above) => {
                let sample = |(group, exit): (usize, &Option<Exit>)| {
                    Some(exit.as_ref()?.sample(trial, group))
                };
                let samples: Vec<_> = exits.iter().enumerate().map(sample).collect();
                certificate.check_supersolution(trial, &samples)
            }
        };
        Ok(match is_bound {
            true => Ruling::Bound,
            false if doubtful.is_empty() => Ruling::NoBound,
            false => Ruling::Doubtful(doubtful),
        })
    }
}
