//! Phases in turn. A plain chain is one phase that never ends.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::clock::Clock;
use super::{Model, Moment, PhaseEnd};
use crate::error::{Error, ErrorKind, Result, check_amount};
use crate::numeric::Enclosure;
use crate::runtime::checkpoint;
use crate::sets::Time;

/// The most steps that a discrete query takes.
const MOST_STEPS: f64 = 1e9;

#[derive(Clone)]
pub(crate) struct Stage {
    pub model: Arc<Model>,
    /// `None` for a jump.
    pub duration: Option<f64>,
}

impl Stage {
    pub fn takes_time(&self) -> bool {
        self.duration.is_some_and(|duration| duration > 0.0)
    }
}

/// The time spent in one stage of one cycle. A jump counts as 1.
#[derive(Clone, Copy)]
pub(crate) struct Leg {
    pub stage: usize,
    pub cycle: usize,
    pub length: f64,
}

#[derive(Clone)]
pub(crate) struct Timeline {
    pub stages: Vec<Stage>,
    pub time: Time,
    pub states: usize,
    pub repeat: f64,
    clock: Arc<Clock>,
}

impl Timeline {
    pub fn plain(model: Arc<Model>) -> Self {
        let time = model.time;
        let states = model.states;
        let stages = vec![Stage { model, duration: Some(f64::INFINITY) }];
        let clock = Arc::new(Clock::new(&[f64::INFINITY], 1.0));
        Self { stages, time, states, repeat: 1.0, clock }
    }

    /// Runs the `stages` in turn. `repeat` is a whole number from 1, or infinite.
    pub fn phased(stages: Vec<Stage>, repeat: f64) -> Result<Self> {
        let Some(first) = stages.iter().find(|stage| stage.takes_time()) else {
            return Err(Error::new(
                ErrorKind::InvalidNumber,
                "the phases take no time; give one a positive duration",
            ));
        };
        let time = first.model.time;
        let states = first.model.states;
        if stages.iter().any(|stage| stage.duration.is_some() && stage.model.time != time) {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "the phases mix continuous and discrete time; use one kind",
            ));
        }
        if stages.iter().any(|stage| stage.model.states != states) {
            return Err(Error::new(ErrorKind::Mismatch, "the phases must have the same states"));
        }
        let durations: Vec<f64> = stages.iter().map(|s| s.duration.unwrap_or(0.0)).collect();
        Ok(Self { stages, time, states, repeat, clock: Arc::new(Clock::new(&durations, repeat)) })
    }

    /// The one model of a plain chain.
    pub fn model(&self) -> Option<&Arc<Model>> {
        (self.final_stage() == Some(0)).then(|| &self.stages[0].model)
    }

    /// The models of the stages, each once.
    pub fn models(&self) -> impl Iterator<Item = &Model> {
        let mut seen = HashSet::new();
        let all = self.stages.iter().map(|stage| &*stage.model);
        all.filter(move |&model| seen.insert(std::ptr::from_ref(model)))
    }

    /// The same phases with other models, which all have the same states. Stages that share a model
    /// still do.
    pub fn with_models<E>(
        &self,
        other: impl Fn(&Model) -> std::result::Result<Arc<Model>, E>,
    ) -> std::result::Result<Self, E> {
        let mut others = HashMap::new();
        for model in self.models() {
            others.insert(std::ptr::from_ref(model), other(model)?);
        }
        let with_other =
            |stage: &Stage| Stage { model: others[&Arc::as_ptr(&stage.model)].clone(), ..*stage };
        let stages: Vec<Stage> = self.stages.iter().map(with_other).collect();
        Ok(Self { states: stages[0].model.states, stages, clock: self.clock.clone(), ..*self })
    }

    /// Bounds the expected number of jumps up to `end`, but for a relative error below 1e-3.
    pub fn most_jumps(&self, end: Moment) -> f64 {
        let rates: HashMap<_, _> = self
            .models()
            .map(|model| (std::ptr::from_ref(model), model.largest_exit_rate()))
            .collect();
        let rates: Vec<f64> =
            self.stages.iter().map(|stage| rates[&Arc::as_ptr(&stage.model)]).collect();
        let jumps = |ends| -> f64 {
            let legs = self.legs(ends).filter(|leg| leg.length > 0.0);
            legs.map(|leg| rates[leg.stage] * leg.length).sum()
        };
        let start_of = |cycle| Moment { cycle, ..Moment::default() };
        let in_whole_cycles = end.cycle as f64 * jumps([start_of(0), start_of(end.cycle.min(1))]);
        in_whole_cycles + jumps([start_of(end.cycle), end])
    }

    /// The stage that never ends, if there is one.
    pub fn final_stage(&self) -> Option<usize> {
        (self.period() == f64::INFINITY).then(|| self.stages.len() - 1)
    }

    /// The stages that aren't jumps.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.stages.len()).filter(|&i| self.stages[i].duration.is_some())
    }

    /// The last stage that isn't a jump. It is in force at the very end.
    pub fn last_run(&self) -> usize {
        self.runs().next_back().expect("some stage takes time")
    }

    pub fn period(&self) -> f64 {
        self.clock.period()
    }

    pub fn duration(&self) -> f64 {
        self.clock.duration()
    }

    pub fn ends(&self) -> impl Iterator<Item = PhaseEnd> {
        self.clock.ends()
    }

    /// How many legs that take time come before the stage of `moment`.
    pub fn spans_before(&self, moment: Moment) -> usize {
        self.clock.spans_before(moment)
    }

    pub fn size(&self) -> usize {
        self.stages.iter().map(|stage| stage.model.size).max().unwrap_or(0)
    }

    pub fn is_precise(&self) -> bool {
        self.stages.iter().all(|stage| stage.model.precise)
    }

    /// Finds a finite time.
    pub fn locate(&self, time: f64) -> Result<Moment> {
        checkpoint(1);
        check_time(self.time, "time", time)?;
        if self.model().is_some() {
            return Ok(Moment { offset: time.into(), ..Moment::default() });
        }
        self.clock.locate(time)
    }

    /// Encloses the exact time from 0 to `moment`.
    pub fn elapsed(&self, moment: Moment) -> Enclosure {
        if self.model().is_some() { moment.offset.into() } else { self.clock.elapsed(moment) }
    }

    /// The running stage that is in force at `time`, which may be infinite.
    pub fn in_force(&self, time: f64) -> Result<usize> {
        let stage =
            if time == f64::INFINITY { self.stages.len() } else { self.locate(time)?.stage };
        Ok(self.running_stage(stage))
    }

    /// The `stage` of a moment or, where that is past the end, the last one that runs.
    pub fn running_stage(&self, stage: usize) -> usize {
        if stage < self.stages.len() { stage } else { self.last_run() }
    }

    /// The legs between two moments. Some take no time. Each length is within two roundings, by
    /// Lemma "Moments".
    pub fn legs(
        &self,
        [from, to]: [Moment; 2],
    ) -> impl DoubleEndedIterator<Item = Leg> + ExactSizeIterator {
        let count = self.stages.len();
        let [first, last] = [from, to].map(|moment| moment.cycle * count + moment.stage);
        (first..last + 1).map(move |index| {
            checkpoint(1);
            let (cycle, stage) = (index / count, index % count);
            let whole = self.stages[stage].duration.unwrap_or(1.0);
            let end = if index == last { to.offset } else { whole.into() };
            let length = if index == first { end - from.offset } else { end };
            Leg { stage, cycle, length: length.head }
        })
    }
}

pub(crate) fn check_time(kind: Time, what: &str, time: f64) -> Result<()> {
    check_amount(what, time)?;
    match kind {
        Time::Discrete if time.fract() != 0.0 => Err(Error::new(
            ErrorKind::InvalidNumber,
            format!("the {what} is {time:?}; a discrete chain takes a whole number of steps"),
        )),
        Time::Discrete if time > MOST_STEPS => Err(Error::new(
            ErrorKind::TooLarge,
            format!(
                "the {what} is {time:?} steps, and the limit is {MOST_STEPS:e}; ask at infinity instead"
            ),
        )),
        _ => Ok(()),
    }
}
