//! When and how each group is best left, and the times at which that is looked into.

use super::origins::nearest;
use crate::certify::periodic::{CycleTrial, Sample};
use crate::certify::residual::Toward;
use crate::numeric::Enclosure;
use crate::runtime::{Halting, Runtime};

/// A time in which an exit may gain is cut into so many parts.
const PARTS: usize = 4;

/// The most values that one pass keeps, which is 256 MB.
const MOST_KEPT: usize = 1 << 24;

/// Roughly the relative error with which a set values a row.
const ROW_ROUNDING: f64 = 1e-14;

/// A way out of a group.
#[derive(Clone)]
pub(super) struct Exit {
    pub piece: usize,
    /// Before the end of the piece.
    pub time: f64,
    state: usize,
    /// Its row, scaled so that the mass that leaves the group is 1.
    pub row: Vec<(usize, f64)>,
}

impl Exit {
    pub fn sample(&self, trial: &CycleTrial, group: usize) -> Sample {
        let trace = nearest(trial, group).0;
        let time = trial.times()[self.piece].partition_point(|&time| time < self.time);
        Sample { trace, piece: self.piece, time }
    }

    /// Roughly encloses the value of the exit, less the level of its `group`.
    pub fn change(&self, trial: &CycleTrial, group: usize) -> Enclosure {
        let margin = ROW_ROUNDING * self.terms(trial, group).map(Enclosure::magnitude).sum::<f64>();
        self.terms(trial, group).fold(Enclosure::new(-margin, margin), |sum, term| sum + term)
    }

    fn terms(&self, trial: &CycleTrial, group: usize) -> impl Iterator<Item = Enclosure> {
        let outlook = trial.outlook(group, self.sample(trial, group));
        self.row
            .iter()
            .filter_map(move |&(y, mass)| Some(outlook.as_ref()?.cost(self.state, y).times(mass)))
    }

    /// The exit of `group` that may gain most at the times of `trial`, if one may.
    pub fn best(trial: &CycleTrial, group: usize, runtime: &Runtime) -> Halting<Option<Self>> {
        let trace = nearest(trial, group).0;
        let (mut best, mut least) = (None, 0.0);
        for (piece, times) in trial.times().iter().enumerate() {
            let model = trial.map().pieces()[piece].dynamics().model;
            for (index, &time) in times.iter().enumerate() {
                let sample = Sample { trace, piece, time: index };
                let Some(outlook) = trial.outlook(group, sample) else { continue };
                runtime.spend(model.size)?;
                outlook.least_drifts(Toward::Below, |state, drift, row| {
                    let outward = row.entries(model, state).filter(|&(y, _)| !outlook.is_inside(y));
                    let leaving: f64 = outward.map(|(_, mass)| mass).sum();
                    if leaving > 0.0 && drift / leaving < least {
                        let row = row
                            .entries(model, state)
                            .map(|(y, mass)| (y, mass / leaving))
                            .collect();
                        (best, least) = (Some(Self { piece, time, state, row }), drift / leaving);
                    }
                });
            }
        }
        Ok(best)
    }
}

/// The times of `trial`, with more after each of the `doubtful` samples. `None` if there is no room.
pub(super) fn finer_times(trial: &CycleTrial, doubtful: &[Sample]) -> Option<Vec<Vec<f64>>> {
    let mut times = trial.times().to_vec();
    for &Sample { piece, time, .. } in doubtful {
        let (start, end) = (times[piece][time], times[piece][time + 1]);
        let inner = (1..PARTS).map(|part| start + (end - start) * (part as f64 / PARTS as f64));
        // A discrete piece takes whole times only.
        let is_discrete = trial.map().pieces()[piece].is_discrete();
        times[piece].extend(inner.map(|time| if is_discrete { time.round() } else { time }));
    }
    let kept = times.iter().map(Vec::len).sum::<usize>() * trial.map().roles().len();
    (kept <= MOST_KEPT).then_some(times)
}
