//! The stretches of time between observations. A long record repeats a few of them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::certify::possible::{after_run, possible_transitions};
use crate::error::{Error, ErrorKind, Result};
use crate::model::transition_graph::TransitionGraph;
use crate::model::{Model, Moment, Timeline};
use crate::runtime::{Halting, Runtime};
use crate::sets::Time;

/// The most phases that a record may span, over all cycles.
const MOST_PHASES: usize = 50_000_000;

/// The stages that a chain follows in one gap, each with the bits of a positive length. The first
/// stage with a model stands for all that share it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Runs(Vec<(usize, u64)>);

impl Runs {
    /// Each stage, with its length.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, f64)> + Clone {
        self.0.iter().map(|&(stage, bits)| (stage, f64::from_bits(bits)))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The model, if the gap is one step of it.
    pub fn single_step<'t>(&self, timeline: &'t Timeline) -> Option<&'t Model> {
        let [(stage, bits)] = self.0[..] else { return None };
        let model = &*timeline.stages[stage].model;
        (model.time == Time::Discrete && f64::from_bits(bits) == 1.0).then_some(model)
    }

    pub fn is_precise(&self, timeline: &Timeline) -> bool {
        self.iter().all(|(stage, _)| timeline.stages[stage].model.precise)
    }
}

/// The gaps that end at some times. The first begins at 0, and may be empty.
pub(crate) struct Gaps {
    pub distinct: Vec<Runs>,
    /// The index of the gap before each time.
    pub before: Vec<u32>,
}

impl Gaps {
    /// It is an error if the `timeline` doesn't have one of the increasing `times`, or they span too
    /// many phases.
    pub fn new(timeline: &Timeline, times: &[f64]) -> Result<Self> {
        let mut gaps = Self { distinct: Vec::new(), before: Vec::with_capacity(times.len()) };
        let mut known = HashMap::new();
        let mut first_with = HashMap::new();
        let alike: Vec<usize> = (timeline.stages.iter().enumerate())
            .map(|(i, stage)| *first_with.entry(Arc::as_ptr(&stage.model)).or_insert(i))
            .collect();
        let mut runs = Runs(Vec::new());
        let mut now = Moment::default();
        for &time in times {
            let moment = timeline.locate(time)?;
            if timeline.legs([Moment::default(), moment]).len() > MOST_PHASES {
                let problem = format!(
                    "the observations up to time {time:?} span more phases than the limit of \
                     {MOST_PHASES}; leave out the latest"
                );
                return Err(Error::new(ErrorKind::TooLarge, problem));
            }
            let legs = timeline.legs([now, moment]).filter(|leg| leg.length > 0.0);
            runs.0.clear();
            runs.0.extend(legs.map(|leg| (alike[leg.stage], leg.length.to_bits())));
            let index = known.get(&runs).copied().unwrap_or(gaps.distinct.len() as u32);
            if index as usize == gaps.distinct.len() {
                known.insert(runs.clone(), index);
                gaps.distinct.push(runs.clone());
            }
            gaps.before.push(index);
            now = moment;
        }
        Ok(gaps)
    }
}

/// The transitions that some row of each stage makes, from target to source.
pub(crate) struct Sources<'a> {
    timeline: &'a Timeline,
    reversed: Vec<OnceLock<TransitionGraph>>,
}

impl<'a> Sources<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        Self { timeline, reversed: timeline.stages.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The states from which some process is in `target` after `runs`.
    pub fn of(&self, target: usize, runs: &Runs, runtime: &Runtime) -> Halting<Vec<u32>> {
        let mut mask = vec![false; self.timeline.states];
        mask[target] = true;
        for (stage, length) in runs.iter().rev() {
            let model = &self.timeline.stages[stage].model;
            let reversed =
                self.reversed[stage].get_or_init(|| possible_transitions(model).reversed());
            mask = after_run(model, reversed, &mask, length, runtime)?;
        }
        runtime.spend(mask.len())?;
        Ok((0..).zip(mask).filter_map(|(x, is_source)| is_source.then_some(x)).collect())
    }
}
