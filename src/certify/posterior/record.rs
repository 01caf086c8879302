//! Evidence laid out in time, with the states that are possible at each point of it.

use std::rc::Rc;
use std::sync::OnceLock;

use crate::certify::possible::{after_run, possible_transitions};
use crate::error::{Error, ErrorKind, Result};
use crate::model::transition_graph::TransitionGraph;
use crate::model::{Moment, Timeline};
use crate::query::Law;
use crate::runtime::{Halting, Runtime};

/// The most phases that a record may span, over all cycles. It keeps a link for each.
const MOST_LEGS: usize = 50_000_000;

/// The low and the high ends of a likelihood, in each state.
pub(crate) type Likelihood<'a> = [&'a [f64]; 2];

/// What a record is cut for.
#[derive(Clone, Copy)]
enum Occasion<'a> {
    Observed(Likelihood<'a>),
    /// The time with this index among those that were asked for.
    Asked(usize),
}

/// What happens between two neighbouring points of a record.
#[derive(Clone, Copy)]
pub(crate) enum Link<'a> {
    /// The process follows a stage for a time, or a number of steps.
    Run { stage: usize, length: f64 },
    /// An observation.
    Likelihood(Likelihood<'a>),
}

/// The time of an observation, and the point just after it.
#[derive(Clone, Copy)]
struct Observed {
    time: f64,
    point: usize,
}

/// Point `i` comes before link `i`, and the last point after them all.
pub(crate) struct Record<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) links: Vec<Link<'a>>,
    /// The point of each time that was asked for.
    pub(super) asked: Vec<usize>,
    observed: Vec<Observed>,
    /// The transitions of each stage that some row makes, and the same reversed. They are found on
    /// first use, so that the time limit covers that.
    forward: OnceLock<Vec<TransitionGraph>>,
    backward: OnceLock<Vec<TransitionGraph>>,
}

/// A mask over the states at each point. Neighbours that are equal share their memory.
pub(super) type Masks = Vec<Rc<[bool]>>;

impl<'a> Record<'a> {
    /// It is an error if the `timeline` doesn't have one of the times, or they span too many phases.
    pub fn new(
        timeline: &'a Timeline,
        observations: impl Iterator<Item = (f64, Likelihood<'a>)>,
        asked: &[f64],
    ) -> Result<Self> {
        let seen = observations.map(|(time, likelihood)| (time, Occasion::Observed(likelihood)));
        let wanted = asked.iter().enumerate().map(|(i, &time)| (time, Occasion::Asked(i)));
        // Adding 0 turns -0 into 0.
        let locate = |(time, occasion)| Ok((time + 0.0, timeline.locate(time)?, occasion));
        let mut events: Vec<(f64, Moment, Occasion)> =
            seen.chain(wanted).map(locate).collect::<Result<_>>()?;
        // By Lemma "Moments", this puts the moments in order too.
        events.sort_by(|(one, ..), (other, ..)| one.total_cmp(other));
        let last = events.last().map_or(Moment::default(), |&(_, moment, _)| moment);
        if timeline.legs([Moment::default(), last]).len() > MOST_LEGS {
            let problem = format!(
                "the times and observations span more phases than the limit of {MOST_LEGS}; leave \
                 out the latest"
            );
            return Err(Error::new(ErrorKind::TooLarge, problem));
        }

        let mut record = Self::empty(timeline, asked.len());
        let mut now = Moment::default();
        for (time, moment, occasion) in events {
            let legs = timeline.legs([now, moment]).filter(|leg| leg.length > 0.0);
            record.links.extend(legs.map(|leg| Link::Run { stage: leg.stage, length: leg.length }));
            match occasion {
                Occasion::Observed(likelihood) => record.observe(time, likelihood),
                Occasion::Asked(i) => record.asked[i] = record.links.len(),
            }
            now = moment;
        }
        Ok(record)
    }

    /// Some `runs`, each a stage with a positive length, and then one observation. The one time that
    /// is asked for is their end.
    pub fn of_runs(
        timeline: &'a Timeline,
        runs: impl Iterator<Item = (usize, f64)> + Clone,
        likelihood: Likelihood<'a>,
    ) -> Self {
        let mut record = Self::empty(timeline, 1);
        record.links.extend(runs.clone().map(|(stage, length)| Link::Run { stage, length }));
        record.observe(runs.map(|(_, length)| length).sum(), likelihood);
        record.asked[0] = record.links.len();
        record
    }

    fn empty(timeline: &'a Timeline, asked: usize) -> Self {
        Self {
            timeline,
            links: Vec::new(),
            asked: vec![0; asked],
            observed: Vec::new(),
            forward: OnceLock::new(),
            backward: OnceLock::new(),
        }
    }

    fn observe(&mut self, time: f64, likelihood: Likelihood<'a>) {
        self.links.push(Link::Likelihood(likelihood));
        self.observed.push(Observed { time, point: self.links.len() });
    }

    pub fn timeline(&self) -> &'a Timeline {
        self.timeline
    }

    pub fn links(&self) -> &[Link<'a>] {
        &self.links
    }

    fn forward(&self) -> &[TransitionGraph] {
        let stages = self.timeline.stages.iter();
        self.forward
            .get_or_init(|| stages.map(|stage| possible_transitions(&stage.model)).collect())
    }

    fn backward(&self) -> &[TransitionGraph] {
        self.backward.get_or_init(|| self.forward().iter().map(TransitionGraph::reversed).collect())
    }

    /// The first point that no evidence follows.
    pub(super) fn end_of_evidence(&self) -> usize {
        self.observed.last().map_or(0, |observed| observed.point)
    }

    /// The states in which a process that starts by one of the `laws` can be, having met the
    /// evidence so far. See Lemma "Possible states".
    pub(super) fn reachable(&self, laws: &[Law], runtime: &Runtime) -> Halting<Masks> {
        let mut first = vec![false; self.timeline.states];
        laws.iter().flat_map(Law::states).for_each(|&x| first[x] = true);
        self.trace(first, self.links.iter(), self.forward(), runtime)
    }

    /// The states from which a process can meet the evidence that is still to come.
    pub(super) fn viable(&self, runtime: &Runtime) -> Halting<Masks> {
        let last = vec![true; self.timeline.states];
        let mut masks = self.trace(last, self.links.iter().rev(), self.backward(), runtime)?;
        masks.reverse();
        Ok(masks)
    }

    /// The time of the first observation that no process meets, if it starts by one of the `laws`.
    pub(super) fn first_impossible(&self, laws: &[Law], runtime: &Runtime) -> Halting<Option<f64>> {
        let reachable = self.reachable(laws, runtime)?;
        let is_impossible = |observed: &&Observed| !reachable[observed.point].contains(&true);
        Ok(self.observed.iter().find(is_impossible).map(|observed| observed.time))
    }

    /// The states that `stage` can ever lead to from `mask`.
    pub(super) fn descendants(&self, stage: usize, mask: &[bool]) -> Vec<bool> {
        self.forward()[stage].reachable(mask)
    }

    /// The states to which paths along the `transitions` of each stage lead from `first`, before
    /// and after each of the `links`.
    fn trace<'s>(
        &'s self,
        first: Vec<bool>,
        links: impl Iterator<Item = &'s Link<'a>>,
        transitions: &[TransitionGraph],
        runtime: &Runtime,
    ) -> Halting<Masks> {
        let mut masks: Masks = vec![first.into()];
        for link in links {
            let mask = masks[masks.len() - 1].clone();
            runtime.spend(self.timeline.size())?;
            let next = match *link {
                Link::Likelihood([_, high]) => {
                    mask.iter().zip(high).map(|(&kept, &value)| kept && value > 0.0).collect()
                }
                Link::Run { stage, length } => {
                    let model = &self.timeline.stages[stage].model;
                    after_run(model, &transitions[stage], &mask, length, runtime)?
                }
            };
            masks.push(if *next == *mask { mask } else { next.into() });
        }
        Ok(masks)
    }
}
